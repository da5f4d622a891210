/* The chart of a profiled run: each rank's mean step. */
#include "analysis/chart/chart.h"

#include <inttypes.h>

typedef struct {
    size_t index; /* in the job's ranks */
    double own_ns;
} candidate;
typedef SSC_VEC(candidate) candidates;

static const char *const wait_parts[SSC_AXIS_COUNT] = {"other_comm", "dp_wait", "tp_wait",
                                                       "pp_wait",    "cp_wait", "ep_wait"};

static int by_index(const void *a, const void *b)
{
    return SSC_COMPARE(((const candidate *)a)->index, ((const candidate *)b)->index);
}

static int by_own_time(const void *a, const void *b)
{
    int order = SSC_COMPARE(((const candidate *)a)->own_ns, ((const candidate *)b)->own_ns);
    return order ? order : by_index(a, b);
}

/* Of too many ranks, keeps a spread that includes the busiest: that one makes the others wait. */
static void thin_out(candidates *ranks)
{
    SSC_SORT(*ranks, by_own_time);
    size_t kept = ssc_chart_slot_count(ranks->count);
    for (size_t slot = 0; slot < kept; slot++)
        ranks->at[slot] = ranks->at[ssc_chart_item(slot, ranks->count)];
    ranks->count = kept;
    SSC_SORT(*ranks, by_index);
}

static void stack_step(ssc_chart *chart, const ssc_mean_step *mean, double unit_ns)
{
    ssc_chart_stack(chart, 0, 0, "compute", mean->compute_ns / unit_ns);
    for (int i = 1; i <= SSC_AXIS_COUNT; i++) {
        int axis = i % SSC_AXIS_COUNT; /* the unknown one last */
        ssc_chart_stack(chart, 0, 0, wait_parts[axis], mean->wait_by_axis_ns[axis] / unit_ns);
    }
    ssc_chart_stack(chart, 0, 0, "copy", mean->copy_ns / unit_ns);
    ssc_chart_stack(chart, 0, 0, "input_wait", mean->input_ns / unit_ns);
    ssc_chart_stack(chart, 0, 0, "compile", mean->compile_ns / unit_ns);
    ssc_chart_stack(chart, 0, 0, "idle", mean->idle_ns / unit_ns);
}

static void add_coordinates(ssc_chart *chart, const ssc_job *job, const ssc_rank *rank)
{
    for (int axis = SSC_AXIS_DP; axis < SSC_AXIS_COUNT; axis++) {
        int64_t size = job->axis_size[axis], at = rank->coordinate[axis];
        if (size > 1 && size != job->world_size)
            ssc_chart_cell(chart, ssc_axis_titles[axis], wait_parts[axis],
                           at == SSC_UNKNOWN ? NULL : ssc_format(chart->arena, "%" PRId64, at),
                           at == SSC_UNKNOWN ? NAN : (double)at / (double)(size - 1));
    }
}

void ssc_chart_ranks(ssc_analysis *analysis)
{
    ssc_arena *arena = analysis->arena;
    const ssc_job *job = analysis->job;
    candidates ranks = {0};
    double longest_ns = 0;
    for (size_t i = 0; i < job->ranks.count; i++) {
        const ssc_mean_step *mean = &analysis->means[i];
        if (mean->duration_ns > 0)
            *SSC_PUSH(arena, ranks) = (candidate){i, mean->duration_ns - mean->wait_ns};
        longest_ns = fmax(longest_ns, mean->duration_ns);
    }
    size_t count = ranks.count;
    if (count == 0)
        return;
    thin_out(&ranks);
    ssc_axis_unit unit = ssc_axis_unit_for(longest_ns);
    const char *extent = job->has_steps ? "Means over the complete steps"
                                        : "No steps are marked, so this is the whole capture";
    ssc_chart_labels labels = {
        .kind = "ranks",
        .title = "Where each rank's step goes",
        .subtitle =
            ranks.count == count
                ? extent
                : ssc_format(arena, "%s; %zu of %zu ranks, with the busiest and the least busy",
                             extent, ranks.count, count),
        .axis = ssc_format(arena, "Step time, %s", unit.name),
        .slot = "Rank"};
    ssc_chart chart = ssc_chart_begin(analysis->tables, labels);
    SSC_EACH(each, ranks) {
        const ssc_rank *rank = &job->ranks.at[each->index];
        ssc_chart_slot(&chart, ssc_format(arena, "%" PRId64, rank->rank));
        stack_step(&chart, &analysis->means[each->index], unit.ns);
        add_coordinates(&chart, job, rank);
    }
}
