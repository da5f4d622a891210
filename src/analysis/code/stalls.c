/* A few steps that take far longer than the rest.
 *
 * In each such step, the rank that spent the most extra time outside communication started it; the
 * others only waited. Its digest says where its host was. Steps that stall in one place on one rank
 * make one finding, whose cost is spread over all steps. */
#include "analysis/blame/peers.h"
#include "analysis/code/code.h"

#include <inttypes.h>

enum { FEWEST_STEPS = 3, MOST_FINDINGS = 3 };
/* A step with this many times the usual pieces of work did something else besides. */
#define MORE_WORK_FACTOR 1.5
/* Other load on a host slows the same operators by up to this much, for a while. */
#define BUSY_HOST_FACTOR 4

typedef struct {
    const ssc_rank *rank; /* that started it, or else the slowest */
    const ssc_step *step; /* the longest of them, on that rank */
    ssc_odd_step odd;
    const char *cause, *where;
    bool is_alone, only_waits;
    double usual_ns, excess_ns; /* the last over all its steps */
    ssc_numbers aligned, local_steps;
    const ssc_code *code; /* the rank's */
} stall;

/* ---- One step ---- */

static double own_excess_ns(const ssc_analysis *analysis, const ssc_rank *rank,
                            const ssc_step *step)
{
    const ssc_mean_step *mean = &analysis->means[ssc_rank_index(analysis->job, rank)];
    return (double)(ssc_step_duration_ns(step) - ssc_step_wait_ns(step)) -
           (mean->duration_ns - mean->wait_ns);
}

/* At the start of a word, in snake or camel case. */
static bool has_word(const char *name, const char *pattern)
{
    for (const char *at = name; *at; at++) {
        bool follows_letter = at > name && ssc_is_letter(at[-1]);
        if ((!follows_letter || (*at != ssc_lower(*at) && at[-1] == ssc_lower(at[-1]))) &&
            ssc_glob(pattern, at))
            return true;
    }
    return false;
}

/* What the innermost name in the place says that it does, if it says one thing; or NULL. */
static const char *purpose_of(const stall *seen)
{
    const ssc_frame_list *frames = &seen->code->frames;
    for (uint32_t at = seen->odd.detail; at != SSC_NONE;
         at = at == seen->odd.place ? SSC_NONE : frames->at[at].parent) {
        const char *name = frames->at[at].name;
        if (frames->at[at].kind != SSC_FRAME_FUNCTION &&
            frames->at[at].kind != SSC_FRAME_ANNOTATION)
            continue;
        bool evaluates = has_word(name, "eval*") || has_word(name, "validat*");
        bool saves =
            has_word(name, "save*") || has_word(name, "checkpoint*") || has_word(name, "ckpt*");
        if (evaluates != saves)
            return evaluates ? "eval" : "checkpoint";
    }
    return NULL;
}

static const char *cause_of(const stall *seen)
{
    const ssc_step *step = seen->step;
    if (seen->only_waits)
        return "unknown";
    if ((double)step->compile_ns > seen->excess_ns / 2)
        return step->remark == SSC_WARM_UP ? "startup" : "compile";
    if ((double)step->input_ns > seen->excess_ns / 2)
        return "input";
    const char *purpose = purpose_of(seen);
    if (purpose)
        return purpose;
    if (step->work_count > MORE_WORK_FACTOR * seen->rank->usual_work_count)
        return "work";
    bool is_named =
        seen->where && seen->code->frames.at[seen->odd.place].kind != SSC_FRAME_UNRECORDED;
    return (double)step->idle_ns > seen->excess_ns / 2 && is_named ? "host" : "unknown";
}

