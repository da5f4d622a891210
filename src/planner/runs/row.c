/* One run: its parts and its dimensions. */
#include "planner/runs/runs.h"

#include <inttypes.h>
#include <math.h>

const char *const ssc_measured_headers[] = {"comp",    "dp_wait", "mp_wait",
                                            "ep_wait", "cp_wait", "pp_wait"};
const char *const ssc_estimated_headers[] = {"FW_COMPUTE", "BW_COMPUTE", "RECOMPUTE",
                                             "DP_COMM",    "MP_COMM",    "EP_COMM",
                                             "CP_COMM",    "PP_COMM",    "BUBBLE"};

ssc_measured_run ssc_unknown_run(void)
{
    ssc_measured_run row = {.number = SSC_UNKNOWN,
                            .line = SSC_UNKNOWN,
                            .stated_row = SSC_UNKNOWN,
                            .workload = ssc_unknown_workload(),
                            .layout = ssc_unknown_layout(),
                            .tuning = ssc_unknown_tuning(),
                            .time_ns = NAN,
                            .total_ns = NAN,
                            .memory_bytes = NAN};
    for (size_t part = 0; part < SSC_MEASURED_COUNT; part++)
        row.measured_ns[part] = NAN;
    for (size_t part = 0; part < SSC_COST_COUNT; part++)
        row.estimated_ns[part] = NAN;
    return row;
}

bool ssc_is_classified(const ssc_measured_run *row)
{
    return !isnan(row->measured_ns[SSC_MEASURED_COMP]);
}

double ssc_idle_ns(const ssc_measured_run *row)
{
    double idle_ns = row->time_ns;
    for (size_t part = 0; part < SSC_MEASURED_COUNT; part++)
        idle_ns -= row->measured_ns[part];
    return idle_ns;
}

void ssc_fold_estimate(const double estimated[SSC_COST_COUNT], double folded[SSC_MEASURED_COUNT])
{
    folded[SSC_MEASURED_COMP] =
        estimated[SSC_COST_FORWARD] + estimated[SSC_COST_BACKWARD] + estimated[SSC_COST_RECOMPUTE];
    folded[SSC_MEASURED_DP] = estimated[SSC_COST_DP];
    folded[SSC_MEASURED_MP] = estimated[SSC_COST_TP];
    folded[SSC_MEASURED_EP] = estimated[SSC_COST_EP];
    folded[SSC_MEASURED_CP] = estimated[SSC_COST_CP];
    folded[SSC_MEASURED_PP] = estimated[SSC_COST_PP] + estimated[SSC_COST_BUBBLE];
}

static const struct {
    const char *name;
    size_t offset;
} dimensions[SSC_DIMENSION_COUNT] = {
    {"gpus", offsetof(ssc_measured_run, workload.gpus)},
    {"gpus_per_node", offsetof(ssc_measured_run, workload.gpus_per_node)},
    {"global_batch", offsetof(ssc_measured_run, workload.global_batch)},
    {"seq_len", offsetof(ssc_measured_run, workload.seq_len)},
    {"precision", offsetof(ssc_measured_run, workload.precision)},
    {"flash", offsetof(ssc_measured_run, workload.flash)},
    {"DP", offsetof(ssc_measured_run, layout.dp)},
    {"TP", offsetof(ssc_measured_run, layout.tp)},
    {"PP", offsetof(ssc_measured_run, layout.pp)},
    {"VPP", offsetof(ssc_measured_run, layout.vpp)},
    {"CP", offsetof(ssc_measured_run, layout.cp)},
    {"EP", offsetof(ssc_measured_run, layout.ep)},
    {"ETP", offsetof(ssc_measured_run, layout.etp)},
    {"MBS", offsetof(ssc_measured_run, layout.mbs)},
    {"MBN", offsetof(ssc_measured_run, layout.mbn)},
    {"zero", offsetof(ssc_measured_run, layout.zero)},
    {"OP", offsetof(ssc_measured_run, layout.op)},
    {"SP", offsetof(ssc_measured_run, layout.sp)},
    {"recompute", offsetof(ssc_measured_run, layout.recompute)},
};

const char *ssc_dimension_name(ssc_dimension dimension)
{
    return dimensions[dimension].name;
}

int64_t ssc_dimension_of(const ssc_measured_run *row, ssc_dimension dimension)
{
    return *(const int64_t *)((const char *)row + dimensions[dimension].offset);
}

void ssc_set_dimension(ssc_measured_run *row, ssc_dimension dimension, int64_t value)
{
    *(int64_t *)((char *)row + dimensions[dimension].offset) = value;
}

const char *ssc_say_dimension(ssc_arena *arena, const ssc_measured_run *row,
                              ssc_dimension dimension)
{
    int64_t value = ssc_dimension_of(row, dimension);
    if (value == SSC_UNKNOWN)
        return NULL;
    if (dimension == SSC_DIMENSION_PRECISION)
        return ssc_precision_names[value];
    if (dimension == SSC_DIMENSION_RECOMPUTE)
        return ssc_recompute_names[value];
    return ssc_format(arena, "%" PRId64, value);
}
