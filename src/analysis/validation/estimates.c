/* Our own model's estimate of each measured run. */
#include "analysis/validation/validation.h"

ssc_trial ssc_empty_trial(ssc_analysis *analysis, const ssc_runs *measured)
{
    analysis->job->notes.source = measured->path;
    ssc_trial trial = {measured, SSC_NEW(analysis->arena, ssc_measured_run, measured->rows.count),
                       false};
    for (size_t i = 0; i < measured->rows.count; i++)
        trial.estimates[i] = ssc_unknown_run();
    return trial;
}

static void estimate_case(const ssc_case *each, ssc_measured_run *result)
{
    ssc_estimate estimate = ssc_estimate_of(&each->setup);
    result->workload = each->setup.workload;
    result->layout = each->setup.layout;
    result->total_ns = estimate.time_ns;
    result->memory_bytes = estimate.memory_bytes;
    result->outcome = estimate.fit == SSC_DOES_NOT_FIT ? SSC_OUTCOME_OOM : SSC_OUTCOME_OK;
    /* Measured parts are those of the first stage. */
    memcpy(result->estimated_ns,
           ssc_is_classified(&each->run) ? estimate.first_stage_parts_ns : estimate.parts_ns,
           sizeof result->estimated_ns);
}

ssc_status ssc_make_estimates(ssc_analysis *analysis, const ssc_runs *measured,
                              ssc_predictor *predictor, const char *device, ssc_trial *trial,
                              ssc_error *error)
{
    ssc_cases cases = {0};
    SSC_TRY(ssc_set_up_cases(predictor, measured, device, &cases, error));
    *trial = ssc_empty_trial(analysis, measured);
    trial->is_own = true;
    for (size_t i = 0; i < cases.count; i++)
        if (!cases.at[i].problem)
            estimate_case(&cases.at[i], &trial->estimates[i]);
    return SSC_OK;
}
