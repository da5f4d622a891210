/* tf.data. Each call for an element is an event that is named after the path from the pipeline's
 * end to the stage: "Iterator::Root::Prefetch::Zip[1]::Map". Iterators with one path are one stage,
 * whichever epoch, file or replica they serve. */
#include "base/number.h"
#include "base/stats.h"
#include "read/xla/parts.h"

/* In node_of_name, where SSC_NONE means not yet looked up. */
enum { NO_STAGE = SSC_MOST_STAGES };
/* A call counts for the stages above its own too. */
enum { DEEPEST_STAGE = 128 };

typedef struct {
    ssc_interval time;
    int64_t iterator;
    uint32_t node;
} call;

typedef struct {
    ssc_traced_stage traced; /* first, so that a pointer to it is one to the node */
    uint32_t parent;         /* comes earlier; or SSC_NONE */
    int64_t branch;          /* which of the parent's inputs it is, if it has several */
    bool is_device_feed;
} node;

struct ssc_xla_input {
    ssc_arena *arena; /* the host's; the nodes must outlive it */
    ssc_xla_cache node_of_name;
    ssc_names node_keys;
    SSC_VEC(node) nodes;
    SSC_VEC(call) calls;
    ssc_map device_iterators;
};

ssc_xla_input *ssc_xla_input_new(ssc_arena *arena)
{
    ssc_xla_input *input = SSC_NEW(arena, ssc_xla_input, 1);
    input->arena = input->node_keys.arena = input->device_iterators.arena = arena;
    return input;
}

/* ---- Stages ---- */

static ssc_input_stage describe(const char *name)
{
    static const struct {
        const char *pattern;
        ssc_stage_kind kind;
        bool works_ahead;
    } kinds[] = {
        {"Prefetch", SSC_STAGE_RELAY, true},
        {"ParallelMap*", SSC_STAGE_MAP, true},
        {"MapAndBatch", SSC_STAGE_MAP, true},
        {"Map", SSC_STAGE_MAP, false},
        {"ParallelBatch*", SSC_STAGE_BATCH, true},
        {"*Batch*", SSC_STAGE_BATCH, false},
        {"*ParallelInterleave*", SSC_STAGE_INTERLEAVE, true},
        {"Interleave", SSC_STAGE_INTERLEAVE, false},
        {"Parallel*", SSC_STAGE_OTHER, true},
        {"ParseExample*", SSC_STAGE_OTHER, true},
        {"DataService*", SSC_STAGE_OTHER, true},
        {"*", SSC_STAGE_OTHER, false},
    };
    size_t i = 0;
    while (!ssc_glob(kinds[i].pattern, name))
        i++;
    ssc_input_stage stage = ssc_blank_stage(name, 0, kinds[i].kind);
    stage.works_ahead = kinds[i].works_ahead;
    stage.workers = stage.kind == SSC_STAGE_MAP && !stage.works_ahead ? 1 : SSC_UNKNOWN;
    stage.calls = 0;
    return stage;
}

/* A distribution strategy gives each device a Prefetch of its own, which a bare Generator feeds
 * from the real pipeline. A user's generator is always inside a FlatMap. */
static bool is_device_feed(const ssc_xla_input *input, uint32_t parent, const char *name)
{
    return parent != SSC_NONE && input->nodes.at[parent].parent == SSC_NONE &&
           input->nodes.at[parent].traced.stage.kind == SSC_STAGE_RELAY &&
           strcmp(name, "Generator") == 0;
}

/* SSC_NONE if there are too many. */
static uint32_t node_below(ssc_xla *xla, uint32_t parent, int64_t branch, ssc_str text)
{
    ssc_xla_input *input = xla->host->input;
    ssc_name name = ssc_intern(&xla->names, text);
    uint32_t index = SSC_INTERN_TUPLE(&input->node_keys, parent, branch, name);
    if (index >= SSC_MOST_STAGES)
        return SSC_NONE;
    if (index == input->nodes.count) {
        node added = {.traced.stage = describe(ssc_name_text(&xla->names, name)),
                      .parent = parent,
                      .branch = branch};
        added.is_device_feed = is_device_feed(input, parent, added.traced.stage.name);
        if (added.is_device_feed)
            added.traced.stage.kind = SSC_STAGE_RELAY;
        *SSC_PUSH(xla->arena, input->nodes) = added;
    }
    return index;
}

/* Takes the text before the separator, and the separator, off `rest`. */
static ssc_str take_until(ssc_str *rest, const char *separator)
{
    const char *found = ssc_str_find(*rest, separator);
    ssc_str taken = {rest->at, found ? (size_t)(found - rest->at) : rest->size};
    size_t used = taken.size + (found ? strlen(separator) : 0);
    *rest = (ssc_str){rest->at + used, rest->size - used};
    return taken;
}

/* Elsewhere a number in brackets counts epochs or files. */
static bool has_several_inputs(ssc_str name)
{
    return ssc_str_is(name, "Zip") || ssc_str_is(name, "Concatenate") ||
           ssc_str_is(name, "DirectedInterleave");
}

