/* MFU, and where the rest of the peak goes. Each product is measured against the peak of its own
 * type, so MFU is the share of the step that the products would take at those peaks. */
#include "analysis/roofline/roofline.h"

/* MFU is given if no more than this share of the products' time lacks FLOPs. */
#define MOST_UNCOUNTED_SHARE 0.05

/* In a usual step of one rank. */
typedef struct {
    double flops, at_peak_ns, counted_ns, uncounted_ns; /* of forward and backward products */
    double recompute_ns, recompute_at_peak_ns;
    double launched_ns, costed_ns;    /* of all compute, over the whole capture */
    double dtype_ns[SSC_DTYPE_COUNT]; /* of the products that have FLOPs */
    bool goes_back, lacks_values;
} tally;

/* A custom kernel may be a product by another name. On a host, what has no formula only passes
 * calls on. */
static bool may_be_product(const ssc_analysis *analysis, const ssc_path_work *work)
{
    const ssc_code *code = &analysis->code;
    if (work->operation != SSC_NONE || !analysis->job->has_device_work)
        return work->operation != SSC_NONE && ssc_is_matrix_work(code, work);
    const char *name = ssc_operator_at(&code->frames, work->path);
    bool is_plain = name && (ssc_glob("aten::*", name) ||
                             (ssc_glob("triton_???_*", name) && !ssc_glob("triton_tem*", name)));
    return ssc_is_matrix_work(code, work) ||
           (!is_plain && (work->class == SSC_CLASS_OTHER || work->class == SSC_CLASS_COMPILED));
}

static tally add_up(const ssc_analysis *analysis)
{
    const ssc_code *code = &analysis->code;
    tally sum = {0};
    SSC_EACH(work, code->work) {
        if (work->class == SSC_CLASS_COMMUNICATION)
            continue;
        const ssc_operation *operation = ssc_operation_of(code, work);
        double step_ns = (double)work->usual_ns / analysis->code_step_count;
        double flops = ssc_matrix_flops(code, work) * ssc_number(work->usual_operation_calls) /
                       analysis->code_step_count;
        double at_peak_ns =
            operation ? flops / ssc_peak_flops_per_ns(analysis->device, operation->dtype) : NAN;
        sum.launched_ns += ssc_is_placed(work) ? (double)work->total_ns : 0;
        sum.costed_ns += ssc_is_placed(work) && operation && !isnan(operation->bytes)
                             ? (double)work->total_ns
                             : 0;
        sum.goes_back |= work->pass == SSC_PASS_BACKWARD;
        if (work->pass == SSC_PASS_RECOMPUTE) {
            sum.recompute_ns += step_ns;
            sum.recompute_at_peak_ns += fmax(0, at_peak_ns);
        } else if (work->pass != SSC_PASS_OPTIMIZER && may_be_product(analysis, work)) {
            sum.dtype_ns[operation && flops > 0 ? operation->dtype : SSC_DTYPE_UNKNOWN] += step_ns;
            sum.lacks_values |= operation && isnan(flops) && strstr(operation->name, "convolution");
            sum.flops += fmax(0, flops);
            sum.at_peak_ns += fmax(0, at_peak_ns);
            *(isnan(at_peak_ns) ? &sum.uncounted_ns : &sum.counted_ns) += step_ns;
        }
    }
    return sum;
}

static bool is_possible(const tally *sum)
{
    return sum->at_peak_ns > 0 && sum->at_peak_ns <= sum->counted_ns;
}

static bool is_whole(const tally *sum)
{
    return is_possible(sum) &&
           sum->uncounted_ns <= MOST_UNCOUNTED_SHARE * (sum->uncounted_ns + sum->counted_ns);
}

static ssc_dtype main_dtype(const tally *sum)
{
    ssc_dtype most = SSC_DTYPE_UNKNOWN;
    for (ssc_dtype dtype = 1; dtype < SSC_DTYPE_COUNT; dtype++)
        most = sum->dtype_ns[dtype] > (most ? sum->dtype_ns[most] : 0) ? dtype : most;
    return most;
}

