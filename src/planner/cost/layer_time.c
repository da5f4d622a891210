/* The time of one micro-batch in one layer, in the embedding and in the head. */
#include "planner/cost/cost.h"

static const double USUAL_MATMUL_SHARE = 0.7; /* of the peak, where no best rate is known */
static const double STREAMING_SHARE = 0.8;    /* of the memory's bandwidth, for simple kernels */
/* Flash attention reaches half its rate on sequences of this length. */
static const double HALF_RATE_TOKENS = 512;
/* Backward over forward. Flash attention works out its scores again. */
static const double MATMUL_BACKWARD = 2, FLASH_BACKWARD = 2.5, TRAFFIC_BACKWARD = 1.5;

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

static double matrices_ns(const ssc_setup *setup, double tokens, ssc_matrices matrices)
{
    double sum_ns = 0, ratio = ssc_precision_ratio(setup->device, setup->workload.precision);
    for (size_t i = 0; i < matrices.count; i++)
        sum_ns += matmul_ns(setup, tokens, matrices.at[i]);
    return ratio > 1 ? sum_ns / pow(ratio, setup->constants->of[SSC_LOW_PRECISION_GAIN]) : sum_ns;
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

/* `copies` MLPs of one width share the tokens. */
static void add_mlps(const ssc_setup *setup, passes *sum, double copies, double tokens,
                     double width)
{
    double size_bytes = tokens * width * (setup->model->is_gated ? 8 : 6);
    add(sum, copies * matrices_ns(setup, tokens / copies, ssc_mlp_matrices(setup->model, width)),
        MATMUL_BACKWARD);
    add(sum, setup->constants->of[SSC_ELEMENTWISE_TRAFFIC] * ssc_traffic_ns(setup, size_bytes),
        TRAFFIC_BACKWARD);
}

static void add_routed_experts(const ssc_setup *setup, passes *sum)
{
    const double *k = setup->constants->of;
    double tokens = ssc_routed_tokens(setup) * k[SSC_EXPERT_IMBALANCE];
    add_mlps(setup, sum, (double)setup->model->experts / (double)setup->layout.ep, tokens,
             ssc_expert_width(setup));
    /* Tokens are sorted by expert, and back. */
    double size_bytes = 8 * tokens * (double)setup->model->hidden;
    add(sum, k[SSC_ELEMENTWISE_TRAFFIC] * ssc_traffic_ns(setup, size_bytes), 1);
}

static passes outside_the_core(const ssc_setup *setup, bool is_sparse)
{
    const ssc_transformer *model = setup->model;
    const double *k = setup->constants->of;
    int64_t tp = setup->layout.tp;
    double tokens = ssc_tokens(setup);
    double size_bytes =
        k[SSC_NORM_TRAFFIC] * 20 * ssc_residual_tokens(setup) * (double)model->hidden +
        k[SSC_ELEMENTWISE_TRAFFIC] * 2 * tokens * ssc_attention_width(model, tp);
    passes sum = {0};
    add(&sum, matrices_ns(setup, tokens, ssc_attention_matrices(model, tp)), MATMUL_BACKWARD);
    add(&sum, ssc_traffic_ns(setup, size_bytes), TRAFFIC_BACKWARD);
    add_mlps(setup, &sum, 1, tokens,
             (double)(is_sparse ? model->shared_width : model->mlp_width) / (double)tp);
    if (is_sparse)
        add_routed_experts(setup, &sum);
    return sum;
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
           ssc_transfer_ns(ssc_dispatch_route(setup), size_bytes * k[SSC_EXPERT_IMBALANCE]);
}

/* Keys and values go round a ring under attention; going backward, so do their gradients. */
static passes exposed_cp(const ssc_setup *setup, passes core)
{
    const ssc_layout *layout = &setup->layout;
    double size_bytes =
        2 * ssc_tokens(setup) * (double)layout->cp * ssc_kv_width(setup->model, layout->tp);
    double ring_ns = ssc_transfer_ns(ssc_gather_route(setup, layout->cp, layout->tp), size_bytes);
    double overlap = setup->constants->of[SSC_CP_OVERLAP];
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

/* Of one pass through a layer. */
typedef struct {
    double compute_ns, tp_ns, ep_ns, cp_ns, host_ns;
} pass;

static void add_pass(ssc_work *work, ssc_cost part, pass one)
{
    double idle_ns =
        launch_wait_ns(one.compute_ns + one.tp_ns + one.ep_ns + one.cp_ns, one.host_ns);
    work->idle_ns += idle_ns;
    work->parts_ns[part] += one.compute_ns + idle_ns;
    work->parts_ns[SSC_COST_TP] += one.tp_ns;
    work->parts_ns[SSC_COST_EP] += one.ep_ns;
    work->parts_ns[SSC_COST_CP] += one.cp_ns;
}

ssc_work ssc_layer_work(const ssc_setup *setup, bool is_sparse)
{
    passes core = attention_core(setup), rest = outside_the_core(setup, is_sparse);
    passes cp = exposed_cp(setup, core);
    /* Routing launches about as much as a layer does, and a step of the ring a fifth of that. */
    double launches = 1 + is_sparse + (double)(setup->layout.cp - 1) / 5;
    pass forward = {.compute_ns = core.forward_ns + rest.forward_ns,
                    .tp_ns = 2 * tp_exchange_ns(setup),
                    .ep_ns = is_sparse ? ep_exchange_ns(setup) : 0,
                    .cp_ns = cp.forward_ns,
                    .host_ns = launches * SSC_US * setup->constants->of[SSC_LAUNCH_US]};
    pass backward = {core.backward_ns + rest.backward_ns, forward.tp_ns, forward.ep_ns,
                     cp.backward_ns, MATMUL_BACKWARD * forward.host_ns};
    ssc_work work = {0};
    add_pass(&work, SSC_COST_FORWARD, forward);
    add_pass(&work, SSC_COST_BACKWARD, backward);
    if (setup->layout.recompute == SSC_RECOMPUTE_NONE)
        return work;
    pass again = setup->layout.recompute == SSC_RECOMPUTE_FULL
                     ? forward
                     : (pass){.compute_ns = core.forward_ns, .cp_ns = cp.forward_ns};
    again.compute_ns *= setup->constants->of[SSC_RECOMPUTE_COST];
    add_pass(&work, SSC_COST_RECOMPUTE, again);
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
