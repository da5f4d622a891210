/* Finds each measured run's estimate in anyone's file: by row, or else by layout. */
#include "analysis/validation/validation.h"

#include <inttypes.h>

/* SAPP-ND's defaults, and for the rest the value that means "off". */
static int64_t default_of(ssc_dimension dimension)
{
    return dimension != SSC_DIMENSION_ZERO && dimension != SSC_DIMENSION_RECOMPUTE &&
           dimension != SSC_DIMENSION_PRECISION;
}

/* SP means nothing without TP, so files differ in what they write there. */
static int64_t stated(const ssc_measured_run *row, ssc_dimension dimension)
{
    return dimension == SSC_DIMENSION_SP && row->layout.tp == 1 ? SSC_UNKNOWN
                                                                : ssc_dimension_of(row, dimension);
}

enum { MODEL, DEVICE, VARIANT, GROUP, LABEL_COUNT };

static const char *label_of(const ssc_measured_run *row, size_t label)
{
    return (const char *[LABEL_COUNT]){row->model, row->device, row->workload.variant,
                                       row->group}[label];
}

/* An estimate that names its row may spell names in its own way. */
static bool agree(const ssc_measured_run *run, const ssc_measured_run *estimate)
{
    for (ssc_dimension each = 0; each < SSC_DIMENSION_COUNT; each++)
        if (stated(run, each) != stated(estimate, each) && stated(run, each) != SSC_UNKNOWN &&
            stated(estimate, each) != SSC_UNKNOWN)
            return false;
    for (size_t label = 0; label < LABEL_COUNT && estimate->stated_row == SSC_UNKNOWN; label++) {
        const char *a = label_of(run, label), *b = label_of(estimate, label);
        if (a && b && strcmp(a, b) != 0)
            return false;
    }
    return true;
}

/* The measured row that an estimate claims to be for, by its column `row` or by its place. */
static size_t claimed_row(const ssc_runs *measured, const ssc_runs *estimated, size_t i)
{
    int64_t row = estimated->rows.at[i].stated_row;
    if (row != SSC_UNKNOWN && measured->rows.at[0].stated_row == SSC_UNKNOWN)
        return (size_t)row - 1;
    bool is_in_step = estimated->rows.count == measured->rows.count &&
                      (row == SSC_UNKNOWN || row == measured->rows.at[i].stated_row);
    return is_in_step ? i : SIZE_MAX;
}

/* Succeeds if no dimension speaks against any claim. */
static bool match_by_claim(const ssc_runs *estimated, ssc_trial *trial)
{
    const ssc_runs *measured = trial->measured;
    for (size_t i = 0; i < estimated->rows.count; i++) {
        size_t row = claimed_row(measured, estimated, i);
        if (row >= measured->rows.count || !agree(&measured->rows.at[row], &estimated->rows.at[i]))
            return false;
    }
    for (size_t i = 0; i < estimated->rows.count; i++)
        trial->estimates[claimed_row(measured, estimated, i)] = estimated->rows.at[i];
    return true;
}

/* What a file says of its rows. */
typedef struct {
    bool dimensions[SSC_DIMENSION_COUNT], labels[LABEL_COUNT], device_varies;
} key_columns;

static key_columns columns_of(const ssc_runs *runs)
{
    key_columns has = {0};
    SSC_EACH(row, runs->rows) {
        has.device_varies |= !ssc_same_text(row->device, runs->rows.at[0].device);
        for (size_t label = 0; label < LABEL_COUNT; label++)
            has.labels[label] |= label_of(row, label) != NULL;
        for (ssc_dimension each = 0; each < SSC_DIMENSION_COUNT; each++)
            has.dimensions[each] |= ssc_dimension_of(row, each) != SSC_UNKNOWN;
    }
    return has;
}

/* Returns whether any are left. */
static bool keep_shared(key_columns *columns, key_columns others)
{
    /* One device has many spellings, so it counts only where it tells rows apart. */
    columns->labels[DEVICE] &= columns->device_varies || others.device_varies;
    bool has_any = false;
    for (size_t label = 0; label < LABEL_COUNT; label++) {
        columns->labels[label] &= others.labels[label];
        has_any |= columns->labels[label];
    }
    for (ssc_dimension each = 0; each < SSC_DIMENSION_COUNT; each++) {
        columns->dimensions[each] &= others.dimensions[each];
        has_any |= columns->dimensions[each];
    }
    return has_any;
}

typedef struct {
    const ssc_measured_run *row;
    bool has_rival; /* another row with this key and another total */
} candidate;

typedef struct {
    key_columns shared;
    ssc_names keys, labels;
    SSC_VEC(candidate) candidates; /* for each key of the estimates */
} layout_index;

