/* The charts of layouts: a ranking, and measurements beside estimates. */
#include "analysis/chart/chart.h"

#include <inttypes.h>

enum { WORST_SHOWN_RATIO = 20 };

static const char *const estimated_parts[SSC_COST_COUNT] = {"forward", "backward", "recompute",
                                                            "dp_comm", "tp_comm",  "ep_comm",
                                                            "cp_comm", "pp_comm",  "bubble"};
static const char *const measured_parts[SSC_MEASURED_COUNT] = {"compute", "dp_wait", "tp_wait",
                                                               "ep_wait", "cp_wait", "pp_wait"};
/* The part that each dimension has most to do with, for its colour. */
static const char *const part_of_dimension[SSC_DIMENSION_COUNT] = {
    [SSC_DIMENSION_DP] = "dp_comm",   [SSC_DIMENSION_OP] = "dp_comm",
    [SSC_DIMENSION_ZERO] = "dp_comm", [SSC_DIMENSION_TP] = "tp_comm",
    [SSC_DIMENSION_SP] = "tp_comm",   [SSC_DIMENSION_EP] = "ep_comm",
    [SSC_DIMENSION_CP] = "cp_comm",   [SSC_DIMENSION_PP] = "pp_comm",
    [SSC_DIMENSION_VPP] = "pp_comm",  [SSC_DIMENSION_MBN] = "pp_comm",
    [SSC_DIMENSION_ETP] = "tp_comm",  [SSC_DIMENSION_RECOMPUTE] = "backward"};

/* The rows in a chart's slots, and what the table under them needs to know of all. */
typedef struct {
    SSC_VEC(ssc_measured_run) rows;
    bool varies[SSC_DIMENSION_COUNT], model_varies, device_varies;
    int64_t largest[SSC_DIMENSION_COUNT];
    double largest_bytes;
} shown_rows;

static void show(ssc_arena *arena, shown_rows *shown, ssc_measured_run row)
{
    *SSC_PUSH(arena, shown->rows) = row;
    const ssc_measured_run *first = shown->rows.at;
    for (ssc_dimension each = 0; each < SSC_DIMENSION_COUNT; each++) {
        shown->varies[each] |= ssc_dimension_of(&row, each) != ssc_dimension_of(first, each);
        shown->largest[each] = ssc_max(shown->largest[each], ssc_dimension_of(&row, each));
    }
    shown->model_varies |= !ssc_same_text(row.model, first->model);
    shown->device_varies |= !ssc_same_text(row.device, first->device);
    shown->largest_bytes = fmax(shown->largest_bytes, row.memory_bytes);
}

/* What all rows have in common: "llama3-8b, 64 x H100, global batch 512". */
static const char *say_job(ssc_arena *arena, const shown_rows *shown, const char *file)
{
    const ssc_measured_run *row = shown->rows.at;
    const char *device = shown->device_varies ? NULL : row->device;
    ssc_text text = {.arena = arena};
    if (row->model && !shown->model_varies)
        ssc_text_printf(&text, ", %s", row->model);
    else if (file)
        ssc_text_printf(&text, ", %s", file);
    if (row->workload.gpus > 0 && !shown->varies[SSC_DIMENSION_GPUS])
        ssc_text_printf(&text, ", %" PRId64 " %s%s", row->workload.gpus,
                        device ? "\u00D7 " : "devices", device ? device : "");
    else if (device)
        ssc_text_printf(&text, ", %s", device);
    if (row->workload.global_batch > 0 && !shown->varies[SSC_DIMENSION_GLOBAL_BATCH])
        ssc_text_printf(&text, ", global batch %" PRId64, row->workload.global_batch);
    return text.count ? ssc_text_string(&text) + strlen(", ") : "Layouts";
}

/* A dimension of the layout that is the same everywhere has a row if it is in use. */
static bool has_row(const shown_rows *shown, ssc_dimension dimension)
{
    int64_t unused = dimension == SSC_DIMENSION_ZERO || dimension >= SSC_DIMENSION_SP ? 0 : 1;
    return shown->varies[dimension] ||
           (dimension >= SSC_DIMENSION_DP && shown->largest[dimension] > unused);
}

static void add_cells(ssc_chart *chart, const shown_rows *shown, const ssc_measured_run *row)
{
    if (shown->model_varies)
        ssc_chart_cell(chart, "model", NULL, row->model, NAN);
    if (shown->device_varies)
        ssc_chart_cell(chart, "device", NULL, row->device, NAN);
    for (ssc_dimension each = 0; each < SSC_DIMENSION_COUNT; each++) {
        if (!has_row(shown, each))
            continue;
        const char *text = ssc_say_dimension(chart->arena, row, each);
        double tint = (double)ssc_dimension_of(row, each) / (double)shown->largest[each];
        ssc_chart_cell(chart, ssc_dimension_name(each), part_of_dimension[each], text,
                       text && shown->varies[each] && each != SSC_DIMENSION_PRECISION ? tint : NAN);
    }
    double gib = row->memory_bytes / (1 << 30);
    if (shown->largest_bytes > 0)
        ssc_chart_cell(chart, "MEM, GiB", NULL,
                       isnan(gib) ? NULL : ssc_format(chart->arena, "%.*f", gib < 100, gib),
                       row->memory_bytes / shown->largest_bytes);
}

