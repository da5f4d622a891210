#include "read/metrics/stream.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_VALUES = 2000000, MOST_HALVINGS = 40, WHOLE_AT_END = 2 };

ssc_draft *ssc_draft_new(ssc_drafts *drafts, ssc_metric_series who)
{
    ssc_reading *reading = drafts->reading;
    ssc_draft *draft = SSC_NEW(reading->scratch, ssc_draft, 1);
    draft->series = who;
    *SSC_PUSH(reading->scratch, drafts->drafts) = draft;
    return draft;
}

ssc_metric *ssc_draft_metric(ssc_drafts *drafts, ssc_draft *draft, const char *name,
                             ssc_metric_role role)
{
    drafts->value_count++;
    SSC_LAST(draft->series.reports).metrics.count++;
    ssc_metric *metric = SSC_PUSH(drafts->reading->arena, draft->metrics);
    *metric = (ssc_metric){.name = name,
                           .role = role,
                           .samples = NAN,
                           .total = NAN,
                           .total_per_s = NAN,
                           .samples_per_s = NAN,
                           .mean = NAN,
                           .deviation = NAN,
                           .most = NAN};
    return metric;
}

void ssc_draft_counter(ssc_drafts *drafts, ssc_draft *draft, ssc_counter counter)
{
    drafts->value_count++;
    SSC_LAST(draft->series.reports).counters.count++;
    *SSC_PUSH(drafts->reading->arena, draft->counters) = counter;
}

void ssc_draft_percentiles(ssc_drafts *drafts, ssc_draft *draft, const ssc_metric_point *points,
                           size_t count)
{
    drafts->value_count += count;
    SSC_LAST(draft->series.reports).percentiles.count += count;
    ssc_metric *metric = &SSC_LAST(draft->metrics);
    metric->percentile_count += count;
    size_t first = draft->percentiles.count;
    SSC_RESERVE(drafts->reading->arena, draft->percentiles, first + count);
    draft->percentiles.count += count;
    double most = metric->most;
    for (size_t i = 0; i < count; i++) {
        draft->percentiles.at[first + i] = points[i];
        most = isnan(most) || points[i].value > most ? points[i].value : most;
    }
    metric->most = most;
}

/* ---- Vitals ---- */

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

static void add_metric(ssc_vitals *vitals, const ssc_metric *metric)
{
    double samples = or_zero(metric->samples);
    double total_ns = metric->unit == SSC_METRIC_TIME ? metric->total : NAN;
    double most_ns = metric->unit == SSC_METRIC_TIME ? metric->most : NAN;
    if (metric->role == SSC_TELLS_COMPILE) {
        vitals->compiles += samples;
        vitals->compile_ns += total_ns;
        vitals->longest_compile_ns = fmax(vitals->longest_compile_ns, most_ns);
    } else if (metric->role == SSC_TELLS_EXECUTE) {
        vitals->executions += samples;
        vitals->execute_ns += total_ns;
        vitals->longest_execute_ns = fmax(vitals->longest_execute_ns, most_ns);
    } else if (metric->role == SSC_TELLS_FETCH) {
        vitals->fetches += samples;
        vitals->fetch_ns += total_ns;
    } else if (metric->role == SSC_TELLS_RECLAIM) {
        vitals->reclaims = fmax(vitals->reclaims, samples);
    }
}

static void sum_up_latest(ssc_draft *draft)
{
    ssc_metric_report *report = &SSC_LAST(draft->series.reports);

    for (size_t i = draft->metrics.count - report->metrics.count; i < draft->metrics.count; i++)
        add_metric(&report->vitals, &draft->metrics.at[i]);
    for (size_t i = draft->counters.count - report->counters.count; i < draft->counters.count; i++)
        if (draft->counters.at[i].role == SSC_TELLS_FALLBACK)
            report->vitals.fallbacks += (double)ssc_max(0, draft->counters.at[i].value);
}

/* ---- Thinning ---- */

/* Positions in a draft's three lists. */
typedef struct {
    size_t metric, percentile, counter;
} place;

static place after(place start, const ssc_metric_report *report)
{
    return (place){start.metric + report->metrics.count,
                   start.percentile + report->percentiles.count,
                   start.counter + report->counters.count};
}

static place start_of(const ssc_draft *draft, size_t report)
{
    place size = {0};
    for (size_t i = report; i < draft->series.reports.count; i++)
        size = after(size, &draft->series.reports.at[i]);
    return (place){draft->metrics.count - size.metric, draft->percentiles.count - size.percentile,
                   draft->counters.count - size.counter};
}