static bool is_pytorch(const ssc_job *job)
{
    return ssc_same_text(job->ranks.at[0].digest->who.format, "PyTorch");
}

static void count_by_model(const ssc_analysis *analysis, tally *sum)
{
    ssc_job *job = analysis->job;
    const ssc_digest *first = job->ranks.at[0].digest;
    bool only_infers = first->steps.at->phase == SSC_PHASE_PREDICT ||
                       (is_pytorch(job) && sum->launched_ns > 0 && !sum->goes_back &&
                        !first->launches_graphs && !ssc_shows_training(first));
    double shaped_flops = is_whole(sum) ? sum->flops : NAN;
    ssc_note(
        &job->notes, "model_forward_only", only_infers,
        "no backward pass was recorded, so the model's FLOP count is of the forward pass alone");
    int64_t rank_count = ssc_known_or(job->world_size, (int64_t)job->ranks.count);
    ssc_note(&job->notes, "world_size_assumed", job->world_size == SSC_UNKNOWN,
             "the profile gives no world size, so the batch was divided among the %s that it has",
             ssc_say_count(analysis->arena, rank_count, "rank"));
    sum->flops = analysis->stated.training_flops / (only_infers ? 3 : 1) / (double)rank_count;
    sum->at_peak_ns = sum->flops / ssc_peak_flops_per_ns(analysis->device, analysis->stated.dtype);
    ssc_note(&job->notes, "model_differs", fabs(sum->flops / shaped_flops - 1) > 0.1,
             "the model's FLOP count is %s a step, and the profile's own is %s",
             ssc_say_flops(analysis->arena, sum->flops),
             ssc_say_flops(analysis->arena, shaped_flops));
    memset(sum->dtype_ns, 0, sizeof sum->dtype_ns);
    sum->dtype_ns[analysis->stated.dtype] = 1;
    sum->counted_ns += sum->uncounted_ns;
    sum->uncounted_ns = 0;
    if (sum->recompute_ns > 0 && sum->recompute_at_peak_ns == 0)
        sum->recompute_at_peak_ns = NAN;
    /* A compiler's names may hide the products. */
    sum->counted_ns = fmax(sum->counted_ns, fmin(sum->at_peak_ns, analysis->mean.compute_ns));
    ssc_warn(&job->notes, "above_peak", sum->at_peak_ns > analysis->mean.compute_ns,
             "the model's FLOPs would take %s at the peak, and a step computes for only %s; check "
             "--global-batch, --seq-len and --device",
             ssc_say_time(analysis->arena, sum->at_peak_ns),
             ssc_say_time(analysis->arena, analysis->mean.compute_ns));
}

/* Streams overlap, so sums of kernels can exceed the time that there is. Products get it first. */
static void list_parts(const ssc_analysis *analysis, const tally *sum)
{
    const ssc_mean_step *mean = &analysis->mean;
    double counted_ns = fmin(sum->counted_ns, mean->compute_ns);
    double uncounted_ns = fmin(sum->uncounted_ns, mean->compute_ns - counted_ns);
    double rest_ns = mean->compute_ns + mean->copy_ns - counted_ns - uncounted_ns;
    double recompute_ns = fmin(sum->recompute_ns, rest_ns);
    const struct {
        const char *part, *meaning;
        double ns;
    } parts[] = {
        {"useful", "matmuls at the peak", sum->at_peak_ns},
        {"below_peak", "matmuls below the peak", counted_ns - sum->at_peak_ns},
        {"uncounted", "work of unknown size, which may be matmuls", uncounted_ns},
        {"recompute", "recomputation", recompute_ns},
        {"not_matrix", "work other than matmuls", rest_ns - recompute_ns},
        {"wait", "waits for communication", mean->wait_ns},
        {"idle", "idle, waiting for input, or compiling",
         mean->idle_ns + mean->input_ns + mean->compile_ns},
    };
    double reached_ns = 0;
    for (size_t i = 0; i < SSC_COUNT(parts); i++) {
        SSC_ADD(analysis->tables, peak_account, .part = parts[i].part,
                .step_ns = ssc_rounded(round(reached_ns + parts[i].ns) - round(reached_ns)),
                .share = parts[i].ns / mean->duration_ns, .meaning = parts[i].meaning);
        reached_ns += parts[i].ns;
    }
}

