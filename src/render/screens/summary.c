/* The summary: what the run is, how long a step takes, and where that goes. */
#include "base/stats.h"
#include "base/words.h"
#include "render/screens/screens.h"

enum { WIDEST_BAR = 78, LABEL_WIDTH = 14, MOST_RANKS = 8 };

typedef enum { COMPUTE, COMM, COPY, INPUT, COMPILE, IDLE, KIND_COUNT } part_kind;

/* Each kind has a glyph of its own, so that the bar reads without colour. */
static const struct {
    const char *glyph, *style;
} kinds[KIND_COUNT] = {
    {"█", "32"}, {"▓", "34"}, {"▚", "36"}, {"▒", "35"}, {"▞", "33"}, {"░", "90"},
};

static const struct {
    const char *name, *label;
    part_kind kind;
} parts[] = {
    {"compute", "compute", COMPUTE},
    {"dp_wait", "DP wait", COMM},
    {"tp_wait", "TP wait", COMM},
    {"pp_wait", "PP wait", COMM},
    {"cp_wait", "CP wait", COMM},
    {"ep_wait", "EP wait", COMM},
    {"other_comm", "communication", COMM},
    {"copy", "copies", COPY},
    {"input_wait", "input wait", INPUT},
    {"compile", "compiling", COMPILE},
    {"idle", "idle", IDLE},
};

static const ssc_step_stats_row *usual(const ssc_tables *tables, const char *part)
{
    return SSC_FIND(tables->usual_step, name, part);
}

static void put_title(ssc_output *out, const ssc_run_row *run)
{
    ssc_arena *arena = out->arena;
    double ranks = ssc_number(run->ranks), world = ssc_number(run->world_size);
    double hosts = ssc_number(run->hosts), steps = ssc_number(run->steps);
    ssc_text title = {.arena = arena};
    ssc_text_printf(&title, "%s run: %s", run->format,
                    world > ranks ? ssc_format(arena, "%.0f of %.0f ranks", ranks, world)
                                  : ssc_say_count(arena, (int64_t)ranks, "rank"));
    if (run->layout)
        ssc_text_printf(&title, " (%s)", run->layout);
    if (run->device)
        ssc_text_printf(&title, " on %s", run->device);
    if (hosts > 1)
        ssc_text_printf(&title, ", %.0f hosts", hosts);
    if (isnan(steps))
        ssc_text_printf(&title, ", no steps marked");
    else
        ssc_text_printf(&title, ", %s from %s", ssc_say_count(arena, (int64_t)steps, "step"),
                        run->step_origin);
    ssc_put_heading(out, "%s", ssc_text_string(&title));
}

/* Rounds the running total, so that the pieces always add up to the bar. Returns its width. */
static size_t put_bar(ssc_output *out, const double *kind_ns, double columns_per_ns)
{
    double reached_ns = 0;
    size_t drawn = 0;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        reached_ns += kind_ns[kind];
        size_t until = (size_t)lround(reached_ns * columns_per_ns);
        ssc_style_on(out, kinds[kind].style);
        ssc_put_repeated(out, kinds[kind].glyph, until - drawn);
        ssc_style_off(out, kinds[kind].style);
        drawn = until;
    }
    return drawn;
}

static size_t bar_width(const ssc_output *out)
{
    return out->width - SSC_INDENT < WIDEST_BAR ? out->width - SSC_INDENT : WIDEST_BAR;
}

static const char *explain_idle(ssc_arena *arena, const ssc_idle_rows *idle, double idle_ns)
{
    ssc_text text = {.arena = arena};
    SSC_EACH(row, *idle) {
        const char *cause = row->cause;
        double cause_ns = ssc_number(row->mean_ns);
        if (cause_ns >= 0.1 * idle_ns && strcmp(cause, "input") != 0 &&
            strcmp(cause, "compile") != 0 && (strcmp(cause, "unknown") != 0 || text.count))
            ssc_text_add_item(&text, ", ", "%s %s", ssc_say_time(arena, cause_ns), row->meaning);
    }
    return ssc_text_string(&text);
}

