/* Why a search found no valid layout: the constraint that the job and its pinned dimensions break,
 * whatever the other dimensions are. */
#include "command/planner/plan.h"

#include <inttypes.h>

static int64_t pinned(const ssc_allowed *allowed)
{
    return allowed->count == 1 && allowed->at->least == allowed->at->most ? allowed->at->least
                                                                          : SSC_UNKNOWN;
}

typedef struct {
    const char *name; /* NULL ends a list */
    int64_t value;    /* or SSC_UNKNOWN */
} factor;

/* The factors multiply to `whole`, so those that are known must divide it. */
static const char *fault_of_product(ssc_arena *arena, const factor *factors, int64_t whole,
                                    const char *unit)
{
    ssc_text names = {.arena = arena};
    int64_t product = 1;
    for (; factors->name; factors++)
        if (factors->value != SSC_UNKNOWN) {
            ssc_text_printf(&names, "%s%s", names.count ? " x " : "", factors->name);
            product = ssc_multiply_capped(product, factors->value);
        }
    if (whole % product == 0)
        return NULL;
    return ssc_format(arena, "%s is %" PRId64 ", which does not divide %" PRId64 " %s",
                      ssc_text_string(&names), product, whole, unit);
}

static const char *fault_of_products(ssc_arena *arena, const ssc_plan_request *request)
{
    const ssc_limits *limits = &request->limits;
    const ssc_workload *work = &request->job.workload;
    factor dp = {"DP", pinned(&limits->dp)}, tp = {"TP", pinned(&limits->tp)},
           pp = {"PP", pinned(&limits->pp)}, cp = {"CP", pinned(&limits->cp)},
           ep = {"EP", pinned(&limits->ep)}, op = {"OP", pinned(&limits->op)},
           mbs = {"MBS", pinned(&limits->mbs)}, mbn = {"MBN", pinned(&limits->mbn)};
    factor slices = {"2 x CP", cp.value > 1 ? 2 * cp.value : SSC_UNKNOWN};
    const struct {
        factor factors[5];
        int64_t whole;
        const char *unit;
    } products[] = {
        {{dp, tp, pp, cp}, work->gpus, "devices"},
        {{op, tp, pp}, work->gpus, "devices"},
        {{ep, pp}, work->gpus, "devices"},
        {{dp, mbs, mbn}, work->global_batch, "sequences"},
        {{slices}, work->seq_len, "tokens"},
    };
    const char *fault = NULL;
    for (size_t i = 0; i < SSC_COUNT(products) && !fault; i++)
        fault = fault_of_product(arena, products[i].factors, products[i].whole, products[i].unit);
    return fault;
}

static const char *fault_of_settings(const ssc_limits *limits)
{
    if (pinned(&limits->vpp) > 1 && pinned(&limits->pp) == 1)
        return "VPP needs a PP above 1";
    if (pinned(&limits->sp) == 1 && pinned(&limits->tp) == 1)
        return "SP needs a TP above 1";
    if (pinned(&limits->op) > 1 && pinned(&limits->zero) == 0)
        return "OP needs a ZeRO stage above 0";
    return NULL;
}

/* Checks the simplest layout that has the pinned values. */
static const char *fault_of_layout(ssc_arena *arena, const ssc_plan_request *request)
{
    const ssc_limits *limits = &request->limits;
    ssc_workload work = request->job.workload;
    ssc_layout layout = ssc_unknown_layout();
    layout.tp = pinned(&limits->tp);
    layout.pp = pinned(&limits->pp);
    layout.cp = pinned(&limits->cp);
    layout.ep = pinned(&limits->ep);
    layout.etp = pinned(&limits->etp);
    layout.sp = ssc_known_or(pinned(&limits->sp), 0);
    if (layout.tp != SSC_UNKNOWN && layout.pp != SSC_UNKNOWN && layout.cp != SSC_UNKNOWN) {
        layout.dp = pinned(&limits->dp);
        layout.vpp = pinned(&limits->vpp);
        layout.mbs = pinned(&limits->mbs);
        layout.mbn = pinned(&limits->mbn);
    } else {
        /* DP is not settled, so the batch cannot be blamed. */
        work.global_batch = SSC_UNKNOWN;
        layout.mbs = 1;
    }
    const char *fault = ssc_complete_layout(arena, &work, &layout);
    return fault ? fault : ssc_check_split(arena, request->job.model, &work, &layout);
}

static const char *all_constraints(ssc_arena *arena, const ssc_setup *job)
{
    return ssc_format(arena,
                      "DP x TP x PP x CP must be %" PRId64 ", DP x MBS x MBN must be %" PRId64
                      ", TP must divide %" PRId64 " heads, PP x VPP must be at most %" PRId64
                      " layers, 2 x CP must divide %" PRId64
                      " tokens, and VPP needs a PP above 1 that divides MBN",
                      job->workload.gpus, job->workload.global_batch, job->model->heads,
                      job->model->layers, job->workload.seq_len);
}

const char *ssc_say_why_none_is_valid(ssc_arena *arena, const ssc_plan_request *request)
{
    const char *fault = fault_of_products(arena, request);
    if (!fault)
        fault = fault_of_settings(&request->limits);
    if (!fault)
        fault = fault_of_layout(arena, request);
    return fault ? fault : all_constraints(arena, &request->job);
}
