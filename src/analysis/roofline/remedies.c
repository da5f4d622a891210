/* Changes to the operators that would shorten the step. A digest knows the needless kernels, and
 * the shapes tell the products that could be faster. Each piece of time gets one remedy. */
#include "analysis/roofline/roofline.h"

enum { MOST_OF_A_KIND = 3, MOST_NAMED = 4 };
/* What a sound kernel reaches, as a share of its limit. */
#define GOOD_EFFICIENCY 0.6
/* A product this short spends most of its time starting and ending. */
#define SMALL_NS (20.0 * SSC_US)
#define SMALL_EFFICIENCY 0.15
#define COMPUTE_BOUND_FLOPS_PER_BYTE 100

/* The first four are the kinds of waste. */
typedef enum { FP32 = SSC_WASTE_COPY + 1, MISALIGNED, SMALL, REMEDY_COUNT } remedy_kind;

static const struct remedy {
    ssc_finding_id id;
    const char *what, *change, *advice;
} remedies[REMEDY_COUNT] = {
    [SSC_WASTE_CHAIN] = {SSC_UNFUSED_KERNELS, "Chains of memory-bound kernels",
                         "those chains fused",
                         "Fuse them: wrap that code in torch.compile, or call a fused kernel such "
                         "as torch.nn.RMSNorm, Liger's or Transformer Engine's."},
    [SSC_WASTE_OPTIMIZER] = {SSC_UNFUSED_OPTIMIZER,
                             "The optimizer's separate passes over the parameters",
                             "a fused optimizer",
                             "Pass fused=True to the optimizer, or compile its step."},
    [SSC_WASTE_SCORES] =
        {SSC_UNFUSED_ATTENTION, "Kernels on materialised attention scores", "fused attention",
         "Call scaled_dot_product_attention or FlashAttention, which never store the scores. If "
         "you do already, a mask or dtype has made it fall back to unfused operators."},
    [SSC_WASTE_COPY] =
        {SSC_COPIES_AND_CASTS, "Copies and casts", "none of those copies",
         "Keep tensors in one dtype and layout: look for to(), float() and contiguous() there, and "
         "for weights that autocast converts in each step. torch.compile fuses the rest."},
    [FP32] =
        {SSC_FP32_MATMUL, "Matmuls in fp32, which leave the tensor cores idle,",
         "those matmuls on tensor cores",
         "Use autocast with 16 bits. From A100 on, torch.set_float32_matmul_precision(\"high\") "
         "keeps fp32 tensors and gives most of the gain."},
    [MISALIGNED] = {SSC_MISALIGNED_MATMUL, "Matmuls with badly aligned sizes", "those sizes padded",
                    "Pad the misaligned dimension, often the vocabulary, to a multiple of 64."},
    [SMALL] = {SSC_SMALL_MATMUL, "Matmuls too small to fill the device",
               "half as many matmuls, twice as large",
               "Use a larger batch, or merge matmuls that share an input, such as those of "
               "queries, keys and values."},
};

typedef struct {
    double needless_ns; /* first, for sorting */
    const char *name;
    double kernels, usual_ns;
} part;

/* Sums by name. */
typedef struct {
    ssc_names keys;
    SSC_VEC(part) parts;
} ranking;

typedef struct {
    part whole;
    const struct remedy *remedy;
    ranking owners, functions, operators;
} candidate;

typedef struct {
    ssc_analysis *analysis;
    ssc_owners *owners;
    ssc_names keys;
    SSC_VEC(candidate) candidates;
} search;

static void add_part(part *into, part more)
{
    *into = (part){into->needless_ns + more.needless_ns, more.name, into->kernels + more.kernels,
                   into->usual_ns + more.usual_ns};
}

static void rank_under(ranking *all, const char *name, part more)
{
    more.name = name;
    ssc_name index = ssc_intern(&all->keys, ssc_str_of(name ? name : ""));
    if (index == all->parts.count)
        *SSC_PUSH(all->keys.arena, all->parts) = (part){0};
    add_part(&all->parts.at[index], more);
}