static stall explain(const ssc_analysis *analysis, size_t aligned, double excess_ns,
                     double usual_ns)
{
    const ssc_job *job = analysis->job;
    stall seen = {job->ranks.at, .odd = {.place = SSC_NONE, .detail = SSC_NONE},
                  .usual_ns = usual_ns, .excess_ns = excess_ns};
    double most_ns = -INFINITY;
    size_t starter_count = 0;
    const ssc_rank *slowest = job->ranks.at;
    SSC_EACH(rank, job->ranks) {
        const ssc_step *step = ssc_aligned_step(rank, aligned);
        double own_ns = step->status == SSC_STEP_OK ? own_excess_ns(analysis, rank, step) : NAN;
        starter_count += own_ns > excess_ns / 2;
        seen.rank = own_ns > most_ns ? rank : seen.rank;
        most_ns = fmax(most_ns, own_ns);
        slowest = !isnan(own_ns) && (double)ssc_step_duration_ns(step) >= usual_ns + excess_ns
                      ? rank
                      : slowest;
    }
    seen.only_waits = !(most_ns > excess_ns / 4);
    seen.rank = seen.only_waits ? slowest : seen.rank;
    seen.code = ssc_code_of(analysis, seen.rank);
    seen.step = ssc_aligned_step(seen.rank, aligned);
    seen.is_alone = starter_count == 1 && job->ranks.count > 1;
    SSC_EACH(odd, seen.code->odd_steps)
        if (odd->end_ns == seen.step->window.end_ns && !seen.only_waits &&
            (double)odd->excess_ns > most_ns / 3)
            seen.odd = *odd;
    seen.where = ssc_say_where(analysis->arena, &seen.code->frames,
                               (ssc_place_cost){seen.odd.place, .detail = seen.odd.detail});
    seen.cause = cause_of(&seen);
    return seen;
}

/* ---- Words ---- */

static const char *advise(const stall *seen)
{
    static const char *const advice[][2] = {
        {"compile", "Find what changed, with TORCH_LOGS=recompiles or JAX_EXPLAIN_CACHE_MISSES=1. "
                    "Pad inputs to a few shapes, or mark them dynamic."},
        {"startup", "This is a one-time cost. Keep the compiler's cache between runs, and skip "
                    "such steps when you profile."},
        {"checkpoint", "Save less often, or in the background and from all ranks, as "
                       "torch.distributed.checkpoint.async_save does."},
        {"eval", "Evaluate less often or on less data, on all ranks, or in a job of its own."},
        {"input", "If an epoch begins there, keep the loader's workers alive "
                  "(persistent_workers=True). Otherwise look for slow samples or storage."},
        {"work", "If that is evaluation or sampling, do it less often or in a job of its own. An "
                 "annotation around it, or with_stack=True, would name it."},
        {"host", "Do that less often, or on another thread or process."},
    };
    for (size_t i = 0; i < SSC_COUNT(advice); i++)
        if (strcmp(seen->cause, advice[i][0]) == 0)
            return advice[i][1];
    return seen->only_waits
               ? "Record the other ranks too, and check the network's counters for that time."
               : "Record with with_stack=True, or annotate the loop, to name it. If nothing ran, "
                 "check whether the host swapped, waited for storage, or was paused.";
}

static const char *say_excess(ssc_arena *arena, const stall *seen)
{
    const ssc_frame_list *frames = &seen->code->frames;
    const char *who =
        seen->is_alone ? ssc_format(arena, "rank %" PRId64, seen->rank->rank) : "the job";
    if (seen->only_waits)
        return "every recorded rank waits in communication";
    if (strcmp(seen->cause, "compile") == 0 || strcmp(seen->cause, "startup") == 0)
        return ssc_format(arena, "%s compiles for %s", who,
                          ssc_say_time(arena, (double)seen->step->compile_ns));
    if (seen->where)
        return ssc_format(arena, "%s spends %s more %s", who,
                          ssc_say_time(arena, (double)seen->odd.excess_ns),
                          ssc_say_in(arena, frames, seen->odd.place));
    if (strcmp(seen->cause, "work") == 0)
        return ssc_format(arena, "%s does %.1f times the usual number of operations", who,
                          seen->step->work_count / seen->rank->usual_work_count);
    return ssc_format(arena, "%s loses the time across many code locations", who);
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    stall seen = *(const stall *)finding->figures;
    const ssc_step *step = seen.step;
    bool are_many = seen.aligned.count > 1;
    finding->message = ssc_format(
        arena, "%s %s %s against a typical %s: %s.", ssc_say_list(arena, "Step", &seen.local_steps),
        are_many ? "take up to" : "takes", ssc_say_time(arena, (double)ssc_step_duration_ns(step)),
        ssc_say_time(arena, seen.usual_ns), say_excess(arena, &seen));
    ssc_text text = {.arena = arena};
    if (seen.where)
        ssc_text_printf(
            &text, "A typical step spends %s %s.%s ",
            seen.odd.usual_ns ? ssc_say_time(arena, (double)seen.odd.usual_ns) : "no time",
            ssc_say_in(arena, &seen.code->frames, seen.odd.place),
            ssc_say_detail(arena, &seen.code->frames,
                           (ssc_place_cost){seen.odd.place, .detail = seen.odd.detail}));
    ssc_text_printf(
        &text,
        "%s computes for %s and is idle for %s.%s Spread over the %zu steps recorded, this costs "
        "%s each.",
        are_many ? "The longest" : "That step", ssc_say_time(arena, (double)step->compute_ns),
        ssc_say_time(arena, (double)step->idle_ns),
        seen.is_alone ? " The other ranks wait for it." : "",
        (size_t)analysis->job->alignment.step_count, ssc_say_time(arena, finding->cost_ns));
    finding->evidence = ssc_text_string(&text);
    finding->advice = advise(&seen);
}

