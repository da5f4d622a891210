/* Why the device was idle. */
#include "analysis/analysis.h"

static void add_cause(ssc_analysis *analysis, const char *cause, double mean_ns,
                      const char *meaning)
{
    SSC_ADD(analysis->tables, idle, .cause = cause, .mean_ns = ssc_rounded(mean_ns),
            .share = mean_ns / analysis->mean.duration_ns, .meaning = meaning);
}

void ssc_list_idle_causes(ssc_analysis *analysis)
{
    bool has_work = false, has_launches = false, records_input = false;
    SSC_EACH(rank, analysis->job->ranks) {
        has_work |= rank->digest->has_device_work;
        has_launches |= rank->digest->has_launches;
        records_input |= rank->digest->records_input;
    }
    const ssc_mean_step *mean = &analysis->mean;
    ssc_note(&analysis->job->notes, "input_not_recorded", !records_input && mean->step_count,
             "no data loader was recorded, so any wait for input counts as idle");
    if (!has_work)
        return;
    const double *idle_ns = mean->idle_by_cause_ns;
    add_cause(analysis, "input", records_input ? mean->input_ns : NAN, "waiting for input");
    add_cause(analysis, "compile", mean->compile_ns, "compiling");
    add_cause(analysis, "launch", has_launches ? idle_ns[SSC_IDLE_LAUNCH] : NAN,
              "host too slow to launch");
    add_cause(analysis, "sync", has_launches ? idle_ns[SSC_IDLE_SYNC] : NAN,
              "after a host synchronisation");
    add_cause(analysis, "gap", has_launches ? idle_ns[SSC_IDLE_GAP] : NAN, "gaps between kernels");
    if (analysis->job->waits_are_gaps)
        add_cause(analysis, "peers", idle_ns[SSC_IDLE_UNKNOWN], "mostly waiting for other ranks");
    else
        add_cause(analysis, "unknown", idle_ns[SSC_IDLE_UNKNOWN], "no launch recorded");
}
