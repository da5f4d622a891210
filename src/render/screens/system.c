/* System load for people: the screen of `stepscope system`, and a few lines of the summary. */
#include "base/names.h"
#include "base/words.h"
#include "render/screens/screens.h"

enum { MOST_ROWS = 8, LABEL_WIDTH = 12, WIDEST_CURVE = 60 };

/* The first are in percent, and are also columns of the history. */
static const struct {
    const char *name, *label;
    size_t column;
} measures[] = {
    {"gpu", "GPU", SSC_COLUMN(utilization_history, gpu)},
    {"gpu_memory", "GPU memory", SSC_COLUMN(utilization_history, gpu_memory)},
    {"cpu", "CPU", SSC_COLUMN(utilization_history, cpu)},
    {"io_wait", "I/O wait", SSC_COLUMN(utilization_history, io_wait)},
    {"memory", "memory", SSC_COLUMN(utilization_history, memory)},
    {"disk_read", .label = "disk read"},
    {"disk_write", .label = "disk write"},
    {"network_in", .label = "network in"},
    {"network_out", .label = "network out"},
};
enum { MEASURE_COUNT = SSC_COUNT(measures), PERCENT_COUNT = 5 };

/* ---- Means over nodes ---- */

typedef struct {
    const char *name;
    double sum[MEASURE_COUNT], count[MEASURE_COUNT];
} load;
typedef SSC_VEC(load) loads;

static double mean_of(const load *group, size_t measure)
{
    return group->sum[measure] / group->count[measure];
}

typedef enum { ALL, BY_NODE, BY_PHASE } pooling;

static void pool(loads *groups, ssc_names *names, const char *name, const char *measure,
                 int64_t count, double mean)
{
    ssc_name group = ssc_intern(names, ssc_str_of(name));
    if (group == groups->count)
        *SSC_PUSH(names->arena, *groups) = (load){.name = name};
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        if (ssc_same_text(measures[i].name, measure)) {
            groups->at[group].sum[i] += (double)count * mean;
            groups->at[group].count[i] += (double)count;
        }
    }
}

static loads pool_by(ssc_arena *arena, const ssc_tables *tables, pooling by)
{
    loads groups = {0};
    ssc_names names = {.arena = arena};
    if (by == BY_PHASE)
        SSC_EACH(row, tables->utilization_by_phase)
            pool(&groups, &names, row->phase, row->measure, row->count, row->mean);
    else
        SSC_EACH(row, tables->utilization)
            pool(&groups, &names, by == ALL ? "" : row->node, row->measure, row->count, row->mean);
    return groups;
}

static const char *say_mean(ssc_arena *arena, const load *group, size_t measure)
{
    double mean = mean_of(group, measure);
    return measure < PERCENT_COUNT ? ssc_say_share(arena, mean / 100)
                                   : ssc_format(arena, "%s/s", ssc_say_bytes(arena, mean));
}

/* "GPU 92%, CPU 45%", of the measures from `first` to before `end`. */
static const char *say_means(ssc_arena *arena, const load *group, size_t first, size_t end)
{
    ssc_text text = {.arena = arena};
    for (size_t i = first; i < end; i++)
        if (group->count[i] > 0)
            ssc_text_add_item(&text, ", ", "%s %s", measures[i].label, say_mean(arena, group, i));
    return ssc_text_string(&text);
}

static void put_means_by(ssc_output *out, const ssc_tables *tables, pooling by)
{
    const char *column = by == BY_PHASE ? "phase" : "node";
    loads groups = pool_by(out->arena, tables, by);
    if (groups.count < 2)
        return;
    ssc_column columns[1 + PERCENT_COUNT] = {{column, .type = SSC_TEXT}};
    for (size_t i = 0; i < PERCENT_COUNT; i++)
        columns[1 + i] = (ssc_column){measures[i].label, SSC_REAL, .unit = SSC_UNIT_SHARE};
    ssc_schema schema = {by == BY_PHASE ? "utilization_by_phase" : "utilization",
                         .columns = columns, SSC_COUNT(columns)};
    ssc_table means = ssc_table_of(out->arena, schema);
    SSC_EACH(group, groups) {
        ssc_value cells[SSC_COUNT(columns)] = {{.text = group->name}};
        for (size_t i = 0; i < PERCENT_COUNT; i++)
            cells[1 + i].real = mean_of(group, i) / 100;
        ssc_table_add(&means, cells);
    }
    ssc_put_section(out, "Mean utilization by %s", column);
    ssc_put_grid(out, &means, MOST_ROWS);
}

/* ---- Over time ---- */

/* The mean of the known values in the rows from `first` to before `end`. */
static double mean_share(const ssc_utilization_history_rows *history, size_t column, size_t first,
                         size_t end)
{
    double sum = 0, count = 0;
    for (size_t row = first; row < end; row++) {
        double share = ssc_table_number(&history->any, row, column);
        sum += isnan(share) ? 0 : share;
        count += !isnan(share);
    }
    return sum / count;
}

static void put_curve(ssc_output *out, const ssc_utilization_history_rows *history, size_t column,
                      size_t width)
{
    static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    enum { TOP = SSC_COUNT(levels) - 1 };
    size_t row_count = 0;
    while (row_count < history->count && !history->at[row_count].node)
        row_count++;
    width = row_count < width ? row_count : width;
    for (size_t i = 0; i < width; i++) {
        double share =
            mean_share(history, column, i * row_count / width, (i + 1) * row_count / width);
        ssc_put(out, isnan(share) ? " " : levels[lround(TOP * fmax(0, fmin(share, 1)))]);
    }
}

