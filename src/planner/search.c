/* One function for each dimension sets its values in turn and calls the next. Settings that can
 * gain nothing, such as ZeRO on one rank, are tried only where the user asks for them. */
#include "planner/search.h"

#include "base/names.h"
#include "base/stats.h"

/* Past these, unless the user asks: more chunks only add sends, and shorter slices only latency. */
enum { USUAL_MOST_VPP = 16, USUAL_LEAST_SLICE_TOKENS = 512 };

/* What costing a layout counts for, beside a step for each of its chunks of layers. */
enum { STEPS_A_LAYOUT = 16 };

typedef struct {
    ssc_arena *arena;
    const ssc_limits *limits;
    ssc_setup setup;
    ssc_numbers gpu_divisors, batch_divisors;
    ssc_map cut_of_chunks; /* by PP and VPP, in `cuts` */
    SSC_VEC(const ssc_cut *) cuts;
    size_t most;
    double cutoff_ns; /* slower layouts cannot be among the best */
    ssc_shortlist shortlist;
    ssc_search_budget *budget;
    bool only_counts; /* its steps, and costs no layout */
} search;

/* `is_usual` decides where the user has set no limit. Once the budget is spent nothing is allowed,
 * which ends the search. */
static bool allows(search *state, const ssc_allowed *allowed, int64_t value, bool is_usual)
{
    if ((state->budget->steps_left -= 1 + (int64_t)allowed->count) < 0)
        return false;
    SSC_EACH(range, *allowed)
        if (value >= range->least && value <= range->most)
            return true;
    return allowed->count == 0 && is_usual;
}

static ssc_numbers divisors_of(ssc_arena *arena, int64_t number)
{
    ssc_numbers divisors = {0};
    for (int64_t small = 1; small * small <= number; small++) {
        if (number % small == 0)
            *SSC_PUSH(arena, divisors) = small;
        if (number % small == 0 && small * small < number)
            *SSC_PUSH(arena, divisors) = number / small;
    }
    SSC_SORT(divisors, ssc_compare_int64);
    return divisors;
}

static int fastest_first(const void *a, const void *b)
{
    const ssc_candidate *x = a, *y = b;
    return x->time_ns != y->time_ns ? SSC_COMPARE(x->time_ns, y->time_ns)
                                    : SSC_COMPARE(x->sequence, y->sequence);
}

static void keep_the_best(search *state)
{
    SSC_SORT(state->shortlist.best, fastest_first);
    if (state->shortlist.best.count >= state->most) {
        state->shortlist.best.count = state->most;
        state->cutoff_ns = SSC_LAST(state->shortlist.best).time_ns;
    }
}

static const ssc_cut *cut_of(search *state)
{
    const ssc_layout *layout = &state->setup.layout;
    if (!state->limits->cuts_by_cost || layout->pp == 1)
        return NULL;
    uint32_t *index = ssc_map_at(&state->cut_of_chunks, layout->pp * SSC_MOST_DEGREE + layout->vpp);
    if (*index == SSC_NONE) {
        *index = (uint32_t)state->cuts.count;
        *SSC_PUSH(state->arena, state->cuts) = ssc_cut_by_cost(state->arena, &state->setup);
    }
    return state->cuts.at[*index];
}

static void evaluate(search *state)
{
    ssc_shortlist *shortlist = &state->shortlist;
    ssc_setup setup = state->setup;
    setup.tuning.cut = cut_of(state);
    ssc_suit_tuning(&setup);
    ssc_estimate estimate;
    ssc_estimate_memory(&setup, &estimate);
    if (estimate.fit == SSC_DOES_NOT_FIT && estimate.state_bytes < estimate.limit_bytes &&
        setup.tuning.recompute_modules == 0 && setup.layout.recompute == SSC_RECOMPUTE_NONE &&
        state->limits->recompute.count == 0)
        ssc_fit_by_modules(&setup, state->limits->framework, &estimate);
    ssc_candidate candidate = {setup.layout, setup.tuning, NAN, estimate.memory_bytes,
                               shortlist->valid_count++};
    if (candidate.memory_bytes < shortlist->smallest.memory_bytes)
        shortlist->smallest = candidate;
    if (estimate.fit == SSC_DOES_NOT_FIT)
        return;
    shortlist->fitting_count++;
    ssc_estimate_time(&setup, &estimate);
    candidate.time_ns = round(estimate.time_ns);
    if (candidate.time_ns < state->cutoff_ns)
        *SSC_PUSH(state->arena, shortlist->best) = candidate;
    if (shortlist->best.count / 2 >= state->most)
        keep_the_best(state);
}

