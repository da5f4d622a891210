/* Host code that keeps the device waiting in the usual step: long gaps, in one place. It is judged
 * on the median rank, since one rank that does so is a straggler. */
#include "analysis/code/code.h"
#include "analysis/replay/scenario.h"

enum { MOST_FINDINGS = 3 };
/* Gaps of this length are not the rate of launches, even where they are too few to tell of. */
#define PLAIN_GAP_NS (2.0 * SSC_MS)

typedef struct {
    const ssc_digest *digest;
    const ssc_code *code;
    ssc_idle_place idle;
} hold_up;

static const struct story {
    const char *pattern, *cause, *advice;
} stories[] = {
    {"* Loading", "startup",
     "Kernels are being loaded on first use. Warm up before you measure, or load them at the start "
     "with CUDA_MODULE_LOADING=EAGER."},
    {"*Malloc*", "allocator",
     "The allocator requests new memory from the driver. Keep shapes the same from step to step, "
     "do not empty its cache, and try expandable_segments:True."},
    {"cudaFree*", "allocator",
     "The allocator gives memory back to the driver. Do not call empty_cache() in the loop, and "
     "leave some memory free."},
    {"*LaunchKernel*", "host",
     "A launch that takes this long is most likely loading its kernel. Warm up before you measure, "
     "and keep shapes the same."},
    {"*GraphLaunch*", "host",
     "A graph's launch takes longer the more nodes it has, and longer still under a profiler. "
     "Launch it before you wait for the previous graph's results."},
    {"<built-in function collect>", "host",
     "Collect garbage less often: call gc.freeze() after start-up, and gc.collect() every N "
     "steps."},
    {"*", "host",
     "Run that code less often, move it to another thread or process, or launch the next step's "
     "work first."},
};

static const char *detail_of(const hold_up *seen)
{
    uint32_t detail = seen->idle.place.detail;
    return detail != SSC_NONE ? seen->code->frames.at[detail].name : "";
}

static const struct story *story_of(const hold_up *seen)
{
    const struct story *story = stories;
    while (!ssc_glob(story->pattern, detail_of(seen)))
        story++;
    return story;
}

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    const ssc_replay *replay = scenario->replay;
    double *host_ns = SSC_NEW(scenario->arena, double, replay->analysis->job->ranks.count);
    SSC_EACH(rank_step, replay->rank_steps)
        host_ns[rank_step->rank] +=
            ssc_rank_step_work_ns(scenario, rank_step, SSC_WORK_HOST) / (double)replay->steps.count;
    SSC_EACH(rank_step, replay->rank_steps)
        ssc_scale_rank_step(scenario, rank_step, SSC_WORK_HOST,
                            fmax(0, 1 - finding->measured_ns / host_ns[rank_step->rank]));
    return "that code taking no time";
}

static const char *advise(const hold_up *seen)
{
    const ssc_frame_list *frames = &seen->code->frames;
    const ssc_frame *frame =
        seen->idle.place.frame != SSC_NONE ? &frames->at[seen->idle.place.frame] : NULL;
    if (frame && frame->kind != SSC_FRAME_UNRECORDED && frame->kind != SSC_FRAME_STEP) {
        bool is_the_model = frame->kind == SSC_FRAME_OPERATOR || frame->kind == SSC_FRAME_MODULE ||
                            ssc_glob("*optimizer*", frame->name) ||
                            ssc_glob("*forward*", frame->name) ||
                            ssc_glob("*backward*", frame->name);
        if (!is_the_model || strcmp(story_of(seen)->pattern, "*") != 0)
            return story_of(seen)->advice;
        return seen->idle.gaps < 2
                   ? "That happens once here. If it is the first call, warm up before you measure."
                   : "Reduce the host's work there, or remove the synchronisations before it, so "
                     "that the device still has work queued meanwhile.";
    }
    SSC_EACH(each, *frames)
        if (each->kind == SSC_FRAME_FUNCTION)
            return "The time is in that function or a built-in that it calls. Make it faster, call "
                   "it less often, or move it to another process.";
    return seen->digest->records_input
               ? "See what the loop does there: an annotation around it, or with_stack=True, would "
                 "name it. Then do it less often, or on another thread."
               : "See what the loop does there: an annotation around it, or with_stack=True, would "
                 "name it. If it loads the next batch, prefetch that, with more loader workers.";
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    const hold_up *seen = finding->figures;
    const ssc_frame_list *frames = &seen->code->frames;
    ssc_place_cost place = seen->idle.place;
    finding->message = ssc_format(
        arena, "%s %s while the host is %s.",
        analysis->job->has_device_work ? "The device waits" : "No operator runs for",
        ssc_say_cost(analysis, finding->measured_ns), ssc_say_in(arena, frames, place.frame));
    double gaps = fmax(1, seen->idle.gaps);
    finding->evidence = ssc_format(
        arena, "That comes from %s of about %s in %s, which is too long for launch overhead.%s",
        ssc_say_count(arena, (int64_t)gaps, "gap"), ssc_say_time(arena, place.ns / gaps),
        analysis->job->has_steps ? ssc_say_count(arena, seen->digest->summed_step_count, "step")
                                 : "the capture",
        ssc_say_detail(arena, frames, place));
    finding->advice = advise(seen);
}

