/* Finds a pipeline stage that has more to compute than the others, on all its ranks alike. */
#include "analysis/replay/scenario.h"

#include <inttypes.h>

/* The standard error of the difference between two stages, from how it varies over the steps. */
static double standard_error_ns(const ssc_analysis *analysis, const ssc_peer_group *a,
                                const ssc_peer_group *b)
{
    ssc_sample differences = {0};
    for (size_t i = 0; i < analysis->peers->steps.count; i++) {
        double difference_ns = a->usual_ns[SSC_OWN_COMPUTE][i] - b->usual_ns[SSC_OWN_COMPUTE][i];
        if (!isnan(difference_ns))
            ssc_sample_add(analysis->arena, &differences, difference_ns);
    }
    return sqrt(ssc_variance(&differences) / (double)differences.count);
}

typedef struct {
    const ssc_peer_group *heavy;
    double usual_ns, mean_ns; /* of the stages' compute */
} imbalance;

/* Layers that leave one stage go to another. */
static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    const imbalance *seen = finding->figures;
    SSC_EACH(rank_step, scenario->replay->rank_steps) {
        const ssc_peer_group *stage =
            ssc_peer_group_of(scenario->replay->analysis->peers, rank_step->rank);
        if (stage->stage == SSC_UNKNOWN || !(stage->compute_ns > 0))
            continue;
        ssc_scale_rank_step(scenario, rank_step, SSC_WORK_COMPUTE,
                            seen->mean_ns / stage->compute_ns);
        ssc_scale_rank_step(scenario, rank_step, SSC_WORK_COPY, seen->mean_ns / stage->compute_ns);
    }
    return "the work split evenly among the stages";
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    const imbalance *seen = finding->figures;
    const ssc_peer_group *heavy = seen->heavy;
    double excess_ns = heavy->compute_ns - seen->usual_ns;
    finding->message = ssc_format(
        arena, "Stage %" PRId64 " computes %s (%s) longer each step than the median stage.%s",
        heavy->stage, ssc_say_time(arena, excess_ns),
        ssc_say_share(arena, excess_ns / seen->usual_ns),
        finding->undo ? ""
                      : ssc_format(arena, " Balancing the stages would save about %s.",
                                   ssc_say_time(arena, finding->cost_ns)));
    finding->evidence = ssc_format(
        arena,
        "%s %s a step against %s, and the other stages wait for that. An even split would give "
        "each %s.%s",
        heavy->ranks.count > 1 ? ssc_format(arena, "Its %zu ranks compute", heavy->ranks.count)
                               : "Its only rank, which may also just be slow, computes",
        ssc_say_time(arena, heavy->compute_ns), ssc_say_time(arena, seen->usual_ns),
        ssc_say_time(arena, seen->mean_ns), ssc_say_caveats(analysis));
    finding->advice =
        finding->cost_ns < (heavy->compute_ns - seen->mean_ns) / 4
            ? "Moving layers gains little while the pipeline's filling and draining hide that "
              "stage's excess. Use more microbatches first, and then even out the stages."
            : "Move layers from that stage to lighter ones. The first and last also carry the "
              "embedding and the loss, so they need fewer layers.";
}

static void report(ssc_analysis *analysis, imbalance seen)
{
    /* Uneven data changes what the stages' split is worth, so where it costs more it comes first.
     */
    ssc_finding later = {.cost_ns = seen.heavy->compute_ns - seen.mean_ns,
                         .figures = SSC_KEEP(analysis->arena, seen),
                         .word = word};
    SSC_EACH(other, analysis->findings) {
        if (other->id == SSC_UNEVEN_DATA && other->cost_ns > later.cost_ns) {
            other->next_in_line = SSC_KEEP(analysis->arena, later);
            return;
        }
    }
    SSC_ADD_FINDING(analysis, SSC_STAGE_IMBALANCE, later.cost_ns,
                    .subject = ssc_format(analysis->arena, "stage %" PRId64, seen.heavy->stage),
                    .stage = seen.heavy->stage, .cause = "compute", .steps = analysis->peers->steps,
                    .figures = later.figures, .may_be_masked = true, .undo = undo, .word = word);
}

void ssc_find_stage_imbalance(ssc_analysis *analysis)
{
    ssc_sample stages = {0};
    const ssc_peer_group *heavy = NULL, *usual = NULL;
    SSC_EACH(peer_group, analysis->peers->peer_groups) {
        if (peer_group->stage != SSC_UNKNOWN && peer_group->compute_ns > 0) {
            ssc_sample_add(analysis->arena, &stages, peer_group->compute_ns);
            heavy = !heavy || peer_group->compute_ns > heavy->compute_ns ? peer_group : heavy;
        }
    }
    double usual_ns = ssc_low_median(&stages);
    SSC_EACH(peer_group, analysis->peers->peer_groups)
        usual = peer_group->compute_ns == usual_ns ? peer_group : usual;
    if (!heavy || !usual)
        return;
    double excess_ns = heavy->compute_ns - usual_ns;
    if (excess_ns > analysis->thresholds->stage_imbalance * usual_ns &&
        excess_ns > analysis->thresholds->noise * standard_error_ns(analysis, heavy, usual))
        report(analysis, (imbalance){heavy, usual_ns, ssc_mean(&stages)});
}
