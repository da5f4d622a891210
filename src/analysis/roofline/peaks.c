/* The device's peaks, and the least time that they allow. */
#include "analysis/roofline/roofline.h"

double ssc_peak_flops_per_ns(const ssc_device *device, ssc_dtype dtype)
{
    if (!device)
        return NAN;
    const double tflops[SSC_DTYPE_COUNT] = {
        [SSC_DTYPE_FP32] = device->fp32_tflops, [SSC_DTYPE_TF32] = device->tf32_tflops,
        [SSC_DTYPE_FP16] = device->peak_tflops, [SSC_DTYPE_BF16] = device->peak_tflops,
        [SSC_DTYPE_FP8] = device->fp8_tflops,   [SSC_DTYPE_FP4] = device->fp4_tflops,
        [SSC_DTYPE_INT8] = device->fp8_tflops};
    return tflops[dtype] > 0 ? 1000 * tflops[dtype] : NAN;
}

double ssc_peak_bytes_per_ns(const ssc_device *device)
{
    return device ? device->memory_gb_per_s : NAN;
}

double ssc_least_ns(const ssc_device *device, const ssc_operation *operation)
{
    double moving_ns =
        operation->is_transfer ? NAN : operation->bytes / ssc_peak_bytes_per_ns(device);
    double computing_ns = operation->flops / ssc_peak_flops_per_ns(device, operation->dtype);
    return !operation->is_matrix || moving_ns > computing_ns ? moving_ns : computing_ns;
}

void ssc_shorten_compute(ssc_scenario *scenario, double saved_ns)
{
    double factor = fmax(0, 1 - saved_ns / scenario->replay->analysis->mean.compute_ns);
    SSC_EACH(rank_step, scenario->replay->rank_steps)
        ssc_scale_rank_step(scenario, rank_step, SSC_WORK_COMPUTE, factor);
}

/* Not every kernel says so in its name, but only tensor cores are that fast. */
static void recognise_tf32(ssc_analysis *analysis)
{
    const ssc_code *code = &analysis->code;
    double *spare_flops = SSC_NEW(analysis->arena, double, code->operations.count);
    double peak = ssc_peak_flops_per_ns(analysis->device, SSC_DTYPE_FP32);
    SSC_EACH(work, code->work)
        if (work->operation != SSC_NONE)
            spare_flops[work->operation] +=
                peak * (double)work->total_ns -
                ssc_matrix_flops(code, work) * ssc_number(work->operation_calls);
    SSC_EACH(each, code->operations)
        if (each->dtype == SSC_DTYPE_FP32 && spare_flops[each - code->operations.at] < 0 &&
            analysis->device->tf32_tflops > 0)
            each->dtype = SSC_DTYPE_TF32;
}

/* NULL unless all ranks with a device have the same. */
static const char *common_device(const ssc_job *job)
{
    const char *name = NULL;
    SSC_EACH(rank, job->ranks) {
        const char *own = rank->digest->who.device;
        if (name && own && strcmp(name, own) != 0)
            return NULL;
        name = own ? own : name;
    }
    return name;
}

void ssc_find_peaks(ssc_analysis *analysis)
{
    const char *name = analysis->job->has_device_work ? common_device(analysis->job) : NULL;
    analysis->device = analysis->stated.device ? analysis->stated.device
                       : name                  ? ssc_recognise_device(analysis->arena, name)
                                               : NULL;
    if (analysis->device)
        recognise_tf32(analysis);
}