/* Chains are mended one module at a time, and the rest by one switch. */
static void add(search *self, unsigned kind, uint32_t path, uint32_t module, part more)
{
    ssc_arena *arena = self->analysis->arena;
    ssc_owner owner = ssc_owner_of(self->owners, path, module);
    ssc_name index =
        SSC_INTERN_TUPLE(&self->keys, kind, kind == SSC_WASTE_CHAIN ? owner.number : 0);
    if (index == self->candidates.count)
        *SSC_PUSH(arena, self->candidates) = (candidate){.remedy = &remedies[kind],
                                                         .owners.keys.arena = arena,
                                                         .functions.keys.arena = arena,
                                                         .operators.keys.arena = arena};
    candidate *own = &self->candidates.at[index];
    add_part(&own->whole, more);
    rank_under(&own->owners, owner.name, more);
    rank_under(&own->operators, more.name, more);
    const ssc_frame *frames = self->analysis->code.frames.at;
    while (path != SSC_NONE && frames[path].kind == SSC_FRAME_OPERATOR &&
           !ssc_glob("autograd::*", frames[path].name))
        path = frames[path].parent;
    if (module != SSC_NONE && path != SSC_NONE && frames[path].file)
        rank_under(&own->functions, ssc_label_of(arena, &frames[path]), more);
}

/* The remedy for a product that takes `call_ns`, and the time that a call would then save. */
static double judge_product(const ssc_device *device, ssc_operation product, double call_ns,
                            unsigned *kind)
{
    double good_ns = ssc_least_ns(device, &product) / GOOD_EFFICIENCY;
    *kind = FP32;
    if (!device) /* tensor cores are at least twice as fast */
        return product.dtype == SSC_DTYPE_FP32 && call_ns > SMALL_NS &&
                       product.flops > COMPUTE_BOUND_FLOPS_PER_BYTE * product.bytes
                   ? call_ns / 2
                   : 0;
    if (product.dtype == SSC_DTYPE_FP32 && call_ns > SMALL_NS) {
        /* Only the arithmetic gets faster. */
        double slow_ns = fmin(call_ns, good_ns);
        product.dtype =
            device->tf32_tflops > 2 * device->fp32_tflops ? SSC_DTYPE_TF32 : SSC_DTYPE_BF16;
        return slow_ns - ssc_least_ns(device, &product) / GOOD_EFFICIENCY;
    }
    if (call_ns > SMALL_NS) {
        *kind = MISALIGNED;
        return product.is_misaligned ? call_ns - good_ns : 0;
    }
    *kind = SMALL;
    return good_ns * GOOD_EFFICIENCY < SMALL_EFFICIENCY * call_ns ? (call_ns - good_ns) / 2 : 0;
}

static void judge_products(search *self)
{
    const ssc_analysis *analysis = self->analysis;
    const ssc_code *code = &analysis->code;
    part *sums = SSC_NEW(analysis->arena, part, code->operations.count);
    SSC_EACH(work, code->work)
        if (work->operation != SSC_NONE)
            add_part(&sums[work->operation],
                     (part){.kernels = ssc_number(work->usual_operation_calls),
                            .usual_ns = (double)work->usual_ns});
    SSC_EACH(work, code->work) {
        const ssc_operation *product = ssc_operation_of(code, work);
        if (!product || !product->is_matrix || work->usual_ns == 0)
            continue;
        part *sum = &sums[work->operation];
        double call_ns = sum->usual_ns / sum->kernels;
        unsigned kind;
        double share = judge_product(analysis->device, *product, call_ns, &kind) / call_ns;
        if (!(share > 0))
            continue;
        if (!sum->name)
            sum->name = ssc_format(analysis->arena, "%s %s", product->name,
                                   product->shapes ? product->shapes : "");
        add(self, kind, work->path, work->module,
            (part){share * (double)work->usual_ns, sum->name,
                   ssc_number(work->usual_operation_calls), (double)work->usual_ns});
    }
}

/* ---- The findings ---- */

static int compare_needless(const void *a, const void *b)
{
    return ssc_compare_double(b, a);
}

static int compare_parts(const void *a, const void *b)
{
    int order = compare_needless(a, b);
    return order ? order : ssc_natural_compare(((const part *)a)->name, ((const part *)b)->name);
}

