/* From the time of a layer to that of a step: stages, the pipeline, gradients and the optimizer. */
#include "planner/cost/cost.h"

/* What all stages share. */
typedef struct {
    const ssc_setup *setup;
    ssc_holdings holdings;
    ssc_work dense_layer, sparse_layer, embedding, head;
    ssc_work sends;        /* and a stage's other fixed costs */
    ssc_work moved_layers; /* what the last stage is spared */
    /* Among the ranks that share out the state, and among those that hold the same share. */
    ssc_route common_shards, common_copies, routed_shards, routed_copies;
} pipeline;

static void add_work(ssc_work *sum, const ssc_work *work, double count)
{
    for (size_t part = 0; part < SSC_COST_COUNT; part++)
        sum->parts_ns[part] += count * work->parts_ns[part];
    sum->idle_ns += count * work->idle_ns;
}

static double total_ns(const ssc_work *work)
{
    double sum_ns = 0;
    for (size_t part = 0; part < SSC_COST_COUNT; part++)
        sum_ns += work->parts_ns[part];
    return sum_ns;
}

static double compute_ns(const ssc_work *work)
{
    return work->parts_ns[SSC_COST_FORWARD] + work->parts_ns[SSC_COST_BACKWARD] +
           work->parts_ns[SSC_COST_RECOMPUTE];
}

/* Each TP rank sends its slice; without SP the slices are gathered again on arrival. */
static ssc_work sends_of(const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    double fixed_ns = SSC_US * setup->constants->of[SSC_MICRO_BATCH_US];
    ssc_work work = {.parts_ns[SSC_COST_FORWARD] = fixed_ns, .idle_ns = fixed_ns};
    if (layout->pp == 1)
        return work;
    double size_bytes = 2 * ssc_tokens(setup) * (double)setup->model->hidden;
    double send_ns = ssc_transfer_ns(ssc_send_route(setup), size_bytes / (double)layout->tp);
    if (!layout->sp)
        send_ns += ssc_transfer_ns(ssc_gather_route(setup, layout->tp, 1), size_bytes);
    if (layout->vpp > 1)
        send_ns *= 1 - setup->constants->of[SSC_SEND_OVERLAP];
    work.parts_ns[SSC_COST_PP] = 2 * (double)layout->vpp * send_ns;
    return work;
}

static ssc_work layers_of(const pipeline *line, const ssc_stage *stage)
{
    ssc_work work = {0};
    add_work(&work, &line->dense_layer, stage->dense_layers);
    add_work(&work, &line->sparse_layer, stage->sparse_layers);
    return work;
}

/* Some frameworks cut the model by cost, and not by layers. */
static ssc_work moved_layers_of(const pipeline *line)
{
    const ssc_setup *setup = line->setup;
    ssc_stage last = ssc_stage_at(setup, setup->layout.pp - 1);
    ssc_work layers = layers_of(line, &last), moved = {0};
    double moved_ns = setup->constants->of[SSC_STAGE_BALANCE] * total_ns(&line->head) *
                      (1 - 1 / (double)setup->layout.pp);
    if (total_ns(&layers) > 0 && !setup->tuning.cut)
        add_work(&moved, &layers, fmin(1, moved_ns / total_ns(&layers)));
    return moved;
}

static pipeline pipeline_of(const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    int64_t replicas = layout->dp * layout->cp;
    pipeline line = {.setup = setup,
                     .holdings = ssc_holdings_of(setup),
                     .dense_layer = ssc_layer_work(setup, false),
                     .embedding = ssc_embedding_work(setup),
                     .head = ssc_head_work(setup),
                     .sends = sends_of(setup),
                     .common_shards = ssc_shard_route(setup, layout->op, layout->tp),
                     .common_copies =
                         ssc_gather_route(setup, replicas / layout->op, layout->tp * layout->op)};
    if (setup->model->experts) {
        int64_t split = ssc_expert_split(setup), shards = llround(line.holdings.shards.routed);
        line.sparse_layer = ssc_layer_work(setup, true);
        line.routed_shards = ssc_shard_route(setup, shards, split);
        line.routed_copies =
            ssc_gather_route(setup, replicas * layout->tp / split / shards, split * shards);
    }
    line.moved_layers = moved_layers_of(&line);
    return line;
}

