/* The time of one micro-batch in one layer, in the embedding and in the head. */
#include "planner/cost/cost.h"

static const double USUAL_MATMUL_SHARE = 0.7; /* of the peak, where no best rate is known */
static const double STREAMING_SHARE = 0.8;    /* of the memory's bandwidth, for simple kernels */
/* Flash attention reaches half its rate on sequences of this length. */
static const double HALF_RATE_TOKENS = 512;
/* Backward over forward. Flash attention works out its scores again. */
static const double MATMUL_BACKWARD = 2, FLASH_BACKWARD = 2.5, TRAFFIC_BACKWARD = 1.5;
/* Of the traffic of sorting tokens and of their activation, when those are fused into the experts.
 */
static const double FUSED_TRAFFIC = 0.25;

typedef struct {
    double forward_ns, backward_ns;
} passes;

static void add(passes *sum, double forward_ns, double backward_ratio)
{
    sum->forward_ns += forward_ns;
    sum->backward_ns += backward_ratio * forward_ns;
}

double ssc_traffic_ns(const ssc_setup *setup, double size_bytes)
{
    return size_bytes / (setup->device->memory_gb_per_s * STREAMING_SHARE);
}

double ssc_precision_ratio(const ssc_device *device, int64_t precision)
{
    double tflops = precision == SSC_FP4   ? device->fp4_tflops
                    : precision == SSC_FP8 ? device->fp8_tflops
                                           : device->peak_tflops;
    return tflops / device->peak_tflops;
}

static double best_flops_per_ns(const ssc_device *device)
{
    return 1000 * (device->matmul_tflops > 0 ? device->matmul_tflops
                                             : USUAL_MATMUL_SHARE * device->peak_tflops);
}

static double matmul_flops_per_ns(const ssc_setup *setup)
{
    return best_flops_per_ns(setup->device) * setup->constants->of[SSC_MATMUL_EFFICIENCY];
}

/* In 16 bits. Thin matrices move more bytes for each operation, and so run further from peak. */
static double matmul_ns(const ssc_setup *setup, double tokens, ssc_matrix matrix)
{
    double weights = matrix.inputs * matrix.outputs;
    double size_bytes = 2 * (weights + tokens * (matrix.inputs + matrix.outputs));
    return 2 * tokens * weights / matmul_flops_per_ns(setup) +
           setup->constants->of[SSC_MATMUL_TRAFFIC] * ssc_traffic_ns(setup, size_bytes);
}

/* In low precision an input is also cast, and the output is as wide as ever. */
static double matrix_ns(const ssc_setup *setup, double tokens, ssc_matrix matrix)
{
    const double *k = setup->constants->of;
    if (!ssc_is_low_precision(setup))
        return matmul_ns(setup, tokens, matrix);
    double gain = pow(ssc_precision_ratio(setup->device, setup->workload.precision),
                      k[SSC_LOW_PRECISION_GAIN]);
    double size_bytes = tokens * (3 * matrix.inputs + k[SSC_MATMUL_TRAFFIC] * matrix.outputs);
    return matmul_ns(setup, tokens, matrix) / gain +
           k[SSC_CAST_TRAFFIC] * ssc_traffic_ns(setup, size_bytes);
}

static double matrices_ns(const ssc_setup *setup, double tokens, ssc_matrices matrices)
{
    double sum_ns = 0;
    for (size_t i = 0; i < matrices.count; i++)
        sum_ns += matrix_ns(setup, tokens, matrices.at[i]);
    return sum_ns;
}

static passes attention_core(const ssc_setup *setup)
{
    const ssc_transformer *model = setup->model;
    const double *k = setup->constants->of;
    double length = (double)setup->workload.seq_len;
    double tokens = ssc_tokens(setup) / (double)setup->layout.tp;
    passes core = {0};
    if (setup->workload.flash) {
        double rate = best_flops_per_ns(setup->device) * k[SSC_ATTENTION_EFFICIENCY] /
                      (1 + HALF_RATE_TOKENS * (double)setup->layout.cp / length);
        if (setup->tuning.fp8_attention == 1 && ssc_is_low_precision(setup))
            rate *= pow(fmax(1, ssc_precision_ratio(setup->device, SSC_FP8)),
                        k[SSC_LOW_PRECISION_GAIN] / 2);
        add(&core, tokens * ssc_attention_flops(model, setup->workload.seq_len) / rate,
            FLASH_BACKWARD);
        return core;
    }
    /* Each score is written, normalised, masked and read: 13 bytes. */
    double scores = tokens * (double)model->heads * length;
    double flops = 2 * scores * (double)(model->key_size + model->value_size);
    add(&core, flops / matmul_flops_per_ns(setup), MATMUL_BACKWARD);
    add(&core, k[SSC_SCORE_TRAFFIC] * ssc_traffic_ns(setup, 13 * scores), TRAFFIC_BACKWARD);
    return core;
}