static void stack_estimate(ssc_chart *chart, int bar, int axis, const ssc_measured_run *row,
                           double unit_ns)
{
    double rest_ns = row->total_ns;
    for (size_t part = 0; part < SSC_COST_COUNT && !isnan(row->estimated_ns[part]); part++) {
        ssc_chart_stack(chart, bar, axis, estimated_parts[part], row->estimated_ns[part] / unit_ns);
        rest_ns -= row->estimated_ns[part];
    }
    if (rest_ns > 0.001 * row->total_ns)
        ssc_chart_stack(chart, bar, axis, "estimated", rest_ns / unit_ns);
}

static void stack_measurement(ssc_chart *chart, const ssc_measured_run *row, double unit_ns)
{
    for (size_t part = 0; part < SSC_MEASURED_COUNT; part++)
        ssc_chart_stack(chart, 0, 0, measured_parts[part], row->measured_ns[part] / unit_ns);
    if (ssc_is_classified(row))
        ssc_chart_stack(chart, 0, 0, "idle", ssc_idle_ns(row) / unit_ns);
    else
        ssc_chart_stack(chart, 0, 0, "measured", row->time_ns / unit_ns);
}

void ssc_chart_ranking(ssc_tables *tables, const ssc_measured_run *rows, size_t count, size_t most)
{
    ssc_arena *arena = tables->charts.any.arena;
    shown_rows shown = {0};
    for (size_t i = 0; i < ssc_chart_slot_count(count) && i < most; i++)
        if (rows[i].total_ns <= WORST_SHOWN_RATIO * rows[0].total_ns)
            show(arena, &shown, rows[i]);
    if (shown.rows.count == 0)
        return;
    ssc_axis_unit unit = ssc_axis_unit_for(SSC_LAST(shown.rows).total_ns);
    ssc_chart_labels labels = {
        .kind = "ranking",
        .title = say_job(arena, &shown, NULL),
        .subtitle = shown.rows.count == count
                        ? "Estimates, best first"
                        : ssc_format(arena, "Estimates, best first: %zu of %zu layouts",
                                     shown.rows.count, count),
        .axis = ssc_format(arena, "Step time, %s", unit.name),
        .slot = "Row"};
    ssc_chart chart = ssc_chart_begin(tables, labels);
    SSC_EACH(row, shown.rows) {
        ssc_chart_slot(&chart,
                       ssc_format(arena, "%" PRId64, ssc_known_or(row->number, chart.slot + 2)));
        stack_estimate(&chart, 0, 0, row, unit.ns);
        add_cells(&chart, &shown, row);
    }
}

/* The measured row, completed by what its estimate knows. */
static ssc_measured_run merge(ssc_run_pair pair)
{
    ssc_measured_run row = *pair.measured;
    for (ssc_dimension each = 0; each < SSC_DIMENSION_COUNT; each++)
        if (ssc_dimension_of(&row, each) == SSC_UNKNOWN)
            ssc_set_dimension(&row, each, ssc_dimension_of(pair.estimated, each));
    if (isnan(row.memory_bytes))
        row.memory_bytes = pair.estimated->memory_bytes;
    return row;
}

static const char *say_comparison(ssc_arena *arena, size_t count)
{
    const char *key = "Each pair: measured on the left, estimated on the right. Fastest run first";
    return count == ssc_chart_slot_count(count)
               ? key
               : ssc_format(arena, "%s; %d of %zu runs, evenly spread", key, SSC_MOST_SLOTS, count);
}

void ssc_chart_comparison(ssc_tables *tables, const char *file, const ssc_run_pair *pairs,
                          size_t count, bool shares_unit)
{
    ssc_arena *arena = tables->charts.any.arena;
    shown_rows shown = {0};
    bool is_classified = false;
    for (size_t slot = 0; slot < ssc_chart_slot_count(count); slot++) {
        show(arena, &shown, merge(pairs[ssc_chart_item(slot, count)]));
        is_classified |= ssc_is_classified(&SSC_LAST(shown.rows));
    }
    if (count == 0)
        return;
    /* Without a known unit, numbers appear as the files have them. */
    ssc_axis_unit unit = shares_unit ? ssc_axis_unit_for(SSC_LAST(shown.rows).time_ns)
                                     : (ssc_axis_unit){NULL, SSC_MS};
    ssc_chart_labels labels = {.kind = is_classified ? "parts" : "totals",
                               .title = say_job(arena, &shown, file),
                               .subtitle = say_comparison(arena, count),
                               .axis = shares_unit ? ssc_format(arena, "Step time, %s", unit.name)
                                                   : "Measured time",
                               .second_axis = shares_unit ? NULL : "Estimate",
                               .slot = "Row"};
    ssc_chart chart = ssc_chart_begin(tables, labels);
    for (size_t slot = 0; slot < shown.rows.count; slot++) {
        const ssc_measured_run *row = &shown.rows.at[slot];
        ssc_chart_slot(&chart, ssc_format(arena, "%" PRId64, row->number));
        stack_measurement(&chart, row, unit.ns);
        stack_estimate(&chart, 1, !shares_unit, pairs[ssc_chart_item(slot, count)].estimated,
                       unit.ns);
        add_cells(&chart, &shown, row);
    }
}
