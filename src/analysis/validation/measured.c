#include "analysis/validation/validation.h"

#include <inttypes.h>

/* Less communication of unknown axis than this, as a share of the step, changes no fit. */
#define NEGLIGIBLE_SHARE 0.02

/* ---- The layout ---- */

/* A kernel's name may show that an axis is in use, but not its size. */
static int64_t size_of(const ssc_analysis *profiled, ssc_axis axis)
{
    int64_t size = profiled->job->axis_size[axis];
    return size ? size : profiled->mean.wait_by_axis_ns[axis] > 0 ? SSC_UNKNOWN : 1;
}

/* Only the ranks of several hosts show where a node ends. */
static int64_t count_ranks_a_host(const ssc_analysis *profiled)
{
    const ssc_job *job = profiled->job;
    double hosts = ssc_number(SSC_AT(profiled->tables->run, 0)->hosts);
    bool is_shown = hosts > 1 && (int64_t)job->ranks.count == job->world_size &&
                    job->world_size % (int64_t)hosts == 0;
    return is_shown ? job->world_size / (int64_t)hosts : SSC_UNKNOWN;
}

static void take_sizes(const ssc_analysis *profiled, ssc_measured_run *run, ssc_notes *notes)
{
    const ssc_job *job = profiled->job;
    ssc_layout *layout = &run->layout;
    layout->dp = ssc_max(1, job->axis_size[SSC_AXIS_DP]);
    layout->tp = size_of(profiled, SSC_AXIS_TP);
    layout->pp = size_of(profiled, SSC_AXIS_PP);
    layout->cp = size_of(profiled, SSC_AXIS_CP);
    layout->ep = size_of(profiled, SSC_AXIS_EP);
    bool is_sized = layout->tp > 0 && layout->pp > 0 && layout->cp > 0;
    int64_t replica = ssc_multiply_capped(ssc_max(1, layout->tp) * ssc_max(1, layout->cp),
                                          ssc_max(1, layout->pp));
    int64_t placed = ssc_multiply_capped(layout->dp, replica);
    int64_t gpus = ssc_known_or(job->world_size, ssc_max(placed, SSC_LAST(job->ranks).rank + 1));
    if (placed != gpus)
        layout->dp = is_sized && gpus % replica == 0 ? gpus / replica : SSC_UNKNOWN;
    ssc_warn(notes, "layout_assumed", placed != gpus,
             "The known axes place %" PRId64 " of %" PRId64 " devices, so DP is %s. State the "
             "layout with --layout.",
             placed, gpus, layout->dp == SSC_UNKNOWN ? "left blank" : "assumed to cover the rest");
    ssc_warn(notes, "axis_size_unknown", !is_sized || layout->ep == SSC_UNKNOWN,
             "An axis is in use whose size the profile does not show, and is left blank. State the "
             "layout with --layout.");
    run->workload.gpus = gpus;
    run->workload.gpus_per_node =
        ssc_known_or(run->workload.gpus_per_node, count_ranks_a_host(profiled));
    run->device = run->device ? run->device : job->ranks.at[0].digest->who.device;
}

/* 1 if an axis spends longer gathering and scattering than all-reducing, 0 if not, and unknown if
 * it does neither. */
static int64_t gathers_mostly(const ssc_job *job, ssc_axis axis)
{
    double gathering_ns = 0, reducing_ns = 0;
    SSC_EACH(rank, job->ranks) {
        SSC_EACH_COMM(comm, job->arena, job, rank) {
            if (ssc_group_of_endpoint(job, rank, comm->endpoint)->axis != axis)
                continue;
            if (comm->info.op == SSC_OP_ALL_GATHER || comm->info.op == SSC_OP_REDUCE_SCATTER)
                gathering_ns += (double)ssc_length_ns(comm->time);
            else if (comm->info.op == SSC_OP_ALL_REDUCE)
                reducing_ns += (double)ssc_length_ns(comm->time);
        }
    }
    return gathering_ns + reducing_ns > 0 ? gathering_ns > reducing_ns : SSC_UNKNOWN;
}