/* ---- All steps ---- */

static bool has_known_purpose(const stall *seen)
{
    return strcmp(seen->cause, "startup") == 0 || strcmp(seen->cause, "checkpoint") == 0 ||
           strcmp(seen->cause, "eval") == 0;
}

/* A checkpoint that recurs is in the mean step too, but is better told with its steps. */
static bool supersedes(const stall *seen, const ssc_finding *other)
{
    return has_known_purpose(seen) && (other->id == SSC_HOST_BOUND || other->id == SSC_SLOW_RANK) &&
           ssc_same_text(seen->where, other->where);
}

/* What recurs is in the usual step, where another finding may have it. A first step is slow for
 * many reasons, the profiler's own among them, so only a known purpose counts there. */
static bool is_news(const ssc_analysis *analysis, const stall *seen)
{
    if (seen->step->remark == SSC_WARM_UP)
        return has_known_purpose(seen);
    if (!analysis->job->has_device_work && strcmp(seen->cause, "unknown") == 0 &&
        (double)seen->step->idle_ns < seen->excess_ns / 2 &&
        seen->usual_ns + seen->excess_ns < BUSY_HOST_FACTOR * seen->usual_ns)
        return false;
    SSC_EACH(other, analysis->findings)
        if (seen->step->is_usual && !supersedes(seen, other) &&
            (ssc_finding_traits[other->id] & SSC_IS_ACCIDENT) &&
            other->measured_ns * (double)analysis->job->alignment.step_count > seen->excess_ns / 2)
            return false;
    return true;
}

static int compare_stalls(const void *a, const void *b)
{
    const stall *x = a, *y = b;
    return x->excess_ns != y->excess_ns ? SSC_COMPARE(y->excess_ns, x->excess_ns)
                                        : SSC_COMPARE(x->aligned.at[0], y->aligned.at[0]);
}

/* Of each aligned step, the longest that a rank has; NAN if none is whole or it does not train. */
static double *measure_steps(const ssc_job *job, ssc_arena *scratch)
{
    double *lengths_ns = SSC_NEW(scratch, double, job->alignment.step_count);
    for (size_t i = 0; i < job->alignment.step_count; i++) {
        lengths_ns[i] = NAN;
        SSC_EACH(rank, job->ranks) {
            const ssc_step *step = ssc_aligned_step(rank, i);
            if (step->status == SSC_STEP_OK && step->phase != SSC_PHASE_PREDICT)
                lengths_ns[i] = fmax(lengths_ns[i], (double)ssc_step_duration_ns(step));
        }
    }
    return lengths_ns;
}

