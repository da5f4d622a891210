#include "digest/input.h"

#include "table/rows.h"

ssc_input_pipeline ssc_blank_pipeline(ssc_input_framework framework)
{
    ssc_input_pipeline pipeline = SSC_BLANK(input_pipeline);
    pipeline.framework = framework;
    return pipeline;
}

ssc_input_stage ssc_blank_stage(const char *name, int64_t id, ssc_stage_kind kind)
{
    ssc_input_stage stage = SSC_BLANK(input_stage);
    stage.name = name;
    stage.id = id;
    stage.kind = kind;
    return stage;
}

void ssc_link_stages(ssc_arena *arena, ssc_input_pipeline *pipeline, uint32_t parent,
                     uint32_t child)
{
    pipeline->stages.at[child].parent = parent;
    *SSC_PUSH(arena, pipeline->stages.at[parent].children) = child;
}

static bool have_one_shape(const ssc_input_pipeline *a, const ssc_input_pipeline *b)
{
    if (a->framework != b->framework || a->stages.count != b->stages.count)
        return false;
    for (size_t i = 0; i < a->stages.count; i++) {
        const ssc_input_stage *x = &a->stages.at[i], *y = &b->stages.at[i];
        if (x->parent != y->parent || x->works_ahead != y->works_ahead ||
            strcmp(x->name, y->name) != 0)
            return false;
    }
    return true;
}

/* The stages of `whole` are still a part's, so the sums go to a copy. */
static void add_up(ssc_arena *arena, ssc_input_pipeline *whole, const ssc_input_pipeline *part)
{
    ssc_input_stage *sums = SSC_NEW(arena, ssc_input_stage, whole->stages.count);
    for (size_t i = 0; i < whole->stages.count; i++) {
        sums[i] = whole->stages.at[i];
        sums[i].calls += part->stages.at[i].calls;
        sums[i].busy_ns = ssc_add_capped(sums[i].busy_ns, part->stages.at[i].busy_ns);
        sums[i].wait_ns = ssc_add_capped(sums[i].wait_ns, part->stages.at[i].wait_ns);
    }
    whole->stages.at = sums;
    whole->stages.capacity = whole->stages.count;
    whole->batch_count += part->batch_count;
    whole->wait_ns = ssc_add_capped(whole->wait_ns, part->wait_ns);
}

static ssc_input_pipeline *find_twin(const ssc_input_facts *facts, const ssc_input_pipeline *wanted)
{
    if (ssc_input_is_sampled(wanted))
        return NULL;
    SSC_EACH(pipeline, facts->pipelines)
        if (have_one_shape(pipeline, wanted))
            return pipeline;
    return NULL;
}

void ssc_add_up_pipelines(ssc_arena *arena, ssc_input_facts *facts)
{
    ssc_input_pipeline_list all = facts->pipelines;
    facts->pipelines.count = 0;
    SSC_EACH(pipeline, all) {
        ssc_input_pipeline *twin = find_twin(facts, pipeline);
        if (twin)
            add_up(arena, twin, pipeline);
        else
            all.at[facts->pipelines.count++] = *pipeline;
    }
}