/* SSC_NONE for the stages that TensorFlow wraps around a pipeline. */
static uint32_t node_at(ssc_xla *xla, ssc_str path)
{
    uint32_t index = SSC_NONE;
    int64_t branch = 0, depth = 0;
    for (take_until(&path, "::"); path.size;) {
        ssc_str rest = take_until(&path, "::"), name = take_until(&rest, "[");
        if (index == SSC_NONE && (ssc_str_is(name, "Root") || ssc_str_is(name, "Model")))
            continue;
        index = ++depth <= DEEPEST_STAGE ? node_below(xla, index, branch, name) : SSC_NONE;
        if (index == SSC_NONE) {
            ssc_warn(xla->reading->notes, "input_stages_dropped", 1,
                     "tf.data stages past the limits of %d in all and %d in a row were left out",
                     SSC_MOST_STAGES, DEEPEST_STAGE);
            break;
        }
        branch = has_several_inputs(name) ? ssc_take_digits(&rest) : 0;
    }
    return index;
}

/* ---- Calls ---- */

/* Autotuning changes them as the job runs, so the largest is kept. */
static void note_settings(const ssc_xla *xla, const ssc_xla_event *event, ssc_input_stage *stage)
{
    int64_t workers = ssc_xla_number(event, SSC_XLA_PARALLELISM);
    int64_t capacity = ssc_xla_number(event, SSC_XLA_BUFFER_LIMIT);
    if (workers > 0)
        stage->workers = ssc_max(stage->workers, workers);
    if (capacity > 0)
        stage->queue_capacity = ssc_max(stage->queue_capacity, capacity);
    stage->is_autotuned |=
        ssc_str_is(ssc_xla_str(xla, ssc_xla_text(event, SSC_XLA_AUTOTUNE)), "true");
}

void ssc_xla_input_add(ssc_xla *xla, const ssc_xla_event *event)
{
    ssc_str path = ssc_xla_str(xla, event->name);
    if (!ssc_str_starts(path, "Iterator::"))
        return;
    ssc_xla_input *input = xla->host->input;
    uint32_t *index = ssc_xla_cached(input->arena, &input->node_of_name, event->name);
    if (*index == SSC_NONE)
        *index = (uint32_t)ssc_min(node_at(xla, path), NO_STAGE);
    if (*index == NO_STAGE)
        return;
    node *called = &input->nodes.at[*index];
    int64_t iterator = ssc_xla_number(event, SSC_XLA_ID);
    *SSC_PUSH(input->arena, input->calls) = (call){event->time, iterator, *index};
    note_settings(xla, event, &called->traced.stage);
    if (called->is_device_feed && ssc_xla_has(event, SSC_XLA_PARENT_ID)) {
        ssc_map_at(&input->device_iterators, iterator);
        ssc_map_at(&input->device_iterators, event->stats[SSC_XLA_PARENT_ID]);
    }
}

/* The devices' copies have the same path as the pipeline that feeds them, and add nothing to it. */
static void drop_device_calls(ssc_xla *xla)
{
    ssc_xla_input *input = xla->host->input;
    size_t kept = 0;
    SSC_EACH(each, input->calls)
        if (!ssc_map_find(&input->device_iterators, each->iterator))
            input->calls.at[kept++] = *each;
    if (kept)
        input->calls.count = kept;
    ssc_note(xla->reading->notes, "input_stages_missing", input->calls.count && !kept,
             "of tf.data, only the devices' buffers were recorded, and not the pipeline that fills "
             "them");
}

/* Calls that are open when the recording starts or stops are lost. But a stage that does not work
 * ahead was in one whenever its input was. */
static void add_call(ssc_xla *xla, const call *added)
{
    node *nodes = xla->host->input->nodes.at;
    nodes[added->node].traced.stage.calls++;
    uint32_t index = added->node;
    do {
        ssc_timeset_add(xla->arena, &nodes[index].traced.busy, added->time);
        index = nodes[index].parent;
    } while (index != SSC_NONE && !nodes[index].traced.stage.works_ahead);
}

static int compare_branches(const void *a, const void *b)
{
    const node *x = (const node *)*(const ssc_traced_stage *const *)a;
    const node *y = (const node *)*(const ssc_traced_stage *const *)b;
    int order = SSC_COMPARE(x->branch, y->branch);
    return order ? order : strcmp(x->traced.stage.name, y->traced.stage.name);
}

void ssc_xla_input_finish(ssc_xla *xla)
{
    ssc_xla_input *input = xla->host->input;
    drop_device_calls(xla);
    SSC_SORT_BY_TIME(input->arena, input->calls);
    SSC_EACH(each, input->calls)
        add_call(xla, each);
    for (size_t i = input->nodes.count; i-- > 0;) {
        node *each = &input->nodes.at[i];
        SSC_SORT(each->traced.inputs, compare_branches);
        ssc_traced_stages *siblings = each->parent == SSC_NONE
                                          ? &xla->tf_data_roots
                                          : &input->nodes.at[each->parent].traced.inputs;
        if (each->traced.stage.calls || each->traced.inputs.count)
            *SSC_PUSH(xla->arena, *siblings) = &each->traced;
    }
    SSC_SORT(xla->tf_data_roots, compare_branches);
}