/* Gathers or scatters a stage's weights, or their gradients, in `calls` pieces. */
static double among_shards_ns(const pipeline *line, ssc_weights weights, double bytes_each,
                              double calls)
{
    bytes_each *= line->setup->constants->of[SSC_DP_TRAFFIC] / calls;
    return calls * (ssc_transfer_ns(line->common_shards, bytes_each * weights.common) +
                    ssc_transfer_ns(line->routed_shards, bytes_each * weights.routed));
}

/* All-reduces a rank's share of the gradients. */
static double among_copies_ns(const pipeline *line, ssc_weights weights)
{
    double bytes_each =
        ssc_gradient_bytes(line->setup) * line->setup->constants->of[SSC_DP_TRAFFIC];
    ssc_weights shards = line->holdings.shards;
    return 2 * (ssc_transfer_ns(line->common_copies, bytes_each * weights.common / shards.common) +
                ssc_transfer_ns(line->routed_copies, bytes_each * weights.routed / shards.routed));
}

static double gathered_bytes(const ssc_setup *setup)
{
    return setup->tuning.fp8_params == 1 && ssc_is_low_precision(setup) ? 1 : 2;
}

/* ZeRO 2 scatters each micro-batch's gradients. ZeRO 3 also gathers the weights for each pass. */
static double sharding_ns(const pipeline *line, const ssc_stage *stage, double cover_ns)
{
    const ssc_setup *setup = line->setup;
    if (ssc_zero_stage(setup) < 2)
        return 0;
    ssc_weights weights = ssc_stage_weights(setup, &line->holdings, stage);
    double calls = 1 + stage->dense_layers + stage->sparse_layers;
    double transfer_ns = among_shards_ns(line, weights, ssc_gradient_bytes(setup), calls);
    if (ssc_zero_stage(setup) == 3)
        transfer_ns += 2 * among_shards_ns(line, weights, gathered_bytes(setup), calls);
    return ssc_exposed_ns(transfer_ns, cover_ns, setup->constants->of[SSC_SHARD_OVERLAP]);
}

static ssc_work micro_batch_in(const pipeline *line, const ssc_stage *stage)
{
    ssc_work work = layers_of(line, stage);
    add_work(&work, &line->embedding, stage->is_first);
    add_work(&work, &line->head, stage->heads);
    add_work(&work, &line->sends, 1);
    add_work(&work, &line->moved_layers,
             stage->is_last ? -1 : 1 / (double)(line->setup->layout.pp - 1));
    work.parts_ns[SSC_COST_DP] = sharding_ns(line, stage, compute_ns(&work));
    return work;
}

static double optimizer_ns(const pipeline *line, ssc_weights weights)
{
    const ssc_setup *setup = line->setup;
    ssc_weights shards = line->holdings.shards;
    double updated = weights.common / shards.common + weights.routed / shards.routed;
    double cleared = ssc_zero_stage(setup) < 2 ? weights.common + weights.routed : updated;
    return setup->constants->of[SSC_OPTIMIZER_TRAFFIC] *
           ssc_traffic_ns(setup, 28 * updated + ssc_gradient_bytes(setup) * cleared);
}

/* What a stage does once a step. Only the last micro-batch and the next step's first can hide the
 * gradients and the new weights. */
static ssc_work ending_of(const pipeline *line, const ssc_stage *stage, double cover_ns)
{
    const ssc_setup *setup = line->setup;
    const double *k = setup->constants->of;
    int64_t zero = ssc_zero_stage(setup);
    ssc_weights weights = ssc_stage_weights(setup, &line->holdings, stage);
    double transfer_ns = among_copies_ns(line, weights);
    if (zero == 1)
        transfer_ns += among_shards_ns(line, weights, ssc_gradient_bytes(setup), 1);
    if (zero == 1 || zero == 2)
        transfer_ns += among_shards_ns(line, weights, gathered_bytes(setup), 1);

    ssc_work work = {.idle_ns = SSC_US * k[SSC_STEP_US]};
    work.parts_ns[SSC_COST_BACKWARD] = optimizer_ns(line, weights) + work.idle_ns;
    work.parts_ns[SSC_COST_DP] =
        ssc_exposed_ns(transfer_ns, cover_ns, k[zero < 2 ? SSC_DP_OVERLAP : SSC_SHARD_OVERLAP]);
    /* The two ends add up their gradients of a tied table. */
    if (setup->model->is_tied && stage->is_first != stage->is_last)
        work.parts_ns[SSC_COST_PP] = ssc_transfer_ns(
            ssc_send_route(setup), ssc_gradient_bytes(setup) * line->holdings.table);
    return work;
}

