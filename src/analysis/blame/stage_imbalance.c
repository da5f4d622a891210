/* Finds a pipeline stage that has more to compute than the others, on all its ranks alike. */
#include "analysis/fix.h"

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

/* Uneven data changes what the stages' split is worth, so where it costs more it comes first. */
static bool defer_to_uneven_data(ssc_analysis *analysis, double gain_ns, const char *message)
{
    SSC_EACH(finding, analysis->findings) {
        if (finding->id == SSC_UNEVEN_DATA && finding->cost_ns > gain_ns) {
            finding->evidence = ssc_format(
                analysis->arena, "%s Next in line: %s Balancing the stages would save about %s.",
                finding->evidence, message, ssc_say_time(analysis->arena, gain_ns));
            return true;
        }
    }
    return false;
}

static void report(ssc_analysis *analysis, const ssc_peer_group *heavy, double usual_ns,
                   double mean_ns)
{
    ssc_arena *arena = analysis->arena;
    double excess_ns = heavy->compute_ns - usual_ns;
    const char *message = ssc_format(
        arena, "Stage %" PRId64 " computes %s (%s) longer each step than the median stage.",
        heavy->stage, ssc_say_time(arena, excess_ns), ssc_say_share(arena, excess_ns / usual_ns));
    if (defer_to_uneven_data(analysis, heavy->compute_ns - mean_ns, message))
        return;
    ssc_finding *finding = ssc_add_finding(analysis, SSC_STAGE_IMBALANCE, excess_ns);
    finding->subject = ssc_format(arena, "stage %" PRId64, heavy->stage);
    finding->stage = heavy->stage;
    finding->cause = "compute";
    finding->steps = analysis->peers->steps;
    finding->message = message;
    ssc_add_fix(analysis, finding)->stage_factor = usual_ns / heavy->compute_ns;
    finding->evidence = ssc_format(
        arena,
        "%s %s a step against %s, and the other stages wait for that. An even split would give "
        "each %s.%s",
        heavy->ranks.count > 1 ? ssc_format(arena, "Its %zu ranks compute", heavy->ranks.count)
                               : "Its only rank, which may also just be slow, computes",
        ssc_say_time(arena, heavy->compute_ns), ssc_say_time(arena, usual_ns),
        ssc_say_time(arena, mean_ns), ssc_say_caveats(analysis));
    finding->advice =
        "Move layers from that stage to lighter ones. The first and last also carry the "
        "embedding and the loss, so they need fewer layers.";
}

void ssc_find_stage_imbalance(ssc_analysis *analysis)
{
    if (!analysis->peers)
        return;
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
    if (excess_ns > ssc_threshold(analysis, "stage_imbalance") * usual_ns &&
        excess_ns > ssc_threshold(analysis, "noise") * standard_error_ns(analysis, heavy, usual))
        report(analysis, heavy, usual_ns, ssc_mean(&stages));
}