static ssc_name key_of(layout_index *index, const ssc_measured_run *row)
{
    int64_t key[SSC_DIMENSION_COUNT + LABEL_COUNT] = {0};
    for (ssc_dimension each = 0; each < SSC_DIMENSION_COUNT; each++)
        if (index->shared.dimensions[each])
            key[each] = ssc_known_or(stated(row, each), default_of(each));
    for (size_t label = 0; label < LABEL_COUNT; label++) {
        const char *text = index->shared.labels[label] ? label_of(row, label) : NULL;
        key[SSC_DIMENSION_COUNT + label] = ssc_intern(&index->labels, ssc_str_of(text ? text : ""));
    }
    return ssc_intern(&index->keys, (ssc_str){(const char *)key, sizeof key});
}

static int count_departures_from_defaults(const ssc_measured_run *row)
{
    int count = 0;
    for (ssc_dimension each = SSC_DIMENSION_PRECISION; each < SSC_DIMENSION_COUNT; each++)
        count += ssc_known_or(stated(row, each), default_of(each)) != default_of(each);
    return count;
}

/* Of equals the last wins, for SAPP-ND appends to the debug.csv of an earlier search. */
static void add_candidate(layout_index *index, const ssc_measured_run *row)
{
    ssc_name key = key_of(index, row);
    if (key == index->candidates.count)
        *SSC_PUSH(index->keys.arena, index->candidates) = (candidate){row, false};
    candidate *best = &index->candidates.at[key];
    best->has_rival |= best->row->total_ns != row->total_ns;
    if (count_departures_from_defaults(row) <= count_departures_from_defaults(best->row))
        best->row = row;
}

static void take_candidate(layout_index *index, ssc_trial *trial, size_t i, ssc_notes *notes,
                           const char *path)
{
    const ssc_measured_run *run = &trial->measured->rows.at[i];
    ssc_name key = key_of(index, run);
    if (key >= index->candidates.count)
        return;
    const candidate *found = &index->candidates.at[key];
    trial->estimates[i] = *found->row;
    ssc_warn(
        notes, "several_estimates", found->has_rival,
        "Several rows of %s fit the run on line %" PRId64 "; line %" PRId64
        " was taken, as the last of those nearest to the defaults. Add more dimension columns.",
        path, run->line, found->row->line);
}

static ssc_status match_by_layout(ssc_analysis *analysis, const ssc_runs *estimated,
                                  ssc_trial *trial, ssc_error *error)
{
    const ssc_runs *measured = trial->measured;
    layout_index index = {.shared = columns_of(measured),
                          .keys = {.arena = analysis->arena},
                          .labels = {.arena = analysis->arena}};
    if (!keep_shared(&index.shared, columns_of(estimated)))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: its %zu rows cannot be paired with the %zu of %s, for the files share "
                        "no dimension such as DP",
                        estimated->path, estimated->rows.count, measured->rows.count,
                        measured->path);
    SSC_EACH(row, estimated->rows)
        if (row->total_ns > 0)
            add_candidate(&index, row);
    for (size_t i = 0; i < measured->rows.count; i++)
        take_candidate(&index, trial, i, &analysis->job->notes, estimated->path);
    return SSC_OK;
}

/* Its estimate is `TOTAL`; or else `time`, as predict writes it; or else the sum of its parts. */
static ssc_status find_totals(ssc_arena *arena, ssc_runs *estimated, ssc_error *error)
{
    ssc_measured_run *rows = SSC_NEW(arena, ssc_measured_run, estimated->rows.count);
    bool has_any = false;
    for (size_t i = 0; i < estimated->rows.count; i++) {
        ssc_measured_run *row = &rows[i];
        *row = estimated->rows.at[i];
        double sum_ns = 0;
        for (size_t part = 0; part < SSC_COST_COUNT; part++)
            sum_ns += row->estimated_ns[part];
        if (!estimated->has_total)
            row->total_ns = estimated->has_time ? row->time_ns : sum_ns > 0 ? sum_ns : NAN;
        has_any |= row->total_ns > 0;
    }
    estimated->rows.at = rows;
    if (!has_any)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: no row has an estimate: expected a column TOTAL, with values above 0",
                        estimated->path);
    return SSC_OK;
}

ssc_status ssc_match_estimates(ssc_analysis *analysis, const ssc_runs *measured,
                               const ssc_runs *estimated, ssc_trial *trial, ssc_error *error)
{
    ssc_runs totals = *estimated;
    SSC_TRY(find_totals(analysis->arena, &totals, error));
    *trial = ssc_empty_trial(analysis, measured);
    if (!match_by_claim(&totals, trial))
        SSC_TRY(match_by_layout(analysis, &totals, trial, error));
    for (size_t i = 0; i < measured->rows.count; i++)
        ssc_warn(&analysis->job->notes, "no_estimate",
                 measured->rows.at[i].time_ns > 0 && isnan(trial->estimates[i].total_ns),
                 "Runs for which %s has no estimate are left out, first on line %" PRId64 ".",
                 estimated->path, measured->rows.at[i].line);
    return SSC_OK;
}
