#include "planner/cost/layout.h"

#include <inttypes.h>

const char *const ssc_precision_names[] = {"bf16", "fp16", "fp8", "fp4"};
const char *const ssc_recompute_names[] = {"none", "selective", "full"};

int64_t ssc_precision_named(const char *text)
{
    static const struct {
        const char *pattern;
        ssc_precision precision;
    } spellings[] = {{"*fp4*", SSC_FP4},      {"*fp8*", SSC_FP8},       {"*float8*", SSC_FP8},
                     {"*bf16*", SSC_BF16},    {"*bfloat16*", SSC_BF16}, {"*fp16*", SSC_FP16},
                     {"*float16*", SSC_FP16}, {"half", SSC_FP16}};
    for (size_t i = 0; i < SSC_COUNT(spellings); i++)
        if (ssc_glob(spellings[i].pattern, text))
            return spellings[i].precision;
    return SSC_UNKNOWN;
}

ssc_workload ssc_unknown_workload(void)
{
    const int64_t none = SSC_UNKNOWN;
    return (ssc_workload){none, none, none, none, none, none, NULL};
}

ssc_layout ssc_unknown_layout(void)
{
    const int64_t none = SSC_UNKNOWN;
    return (ssc_layout){none, none, none, none, none, none, none,
                        none, none, none, none, none, none};
}

static const char *check_ranges(ssc_arena *arena, const ssc_workload *work,
                                const ssc_layout *layout)
{
    const struct {
        const char *name;
        int64_t value, least, most;
    } ranges[] = {
        {"gpus", work->gpus, 1, SSC_MOST_DEGREE},
        {"gpus_per_node", work->gpus_per_node, 1, SSC_MOST_DEGREE},
        {"global_batch", work->global_batch, 1, SSC_MOST_TOKENS},
        {"seq_len", work->seq_len, 1, SSC_MOST_TOKENS},
        {"precision", work->precision, 0, SSC_PRECISION_COUNT - 1},
        {"flash", work->flash, 0, 1},
        {"DP", layout->dp, 1, SSC_MOST_DEGREE},
        {"TP", layout->tp, 1, SSC_MOST_DEGREE},
        {"PP", layout->pp, 1, SSC_MOST_DEGREE},
        {"VPP", layout->vpp, 1, SSC_MOST_DEGREE},
        {"CP", layout->cp, 1, SSC_MOST_DEGREE},
        {"EP", layout->ep, 1, SSC_MOST_DEGREE},
        {"ETP", layout->etp, 1, SSC_MOST_DEGREE},
        {"OP", layout->op, 1, SSC_MOST_DEGREE},
        {"MBS", layout->mbs, 1, SSC_MOST_TOKENS},
        {"MBN", layout->mbn, 1, SSC_MOST_TOKENS},
        {"zero", layout->zero, 0, 3},
        {"SP", layout->sp, 0, 1},
        {"recompute", layout->recompute, 0, SSC_RECOMPUTE_COUNT - 1},
    };
    for (size_t i = 0; i < SSC_COUNT(ranges); i++)
        if (ranges[i].value != SSC_UNKNOWN &&
            (ranges[i].value < ranges[i].least || ranges[i].value > ranges[i].most))
            return ssc_format(arena, "%s is %" PRId64 ", but must be from %" PRId64 " to %" PRId64,
                              ranges[i].name, ranges[i].value, ranges[i].least, ranges[i].most);
    return NULL;
}

static void assume_the_usual(ssc_workload *work, ssc_layout *layout)
{
    work->precision = ssc_known_or(work->precision, SSC_BF16);
    work->flash = ssc_known_or(work->flash, 1);
    layout->tp = ssc_known_or(layout->tp, 1);
    layout->pp = ssc_known_or(layout->pp, 1);
    layout->vpp = ssc_known_or(layout->vpp, 1);
    layout->cp = ssc_known_or(layout->cp, 1);
    layout->ep = ssc_known_or(layout->ep, 1);
    layout->zero = ssc_known_or(layout->zero, layout->op > 1);
    layout->sp = layout->tp > 1 && ssc_known_or(layout->sp, 1);
    layout->recompute = ssc_known_or(layout->recompute, SSC_RECOMPUTE_NONE);
}

static const char *split_devices(ssc_arena *arena, ssc_workload *work, ssc_layout *layout)
{
    int64_t replica = layout->tp * layout->pp * layout->cp;
    if (layout->dp == SSC_UNKNOWN && work->gpus != SSC_UNKNOWN && work->gpus % replica)
        return ssc_format(arena,
                          "TP x PP x CP is %" PRId64 ", which does not divide %" PRId64 " devices",
                          replica, work->gpus);
    layout->dp = ssc_known_or(layout->dp, ssc_known_or(work->gpus, replica) / replica);
    int64_t used = ssc_multiply_capped(layout->dp, replica);
    work->gpus = ssc_known_or(work->gpus, used);
    if (used != work->gpus)
        return ssc_format(arena, "DP x TP x PP x CP is %" PRId64 ", but gpus is %" PRId64, used,
                          work->gpus);
    return NULL;
}

