/* Copies and fills that nothing else runs beside. */
#include "analysis/replay/scenario.h"

static const char *describe_largest(const ssc_analysis *analysis)
{
    const ssc_kernels_rows *kernels = &analysis->tables->kernels;
    SSC_EACH(row, *kernels)
        if (strcmp(row->kind, "copy") == 0)
            return ssc_format(analysis->arena, "The largest is %s: %s, %s of all device time.",
                              row->name, ssc_say_count(analysis->arena, row->calls, "call"),
                              ssc_say_share(analysis->arena, row->share));
    return "The profile gives only their total.";
}

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    (void)finding;
    ssc_remove_work(scenario, SSC_WORK_COPY);
    return "all copies hidden under compute";
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    finding->message = ssc_format(analysis->arena, "The device does nothing but copy for %s.",
                                  ssc_say_cost(analysis, finding->measured_ns));
    finding->evidence = describe_largest(analysis);
    finding->advice = "Keep data on the device, or copy it from pinned memory on a stream of its "
                      "own while something computes. Offloading may be the cause.";
}

void ssc_find_copy_bound(ssc_analysis *analysis)
{
    double cost_ns = analysis->mean.copy_ns;
    if (!(cost_ns > analysis->thresholds->copy_bound * analysis->mean.duration_ns))
        return;
    SSC_ADD_FINDING(analysis, SSC_COPY_BOUND, cost_ns, .subject = "copies", .cause = "copy",
                    .undo = undo, .word = word);
}