typedef struct {
    double idle_ns;
    const ssc_rank *rank;
} candidate;

static const ssc_rank *median_rank(const ssc_job *job, ssc_arena *scratch)
{
    SSC_VEC(candidate) all = {0};
    SSC_EACH(rank, job->ranks) {
        const ssc_digest *digest = rank->digest;
        if (!ssc_counts_for_code(job, digest) || !digest->summed_step_count)
            continue;
        ssc_arena *own = ssc_arena_child(scratch);
        ssc_code code = ssc_unpack_code(own, digest);
        *SSC_PUSH(scratch, all) =
            (candidate){ssc_gaps_ns(&code, SSC_GAP_LONG) / (double)digest->summed_step_count, rank};
        ssc_arena_free(own);
    }
    SSC_SORT(all, ssc_compare_double);
    return all.count ? all.at[(all.count - 1) / 2].rank : NULL;
}

void ssc_find_host_bound(ssc_analysis *analysis)
{
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    const ssc_rank *rank =
        analysis->job->waits_are_gaps ? NULL : median_rank(analysis->job, scratch);
    const ssc_code *code = rank ? ssc_code_of(analysis, rank) : NULL;
    ssc_idle_places places =
        code ? ssc_find_idle_places(scratch, code, SSC_GAP_LONG) : (ssc_idle_places){0};
    /* Pauses, and waits for a slow rank that left no record, are long gaps too. */
    double explained_ns = ssc_finding_cost_ns(analysis, SSC_RANDOM_PAUSES);
    if (analysis->peers && analysis->peers->has_idle_victim)
        explained_ns += ssc_finding_cost_ns(analysis, SSC_SLOW_RANK);
    for (size_t i = 0; i < places.count; i++) {
        const ssc_digest *digest = rank->digest;
        hold_up seen = {digest, code, places.at[i]};
        /* Without a device, a runtime's executor waits while its threads take turns. */
        if (!analysis->job->has_device_work && ssc_glob("*Execute*", detail_of(&seen)))
            continue;
        double step_ns = seen.idle.place.ns / (double)digest->summed_step_count;
        bool stands_out =
            step_ns - explained_ns > analysis->thresholds->host_bound * analysis->mean.duration_ns;
        if (stands_out || step_ns > ssc_usual_thresholds.host_bound * analysis->mean.duration_ns ||
            seen.idle.place.ns > PLAIN_GAP_NS * fmax(1, seen.idle.gaps))
            analysis->host_code_ns += step_ns;
        if (!stands_out || i >= MOST_FINDINGS ||
            (seen.idle.gaps < 2 && digest->summed_step_count > 2))
            continue;
        const char *where = ssc_say_where(analysis->arena, &code->frames, seen.idle.place);
        SSC_ADD_FINDING(analysis, SSC_HOST_BOUND, step_ns, .subject = where ? where : "the host",
                        .where = where, .cause = story_of(&seen)->cause,
                        .figures = SSC_KEEP(analysis->arena, seen), .undo = undo, .word = word);
    }
    ssc_arena_free(scratch);
}
