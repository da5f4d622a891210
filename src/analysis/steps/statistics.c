/* Step statistics, grouped as --by says. */
#include "analysis/analysis.h"
#include "join/stages.h"

#include <inttypes.h>

static void add_summary(ssc_step_stats_rows *table, const char *name, ssc_sample *sample)
{
    double mean = ssc_mean(sample);
    ssc_table_add(&table->any,
                  &SSC_ROW(step_stats, .name = name, .count = (int64_t)sample->count,
                           .mean_ns = mean, .min_ns = ssc_rounded(ssc_quantile(sample, 0)),
                           .max_ns = ssc_rounded(ssc_quantile(sample, 1)),
                           .p50_ns = ssc_quantile(sample, 0.5),
                           .p95_ns = ssc_quantile(sample, 0.95),
                           .p99_ns = ssc_quantile(sample, 0.99)));
}

/* Evaluation is no part of the training step's figures, unless the job does nothing else. */
static bool trains(const ssc_job *job)
{
    SSC_EACH(rank, job->ranks)
        SSC_EACH(step, rank->steps)
            if (step->is_usual && !ssc_only_infers(step->phase))
                return true;
    return false;
}

/* A row for the duration, and one for each of the parts that add up to it. Where the ranks come
 * from framework timelines, no step is ok and yet every duration is exact. */
static void by_part(ssc_analysis *analysis, ssc_arena *scratch, ssc_step_stats_rows *table,
                    bool only_usual)
{
    const ssc_job *job = analysis->job;
    const ssc_table *steps = &analysis->tables->steps.any;
    bool only_training = trains(job);
    ssc_sample sample = {0};
    for (size_t part = 0; part < SSC_STEP_PART_COUNT; part++) {
        bool takes_all = part == 0 && job->facts.system.gives_ranks;
        size_t row = sample.count = 0;
        SSC_EACH(rank, job->ranks) {
            SSC_EACH(step, rank->steps) {
                bool counts = only_usual ? step->is_usual
                                         : step->status == SSC_STEP_OK &&
                                               !(only_training && ssc_only_infers(step->phase));
                if (takes_all || counts)
                    ssc_sample_add(scratch, &sample,
                                   ssc_table_number(steps, row, ssc_step_parts[part].column));
                row++;
            }
        }
        add_summary(table, ssc_step_parts[part].name, &sample);
    }
}

/* ---- Groups of values under a name ---- */

typedef struct {
    const char *name;
    int64_t step; /* spans of one name and step are merged into one */
    ssc_interval time;
} named_span;

typedef SSC_VEC(named_span) named_spans;

static int compare_by_numbered_name(const void *a, const void *b)
{
    const named_span *x = a, *y = b;
    int order = x->name == y->name ? 0 : ssc_natural_compare(x->name, y->name);
    return order ? order : SSC_COMPARE(x->step, y->step);
}

/* By bytes, which is smdebug's order. */
static int compare_by_name(const void *a, const void *b)
{
    const named_span *x = a, *y = b;
    int order = x->name == y->name ? 0 : strcmp(x->name, y->name);
    return order ? order : SSC_COMPARE(x->step, y->step);
}

static bool is_by_worker(const ssc_analysis *analysis)
{
    return analysis->by == SSC_BY_RANK || analysis->by == SSC_BY_HOST;
}

static void summarise_spans(ssc_analysis *analysis, ssc_arena *scratch, named_spans *spans)
{
    SSC_SORT(*spans, is_by_worker(analysis) ? compare_by_numbered_name : compare_by_name);
    ssc_sample sample = {0};
    ssc_interval merged = SSC_NO_TIME;
    SSC_EACH(span, *spans) {
        bool ends_name = span == &SSC_LAST(*spans) || !ssc_same_text(span->name, span[1].name);
        merged = ssc_hull(merged, span->time);
        if (ends_name || span->step != span[1].step) {
            ssc_sample_add(scratch, &sample, (double)ssc_length_ns(merged));
            merged = SSC_NO_TIME;
        }
        if (ends_name) {
            add_summary(&analysis->tables->step_stats, span->name, &sample);
            sample.count = 0;
        }
    }
}

/* Which step of the run this is, or SSC_UNKNOWN to leave it out. Where steps cannot be merged over
 * ranks, each rank's stands alone. */
static int64_t step_key(const ssc_analysis *analysis, const ssc_rank *rank, const ssc_step *step)
{
    const ssc_job *job = analysis->job;
    bool merges = !is_by_worker(analysis) && job->alignment.status == SSC_ALIGNED &&
                  rank->digest->has_timeline;
    if (!ssc_is_duration_exact(job, step))
        return SSC_UNKNOWN;
    return merges ? step->aligned : rank->rank << 32 | (step - rank->steps.at);
}

static void add_spans(const ssc_analysis *analysis, ssc_arena *scratch, const ssc_rank *rank,
                      named_spans *spans)
{
    const ssc_digest *digest = rank->digest;
    if (analysis->by == SSC_BY_OP || analysis->by == SSC_BY_PROCESS) {
        SSC_EACH(extent, digest->extents) {
            int64_t key = step_key(analysis, rank, &rank->steps.at[extent->step]);
            if (key != SSC_UNKNOWN)
                *SSC_PUSH(scratch, *spans) =
                    (named_span){extent->name, key, ssc_job_interval(rank, extent->time)};
        }
        return;
    }
    const char *name = analysis->by == SSC_BY_RANK
                           ? ssc_format(analysis->arena, "%" PRId64, rank->rank)
                           : digest->who.host;
    SSC_EACH(step, rank->steps) {
        int64_t key = step_key(analysis, rank, step);
        if (key != SSC_UNKNOWN)
            *SSC_PUSH(scratch, *spans) =
                (named_span){analysis->by == SSC_BY_PHASE ? ssc_phase_names[step->phase] : name,
                             key, ssc_job_interval(rank, step->window)};
    }
}

/* These already know their step over all workers. */
static void add_framework_spans(const ssc_analysis *analysis, ssc_arena *scratch,
                                named_spans *spans)
{
    const ssc_system_facts *facts = &analysis->job->facts.system;
    SSC_EACH(event, facts->events) {
        if (analysis->by == SSC_BY_PHASE ? event->role != SSC_EVENT_STEP : event->step == SSC_NONE)
            continue;
        ssc_name key = analysis->by == SSC_BY_OP ? event->name : event->category;
        const char *name = analysis->by == SSC_BY_PHASE ? ssc_phase_names[event->phase]
                                                        : ssc_name_text(&facts->names, key);
        *SSC_PUSH(scratch, *spans) = (named_span){name, event->step, event->time};
    }
}

static void by_span(ssc_analysis *analysis, ssc_arena *scratch)
{
    const ssc_job *job = analysis->job;
    named_spans spans = {0};
    if (!is_by_worker(analysis) && (job->facts.system.steps.count || job->ranks.count == 0))
        add_framework_spans(analysis, scratch, &spans);
    else
        SSC_EACH(rank, job->ranks)
            add_spans(analysis, scratch, rank, &spans);
    summarise_spans(analysis, scratch, &spans);
}

void ssc_summarise_steps(ssc_analysis *analysis)
{
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    if (analysis->by != SSC_BY_PART)
        by_span(analysis, scratch);
    else if (analysis->job->ranks.count)
        by_part(analysis, scratch, &analysis->tables->step_stats, false);
    if (analysis->job->ranks.count)
        by_part(analysis, scratch, &analysis->tables->usual_step, true);
    ssc_arena_free(scratch);
}
