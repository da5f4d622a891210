/* Across results: the mean of several files, and the change since an earlier one. */
#include "analysis/validation/validation.h"

#include "io/json/document.h"

#define AVERAGE "avg"
#define LEAST_CHANGE 0.001
#define MOST_MEASURE 1e100 /* beyond any ratio of times, and far from overflow */

/* Counts add up, and measures are averaged over the files that have them. */
static ssc_value average_column(const ssc_validation_rows *table, size_t row_count,
                                const char *part, size_t column)
{
    double sum = 0, count = 0, value;
    for (size_t row = 0; row < row_count; row++) {
        if (ssc_same_text(table->at[row].part, part) &&
            ssc_table_real(&table->any, row, column, &value)) {
            sum += value;
            count++;
        }
    }
    return ssc_table_column_type(&table->any, column) == SSC_INTEGER
               ? (ssc_value){.integer = ssc_rounded(sum)}
               : (ssc_value){.real = sum / count};
}

void ssc_average_validation(ssc_analysis *analysis)
{
    ssc_validation_rows *table = &analysis->tables->validation;
    size_t row_count = table->count;
    for (size_t i = 0; i <= SSC_MEASURED_COUNT; i++) {
        const char *part = i ? ssc_measured_headers[i - 1] : "total";
        SSC_ADD(analysis->tables, validation, .file = AVERAGE, .part = part);
        for (size_t column = 0; column < ssc_table_column_count(&table->any); column++)
            if (ssc_table_column_type(&table->any, column) != SSC_TEXT)
                ssc_table_set(&table->any, table->count - 1, column,
                              average_column(table, row_count, part, column));
        table->count -= SSC_LAST(*table).rows == 0;
    }
}

// clang-format off
#define MEASURE(name, more_is_better) {#name, SSC_COLUMN(validation, name), more_is_better}
static const struct {
    const char *name;
    size_t column;
    bool more_is_better;
} measures[] = {MEASURE(pearson, true),   MEASURE(spearman, true),   MEASURE(kendall, true),
                MEASURE(distance, false), MEASURE(mape, false),      MEASURE(mape_scaled, false),
                MEASURE(topk, true),      MEASURE(pick_rank, false), MEASURE(regret, false)};
// clang-format on

static const char *text_in(const json_t *row, const char *name)
{
    const char *text = json_string_value(json_object_get(row, name));
    return text ? text : "";
}

/* By its path; or else by its name, if no other has that; or else, where each result is of one
 * file, whatever it is called. NULL if there is none. */
static const json_t *find_earlier(const json_t *rows, const char *file, const char *part,
                                  bool is_only_file)
{
    const json_t *namesake = NULL, *any = NULL;
    size_t namesake_count = 0, count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (strcmp(text_in(row, "part"), part) != 0)
            continue;
        if (strcmp(text_in(row, "file"), file) == 0)
            return row;
        any = row;
        count++;
        if (strcmp(ssc_base_name(text_in(row, "file")), ssc_base_name(file)) == 0) {
            namesake = row;
            namesake_count++;
        }
    }
    return namesake_count == 1 ? namesake : is_only_file && count == 1 ? any : NULL;
}

static void list_changes(ssc_tables *tables, size_t row, const json_t *earlier)
{
    const ssc_validation_rows *now = &tables->validation;
    for (size_t i = 0; i < SSC_COUNT(measures); i++) {
        const json_t *value = json_object_get(earlier, measures[i].name);
        double before = json_is_number(value) ? json_number_value(value) : NAN;
        double after = ssc_table_number(&now->any, row, measures[i].column);
        if (fabs(after - before) >= LEAST_CHANGE)
            SSC_ADD(tables, validation_changes, .file = now->at[row].file,
                    .part = now->at[row].part, .measure = measures[i].name, .before = before,
                    .after = after,
                    .verdict =
                        (after > before) == measures[i].more_is_better ? "improved" : "worsened");
    }
}

static void compare_row(ssc_analysis *analysis, size_t row, const json_t *rows)
{
    const ssc_validation_rows *now = &analysis->tables->validation;
    const char *file = now->at[row].file, *part = now->at[row].part;
    bool is_only_file = file == now->at[now->count - 1].file && file == SSC_AT(*now, 0)->file;
    const json_t *earlier = find_earlier(rows, file, part, is_only_file);
    if (earlier)
        list_changes(analysis->tables, row, earlier);
    if (strcmp(part, "total") != 0)
        return;
    double rows_before = json_number_value(json_object_get(earlier, "rows"));
    ssc_warn(&analysis->job->notes, "not_in_earlier_result", !earlier,
             "The earlier result has nothing on %s.", file);
    ssc_warn(&analysis->job->notes, "runs_changed",
             earlier && rows_before != ssc_number(now->at[row].rows),
             "The earlier result covered %.0f runs of %s, and this one %.0f, so a change may come "
             "from the runs and not from the model.",
             rows_before, file, ssc_number(now->at[row].rows));
}

static ssc_status check_measures(const json_t *rows, const char *path, ssc_error *error)
{
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (size_t i = 0; i < SSC_COUNT(measures); i++) {
            const json_t *value = json_object_get(json_array_get(rows, row), measures[i].name);
            if (fabs(json_number_value(value)) > MOST_MEASURE)
                return ssc_fail(error, SSC_EINPUT,
                                "%s: row %zu of the table validation: %s is out of range", path,
                                row + 1, measures[i].name);
        }
    }
    return SSC_OK;
}

ssc_status ssc_compare_validation(ssc_analysis *analysis, const char *path, ssc_error *error)
{
    json_t *document;
    SSC_TRY(ssc_read_document(analysis->arena, path, 0, &document, error));
    const json_t *rows = json_object_get(json_object_get(document, "tables"), "validation");
    if (!json_is_array(rows))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: has no table validation; save a result with validate --format json",
                        path);
    SSC_TRY(check_measures(rows, path, error));
    ssc_notes *notes = &analysis->job->notes;
    notes->source = ssc_keep(analysis->arena, path);
    for (size_t row = 0; row < analysis->tables->validation.count; row++)
        compare_row(analysis, row, rows);
    ssc_note(notes, "no_change", !analysis->tables->validation_changes.count,
             "No measure that both results have moved by 0.1 points or more.");
    return SSC_OK;
}