static const char *say_hint(const ssc_analysis *analysis, const tally *sum)
{
    const ssc_job *job = analysis->job;
    const ssc_digest *first = job->ranks.at[0].digest;
    if (!(analysis->mean.duration_ns > 0))
        return "record a complete step";
    if (sum->flops > 0 && !analysis->device)
        return ssc_format(analysis->arena,
                          "the peaks of %s are unknown; give --device NAME or --device FILE.json",
                          first->who.device && job->has_device_work ? first->who.device
                                                                    : "this processor");
    if (is_whole(sum) ||
        (analysis->code.operations.count && sum->counted_ns + sum->uncounted_ns == 0))
        return NULL;
    if (sum->flops > 0 && isnan(ssc_peak_flops_per_ns(analysis->device, main_dtype(sum))))
        return ssc_format(analysis->arena,
                          "%s has no known peak for this type; give another --device",
                          analysis->device->name);
    if (sum->at_peak_ns > sum->counted_ns)
        return ssc_format(
            analysis->arena, "these FLOPs are more than %s can do in that time; check %s--device",
            analysis->device->name,
            analysis->stated.training_flops > 0 ? "--global-batch, --seq-len and " : "");
    if (sum->lacks_values)
        return "this PyTorch did not record the strides of convolutions, so record with a later "
               "one";
    return ssc_format(analysis->arena,
                      "%sfor a language model give --model, --global-batch and --seq-len",
                      first->launches_graphs ? "graphs hide shapes, so record without them, or "
                      : is_pytorch(job) && !analysis->code.operations.count
                          ? "record operators with record_shapes=True, or "
                          : "");
}

void ssc_account_for_peak(ssc_analysis *analysis)
{
    tally sum = add_up(analysis);
    const char *basis = !analysis->code.operations.count ? NULL
                        : is_pytorch(analysis->job)      ? "shapes"
                                                         : "compiler";
    if (analysis->stated.training_flops > 0) {
        basis = "model";
        count_by_model(analysis, &sum);
    }
    double step_ns = analysis->mean.duration_ns;
    /* A bound from a small part of the products would only mislead. */
    bool is_known = is_possible(&sum) && step_ns > 0 && sum.counted_ns > sum.uncounted_ns / 4;
    double flops = sum.flops > 0 ? sum.flops : NAN;
    SSC_ADD(analysis->tables, mfu, .device = analysis->device ? analysis->device->name : NULL,
            .basis = basis, .dtype = ssc_dtype_names[main_dtype(&sum)],
            .mfu = is_whole(&sum) ? sum.at_peak_ns / step_ns : NAN,
            .hfu = is_whole(&sum) ? (sum.at_peak_ns + sum.recompute_at_peak_ns) / step_ns : NAN,
            .least_mfu = is_known ? sum.at_peak_ns / step_ns : NAN, .step_ns = ssc_rounded(step_ns),
            .flops = flops, .flops_per_s = SSC_SECOND * flops / step_ns,
            .peak_flops_per_s = SSC_SECOND * flops / sum.at_peak_ns,
            .peak_bytes_per_s = SSC_SECOND * ssc_peak_bytes_per_ns(analysis->device),
            .costed_share = sum.costed_ns / sum.launched_ns, .hint = say_hint(analysis, &sum));
    if (is_known)
        list_parts(analysis, &sum);
}
