/* The step-time breakdown as a table, and its means. */
#include "analysis/analysis.h"

static int64_t part(const ssc_step *step, int64_t part_ns)
{
    return step->status == SSC_STEP_INCOMPLETE ? SSC_UNKNOWN : part_ns;
}

static void add_step(ssc_tables *tables, const ssc_rank *rank, const ssc_step *step)
{
    static const char *const remarks[] = {NULL, "warmup", "outlier"};
    SSC_ADD(tables, steps, .rank = rank->rank, .step = step->aligned,
            .local_step = step->local_step, .phase = ssc_phase_names[step->phase],
            .status = ssc_step_statuses[step->status], .remark = remarks[step->remark],
            .host_ns = ssc_has_time(step->marker) ? ssc_length_ns(step->marker) : SSC_UNKNOWN,
            .duration_ns = ssc_step_duration_ns(step), .compute_ns = part(step, step->compute_ns),
            .dp_wait_ns = part(step, step->wait_ns[SSC_AXIS_DP]),
            .tp_wait_ns = part(step, step->wait_ns[SSC_AXIS_TP]),
            .pp_wait_ns = part(step, step->wait_ns[SSC_AXIS_PP]),
            .cp_wait_ns = part(step, step->wait_ns[SSC_AXIS_CP]),
            .ep_wait_ns = part(step, step->wait_ns[SSC_AXIS_EP]),
            .other_comm_ns = part(step, step->wait_ns[SSC_AXIS_UNKNOWN]),
            .copy_ns = part(step, step->copy_ns), .input_wait_ns = part(step, step->input_ns),
            .compile_ns = part(step, step->compile_ns), .idle_ns = part(step, step->idle_ns),
            .hidden_comm_ns = part(step, step->hidden_comm_ns), .usual = step->is_usual);
}

void ssc_list_steps(ssc_analysis *analysis)
{
    const ssc_job *job = analysis->job;
    const ssc_alignment *alignment = &job->alignment;
    int64_t chief =
        alignment->chief != SSC_NONE ? job->ranks.at[alignment->chief].rank : SSC_UNKNOWN;
    SSC_EACH(rank, job->ranks) {
        SSC_EACH(step, rank->steps)
            add_step(analysis->tables, rank, step);
        SSC_ADD(analysis->tables, alignment, .rank = rank->rank,
                .method = job->align_method == SSC_ALIGN_NUMBER ? "number" : "overlap",
                .status = ssc_align_status_names[alignment->status], .chief = chief,
                .first_index = rank->first_index, .num_steps = alignment->step_count,
                .steps_dropped = alignment->steps_dropped);
    }
}

static void add_to_mean(ssc_mean_step *mean, const ssc_step *step)
{
    double count = (double)mean->step_count;
    mean->duration_ns += (double)ssc_step_duration_ns(step) / count;
    mean->compute_ns += (double)step->compute_ns / count;
    mean->wait_ns += (double)ssc_step_wait_ns(step) / count;
    mean->copy_ns += (double)step->copy_ns / count;
    mean->input_ns += (double)step->input_ns / count;
    mean->compile_ns += (double)step->compile_ns / count;
    mean->idle_ns += (double)step->idle_ns / count;
    mean->hidden_comm_ns += (double)step->hidden_comm_ns / count;
    for (int axis = 0; axis < SSC_AXIS_COUNT; axis++)
        mean->wait_by_axis_ns[axis] += (double)step->wait_ns[axis] / count;
    for (int cause = 0; cause < SSC_IDLE_CAUSE_COUNT; cause++)
        mean->idle_by_cause_ns[cause] += (double)step->idle_by_cause_ns[cause] / count;
}

static ssc_mean_step mean_of(const ssc_rank *ranks, size_t rank_count)
{
    ssc_mean_step mean = {.excess_ns = NAN};
    for (size_t i = 0; i < rank_count; i++)
        SSC_EACH(step, ranks[i].steps)
            mean.step_count += step->is_usual;
    /* Dividing a step of no time by a count of 0 makes every mean unknown. */
    if (mean.step_count == 0)
        add_to_mean(&mean, &(ssc_step){0});
    for (size_t i = 0; i < rank_count; i++)
        SSC_EACH(step, ranks[i].steps)
            if (step->is_usual)
                add_to_mean(&mean, step);
    return mean;
}

void ssc_average_steps(ssc_analysis *analysis)
{
    const ssc_job *job = analysis->job;
    analysis->means = SSC_NEW(analysis->arena, ssc_mean_step, job->ranks.count);
    for (size_t i = 0; i < job->ranks.count; i++)
        analysis->means[i] = mean_of(&job->ranks.at[i], 1);
    analysis->mean = mean_of(job->ranks.at, job->ranks.count);
}

void ssc_list_rank_times(ssc_analysis *analysis)
{
    SSC_EACH(rank, analysis->job->ranks) {
        const ssc_mean_step *mean = &analysis->means[ssc_rank_index(analysis->job, rank)];
        SSC_ADD(analysis->tables, rank_time, .rank = rank->rank, .stage = ssc_stage_of(rank),
                .steps = mean->step_count, .duration_ns = ssc_rounded(mean->duration_ns),
                .compute_ns = ssc_rounded(mean->compute_ns), .wait_ns = ssc_rounded(mean->wait_ns),
                .copy_ns = ssc_rounded(mean->copy_ns), .input_wait_ns = ssc_rounded(mean->input_ns),
                .compile_ns = ssc_rounded(mean->compile_ns), .idle_ns = ssc_rounded(mean->idle_ns),
                .hidden_comm_ns = ssc_rounded(mean->hidden_comm_ns),
                .excess_ns = ssc_rounded(mean->excess_ns));
    }
}