/* The forward pass of each part of a layer but the attention core. */
typedef struct {
    double projections_ns, norms_ns, rotary_ns;
    double mlp_ns, mlp_activation_ns; /* in a sparse layer, of the shared experts */
    double experts_ns, expert_activation_ns, sorting_ns;
} modules;

static double activation_ns(const ssc_setup *setup, double elements)
{
    return setup->constants->of[SSC_ELEMENTWISE_TRAFFIC] *
           ssc_traffic_ns(setup, elements * (setup->model->is_gated ? 8 : 6));
}

/* The busiest rank's routed tokens, over the mean. */
static double imbalance(const ssc_setup *setup)
{
    return setup->tuning.routing > SSC_ROUTING_REAL ? 1
                                                    : setup->constants->of[SSC_EXPERT_IMBALANCE];
}

static modules modules_of(const ssc_setup *setup, bool is_sparse)
{
    const ssc_transformer *model = setup->model;
    const double *k = setup->constants->of;
    int64_t tp = setup->layout.tp;
    double tokens = ssc_tokens(setup), hidden = (double)model->hidden;
    double width = (double)(is_sparse ? model->shared_width : model->mlp_width) / (double)tp;
    modules all = {matrices_ns(setup, tokens, ssc_attention_matrices(model, tp)),
                   k[SSC_NORM_TRAFFIC] *
                       ssc_traffic_ns(setup, 20 * ssc_residual_tokens(setup) * hidden),
                   k[SSC_ELEMENTWISE_TRAFFIC] *
                       ssc_traffic_ns(setup, 2 * tokens * ssc_attention_width(model, tp)),
                   matrices_ns(setup, tokens, ssc_mlp_matrices(model, width)),
                   .mlp_activation_ns = activation_ns(setup, tokens * width)};
    if (!is_sparse)
        return all;
    double routed = ssc_routed_tokens(setup) * imbalance(setup),
           experts = (double)model->experts / (double)setup->layout.ep;
    double unfused = setup->tuning.fused_experts == 1 ? FUSED_TRAFFIC : 1;
    all.experts_ns = experts * matrices_ns(setup, routed / experts,
                                           ssc_mlp_matrices(model, ssc_expert_width(setup)));
    all.expert_activation_ns = unfused * activation_ns(setup, routed * ssc_expert_width(setup));
    all.sorting_ns =
        unfused * k[SSC_ELEMENTWISE_TRAFFIC] * ssc_traffic_ns(setup, 8 * routed * hidden);
    return all;
}

static passes passes_of(const modules *all)
{
    passes sum = {0};
    add(&sum, all->projections_ns + all->mlp_ns + all->experts_ns, MATMUL_BACKWARD);
    add(&sum, all->norms_ns + all->rotary_ns + all->mlp_activation_ns + all->expert_activation_ns,
        TRAFFIC_BACKWARD);
    add(&sum, all->sorting_ns, 1);
    return sum;
}

/* The forward passes that are done again, but for the attention core's. */
static double redone_ns(const ssc_setup *setup, const modules *all, bool is_sparse)
{
    int64_t redone = ssc_redone_modules(setup);
    double mlp_ns = all->mlp_ns + all->mlp_activation_ns, sum_ns = 0;
    /* Of keys, the output and the MLP's up-projection, which are about half and a third. */
    if (redone & SSC_REDO_ALTERNATE)
        return all->projections_ns / 2 + (all->mlp_ns + all->experts_ns) / 3 + all->norms_ns +
               all->rotary_ns + all->mlp_activation_ns + all->expert_activation_ns +
               all->sorting_ns;
    if (redone & SSC_REDO_LATENT_UP && setup->model->kv_rank) {
        ssc_matrices latent = ssc_attention_matrices(setup->model, setup->layout.tp);
        sum_ns +=
            matrices_ns(setup, ssc_tokens(setup), (ssc_matrices){{latent.at[1], latent.at[3]}, 2}) +
            all->rotary_ns;
    }
    sum_ns +=
        redone & SSC_REDO_NORMS ? all->norms_ns * 8 / 20 : 0; /* the rest adds the residuals */
    sum_ns += redone & (is_sparse ? SSC_REDO_SHARED | SSC_REDO_EXPERTS : SSC_REDO_MLP) ? mlp_ns : 0;
    sum_ns +=
        redone & (SSC_REDO_EXPERT_ACTIVATION | SSC_REDO_EXPERTS) ? all->expert_activation_ns : 0;
    return sum_ns + (redone & SSC_REDO_EXPERTS ? all->experts_ns + all->sorting_ns : 0);
}