static const char *split_batch(ssc_arena *arena, ssc_workload *work, ssc_layout *layout)
{
    if (work->global_batch == SSC_UNKNOWN && layout->mbs == SSC_UNKNOWN)
        return "neither global_batch nor MBS is given";
    if (work->global_batch == SSC_UNKNOWN)
        layout->mbn = ssc_known_or(layout->mbn, 1);
    else if (layout->mbn == SSC_UNKNOWN)
        layout->mbs = ssc_known_or(layout->mbs, 1);

    int64_t given = ssc_multiply_capped(layout->dp * ssc_known_or(layout->mbs, 1),
                                        ssc_known_or(layout->mbn, 1));
    work->global_batch = ssc_known_or(work->global_batch, given);
    if (layout->mbs != SSC_UNKNOWN && layout->mbn != SSC_UNKNOWN && given != work->global_batch)
        return ssc_format(arena, "DP x MBS x MBN is %" PRId64 ", but global_batch is %" PRId64,
                          given, work->global_batch);
    if (work->global_batch % given)
        return ssc_format(arena,
                          "DP x %s is %" PRId64 ", which does not divide global_batch %" PRId64,
                          layout->mbs == SSC_UNKNOWN ? "MBN" : "MBS", given, work->global_batch);
    layout->mbs = ssc_known_or(layout->mbs, work->global_batch / given);
    layout->mbn = ssc_known_or(layout->mbn, work->global_batch / given);
    return NULL;
}

static const char *check_groups(ssc_arena *arena, ssc_layout *layout)
{
    int64_t replicas = layout->dp * layout->cp;
    layout->op = layout->zero ? ssc_known_or(layout->op, replicas) : 1;
    if (replicas % layout->op)
        return ssc_format(arena, "OP %" PRId64 " does not divide DP x CP, which is %" PRId64,
                          layout->op, replicas);
    if (replicas * layout->tp % layout->ep)
        return ssc_format(arena, "EP %" PRId64 " does not divide DP x CP x TP, which is %" PRId64,
                          layout->ep, replicas * layout->tp);
    if (replicas * layout->tp % (layout->ep * ssc_etp(layout)))
        return ssc_format(
            arena, "EP x ETP is %" PRId64 ", which does not divide DP x CP x TP, which is %" PRId64,
            layout->ep * ssc_etp(layout), replicas * layout->tp);
    if (layout->vpp > 1 && layout->pp == 1)
        return ssc_format(arena, "VPP %" PRId64 " needs PP above 1", layout->vpp);
    return NULL;
}

const char *ssc_complete_layout(ssc_arena *arena, ssc_workload *workload, ssc_layout *layout)
{
    const char *fault = check_ranges(arena, workload, layout);
    if (fault)
        return fault;
    if (workload->seq_len == SSC_UNKNOWN)
        return "seq_len is not given";
    assume_the_usual(workload, layout);
    if ((fault = split_devices(arena, workload, layout)) ||
        (fault = split_batch(arena, workload, layout)) ||
        (fault = check_ranges(arena, workload, layout)))
        return fault;
    return check_groups(arena, layout);
}

const char *ssc_say_layout(ssc_arena *arena, const ssc_layout *layout)
{
    static const char *const names[] = {"TP", "PP", "VPP", "CP", "EP", "ETP"};
    const int64_t degrees[] = {layout->tp, layout->pp, layout->vpp,
                               layout->cp, layout->ep, layout->etp};
    ssc_text text = {.arena = arena};
    ssc_text_printf(&text, "DP %" PRId64, layout->dp);
    for (size_t i = 0; i < SSC_COUNT(names); i++)
        if (degrees[i] > 1)
            ssc_text_printf(&text, ", %s %" PRId64, names[i], degrees[i]);
    ssc_text_printf(&text, ", MBS %" PRId64 "%s", layout->mbs, layout->sp ? ", SP" : "");
    if (layout->zero)
        ssc_text_printf(&text, ", ZeRO-%" PRId64, layout->zero);
    if (layout->zero && layout->op < layout->dp * layout->cp)
        ssc_text_printf(&text, " over %" PRId64, layout->op);
    if (layout->recompute != SSC_RECOMPUTE_NONE)
        ssc_text_printf(&text, ", %s recompute", ssc_recompute_names[layout->recompute]);
    return ssc_text_string(&text);
}