static void try_layout(search *state)
{
    ssc_search_budget *budget = state->budget;
    budget->steps_left -= STEPS_A_LAYOUT + state->setup.layout.pp * state->setup.layout.vpp;
    if (*budget->is_interrupted)
        budget->steps_left = -1;
    else if (!state->only_counts)
        evaluate(state);
}

static void try_recompute(search *state)
{
    ssc_layout *layout = &state->setup.layout;
    bool names_modules = state->setup.tuning.recompute_modules > 0;
    const bool is_usual[SSC_RECOMPUTE_COUNT] = {
        !names_modules, names_modules || !state->setup.workload.flash, !names_modules};
    for (layout->recompute = 0; layout->recompute < SSC_RECOMPUTE_COUNT; layout->recompute++)
        if (allows(state, &state->limits->recompute, layout->recompute,
                   is_usual[layout->recompute]))
            try_layout(state);
}

static void try_this_op(search *state, int64_t op, bool is_usual)
{
    state->setup.layout.op = op;
    if (allows(state, &state->limits->op, op, is_usual))
        try_recompute(state);
}

/* State is sharded over all replicas; or, with ZeRO 3, also over those of one node. */
static void try_op(search *state)
{
    const ssc_layout *layout = &state->setup.layout;
    int64_t replicas = layout->zero ? layout->dp * layout->cp : 1;
    if (state->limits->op.count) {
        SSC_EACH(op, state->gpu_divisors)
            if (*op < replicas && replicas % *op == 0)
                try_this_op(state, *op, false);
        state->budget->steps_left -= (int64_t)state->gpu_divisors.count;
    } else if (layout->zero == 3) {
        int64_t node = state->setup.workload.gpus_per_node, op = node / layout->tp;
        if (op > 1 && op < replicas && op * layout->tp == node && replicas % op == 0)
            try_this_op(state, op, true);
    }
    try_this_op(state, replicas, true);
}

/* In a pipeline, frameworks keep weights and gradients whole from one micro-batch to the next. */
static void try_zero(search *state)
{
    ssc_layout *layout = &state->setup.layout;
    int64_t usual_most = layout->dp * layout->cp == 1 ? 0 : layout->pp > 1 ? 1 : 3;
    int64_t usual_least = state->limits->framework == SSC_TORCHTITAN ? ssc_min(usual_most, 2) : 0;
    for (layout->zero = 0; layout->zero <= 3; layout->zero++)
        if (allows(state, &state->limits->zero, layout->zero,
                   layout->zero >= usual_least && layout->zero <= usual_most))
            try_op(state);
}

/* Experts under TP need SP, or every rank would route the same tokens. */
static void try_sp(search *state)
{
    ssc_layout *layout = &state->setup.layout;
    bool needs_sp = layout->tp > 1 && state->setup.model->experts;
    for (layout->sp = 0; layout->sp <= (layout->tp > 1); layout->sp++)
        if (allows(state, &state->limits->sp, layout->sp, layout->sp || !needs_sp) &&
            ssc_splits_evenly(state->setup.model, &state->setup.workload, layout))
            try_zero(state);
}

static void try_vpp(search *state)
{
    ssc_layout *layout = &state->setup.layout;
    int64_t most = layout->pp > 1 ? state->setup.model->layers / layout->pp : 1;
    most = state->limits->vpp.count ? most : ssc_min(most, USUAL_MOST_VPP);
    for (layout->vpp = 1; layout->vpp <= most; layout->vpp++)
        if (allows(state, &state->limits->vpp, layout->vpp, true))
            try_sp(state);
}