static void take_habits(const ssc_analysis *profiled, ssc_layout *layout, ssc_notes *notes)
{
    layout->sp = ssc_known_or(layout->sp, gathers_mostly(profiled->job, SSC_AXIS_TP));
    int64_t is_sharded = gathers_mostly(profiled->job, SSC_AXIS_DP);
    if (layout->zero == SSC_UNKNOWN && is_sharded == 0)
        layout->zero = 0;
    ssc_warn(notes, "zero_unknown", layout->zero == SSC_UNKNOWN && is_sharded == 1,
             "DP gathers and scatters, so something is sharded, but a profile does not say what. "
             "Give --zero, or the model will assume 0.");

    /* The first stage sends each micro-batch once for each of its chunks. */
    double sends = ssc_number(SSC_AT(profiled->tables->pipeline, 0)->microbatches);
    int64_t chunks = ssc_known_or(layout->vpp, 1);
    if (layout->mbn != SSC_UNKNOWN || layout->mbs != SSC_UNKNOWN || isnan(sends) ||
        (int64_t)sends % chunks)
        return;
    layout->mbn = (int64_t)sends / chunks;
    ssc_note(notes, "microbatches_counted", layout->vpp == SSC_UNKNOWN,
             "MBN is the count of the pipeline's sends, which is too high if the schedule is "
             "interleaved: then give --vpp.");
}

/* ---- The time ---- */

typedef struct {
    double count, time_ns, compute_ns, wait_ns[SSC_AXIS_COUNT];
} step_sums;

static bool is_training(const ssc_rank *rank, const ssc_step *step)
{
    return rank->digest->has_steps && step->status == SSC_STEP_OK && !ssc_only_infers(step->phase);
}

/* Sums over the first stage that was recorded, which it returns. */
static int64_t sum_steps(const ssc_job *job, step_sums *sums, ssc_notes *notes)
{
    int64_t first_stage = INT64_MAX;
    SSC_EACH(rank, job->ranks)
        SSC_EACH(step, rank->steps)
            if (is_training(rank, step))
                first_stage = ssc_min(first_stage, ssc_max(0, ssc_stage_of(rank)));
    SSC_EACH(rank, job->ranks) {
        SSC_EACH(step, rank->steps) {
            if (!is_training(rank, step) || ssc_max(0, ssc_stage_of(rank)) != first_stage)
                continue;
            ssc_note(notes, "unusual_steps", !step->is_usual,
                     "Warm-up and outlier steps are left out of the time.");
            if (!step->is_usual)
                continue;
            sums->count++;
            sums->time_ns += (double)ssc_step_duration_ns(step);
            sums->compute_ns += (double)step->compute_ns;
            for (int axis = 0; axis < SSC_AXIS_COUNT; axis++)
                sums->wait_ns[axis] += (double)step->wait_ns[axis];
            if (rank->digest->waits_are_gaps && job->axis_size[SSC_AXIS_PP] > 1)
                sums->wait_ns[SSC_AXIS_PP] += (double)step->idle_ns;
        }
    }
    return first_stage;
}

static ssc_status take_time(const ssc_job *job, ssc_measured_run *run, ssc_notes *notes,
                            ssc_error *error)
{
    static const ssc_axis axes[SSC_MEASURED_COUNT] = {[SSC_MEASURED_DP] = SSC_AXIS_DP,
                                                      [SSC_MEASURED_MP] = SSC_AXIS_TP,
                                                      [SSC_MEASURED_EP] = SSC_AXIS_EP,
                                                      [SSC_MEASURED_CP] = SSC_AXIS_CP,
                                                      [SSC_MEASURED_PP] = SSC_AXIS_PP};
    step_sums sums = {0};
    int64_t stage = sum_steps(job, &sums, notes);
    if (sums.time_ns == 0)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: there is no complete training step to measure; if steps are not "
                        "marked as usual, name their marker with --step-marker",
                        notes->source);
    /* Rounding down keeps the parts within the time. */
    run->time_ns = floor(sums.time_ns / sums.count);

    double unknown_share = sums.wait_ns[SSC_AXIS_UNKNOWN] / sums.time_ns;
    ssc_warn(
        notes, "unplaced_comm", unknown_share > NEGLIGIBLE_SHARE,
        "Communication of unknown axis is %s of the step, so the parts are left blank. State the "
        "layout with --layout.",
        ssc_say_share(notes->arena, unknown_share));
    if (unknown_share > NEGLIGIBLE_SHARE)
        return SSC_OK;
    run->measured_ns[SSC_MEASURED_COMP] = floor(sums.compute_ns / sums.count);
    for (size_t part = SSC_MEASURED_DP; part < SSC_MEASURED_COUNT; part++)
        run->measured_ns[part] = floor(sums.wait_ns[axes[part]] / sums.count);
    ssc_warn(notes, "not_first_stage", stage > 0,
             "The parts are those of stage %" PRId64 ", but estimates are of stage 0.", stage);
    return SSC_OK;
}

/* ---- The row ---- */

