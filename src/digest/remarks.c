/* Tells a rank's usual steps from those that would colour a mean.
 *
 * What recurs is part of the job, however slow: a loader with four workers stalls every fourth
 * step. What happens once is not. That is warm-up, which opens a recording; an accident, such as a
 * checkpoint; and a step that the edge of the capture has cut short. */
#include "base/stats.h"
#include "digest/digest.h"

enum { FEWEST_STEPS = 3 };
/* An outlier is this far from the median, both as a share of it and in deviations. */
#define OUTLIER_SHARE 0.2
#define OUTLIER_DEVIATIONS 4.0
/* Two delays within this factor of each other may have one cause. */
enum { LIKE_FACTOR = 2 };
/* Among this many steps, two like stalls are still accidents. */
enum { STEPS_FOR_TWO = 8 };

/* The steps of one phase. */
typedef struct {
    ssc_arena *scratch;
    const ssc_step_list *all;
    SSC_VEC(ssc_step *) steps;
    int64_t median_ns, limit_ns; /* of those that open no recording */
    SSC_VEC(int64_t) delays_ns;  /* over the median, of slow steps past the opening ones; rising */
} phase_view;

static bool closes_recording(const ssc_step_list *all, const ssc_step *step)
{
    return step == &SSC_LAST(*all) || ssc_opens_recording(all, step + 1);
}

/* Returns false if there is nothing to go by. */
static bool find_norm(phase_view *view)
{
    ssc_sample durations = {0};
    SSC_EACH(step, view->steps)
        if (!ssc_opens_recording(view->all, *step))
            ssc_sample_add(view->scratch, &durations, (double)ssc_step_duration_ns(*step));
    if (durations.count == 0)
        SSC_EACH(step, view->steps)
            ssc_sample_add(view->scratch, &durations, (double)ssc_step_duration_ns(*step));
    if (view->steps.count < 2)
        return false;
    double median_ns = ssc_low_median(&durations), stall_ns = (SSC_STALL_FACTOR - 1) * median_ns;
    double limit_ns =
        fmax(OUTLIER_SHARE * median_ns, OUTLIER_DEVIATIONS * ssc_robust_deviation(&durations));
    view->median_ns = (int64_t)median_ns;
    view->limit_ns =
        (int64_t)(view->steps.count < FEWEST_STEPS ? stall_ns : fmin(limit_ns, stall_ns));
    return true;
}

static int64_t delay_ns(const phase_view *view, const ssc_step *step)
{
    return ssc_step_duration_ns(step) - view->median_ns;
}

static bool is_stall(const phase_view *view, const ssc_step *step)
{
    return delay_ns(view, step) > (SSC_STALL_FACTOR - 1) * view->median_ns;
}

/* Takes the slow steps that open a recording for warm-up, for now, and the rest for outliers. */
static void mark_odd_steps(phase_view *view)
{
    bool is_warming = false;
    SSC_EACH(each, view->steps) {
        ssc_step *step = *each;
        int64_t its_ns = delay_ns(view, step);
        is_warming = each == view->steps.at || ssc_opens_recording(view->all, step)
                         ? its_ns > view->limit_ns
                         : is_warming && is_stall(view, step);
        if (is_warming)
            step->remark = SSC_WARM_UP;
        else if (ssc_abs(its_ns) > view->limit_ns && view->steps.count >= FEWEST_STEPS)
            step->remark = SSC_OUTLIER;
        if (!is_warming && its_ns > 0)
            *SSC_PUSH(view->scratch, view->delays_ns) = its_ns;
    }
    SSC_SORT(view->delays_ns, ssc_compare_int64);
}

static size_t count_like(const phase_view *view, int64_t its_ns)
{
    const int64_t *all_ns = view->delays_ns.at;
    return ssc_first_at_least(all_ns, view->delays_ns.count,
                              ssc_multiply_capped(its_ns, LIKE_FACTOR)) -
           ssc_first_at_least(all_ns, view->delays_ns.count, its_ns / LIKE_FACTOR);
}

static bool happens_once(const phase_view *view, const ssc_step *step)
{
    int64_t its_ns = delay_ns(view, step);
    if (its_ns < 0)
        return ssc_opens_recording(view->all, step) || closes_recording(view->all, step);
    /* A short capture may see just one of a loader's stalls. Its first is that of starting up. */
    if (step->input_ns >= its_ns / 2 && (step->remark != SSC_WARM_UP || step->local_step > 1))
        return false;
    size_t like_count = count_like(view, its_ns);
    if (step->remark == SSC_WARM_UP)
        return like_count == 0;
    return is_stall(view, step) &&
           (like_count == 1 || (like_count == 2 && view->steps.count >= STEPS_FOR_TWO));
}

static void judge_phase(phase_view *view)
{
    /* A server's steps differ as their batches do. */
    SSC_EACH(step, view->steps)
        if ((*step)->batch && ((*step)->tokens != view->steps.at[0]->tokens ||
                               (*step)->requests != view->steps.at[0]->requests))
            return;
    if (!find_norm(view))
        return;
    mark_odd_steps(view);
    SSC_EACH(each, view->steps) {
        ssc_step *step = *each;
        bool is_once = step->remark != SSC_UNREMARKABLE && happens_once(view, step);
        step->is_usual &= !is_once;
        /* A server's first step is long because it reads the prompts. */
        if (step->remark == SSC_WARM_UP && (!is_once || step->phase == SSC_PHASE_PREDICT))
            step->remark = SSC_OUTLIER;
    }
}

ssc_batch_kind ssc_usual_batch(const ssc_step_list *steps)
{
    double sums_ns[SSC_BATCH_KIND_COUNT] = {0};
    SSC_EACH(step, *steps)
        sums_ns[step->batch] +=
            step->batch && step->status == SSC_STEP_OK ? (double)ssc_step_duration_ns(step) : 0;
    ssc_batch_kind usual = SSC_NO_BATCH;
    for (ssc_batch_kind kind = SSC_PREFILL; kind < SSC_BATCH_KIND_COUNT; kind++)
        usual = sums_ns[kind] > sums_ns[usual] ? kind : usual;
    return usual;
}

void ssc_remark_on_steps(ssc_arena *arena, ssc_step_list *steps, bool are_all_exact)
{
    ssc_batch_kind batch = ssc_usual_batch(steps);
    bool trains = false;
    SSC_EACH(step, *steps)
        trains |= !batch && step->status == SSC_STEP_OK && !ssc_only_infers(step->phase);
    SSC_EACH(step, *steps) {
        step->remark = SSC_UNREMARKABLE;
        step->is_usual = step->status == SSC_STEP_OK && step->batch == batch &&
                         !(trains && ssc_only_infers(step->phase));
    }
    for (ssc_phase phase = 0; phase < SSC_PHASE_COUNT; phase++) {
        phase_view view = {.scratch = ssc_arena_child(arena), .all = steps};
        SSC_EACH(step, *steps)
            if (step->phase == phase && step->batch == batch &&
                (step->status == SSC_STEP_OK || are_all_exact))
                *SSC_PUSH(view.scratch, view.steps) = step;
        judge_phase(&view);
        ssc_arena_free(view.scratch);
    }
}
