/* What is said of a stage, whichever rule is speaking. */
#include "analysis/input/input.h"

#include <inttypes.h>

double ssc_round_exactly(double value, double scale)
{
    double scaled = value * scale, lost = fma(value, scale, -scaled);
    bool only_looks_a_tie = scaled - floor(scaled) == 0.5 && lost != 0;
    return (only_looks_a_tie ? floor(scaled) + (lost > 0) : nearbyint(scaled)) / scale;
}

/* Each figure comes from rounded ones, as in MindSpore's summary, which people compare with. */
ssc_stage_figures ssc_figures_of(const ssc_input_stage *stage)
{
    double queue_mean = ssc_round_exactly(stage->queue_mean, 100);
    double cpu_pct = ssc_round_exactly(stage->cpu_pct, 100);
    double capacity = stage->queue_capacity > 0 ? (double)stage->queue_capacity : NAN;
    double workers = stage->workers > 0 ? (double)stage->workers : NAN;
    return (ssc_stage_figures){.queue_mean = queue_mean,
                               .full_pct = ssc_round_exactly(100 * queue_mean / capacity, 100),
                               .empty_pct = ssc_round_exactly(stage->queue_empty_pct, 100),
                               .cpu_pct = cpu_pct,
                               .worker_cpu_pct = ssc_round_exactly(cpu_pct / workers, 100)};
}

bool ssc_overlaps_training(const ssc_input_pipeline *pipeline, const ssc_input_stage *stage)
{
    while (stage && !stage->works_ahead)
        stage = ssc_parent_of(pipeline, stage);
    return stage != NULL;
}

const ssc_input_stage *ssc_interleave_around(const ssc_input_pipeline *pipeline,
                                             const ssc_input_stage *stage)
{
    while (stage && stage->kind != SSC_STAGE_INTERLEAVE)
        stage = ssc_parent_of(pipeline, stage);
    return stage;
}

static bool needs_id(const ssc_input_pipeline *pipeline, const ssc_input_stage *stage)
{
    if (stage->id == SSC_UNKNOWN)
        return false;
    if (ssc_input_is_sampled(pipeline))
        return true;
    SSC_EACH(other, pipeline->stages)
        if (other != stage && strcmp(other->name, stage->name) == 0)
            return true;
    return false;
}

ssc_input_verdict ssc_begin_verdict(ssc_arena *arena, const ssc_input_pipeline *pipeline,
                                    int64_t rank, const char *source)
{
    const char **labels = SSC_NEW(arena, const char *, pipeline->stages.count);
    SSC_EACH(stage, pipeline->stages)
        labels[stage - pipeline->stages.at] =
            needs_id(pipeline, stage)
                ? ssc_format(arena, "%s(id=%" PRId64 ")", stage->name, stage->id)
                : stage->name;
    return (ssc_input_verdict){
        .pipeline = pipeline, .rank = rank, .source = source, .labels = labels};
}