#define MOVE_DOWN(vec, to, from, count) \
    ((void)((count) && memmove((vec).at + (to), (vec).at + (from), (count) * sizeof *(vec).at)))

static void drop_lists(ssc_drafts *drafts, ssc_metric_report *report)
{
    drafts->value_count -=
        report->metrics.count + report->percentiles.count + report->counters.count;
    report->metrics.count = report->percentiles.count = report->counters.count = 0;
    report->is_thinned = true;
}

static void thin_from(ssc_drafts *drafts, ssc_draft *draft, size_t first)
{
    place from = start_of(draft, first), to = from;
    size_t count = draft->series.reports.count;
    for (size_t i = first; i < count; i++) {
        ssc_metric_report *report = &draft->series.reports.at[i];
        place next = after(from, report);
        if (i % (UINT64_C(1) << drafts->halvings) && i + WHOLE_AT_END < count)
            drop_lists(drafts, report);
        MOVE_DOWN(draft->metrics, to.metric, from.metric, report->metrics.count);
        MOVE_DOWN(draft->percentiles, to.percentile, from.percentile, report->percentiles.count);
        MOVE_DOWN(draft->counters, to.counter, from.counter, report->counters.count);
        to = after(to, report);
        from = next;
    }
    draft->metrics.count = to.metric;
    draft->percentiles.count = to.percentile;
    draft->counters.count = to.counter;
}

static void halve(ssc_drafts *drafts)
{
    drafts->halvings++;
    SSC_EACH(draft, drafts->drafts)
        thin_from(drafts, *draft, 0);
    /* Where thinning frees little, as with very many workers, do not try again at once. */
    drafts->most_values = drafts->value_count + drafts->value_count / 2;
}

void ssc_draft_begin_report(ssc_drafts *drafts, ssc_draft *draft, int64_t step)
{
    size_t count = draft->series.reports.count;
    if (count)
        sum_up_latest(draft);
    *SSC_PUSH(drafts->reading->arena, draft->series.reports) =
        (ssc_metric_report){.step = step, .steps = NAN};
    if (drafts->halvings && count >= WHOLE_AT_END)
        thin_from(drafts, draft, count - WHOLE_AT_END);
    if (drafts->value_count > MOST_VALUES && drafts->value_count > drafts->most_values &&
        drafts->halvings < MOST_HALVINGS)
        halve(drafts);
}

/* ---- The result ---- */

bool ssc_draft_was_cleared(const ssc_draft *draft)
{
    size_t count = draft->series.reports.count;
    if (count < 2)
        return false;
    place before = start_of(draft, count - 2), latest = start_of(draft, count - 1);
    for (size_t i = before.metric, j = latest.metric; j < draft->metrics.count; i++, j++) {
        const ssc_metric *then = &draft->metrics.at[i], *now = &draft->metrics.at[j];
        if (now->name == then->name && now->samples < then->samples)
            return true;
    }
    for (size_t i = before.counter, j = latest.counter; j < draft->counters.count; i++, j++) {
        const ssc_counter *then = &draft->counters.at[i], *now = &draft->counters.at[j];
        if (now->name == then->name && now->value != SSC_UNKNOWN && now->value < then->value)
            return true;
    }
    return false;
}

/* Returns how many were thinned. */
static int64_t point_to_lists(ssc_draft *draft)
{
    int64_t thinned_count = 0;
    place start = {0};
    SSC_EACH(report, draft->series.reports) {
        if (report->metrics.count)
            report->metrics.at = draft->metrics.at + start.metric;
        if (report->percentiles.count)
            report->percentiles.at = draft->percentiles.at + start.percentile;
        if (report->counters.count)
            report->counters.at = draft->counters.at + start.counter;
        start = after(start, report);
        thinned_count += report->is_thinned;
    }
    return thinned_count;
}

void ssc_drafts_finish(ssc_drafts *drafts)
{
    ssc_reading *reading = drafts->reading;
    ssc_metrics_facts *facts = &reading->facts.metrics;
    const char *path = ssc_keep(reading->arena, reading->path);
    SSC_EACH(each, drafts->drafts) {
        ssc_draft *draft = *each;
        if (draft->series.reports.count == 0)
            continue;
        sum_up_latest(draft);
        ssc_note(reading->notes, "reports_thinned", point_to_lists(draft),
                 "there are so many reports that only one in %" PRIu64 " and the last two are "
                 "listed name by name; findings and the table metric_reports use them all",
                 UINT64_C(1) << drafts->halvings);
        draft->series.path = path;
        *SSC_PUSH(reading->arena, facts->series) = draft->series;
        facts->format = "XLA metrics";
    }
}
