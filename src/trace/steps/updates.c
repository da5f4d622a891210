/* Finds where iterations end, going by the optimizers. */
#include "base/stats.h"
#include "trace/steps/series.h"

/* Optimizers with less than this share of an iteration's work between them end one iteration. */
#define NEGLIGIBLE_SHARE 0.1

/* Optimizers that run one after another, with next to no work between them. */
typedef struct {
    ssc_interval time;
    size_t first, end; /* in the list of optimizers */
} update;
typedef SSC_VEC(update) update_list;

/* When each began. One goes on until work is issued outside it, also across optimizers that run in
 * its hooks. */
static ssc_instants list_backward_passes(const ssc_timeline *timeline, const ssc_instants *issues)
{
    ssc_instants starts = {0};
    int64_t reached_ns = INT64_MIN;
    bool has_hooks = false;
    SSC_EACH(span, timeline->capture->host) {
        has_hooks |= span->role == SSC_ROLE_OPTIMIZER && span->time.end_ns <= reached_ns;
        if (span->role != SSC_ROLE_BACKWARD)
            continue;
        if (!has_hooks || ssc_count_within(issues, (ssc_interval){reached_ns, span->time.start_ns}))
            *SSC_PUSH(timeline->scratch, starts) = span->time.start_ns;
        reached_ns = ssc_max(reached_ns, span->time.end_ns);
    }
    return starts;
}

/* Lightning runs both passes inside the optimizer's span, so a backward pass is the surer sign of
 * a new iteration. Where there is none on record, the work between two optimizers must tell. */
static update_list find_updates(const ssc_timeline *timeline, const ssc_instants *issues,
                                const ssc_span_list *optimizers)
{
    ssc_instants backward = list_backward_passes(timeline, issues);
    size_t *work_before = SSC_NEW(timeline->scratch, size_t, optimizers->count);
    ssc_sample counts = {0};
    int64_t reached_ns = timeline->extent.start_ns;
    for (size_t i = 0; i < optimizers->count; i++) {
        ssc_interval time = optimizers->at[i]->time;
        work_before[i] = backward.count
                             ? ssc_count_within(&backward, (ssc_interval){reached_ns, time.end_ns})
                             : ssc_count_within(issues, (ssc_interval){reached_ns, time.start_ns});
        ssc_sample_add(timeline->scratch, &counts, (double)work_before[i]);
        reached_ns = ssc_max(reached_ns, time.end_ns);
    }
    double least = backward.count ? 1 : NEGLIGIBLE_SHARE * ssc_quantile(&counts, 0.85);
    update_list updates = {0};
    for (size_t i = 0; i < optimizers->count; i++) {
        ssc_interval time = optimizers->at[i]->time;
        if (i == 0 ||
            ((double)work_before[i] >= least && time.end_ns > SSC_LAST(updates).time.end_ns))
            *SSC_PUSH(timeline->scratch, updates) = (update){time, i, i};
        SSC_LAST(updates).time = ssc_hull(SSC_LAST(updates).time, time);
        SSC_LAST(updates).end++;
    }
    return updates;
}

static bool runs_in(const update *each, const ssc_span_list *optimizers, ssc_name name)
{
    for (size_t i = each->first; i < each->end; i++)
        if (optimizers->at[i]->name == name)
            return true;
    return false;
}

/* Some optimizers skip iterations, and a GAN's two take turns. The one that is in the most updates
 * sets the pace; of equals, the one that comes later. */
static const ssc_span *find_pacemaker(const ssc_timeline *timeline, const update_list *updates,
                                      const ssc_span_list *optimizers)
{
    size_t name_count = timeline->capture->names.entries.count;
    size_t *counts = SSC_NEW(timeline->scratch, size_t, name_count);
    const update **latest = SSC_NEW(timeline->scratch, const update *, name_count);
    const ssc_span *best = optimizers->at[0];
    SSC_EACH(each, *updates) {
        for (size_t i = each->first; i < each->end; i++) {
            ssc_name name = optimizers->at[i]->name;
            counts[name] += latest[name] != each;
            latest[name] = each;
            if (counts[name] > counts[best->name] ||
                (counts[name] == counts[best->name] && latest[best->name] != each))
                best = optimizers->at[i];
        }
    }
    return best;
}

ssc_iterations ssc_find_iterations(const ssc_timeline *timeline, const ssc_instants *issues)
{
    ssc_span_list optimizers = {0};
    SSC_EACH(span, timeline->capture->host)
        if (span->role == SSC_ROLE_OPTIMIZER)
            *SSC_PUSH(timeline->scratch, optimizers) = span;
    if (optimizers.count == 0)
        return (ssc_iterations){0};
    update_list updates = find_updates(timeline, issues, &optimizers);
    ssc_iterations found = {.optimizer = find_pacemaker(timeline, &updates, &optimizers)};
    SSC_EACH(each, updates)
        if (runs_in(each, &optimizers, found.optimizer->name))
            *SSC_PUSH(timeline->scratch, found.ends) = each->time.end_ns;
    return found;
}
