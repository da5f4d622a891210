/* Tables as the OpenMetrics text that Prometheus reads.
 *
 * A column of numbers is a gauge, labelled by the columns that say what the row is about. A scrape
 * is of one moment, so of runtime metrics only each worker's latest report is given: metrics with
 * their percentiles as summaries, and counters as counters. */
#include "base/names.h"
#include "digest/metrics.h"
#include "render/output.h"

typedef SSC_VEC(size_t) row_list;

/* ---- Syntax ---- */

static void add_escaped(ssc_text *to, const char *text)
{
    for (text = ssc_printable(to->arena, text); *text; text++) {
        if (*text == '"' || *text == '\\')
            ssc_text_add(to, ssc_str_of("\\"));
        ssc_text_add(to, (ssc_str){text, 1});
    }
}

/* Names from SQL may hold anything. */
static const char *as_name(ssc_arena *arena, const char *text)
{
    char *name =
        ssc_format(arena, "%s%s", ssc_is_digit(*text) || *text == '_' || !*text ? "c" : "", text);
    for (char *at = name; *at; at++)
        if (!ssc_is_alphanumeric(*at))
            *at = '_';
    return name;
}

static void add_label(ssc_text *labels, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    ssc_text_add_item(labels, ",", "%s=\"", name);
    add_escaped(labels, value);
    ssc_text_printf(labels, "\"");
}

static void put_family(ssc_output *out, const char *name, const char *type, const char *help)
{
    ssc_text escaped = {.arena = out->arena};
    add_escaped(&escaped, help ? help : "");
    ssc_putf(out, "# TYPE %s %s\n# HELP %s %s\n", name, type, name, ssc_text_string(&escaped));
}

static void put_sample(ssc_output *out, const char *name, const char *suffix, const char *labels,
                       double value)
{
    if (!isnan(value))
        ssc_putf(out, *labels ? "%s%s{%s} %s\n" : "%s%s%s %s\n", name, suffix, labels,
                 ssc_spell_measure(out->arena, value));
}

/* ---- Runtime metrics ---- */

static ssc_text label_name(ssc_arena *arena, const char *worker, const char *name)
{
    ssc_text labels = {.arena = arena};
    add_label(&labels, "worker", worker);
    add_label(&labels, "name", name);
    return labels;
}

/* The format forbids negative sums, quantiles and counters. */
static double unless_negative(double value)
{
    return value >= 0 ? value : NAN;
}

static void put_summary(ssc_output *out, const ssc_tables *tables, const char *family, size_t row,
                        ssc_row_range points, double divisor)
{
    const ssc_metrics_rows *metrics = &tables->metrics;
    const ssc_metric_percentiles_rows *percentiles = &tables->metric_percentiles;
    for (size_t point = points.first; point < points.end; point++) {
        ssc_text labels = label_name(out->arena, metrics->at[row].worker, metrics->at[row].name);
        add_label(&labels, "quantile",
                  ssc_spell_measure(out->arena, percentiles->at[point].percentile / 100));
        put_sample(out, family, "", ssc_text_string(&labels),
                   unless_negative(percentiles->at[point].value / divisor));
    }
    ssc_text labels = label_name(out->arena, metrics->at[row].worker, metrics->at[row].name);
    put_sample(out, family, "_count", ssc_text_string(&labels),
               ssc_number(metrics->at[row].samples));
    put_sample(out, family, "_sum", ssc_text_string(&labels),
               unless_negative(metrics->at[row].total / divisor));
}

static void put_summaries(ssc_output *out, const ssc_tables *tables, const ssc_latest_list *all,
                          ssc_metric_unit unit)
{
    static const char *const families[] = {"stepscope_metric_unknown", "stepscope_metric_number",
                                           "stepscope_metric_seconds", "stepscope_metric_bytes"};
    const ssc_metrics_rows *metrics = &tables->metrics;
    size_t count = 0;
    SSC_EACH(latest, *all) {
        ssc_row_range rest = latest->percentiles;
        for (size_t row = latest->metrics.first; row < latest->metrics.end; row++) {
            ssc_row_range points = ssc_take_percentiles(tables, row, &rest);
            if (ssc_metric_unit_named(metrics->at[row].unit) != unit)
                continue;
            if (count++ == 0)
                put_family(out, families[unit], "summary",
                           "a runtime metric in the worker's latest report");
            put_summary(out, tables, families[unit], row, points,
                        unit == SSC_METRIC_TIME ? SSC_SECOND : 1);
        }
    }
}

static void put_counters(ssc_output *out, const ssc_counters_rows *counters,
                         const ssc_latest_list *all)
{
    put_family(out, "stepscope_counter", "counter",
               "a runtime counter in the worker's latest report");
    SSC_EACH(latest, *all) {
        for (size_t row = latest->counters.first; row < latest->counters.end; row++) {
            ssc_text labels =
                label_name(out->arena, counters->at[row].worker, counters->at[row].name);
            put_sample(out, "stepscope_counter", "_total", ssc_text_string(&labels),
                       unless_negative(ssc_number(counters->at[row].value)));
        }
    }
}

/* ---- Any table ---- */

typedef enum { LEFT_OUT, LABEL, GAUGE } column_use;

/* Prose, and text that changes from scrape to scrape, would make a new series each time. */
static column_use use_of(const ssc_table *table, size_t column)
{
    static const char *const prose[] = {"message",  "advice",  "evidence", "meaning",
                                        "examples", "purpose", "steps",    "findings"};
    static const char *const identifiers[] = {"rank", "late_rank", "step",   "local_step", "stage",
                                              "row",  "id",        "device", "node",       "dp",
                                              "tp",   "pp",        "cp",     "ep"};
    const ssc_column *declared = &table->schema->columns[column];
    if (declared->type == SSC_TEXT)
        return ssc_word_index(declared->name, prose, SSC_COUNT(prose)) < 0 ? LABEL : LEFT_OUT;
    bool identifies = ssc_word_index(declared->name, identifiers, SSC_COUNT(identifiers)) >= 0;
    return identifies && strcmp(table->schema->name, "metric_reports") != 0 ? LABEL : GAUGE;
}