/* All of a step that a stage does not spend on its own work is its bubble. */
static ssc_work step_in(const pipeline *line, const ssc_stage *stage, double step_ns)
{
    ssc_work micro_batch = micro_batch_in(line, stage);
    ssc_work work = ending_of(line, stage, compute_ns(&micro_batch));
    add_work(&work, &micro_batch, (double)line->setup->layout.mbn);
    if (line->setup->layout.pp > 1)
        work.parts_ns[SSC_COST_BUBBLE] = fmax(0, step_ns - total_ns(&work));
    return work;
}

/* Of the bubble of 1F1B, (p - 1)(F + B), what other schedules leave. They put off the weights'
 * gradients, W, which are half of the backward pass. */
static double share_of_bubble(const ssc_setup *setup, const ssc_work *stage)
{
    double pp = (double)setup->layout.pp, whole_ns = total_ns(stage);
    double backward_ns = stage->parts_ns[SSC_COST_BACKWARD], weights_ns = backward_ns / 2;
    if (pp < 2 || setup->tuning.schedule <= SSC_1F1B)
        return 1;
    if (setup->tuning.schedule == SSC_ZB1P)
        return 1 - 2 * weights_ns / whole_ns;
    return (pp / 2 - 1) / (pp - 1) * (1 + (backward_ns - 3 * weights_ns) / whole_ns);
}

void ssc_estimate_time(const ssc_setup *setup, ssc_estimate *estimate)
{
    const ssc_layout *layout = &setup->layout;
    pipeline line = pipeline_of(setup);
    ssc_stage first = ssc_stage_at(setup, 0), slowest = first;
    double sum_ns = 0, slowest_ns = 0, ending_ns = 0, bubble_share = 1;
    for (int64_t i = 0; i < layout->pp; i++) {
        ssc_stage stage = ssc_stage_at(setup, i);
        ssc_work work = micro_batch_in(&line, &stage),
                 ending = ending_of(&line, &stage, compute_ns(&work));
        sum_ns += total_ns(&work);
        ending_ns = fmax(ending_ns, total_ns(&ending));
        if (total_ns(&work) > slowest_ns) {
            slowest_ns = total_ns(&work);
            slowest = stage;
            bubble_share = share_of_bubble(setup, &work);
        }
    }
    double jitter = 1 + setup->constants->of[SSC_PIPELINE_JITTER] * log2((double)layout->pp);
    estimate->time_ns = (double)layout->mbn * slowest_ns * jitter +
                        bubble_share * (sum_ns - slowest_ns) / (double)layout->vpp + ending_ns;

    ssc_work in_slowest = step_in(&line, &slowest, estimate->time_ns),
             in_first = step_in(&line, &first, estimate->time_ns);
    double scale = setup->constants->of[SSC_TIME_SCALE];
    for (size_t part = 0; part < SSC_COST_COUNT; part++) {
        estimate->parts_ns[part] = scale * in_slowest.parts_ns[part];
        estimate->first_stage_parts_ns[part] = scale * in_first.parts_ns[part];
    }
    estimate->first_stage_idle_ns = scale * in_first.idle_ns;
    estimate->time_ns *= scale;

    const ssc_workload *work = &setup->workload;
    double flops = ssc_training_flops(setup->model, work->seq_len) *
                   (double)(work->global_batch * work->seq_len) / (double)work->gpus;
    estimate->mfu = flops / estimate->time_ns / (1000 * setup->device->peak_tflops);
}

ssc_estimate ssc_estimate_of(const ssc_setup *setup)
{
    ssc_estimate estimate;
    ssc_estimate_time(setup, &estimate);
    ssc_estimate_memory(setup, &estimate);
    return estimate;
}