/* A reduce-scatter and an all-gather of the residual stream, be they one all-reduce or apart. */
static double tp_exchange_ns(const ssc_setup *setup)
{
    double size_bytes = 2 * ssc_tokens(setup) * (double)setup->model->hidden;
    return 2 * ssc_transfer_ns(ssc_gather_route(setup, setup->layout.tp, 1), size_bytes) *
           (setup->layout.sp ? setup->constants->of[SSC_SP_TRAFFIC] : 1);
}

/* To the experts and back. */
static double ep_exchange_ns(const ssc_setup *setup)
{
    const double *k = setup->constants->of;
    double size_bytes =
        2 * ssc_tokens(setup) / (double)setup->layout.tp * (double)setup->model->hidden;
    return 2 * k[SSC_EP_TRAFFIC] *
           ssc_transfer_ns(ssc_dispatch_route(setup), size_bytes * imbalance(setup));
}

/* The ranks that split an expert gather its tokens, and scatter the sums. Without EP, and over the
 * ranks of TP, that is the MLP's usual exchange. */
static double etp_exchange_ns(const ssc_setup *setup)
{
    int64_t etp = ssc_etp(&setup->layout);
    if (ssc_splits_experts_by_tp(&setup->layout))
        return 0;
    double size_bytes =
        2 * ssc_routed_tokens(setup) * imbalance(setup) * (double)setup->model->hidden;
    return 2 * ssc_transfer_ns(ssc_gather_route(setup, etp, 1), size_bytes);
}

/* Keys and values go round a ring under attention; going backward, so do their gradients. */
static passes exposed_cp(const ssc_setup *setup, passes core)
{
    const ssc_layout *layout = &setup->layout;
    double size_bytes =
        2 * ssc_tokens(setup) * (double)layout->cp * ssc_kv_width(setup->model, layout->tp);
    double ring_ns = ssc_transfer_ns(ssc_gather_route(setup, layout->cp, layout->tp), size_bytes);
    double overlap =
        setup->tuning.cp_method == SSC_CP_GATHERS ? 0 : setup->constants->of[SSC_CP_OVERLAP];
    return (passes){ring_ns - overlap * fmin(ring_ns, core.forward_ns),
                    2 * ring_ns - overlap * fmin(2 * ring_ns, core.backward_ns)};
}

/* How long the device waits for the host. Their kernels differ in length, so waiting sets in
 * before the two totals meet. */
static double launch_wait_ns(double device_ns, double host_ns)
{
    double device = device_ns * device_ns, host = host_ns * host_ns;
    return fmax(0, sqrt(sqrt(device * device + host * host)) - device_ns);
}

/* In plain layers' worth. A step of CP's ring launches a fifth as much as one. */
static double count_launches(const ssc_setup *setup, bool is_sparse)
{
    const ssc_tuning *tuning = &setup->tuning;
    if (ssc_has_any(tuning->cuda_graph, SSC_GRAPH_STEP | SSC_GRAPH_LAYER))
        return 0;
    if (ssc_has_any(tuning->cuda_graph, SSC_GRAPH_ATTENTION))
        return 1;
    double experts =
        tuning->routing == SSC_ROUTING_DROPS ? 1 : setup->constants->of[SSC_EXPERT_LAUNCHES];
    return 1 + is_sparse * experts + (double)(setup->layout.cp - 1) / 5;
}

/* Of one pass through a layer. */
typedef struct {
    double compute_ns, tp_ns, etp_ns, ep_ns, cp_ns, host_ns;
} pass;