/* The name, with underscores added until it is one that `taken` lacks. */
static const char *unique(ssc_names *taken, const char *name)
{
    for (size_t count = taken->entries.count; ssc_intern(taken, ssc_str_of(name)) < count;)
        name = ssc_format(taken->arena, "%s_", name);
    return name;
}

static const char *label_value(ssc_arena *arena, const ssc_table *table, size_t row, size_t column)
{
    double number;
    return ssc_table_real(table, row, column, &number) ? ssc_spell_measure(arena, number)
                                                       : ssc_table_text(table, row, column);
}

/* For each row. Rows that are otherwise alike are told apart by the label `repeat`. */
static const char **label_rows(ssc_arena *arena, const ssc_table *table, const row_list *rows)
{
    size_t column_count = ssc_table_column_count(table);
    ssc_names taken = {.arena = arena}, seen = {.arena = arena};
    const char **names = SSC_NEW(arena, const char *, column_count);
    for (size_t column = 0; column < column_count; column++)
        if (use_of(table, column) == LABEL)
            names[column] = unique(&taken, as_name(arena, ssc_table_column_name(table, column)));
    const char *repeat = unique(&taken, "repeat");

    const char **all = SSC_NEW(arena, const char *, rows->count);
    size_t *repeats = SSC_NEW(arena, size_t, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        ssc_text labels = {.arena = arena};
        for (size_t column = 0; column < column_count; column++)
            if (names[column])
                add_label(&labels, names[column], label_value(arena, table, rows->at[i], column));
        size_t earlier = repeats[ssc_intern(&seen, ssc_str_of(ssc_text_string(&labels)))]++;
        if (earlier)
            add_label(&labels, repeat, ssc_format(arena, "%zu", earlier));
        all[i] = ssc_text_string(&labels);
    }
    return all;
}

static const char *name_gauge(ssc_arena *arena, const ssc_table *table, const ssc_column *column)
{
    const char *stem = ssc_readable_heading(arena, column), *suffix = "";
    if (column->unit == SSC_UNIT_NS)
        suffix = "_seconds";
    else if (column->unit == SSC_UNIT_BYTES_PER_SECOND)
        suffix = "_bytes_per_second";
    else if (column->unit == SSC_UNIT_BYTES && !ssc_glob("*bytes", stem))
        suffix = "_bytes";
    /* These endings belong to other types. */
    else if (ssc_glob("*count", stem) || ssc_glob("*sum", stem) || ssc_glob("*total", stem))
        suffix = "_value";
    return as_name(arena,
                   ssc_format(arena, "stepscope_%s_%s%s", table->schema->name, stem, suffix));
}

static void put_gauges(ssc_output *out, const ssc_table *table, const row_list *rows,
                       ssc_names *families)
{
    ssc_arena *arena = out->arena;
    const char **labels = label_rows(arena, table, rows);
    /* A row counts even if all its numbers are unknown, as a finding's may be. */
    const char *name = unique(families, ssc_format(arena, "stepscope_%s_row", table->schema->name));
    put_family(out, name, "gauge",
               ssc_format(arena, "1 for each row of: %s", table->schema->title));
    for (size_t i = 0; i < rows->count; i++)
        put_sample(out, name, "", labels[i], 1);

    for (size_t column = 0; rows->count && column < ssc_table_column_count(table); column++) {
        const ssc_column *declared = &table->schema->columns[column];
        if (use_of(table, column) != GAUGE)
            continue;
        name = unique(families, name_gauge(arena, table, declared));
        put_family(out, name, "gauge", declared->meaning);
        for (size_t i = 0; i < rows->count; i++) {
            double value = ssc_table_number(table, rows->at[i], column);
            put_sample(out, name, "", labels[i],
                       declared->unit == SSC_UNIT_NS ? value / SSC_SECOND : value);
        }
    }
}

static bool is_table(const ssc_table *table, const char *name)
{
    return strcmp(table->schema->name, name) == 0;
}

static row_list rows_to_give(ssc_arena *arena, const ssc_table *table, const ssc_latest_list *all)
{
    row_list rows = {0};
    if (is_table(table, "metric_reports"))
        SSC_EACH(latest, *all)
            *SSC_PUSH(arena, rows) = latest->report_row;
    else
        for (size_t row = 0; row < table->count; row++)
            *SSC_PUSH(arena, rows) = row;
    return rows;
}

void ssc_render_openmetrics(ssc_output *out, const ssc_page *page)
{
    ssc_latest_list all = ssc_find_latest(out->arena, page->all);
    ssc_names families = {.arena = out->arena};
    bool has_summaries = false;
    SSC_EACH(each, page->tables) {
        const ssc_table *table = *each;
        if (is_table(table, "metrics") || is_table(table, "metric_percentiles")) {
            for (int unit = SSC_METRIC_BYTES; !has_summaries && unit >= 0; unit--)
                put_summaries(out, page->all, &all, (ssc_metric_unit)unit);
            has_summaries = true;
        } else if (is_table(table, "counters")) {
            put_counters(out, &page->all->counters, &all);
        } else {
            row_list rows = rows_to_give(out->arena, table, &all);
            put_gauges(out, table, &rows, &families);
        }
    }
    ssc_put(out, "# EOF\n");
}