/* A dump between steps, or a host's memory, says nothing of what the layout needs. */
static double peak_bytes_of(const ssc_memory_row *fullest)
{
    bool tells = ssc_same_text(fullest->basis, "history") && fullest->device != SSC_HOST_MEMORY &&
                 fullest->peak_bytes >= 1 << 20;
    return tells ? (double)ssc_known_or(fullest->peak_allocated_bytes, fullest->peak_bytes) : NAN;
}

static void pass_on_doubts(const ssc_analysis *profiled, ssc_notes *notes)
{
    SSC_EACH(entry, profiled->job->notes.entries) {
        if (entry->level != SSC_WARNING)
            continue;
        *SSC_PUSH(notes->arena, notes->entries) = *entry;
        SSC_LAST(notes->entries).source = entry->source ? entry->source : notes->source;
    }
    SSC_EACH(finding, profiled->findings)
        ssc_warn(notes, "unhealthy_run", (ssc_finding_traits[finding->id] & SSC_IS_ACCIDENT) != 0,
                 "The run has the finding %s, which a cost model does not predict and would be "
                 "fitted to.",
                 ssc_finding_names[finding->id]);
}

static ssc_status check_row(ssc_measured_run run, ssc_notes *notes, ssc_error *error)
{
    bool has_batch = run.workload.global_batch != SSC_UNKNOWN || run.layout.mbs != SSC_UNKNOWN;
    bool has_length = run.workload.seq_len != SSC_UNKNOWN;
    ssc_note(notes, "left_blank", !run.model || !run.device || !has_batch || !has_length,
             "To calibrate, fill in the blank columns or give%s%s%s%s.",
             run.model ? "" : " --model", run.device ? "" : " --device",
             has_batch ? "" : " --global-batch", has_length ? "" : " --seq-len");
    if (!has_batch || run.layout.dp == SSC_UNKNOWN)
        return SSC_OK;
    run.workload.seq_len = ssc_known_or(run.workload.seq_len, 1);
    const char *fault = ssc_complete_layout(notes->arena, &run.workload, &run.layout);
    return fault ? ssc_fail(error, SSC_EINPUT, "%s: %s", notes->source, fault) : SSC_OK;
}

static void list_run(ssc_analysis *result, const char *source, const ssc_measured_run *run)
{
    const ssc_workload *work = &run->workload;
    const ssc_layout *layout = &run->layout;
    const double *parts_ns = run->measured_ns;
    SSC_ADD(result->tables, measured, .source = source, .dp = layout->dp, .tp = layout->tp,
            .pp = layout->pp, .cp = layout->cp, .ep = layout->ep,
            .time_ns = ssc_rounded(run->time_ns),
            .comp_ns = ssc_rounded(parts_ns[SSC_MEASURED_COMP]),
            .dp_wait_ns = ssc_rounded(parts_ns[SSC_MEASURED_DP]),
            .mp_wait_ns = ssc_rounded(parts_ns[SSC_MEASURED_MP]),
            .ep_wait_ns = ssc_rounded(parts_ns[SSC_MEASURED_EP]),
            .cp_wait_ns = ssc_rounded(parts_ns[SSC_MEASURED_CP]),
            .pp_wait_ns = ssc_rounded(parts_ns[SSC_MEASURED_PP]),
            .idle_ns = ssc_rounded(ssc_idle_ns(run)), .model = run->model, .device = run->device,
            .gpus = work->gpus, .gpus_per_node = work->gpus_per_node,
            .global_batch = work->global_batch, .seq_len = work->seq_len, .vpp = layout->vpp,
            .mbs = layout->mbs, .mbn = layout->mbn, .zero = layout->zero, .sp = layout->sp,
            .recompute = ssc_say_dimension(result->arena, run, SSC_DIMENSION_RECOMPUTE),
            .flash = work->flash,
            .precision = ssc_say_dimension(result->arena, run, SSC_DIMENSION_PRECISION),
            .variant = work->variant, .group = run->group,
            .peak_mem_gib = round(run->memory_bytes / (1 << 30) * 1000) / 1000);
}

ssc_status ssc_measure_run(ssc_analysis *result, const ssc_analysis *profiled, const char *source,
                           ssc_measured_run stated, ssc_error *error)
{
    ssc_notes *notes = &result->job->notes;
    notes->source = ssc_keep(result->arena, source);
    ssc_measured_run run = stated;
    SSC_TRY(take_time(profiled->job, &run, notes, error));
    take_sizes(profiled, &run, notes);
    take_habits(profiled, &run.layout, notes);
    run.memory_bytes = peak_bytes_of(SSC_AT(profiled->tables->memory, 0));
    SSC_TRY(check_row(run, notes, error));
    pass_on_doubts(profiled, notes);
    list_run(result, notes->source, &run);
    return SSC_OK;
}