static const char *say_leaders(const ssc_analysis *analysis, const ranking *all,
                               const candidate *seen)
{
    ssc_text text = {.arena = analysis->arena};
    for (size_t i = 0; i < all->parts.count && i < MOST_NAMED; i++)
        if (all->parts.at[i].name &&
            (i == 0 || all->parts.at[i].usual_ns > seen->whole.usual_ns / 20))
            ssc_text_add_item(
                &text, ", ", "%s (%s)", all->parts.at[i].name,
                ssc_say_share(analysis->arena, all->parts.at[i].usual_ns / seen->whole.usual_ns));
    return ssc_text_string(&text);
}

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    ssc_shorten_compute(scenario, finding->measured_ns);
    return ((const candidate *)finding->figures)->remedy->change;
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    const candidate *seen = finding->figures;
    const part *owner = seen->owners.parts.at;
    bool is_all = owner->usual_ns > 0.95 * seen->whole.usual_ns;
    finding->message = ssc_format(
        arena, "%s take %s%s. About %s of that can be saved.", seen->remedy->what,
        ssc_say_cost(analysis, seen->whole.usual_ns / analysis->code_step_count),
        owner->name ? ssc_format(arena, "%s in %s", is_all ? "" : ", mostly", owner->name) : "",
        ssc_say_time(arena, finding->measured_ns));
    const char *operators = say_leaders(analysis, &seen->operators, seen),
               *places = say_leaders(analysis, is_all ? &seen->functions : &seen->owners, seen);
    finding->evidence = ssc_format(
        arena, "That is %s%s%s%s.%s%s%s%s",
        ssc_say_count(arena, ssc_rounded(seen->whole.kernels / analysis->code_step_count), "call"),
        analysis->job->has_steps ? " a step" : "", *operators ? ": " : "", operators,
        *places ? " They come from " : "", places, *places ? "." : "",
        owner->name || analysis->tables->modules.count
            ? ""
            : " Record with with_stack=True to see the module and line.");
    finding->advice = seen->remedy->advice;
}

static void report(ssc_analysis *analysis, candidate *seen)
{
    SSC_SORT(seen->owners.parts, compare_parts);
    SSC_SORT(seen->functions.parts, compare_parts);
    SSC_SORT(seen->operators.parts, compare_parts);
    const char *owner = seen->owners.parts.at->name, *where = owner;
    if (owner && seen->functions.parts.count && seen->owners.parts.count == 1)
        where = ssc_format(analysis->arena, "%s > %s", owner, seen->functions.parts.at->name);
    where = where ? where : seen->operators.parts.at->name;
    SSC_ADD_FINDING(
        analysis, seen->remedy->id,
        fmin(seen->whole.needless_ns / analysis->code_step_count, analysis->mean.compute_ns),
        .subject = owner   ? owner
                   : where ? where
                           : "operators",
        .cause = "compute", .where = where, .figures = seen, .undo = undo, .word = word);
}

void ssc_find_slow_operators(ssc_analysis *analysis)
{
    const ssc_code *code = &analysis->code;
    const ssc_mean_step *mean = &analysis->mean;
    /* Where the host sets the pace, shorter kernels only leave longer gaps. */
    if (!analysis->job->has_device_work ||
        mean->idle_by_cause_ns[SSC_IDLE_LAUNCH] - analysis->host_code_ns >
            ssc_usual_thresholds.launch_bound * mean->duration_ns)
        return;
    search self = {analysis, ssc_owners_new(analysis->arena, &code->frames),
                   .keys.arena = analysis->arena};
    SSC_EACH(waste, code->waste)
        add(&self, waste->kind, waste->path, waste->module,
            (part){(double)waste->needless_ns, ssc_operator_at(&code->frames, waste->path),
                   (double)waste->kernels, (double)waste->usual_ns});
    judge_products(&self);
    SSC_SORT(self.candidates, compare_needless);
    size_t counts[REMEDY_COUNT] = {0};
    SSC_EACH(each, self.candidates)
        if (each->whole.needless_ns / analysis->code_step_count >
                analysis->thresholds->slow_operators * mean->duration_ns &&
            counts[each->remedy - remedies]++ < MOST_OF_A_KIND)
            report(analysis, each);
}