static void try_micro_batches(search *state)
{
    ssc_layout *layout = &state->setup.layout;
    int64_t batch = state->setup.workload.global_batch / layout->dp;
    SSC_EACH(mbs, state->batch_divisors) {
        layout->mbs = *mbs;
        layout->mbn = batch / *mbs;
        if (batch % *mbs == 0 && allows(state, &state->limits->mbs, *mbs, true) &&
            allows(state, &state->limits->mbn, layout->mbn, true))
            try_vpp(state);
    }
}

/* Experts are split by TP's ranks where EP is not used, or has run out of experts. */
static void try_etp(search *state)
{
    ssc_layout *layout = &state->setup.layout;
    int64_t experts = state->setup.model->experts,
            ranks = state->setup.workload.gpus / layout->pp / layout->ep;
    if (experts == 0) {
        try_micro_batches(state);
        return;
    }
    SSC_EACH(etp, state->gpu_divisors) {
        layout->etp = *etp;
        bool is_usual = layout->ep == 1
                            ? *etp == layout->tp
                            : *etp == 1 || (layout->ep == experts && *etp == layout->tp);
        if (ranks % *etp == 0 && allows(state, &state->limits->etp, *etp, is_usual))
            try_micro_batches(state);
    }
}

static void try_ep(search *state)
{
    ssc_layout *layout = &state->setup.layout;
    int64_t ranks = state->setup.workload.gpus / layout->pp;
    SSC_EACH(ep, state->gpu_divisors) {
        layout->ep = *ep;
        if (ranks % *ep == 0 && ssc_max(1, state->setup.model->experts) % *ep == 0 &&
            allows(state, &state->limits->ep, *ep, true))
            try_etp(state);
    }
}

/* The ring deals each rank two slices of the sequence, to even out the causal mask. */
static void try_cp(search *state)
{
    const ssc_workload *work = &state->setup.workload;
    ssc_layout *layout = &state->setup.layout;
    int64_t ranks = work->gpus / layout->tp / layout->pp;
    SSC_EACH(cp, state->gpu_divisors) {
        layout->cp = *cp;
        layout->dp = ranks / *cp;
        bool is_usual = *cp == 1 || work->seq_len / *cp >= USUAL_LEAST_SLICE_TOKENS;
        if (ranks % *cp == 0 && (*cp == 1 || work->seq_len % (2 * *cp) == 0) &&
            work->global_batch % layout->dp == 0 &&
            allows(state, &state->limits->cp, *cp, is_usual) &&
            allows(state, &state->limits->dp, layout->dp, true))
            try_ep(state);
    }
}

static void try_pp(search *state)
{
    ssc_layout *layout = &state->setup.layout;
    SSC_EACH(pp, state->gpu_divisors) {
        layout->pp = *pp;
        if (state->setup.workload.gpus / layout->tp % *pp == 0 &&
            *pp <= state->setup.model->layers &&
            (state->setup.tuning.schedule != SSC_DUAL_PIPE || *pp % 2 == 0) &&
            allows(state, &state->limits->pp, *pp, true))
            try_cp(state);
    }
}

static void try_tp(search *state)
{
    SSC_EACH(tp, state->gpu_divisors) {
        state->setup.layout.tp = *tp;
        if (state->setup.model->heads % *tp == 0 && allows(state, &state->limits->tp, *tp, true))
            try_pp(state);
    }
}

ssc_shortlist ssc_search(ssc_arena *arena, const ssc_setup *job, const ssc_limits *limits,
                         size_t most, ssc_search_budget *budget)
{
    search state = {.arena = arena,
                    .limits = limits,
                    .setup = *job,
                    .gpu_divisors = divisors_of(arena, job->workload.gpus),
                    .batch_divisors = divisors_of(arena, job->workload.global_batch),
                    .cut_of_chunks.arena = arena,
                    .most = most,
                    .cutoff_ns = INFINITY,
                    .shortlist.smallest.memory_bytes = INFINITY,
                    .budget = budget,
                    .only_counts = true};
    state.setup.layout = ssc_unknown_layout();
    /* Counting first is quick, so a search that is too large is refused before the work. */
    int64_t steps_before = budget->steps_left;
    try_tp(&state);
    if (budget->steps_left >= 0) {
        budget->steps_left = steps_before;
        state.only_counts = false;
        try_tp(&state);
    }
    keep_the_best(&state);
    return state.shortlist;
}