static void find_long_steps(ssc_analysis *analysis, ssc_arena *scratch)
{
    ssc_arena *arena = analysis->arena;
    size_t step_count = analysis->job->alignment.step_count;
    const double *lengths_ns = measure_steps(analysis->job, scratch);
    ssc_sample known = {0};
    double usual_ns = ssc_low_median(ssc_known_values(scratch, &known, lengths_ns, step_count));
    SSC_VEC(stall) all = {0};
    ssc_names keys = {.arena = scratch};
    for (size_t i = 0; i < step_count && known.count >= FEWEST_STEPS; i++) {
        if (!(lengths_ns[i] > analysis->thresholds->stall * usual_ns))
            continue;
        stall seen = explain(analysis, i, lengths_ns[i] - usual_ns, usual_ns);
        /* Ranks wait in their first step for one that starts late, and in the next step for one
         * that stalled at its end. */
        bool is_echo =
            seen.only_waits && (ssc_opens_recording(&seen.rank->steps, seen.step) ||
                                (i && lengths_ns[i - 1] - usual_ns > seen.excess_ns / 2));
        if (is_echo || !is_news(analysis, &seen))
            continue;
        bool is_vague = strcmp(seen.cause, "unknown") == 0;
        ssc_name index = ssc_intern(
            &keys, ssc_str_of(ssc_format(scratch, "%" PRId64 " %s %s",
                                         seen.is_alone ? seen.rank->rank : -1, seen.cause,
                                         seen.where && !is_vague ? seen.where : "")));
        if (index == all.count)
            *SSC_PUSH(scratch, all) = (stall){.step = seen.step};
        stall before = all.at[index], *group = &all.at[index];
        *group =
            ssc_step_duration_ns(seen.step) >= ssc_step_duration_ns(before.step) ? seen : before;
        group->excess_ns = before.excess_ns + seen.excess_ns;
        *SSC_PUSH(arena, before.aligned) = (int64_t)i;
        *SSC_PUSH(arena, before.local_steps) = ssc_known_or(seen.step->local_step, (int64_t)i);
        group->aligned = before.aligned;
        group->local_steps = before.local_steps;
    }
    SSC_SORT(all, compare_stalls);
    for (stall *each = all.at; each && each < all.at + all.count && each < all.at + MOST_FINDINGS;
         each++) {
        size_t kept = 0;
        SSC_EACH(other, analysis->findings)
            if (!supersedes(each, other) ||
                other->measured_ns * (double)step_count > 2 * each->excess_ns)
                analysis->findings.at[kept++] = *other;
        analysis->findings.count = kept;
        SSC_ADD_FINDING(analysis, SSC_STALL, each->excess_ns / (double)step_count,
                        .subject = ssc_say_list(arena, "step", &each->local_steps),
                        .rank = each->is_alone ? each->rank->rank : SSC_UNKNOWN,
                        .cause = each->cause, .where = each->where, .steps = each->aligned,
                        .figures = SSC_KEEP(arena, *each), .word = word);
    }
}

/* ---- Evaluation ---- */

typedef struct {
    double step_count, length_ns, input_ns; /* over all ranks */
} evaluation;

static void word_evaluation(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    const evaluation *seen = finding->figures;
    finding->message =
        ssc_format(arena, "Each evaluation step waits %s for its batch, %s of its time.",
                   ssc_say_time(arena, seen->input_ns / seen->step_count),
                   ssc_say_share(arena, seen->input_ns / seen->length_ns));
    finding->evidence = ssc_format(
        arena,
        "A training step waits %s. Spread over the training steps recorded, this costs %s each.",
        ssc_say_time(arena, analysis->mean.input_ns), ssc_say_time(arena, finding->cost_ns));
    finding->advice = "Give the validation loader as many workers as the training loader, and keep "
                      "them alive (persistent_workers=True).";
}

/* Evaluation is no part of the usual step, so no other finding would tell of its loader. */
static void find_starved_evaluation(ssc_analysis *analysis)
{
    evaluation seen = {0};
    SSC_EACH(rank, analysis->job->ranks) {
        SSC_EACH(step, rank->steps)
            if (step->phase == SSC_PHASE_EVAL && step->status == SSC_STEP_OK && !step->is_usual)
                seen = (evaluation){seen.step_count + 1,
                                    seen.length_ns + (double)ssc_step_duration_ns(step),
                                    seen.input_ns + (double)step->input_ns};
    }
    double cost_ns = seen.input_ns / (double)analysis->mean.step_count;
    if (seen.input_ns > seen.length_ns / 2 &&
        cost_ns > analysis->thresholds->input_bound * analysis->mean.duration_ns &&
        ssc_finding_cost_ns(analysis, SSC_INPUT_BOUND) == 0)
        SSC_ADD_FINDING(analysis, SSC_STALL, cost_ns, .subject = "evaluation", .cause = "eval",
                        .figures = SSC_KEEP(analysis->arena, seen), .word = word_evaluation);
}

void ssc_find_stalls(ssc_analysis *analysis)
{
    if (analysis->mean.step_count == 0 || !analysis->job->has_timeline)
        return;
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    find_long_steps(analysis, scratch);
    find_starved_evaluation(analysis);
    ssc_arena_free(scratch);
}
