/* A rank's input pipelines, and which of their stages the training loop waited for.
 *
 * An instant of waiting goes down the tree for as long as some input of the stage has a call open,
 * and belongs to the stage where it stops. So the stages' parts add up to the wait, and work that
 * was done ahead, while nobody waited, costs nothing. */
#include "trace/timeline.h"

/* Adds to `result` what `set` has of `window`. */
static void add_shared(ssc_arena *arena, ssc_timeset *result, const ssc_timeset *set,
                       ssc_interval window)
{
    for (size_t i = ssc_timeset_seek(set, window.start_ns);
         i < set->count && set->at[i].time.start_ns < window.end_ns; i++)
        ssc_timeset_add(arena, result, ssc_clip(window, set->at[i].time));
}

/* For each input, the part of `waiting` that was for it. Of calls that overlap, the earlier counts.
 */
static ssc_timeset *share_out(ssc_arena *arena, const ssc_timeset *waiting,
                              const ssc_traced_stages *inputs)
{
    typedef struct {
        ssc_interval time;
        size_t input;
    } call;
    SSC_VEC(call) calls = {0};
    for (size_t i = 0; i < inputs->count; i++)
        SSC_EACH(piece, inputs->at[i]->busy)
            *SSC_PUSH(arena, calls) = (call){piece->time, i};
    SSC_SORT_BY_TIME(arena, calls);

    ssc_timeset *shares = SSC_NEW(arena, ssc_timeset, inputs->count);
    ssc_interval unclaimed = {INT64_MIN, INT64_MAX};
    SSC_EACH(each, calls) {
        add_shared(arena, &shares[each->input], waiting, ssc_clip(each->time, unclaimed));
        unclaimed.start_ns = ssc_max(unclaimed.start_ns, each->time.end_ns);
    }
    return shares;
}

static int64_t length_ns(const ssc_timeset *set)
{
    return set->count ? SSC_LAST(*set).earlier_ns + ssc_length_ns(SSC_LAST(*set).time) : 0;
}

/* Copies a stage and all that feed it. */
static uint32_t add_stage(ssc_timeline *timeline, ssc_input_pipeline *pipeline,
                          const ssc_traced_stage *traced, const ssc_timeset *waiting)
{
    uint32_t index = (uint32_t)pipeline->stages.count;
    ssc_input_stage stage = traced->stage;
    stage.name = ssc_keep(timeline->arena, stage.name);
    stage.id = index;
    stage.busy_ns = length_ns(&traced->busy);
    stage.wait_ns = length_ns(waiting);
    *SSC_PUSH(timeline->arena, pipeline->stages) = stage;

    ssc_arena *scratch = ssc_arena_child(timeline->scratch);
    const ssc_timeset *shares = share_out(scratch, waiting, &traced->inputs);
    for (size_t i = 0; i < traced->inputs.count; i++) {
        uint32_t child = add_stage(timeline, pipeline, traced->inputs.at[i], &shares[i]);
        ssc_link_stages(timeline->arena, pipeline, index, child);
        pipeline->stages.at[index].wait_ns -= length_ns(&shares[i]);
    }
    ssc_arena_free(scratch);
    return index;
}

/* The root may be called by a thread that fetches ahead, whose waiting is not the loop's. */
static void add_pipeline(ssc_timeline *timeline, ssc_input_framework framework,
                         const ssc_traced_stage *root)
{
    const ssc_timeset *loop_waits =
        timeline->digest->records_input ? &timeline->input : &root->busy;
    ssc_timeset waiting = {0};
    SSC_EACH(piece, root->busy)
        add_shared(timeline->scratch, &waiting, loop_waits, piece->time);
    ssc_input_pipeline pipeline = ssc_blank_pipeline(framework);
    pipeline.batch_count = root->stage.calls;
    pipeline.wait_ns = length_ns(&waiting);
    add_stage(timeline, &pipeline, root, &waiting);
    ssc_input_facts *facts = &timeline->digest->input;
    facts->format = ssc_input_frameworks[framework];
    *SSC_PUSH(timeline->arena, facts->pipelines) = pipeline;
}

/* PyTorch traces nothing inside a loader. The name of its span tells whether it has workers. */
static void add_data_loader(ssc_timeline *timeline, const char *pattern, bool has_workers)
{
    ssc_traced_stage loader = {.stage = ssc_blank_stage("DataLoader", 0, SSC_STAGE_OTHER)};
    loader.stage.workers = has_workers ? SSC_UNKNOWN : 0;
    loader.stage.works_ahead = has_workers;
    loader.stage.calls = 0;
    SSC_EACH(span, timeline->capture->host) {
        if (span->role == SSC_ROLE_INPUT && ssc_glob(pattern, ssc_span_name(timeline, span))) {
            ssc_timeset_add(timeline->scratch, &loader.busy, span->time);
            loader.stage.calls++;
        }
    }
    if (loader.stage.calls)
        add_pipeline(timeline, SSC_DATA_LOADER, &loader);
}

void ssc_digest_input(ssc_timeline *timeline)
{
    SSC_EACH(root, timeline->capture->tf_data_roots)
        add_pipeline(timeline, SSC_TF_DATA, *root);
    if (timeline->digest->records_input) {
        add_data_loader(timeline, "enumerate(DataLoader)#*SingleProcess*", false);
        add_data_loader(timeline, "enumerate(DataLoader)#*MultiProcess*", true);
    }
}
