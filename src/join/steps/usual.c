/* Settles which steps are usual. Ranks wait for each other, so a step that is unusual on one is so
 * on all, also on the rank that came late and saw nothing of it. */
#include "base/stats.h"
#include "join/stages.h"

/* Where ranks record different stretches, each start or stop of a profiler stalls all the others.
 */
static void mark_others_edges(const ssc_job *job, ssc_arena *scratch, const ssc_rank *rank)
{
    if (job->alignment.step_count == 0 || job->alignment.steps_dropped)
        return;
    int64_t stall_ns = ssc_multiply_capped(ssc_usual_step_ns(scratch, rank), SSC_STALL_FACTOR);
    const ssc_step *first = ssc_aligned_step(rank, 0);
    SSC_EACH(step, rank->steps) {
        bool is_at_edge = step->aligned == SSC_UNKNOWN ||
                          (step == first && !ssc_opens_recording(&rank->steps, step));
        if (is_at_edge && step->remark == SSC_OUTLIER && ssc_step_duration_ns(step) > stall_ns) {
            step->is_usual = false;
            step->remark = step <= first ? SSC_WARM_UP : SSC_OUTLIER;
        }
    }
}

/* While one rank evaluates alone, the others wait for it in their next step. */
static bool follows_lone_evaluation(const ssc_step_list *steps, const ssc_step *step)
{
    return !ssc_opens_recording(steps, step) && step->aligned != SSC_UNKNOWN &&
           step[-1].phase == SSC_PHASE_EVAL && step[-1].aligned == SSC_UNKNOWN;
}

static void mark_after_evaluation(const ssc_job *job, const ssc_step_list *steps)
{
    size_t count = 0;
    SSC_EACH(step, *steps)
        count += follows_lone_evaluation(steps, step);
    SSC_EACH(step, *steps)
        step->is_usual &=
            count == job->alignment.step_count || !follows_lone_evaluation(steps, step);
}

static void share_verdicts(const ssc_job *job, ssc_arena *scratch)
{
    size_t count = job->alignment.step_count, left = count;
    bool *is_unusual = SSC_NEW(scratch, bool, count);
    SSC_EACH(rank, job->ranks) {
        for (size_t i = 0; i < count; i++) {
            const ssc_step *step = ssc_aligned_step(rank, i);
            bool is_news = !is_unusual[i] && step->status == SSC_STEP_OK && !step->is_usual;
            is_unusual[i] |= is_news;
            left -= is_news;
        }
    }
    SSC_EACH(rank, job->ranks)
        for (size_t i = 0; i < count && left; i++)
            ssc_aligned_step(rank, i)->is_usual &= !is_unusual[i];
}

/* ---- Saying so ---- */

typedef struct {
    ssc_numbers local_steps;
    int64_t worst_ns;
} remarked_steps;

typedef enum { WARM_UP, ACCIDENT, RECURRING, EVALUATION, KIND_COUNT } kind;

static kind kind_of(const ssc_step *step)
{
    if (step->status == SSC_STEP_OK && !step->is_usual && step->phase == SSC_PHASE_EVAL)
        return EVALUATION;
    if (step->remark == SSC_OUTLIER)
        return step->is_usual || step->status != SSC_STEP_OK ? RECURRING : ACCIDENT;
    return step->remark == SSC_WARM_UP ? WARM_UP : KIND_COUNT;
}

static void report(ssc_job *job, ssc_arena *scratch)
{
    static const struct {
        const char *id, *opening, *fate;
    } words[KIND_COUNT] = {
        {"warmup_steps", "warm-up", "left out of the typical step"},
        {"unusual_steps", "far from all others", "left out of the typical step"},
        {"outlier_steps", "outlier", "the means include this"},
        {"eval_steps", "evaluation", "left out of the training step"},
    };
    remarked_steps remarked[KIND_COUNT] = {0};
    int64_t usual_ns = job->step_ns;
    SSC_EACH(rank, job->ranks) {
        SSC_EACH(step, rank->steps) {
            if (kind_of(step) == KIND_COUNT)
                continue;
            remarked_steps *each = &remarked[kind_of(step)];
            int64_t duration_ns = ssc_step_duration_ns(step);
            if (each->local_steps.count == 0 ||
                ssc_abs(duration_ns - usual_ns) > ssc_abs(each->worst_ns - usual_ns))
                each->worst_ns = duration_ns;
            *SSC_PUSH(scratch, each->local_steps) = step->local_step;
        }
    }
    for (kind each = 0; each < KIND_COUNT; each++) {
        ssc_numbers *steps = &remarked[each].local_steps;
        ssc_note(&job->notes, words[each].id, (int64_t)steps->count, "%s: %s (%s%s); %s",
                 words[each].opening, ssc_say_list(scratch, "local step", steps),
                 steps->count > 1 ? "at the extreme " : "",
                 ssc_say_time(scratch, (double)remarked[each].worst_ns), words[each].fate);
    }
}

void ssc_find_usual_steps(ssc_job *job)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    SSC_EACH(rank, job->ranks) {
        ssc_remark_on_steps(scratch, &rank->steps, job->facts.system.gives_ranks);
        mark_others_edges(job, scratch, rank);
        mark_after_evaluation(job, &rank->steps);
    }
    share_verdicts(job, scratch);
    SSC_EACH(rank, job->ranks) {
        SSC_EACH(step, rank->steps) {
            rank->usual_step_count += step->is_usual;
            rank->usual_work_count += step->is_usual ? step->work_count : 0;
        }
        rank->usual_work_count /= (double)ssc_max(1, rank->usual_step_count);
    }
    report(job, scratch);
    ssc_arena_free(scratch);
}