static double mean_hidden_ns(const ssc_rank_time_rows *times)
{
    double sum_ns = 0, step_count = 0;
    SSC_EACH(row, *times) {
        double steps = ssc_number(row->steps);
        sum_ns += steps > 0 ? steps * ssc_number(row->hidden_comm_ns) : 0;
        step_count += steps;
    }
    return sum_ns / step_count;
}

static const char *remark_on(ssc_arena *arena, const ssc_tables *tables, part_kind kind,
                             double part_ns)
{
    double hidden_ns = mean_hidden_ns(&tables->rank_time);
    if (kind == COMPUTE && hidden_ns > 0)
        return ssc_format(arena, "hides %s of communication", ssc_say_time(arena, hidden_ns));
    return kind == IDLE ? explain_idle(arena, &tables->idle, part_ns) : "";
}

static void put_part(ssc_output *out, size_t part, double part_ns, double step_ns,
                     const char *remark)
{
    enum { REMARK_COLUMN = SSC_INDENT + 2 + LABEL_WIDTH + 8 + 7 + 2, NARROWEST_REMARK = 20 };
    part_kind kind = parts[part].kind;
    ssc_put_repeated(out, " ", SSC_INDENT);
    ssc_style_on(out, kinds[kind].style);
    ssc_put(out, kinds[kind].glyph);
    ssc_style_off(out, kinds[kind].style);
    ssc_put(out, " ");
    ssc_put_fitted(out, parts[part].label, LABEL_WIDTH, false);
    ssc_put_fitted(out, ssc_say_time(out->arena, part_ns), 8, true);
    ssc_put_fitted(out, ssc_say_share(out->arena, part_ns / step_ns), 7, true);
    bool has_remark = *remark && out->width >= REMARK_COLUMN + NARROWEST_REMARK;
    ssc_put(out, has_remark ? "  " : "\n");
    if (has_remark)
        ssc_put_wrapped(out, SSC_DIM, REMARK_COLUMN, remark);
}

static void put_split(ssc_output *out, const ssc_tables *tables, double step_ns)
{
    double kind_ns[KIND_COUNT] = {0};
    for (size_t i = 0; i < SSC_COUNT(parts); i++)
        kind_ns[parts[i].kind] += usual(tables, parts[i].name)->mean_ns;
    ssc_put_repeated(out, " ", SSC_INDENT);
    put_bar(out, kind_ns, (double)bar_width(out) / step_ns);
    ssc_put(out, "\n");
    for (size_t i = 0; i < SSC_COUNT(parts); i++) {
        double part_ns = usual(tables, parts[i].name)->mean_ns;
        if (part_ns > 0)
            put_part(out, i, part_ns, step_ns,
                     remark_on(out->arena, tables, parts[i].kind, part_ns));
    }
}

/* With no complete step, the markers' lengths are all that is known. */
static void put_marker_time(ssc_output *out, const ssc_steps_rows *steps, const char *subject)
{
    ssc_sample lengths = {0};
    SSC_EACH(row, *steps)
        if (!ssc_same_text(row->status, "stub"))
            ssc_sample_add(out->arena, &lengths, ssc_number(row->duration_ns));
    ssc_put_heading(out, "%s takes about %s, based on incomplete records", subject,
                    ssc_say_time(out->arena, ssc_mean(&lengths)));
    ssc_put_paragraph(out, SSC_PLAIN, "Where that time goes is unknown.");
}

static const char *say_spread(ssc_arena *arena, const ssc_tables *tables)
{
    const char *least = ssc_say_time(arena, ssc_number(usual(tables, "step")->min_ns));
    const char *most = ssc_say_time(arena, ssc_number(usual(tables, "step")->max_ns));
    return strcmp(least, most) == 0
               ? ""
               : ssc_format(arena, " on average (median %s, from %s to %s)",
                            ssc_say_time(arena, usual(tables, "step")->p50_ns), least, most);
}