static void add_pass(const ssc_setup *setup, ssc_work *work, ssc_cost part, pass one)
{
    const double *k = setup->constants->of;
    bool hides_tp = setup->tuning.tp_overlap == 1 && setup->layout.sp;
    double tp_ns =
        ssc_exposed_ns(one.tp_ns, one.compute_ns, hides_tp * k[SSC_TP_OVERLAP]) + one.etp_ns;
    double ep_ns = ssc_exposed_ns(one.ep_ns, one.compute_ns,
                                  (setup->tuning.ep_overlap == 1) * k[SSC_EP_OVERLAP]);
    double idle_ns = launch_wait_ns(one.compute_ns + tp_ns + ep_ns + one.cp_ns, one.host_ns);
    work->idle_ns += idle_ns;
    work->parts_ns[part] += one.compute_ns + idle_ns;
    work->parts_ns[SSC_COST_TP] += tp_ns;
    work->parts_ns[SSC_COST_EP] += ep_ns;
    work->parts_ns[SSC_COST_CP] += one.cp_ns;
}

ssc_work ssc_layer_work(const ssc_setup *setup, bool is_sparse)
{
    modules all = modules_of(setup, is_sparse);
    passes core = attention_core(setup), rest = passes_of(&all), cp = exposed_cp(setup, core);
    double exchange_ns = tp_exchange_ns(setup);
    /* Experts that TP does not split take their tokens from where SP left them. */
    bool splits_mlp = !is_sparse || setup->model->shared_width || !setup->layout.sp ||
                      ssc_splits_experts_by_tp(&setup->layout);
    pass forward = {.compute_ns = core.forward_ns + rest.forward_ns,
                    .tp_ns = (1 + splits_mlp) * exchange_ns,
                    .etp_ns = is_sparse ? etp_exchange_ns(setup) : 0,
                    .ep_ns = is_sparse ? ep_exchange_ns(setup) : 0,
                    .cp_ns = cp.forward_ns,
                    .host_ns = count_launches(setup, is_sparse) * SSC_US *
                               setup->constants->of[SSC_LAUNCH_US]};
    pass backward = {core.backward_ns + rest.backward_ns,
                     forward.tp_ns,
                     forward.etp_ns,
                     forward.ep_ns,
                     cp.backward_ns,
                     MATMUL_BACKWARD * forward.host_ns};
    ssc_work work = {0};
    add_pass(setup, &work, SSC_COST_FORWARD, forward);
    add_pass(setup, &work, SSC_COST_BACKWARD, backward);

    int64_t redone = ssc_redone_modules(setup);
    pass again = forward;
    if (setup->layout.recompute != SSC_RECOMPUTE_FULL) {
        bool has_core = redone & SSC_REDO_CORE, has_experts = redone & SSC_REDO_EXPERTS;
        again = (pass){redone_ns(setup, &all, is_sparse) + has_core * core.forward_ns,
                       redone & SSC_REDO_MLP && !is_sparse ? exchange_ns : 0,
                       has_experts * forward.etp_ns, has_experts * forward.ep_ns,
                       .cp_ns = has_core * cp.forward_ns};
    }
    again.compute_ns *= setup->constants->of[SSC_RECOMPUTE_COST];
    add_pass(setup, &work, SSC_COST_RECOMPUTE, again);
    return work;
}

ssc_work ssc_embedding_work(const ssc_setup *setup)
{
    /* Its gradient is a whole table, which is cleared and then added to the sum. */
    double hidden = (double)setup->model->hidden;
    double table = hidden * (double)setup->model->vocabulary / (double)setup->layout.tp;
    return (ssc_work){
        .parts_ns = {[SSC_COST_FORWARD] = ssc_traffic_ns(setup, 4 * ssc_tokens(setup) * hidden),
                     [SSC_COST_BACKWARD] =
                         ssc_traffic_ns(setup, table * (4 + 2 * ssc_gradient_bytes(setup))),
                     [SSC_COST_TP] = tp_exchange_ns(setup)}};
}

ssc_work ssc_head_work(const ssc_setup *setup)
{
    double tokens = ssc_tokens(setup);
    ssc_matrix head = {(double)setup->model->hidden,
                       (double)setup->model->vocabulary / (double)setup->layout.tp};
    double size_bytes = setup->constants->of[SSC_LOSS_TRAFFIC] * 8 * tokens * head.outputs;
    passes sum = {0};
    add(&sum, matmul_ns(setup, tokens, head), MATMUL_BACKWARD);
    add(&sum, ssc_traffic_ns(setup, size_bytes), 1);
    return (ssc_work){.parts_ns = {[SSC_COST_FORWARD] = sum.forward_ns,
                                   [SSC_COST_BACKWARD] = sum.backward_ns,
                                   [SSC_COST_TP] = tp_exchange_ns(setup)}};
}