static void put_use_over_time(ssc_output *out, const ssc_tables *tables, const load *all)
{
    enum { MEAN_WIDTH = 6, CURVE_COLUMN = SSC_INDENT + LABEL_WIDTH + MEAN_WIDTH + 2 };
    size_t room = out->width > CURVE_COLUMN ? out->width - CURVE_COLUMN : 0;
    ssc_put_section(out, "Mean utilization, and its history from the first sample to the last");
    for (size_t i = 0; i < PERCENT_COUNT; i++) {
        if (all->count[i] == 0)
            continue;
        ssc_put_repeated(out, " ", SSC_INDENT);
        ssc_put_fitted(out, measures[i].label, LABEL_WIDTH, false);
        ssc_put_fitted(out, say_mean(out->arena, all, i), MEAN_WIDTH, true);
        ssc_put_repeated(out, " ", room ? 2 : 0);
        put_curve(out, &tables->utilization_history, measures[i].column,
                  room < WIDEST_CURVE ? room : WIDEST_CURVE);
        ssc_put(out, "\n");
    }
    const char *rates = say_means(out->arena, all, PERCENT_COUNT, MEASURE_COUNT);
    if (*rates)
        ssc_put_paragraph(out, SSC_PLAIN, "For each node: %s", rates);
}

/* ---- The job ---- */

static void add_count(ssc_text *text, int64_t count, const char *noun)
{
    if (count > 0)
        ssc_text_add_item(text, ", ", "%s", ssc_say_count(text->arena, count, noun));
}

static const char *say_records(ssc_arena *arena, const ssc_system_run_row *run)
{
    ssc_text text = {.arena = arena};
    add_count(&text, run->nodes, "node");
    add_count(&text, run->cores, "core");
    add_count(&text, run->gpus, "GPU");
    add_count(&text, run->samples, "sample");
    add_count(&text, run->events, "framework event");
    return ssc_format(arena, "System: %s", ssc_text_string(&text));
}

/* Jobs last longer than seconds are good for. */
static const char *say_long_time(ssc_arena *arena, double ns)
{
    double minutes = ns / (60.0 * SSC_SECOND);
    return minutes < 10    ? ssc_say_time(arena, ns)
           : minutes < 120 ? ssc_format(arena, "%.0f minutes", minutes)
                           : ssc_format(arena, "%.1f hours", minutes / 60);
}

static void put_job_phases(ssc_output *out, const ssc_job_phases_rows *phases)
{
    static const char *const labels[] = {"Job", "initialization", "training loop", "finalization"};
    ssc_text text = {.arena = out->arena};
    const char *separator = "";
    for (size_t row = 0; row < SSC_COUNT(labels); row++) {
        double duration_ns = ssc_number(SSC_AT(*phases, row)->duration_ns);
        double share = SSC_AT(*phases, row)->share;
        if (isnan(duration_ns))
            continue;
        ssc_text_printf(&text, "%s%s %s", separator,
                        row && !text.count ? "Training loop" : labels[row],
                        say_long_time(out->arena, duration_ns));
        if (row && !isnan(share))
            ssc_text_printf(&text, " (%s)", ssc_say_share(out->arena, share));
        separator = row ? ", " : ": ";
    }
    if (text.count)
        ssc_put_paragraph(out, SSC_PLAIN, "%s", ssc_text_string(&text));
}

static void put_table(ssc_output *out, const ssc_table *table)
{
    if (table->count == 0)
        return;
    ssc_put_section(out, "%s", table->schema->title);
    ssc_put_grid(out, table, MOST_ROWS);
}

/* ---- The screens ---- */

void ssc_put_system(ssc_output *out, const ssc_tables *tables)
{
    const ssc_system_run_rows *run = &tables->system_run;
    if (run->count == 0) {
        ssc_put_heading(out, "System load");
        ssc_put_paragraph(
            out, SSC_PLAIN,
            "Not in this profile. It is read from SageMaker Debugger's profiler-output folder.");
        return;
    }
    ssc_put_heading(out, "%s", say_records(out->arena, run->at));
    put_job_phases(out, &tables->job_phases);
    loads all = pool_by(out->arena, tables, ALL);
    if (all.count) {
        put_use_over_time(out, tables, all.at);
        put_means_by(out, tables, BY_PHASE);
        put_means_by(out, tables, BY_NODE);
    } else {
        ssc_put_paragraph(out, SSC_PLAIN, "Samples of load are not in this profile.");
        put_table(out, &tables->framework_time.any);
    }
    put_table(out, &tables->dataloader.any);
}

void ssc_put_system_brief(ssc_output *out, const ssc_tables *tables)
{
    const ssc_system_run_rows *run = &tables->system_run;
    if (run->count == 0)
        return;
    ssc_put_section(out, "%s", say_records(out->arena, run->at));
    put_job_phases(out, &tables->job_phases);
    loads all = pool_by(out->arena, tables, ALL);
    const char *means = all.count ? say_means(out->arena, all.at, 0, PERCENT_COUNT) : "";
    if (*means)
        ssc_put_paragraph(out, SSC_PLAIN, "Mean utilization: %s", means);
    ssc_put_paragraph(out, SSC_DIM, "`stepscope system` has more.");
}