static void put_step_time(ssc_output *out, const ssc_tables *tables)
{
    const char *subject = isnan(ssc_number(SSC_AT(tables->run, 0)->steps)) ? "The capture"
                          : tables->serving.count > 1
                              ? ssc_format(out->arena, "A %s step", ssc_main_batch(tables))
                          : ssc_has_unusual_steps(tables) ? "The typical step"
                                                          : "A step";
    double mean_ns = usual(tables, "step")->mean_ns;
    if (!(mean_ns > 0)) {
        put_marker_time(out, &tables->steps, subject);
        return;
    }
    ssc_put_heading(out, "%s takes %s%s", subject, ssc_say_time(out->arena, mean_ns),
                    say_spread(out->arena, tables));
    if (isnan(usual(tables, "compute")->mean_ns))
        ssc_put_paragraph(out, SSC_PLAIN, "Where that time goes is unknown.");
    else
        put_split(out, tables, mean_ns);
}

/* ---- One bar a rank ---- */

typedef struct {
    double busy_ns; /* in compute and input */
    size_t row;
} rank_entry;

static int compare_busiest(const void *a, const void *b)
{
    const rank_entry *x = a, *y = b;
    int order = SSC_COMPARE(y->busy_ns, x->busy_ns);
    return order ? order : SSC_COMPARE(x->row, y->row);
}

static void put_rank(ssc_output *out, const ssc_rank_time_row *row, double longest_ns)
{
    enum { LABEL = 11, TIME = 9 };
    size_t width = bar_width(out) - LABEL - TIME;
    double kind_ns[KIND_COUNT] = {(double)row->compute_ns, (double)row->wait_ns,
                                  (double)row->copy_ns,    (double)row->input_wait_ns,
                                  (double)row->compile_ns, (double)row->idle_ns};
    ssc_put_repeated(out, " ", SSC_INDENT);
    ssc_put_fitted(out, ssc_format(out->arena, "rank %.0f", (double)row->rank), LABEL, false);
    size_t drawn = put_bar(out, kind_ns, (double)width / longest_ns);
    ssc_put_fitted(out, ssc_say_time(out->arena, (double)row->duration_ns), width + TIME - drawn,
                   true);
    ssc_put(out, "\n");
}

static void put_ranks(ssc_output *out, const ssc_rank_time_rows *times)
{
    SSC_VEC(rank_entry) entries = {0};
    double longest_ns = 0;
    for (size_t row = 0; row < times->count; row++) {
        double duration_ns = ssc_number(times->at[row].duration_ns);
        if (duration_ns >= 100)
            *SSC_PUSH(out->arena, entries) = (rank_entry){
                ssc_number(times->at[row].compute_ns) + ssc_number(times->at[row].input_wait_ns),
                row};
        longest_ns = fmax(longest_ns, duration_ns);
    }
    if (entries.count < 2)
        return;
    bool is_sample = entries.count > MOST_RANKS;
    if (is_sample) {
        SSC_SORT(entries, compare_busiest);
        entries.at[3] = entries.at[entries.count / 2];
        entries.at[4] = SSC_LAST(entries);
        entries.count = 5;
    }
    ssc_put_section(out, is_sample ? "The three busiest ranks, a middle one, and the least busy"
                                   : "By rank");
    SSC_EACH(entry, entries)
        put_rank(out, &times->at[entry->row], longest_ns);
}

void ssc_put_summary(ssc_output *out, const ssc_tables *tables)
{
    const ssc_run_row *run = SSC_AT(tables->run, 0);
    if (tables->flight_records.count) {
        ssc_put_hangs(out, tables);
        ssc_put(out, run->ranks > 0 || tables->memory.count ? "\n" : "");
    }
    if (run->ranks > 0) {
        put_title(out, run);
        ssc_put(out, "\n");
        put_step_time(out, tables);
        put_ranks(out, &tables->rank_time);
        ssc_put_serving_brief(out, tables);
        ssc_put_code_brief(out, tables);
        ssc_put_memory_brief(out, tables);
    } else if (tables->memory.count) {
        ssc_put_memory(out, tables);
    } else if (tables->flight_records.count == 0) {
        const char *format = run->format;
        ssc_put_heading(out, "%s records; steps are not in this profile", format ? format : "No");
    }
    ssc_put_input_brief(out, tables);
    ssc_put_system_brief(out, tables);
    ssc_put_metrics_brief(out, tables);
}
