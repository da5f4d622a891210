/* What a digest keeps about the user's code. */
#include "trace/code/stacks.h"

/* Copies the frame and those around it to the digest, and returns its number there. */
static uint32_t keep_frame(const ssc_frame_tree *tree, uint32_t *kept, uint32_t frame)
{
    if (frame == SSC_NONE || kept[frame])
        return frame == SSC_NONE ? frame : kept[frame] - 1;
    ssc_frame copy = tree->frames.at[frame];
    copy.parent = keep_frame(tree, kept, copy.parent);
    ssc_frame_list *frames = &tree->timeline->digest->code.frames;
    *SSC_PUSH(tree->timeline->arena, *frames) = copy;
    return (kept[frame] = (uint32_t)frames->count) - 1;
}

static void keep_frames(const ssc_frame_tree *tree)
{
    const ssc_code *code = &tree->timeline->digest->code;
    uint32_t *kept = SSC_NEW(tree->arena, uint32_t, tree->frames.count);
    SSC_EACH(work, code->work) {
        work->path = keep_frame(tree, kept, work->path);
        work->module = keep_frame(tree, kept, work->module);
    }
    SSC_EACH(waste, code->waste) {
        waste->path = keep_frame(tree, kept, waste->path);
        waste->module = keep_frame(tree, kept, waste->module);
    }
    SSC_EACH(idle, code->idle)
        idle->path = keep_frame(tree, kept, idle->path);
    SSC_EACH(odd, code->odd_steps) {
        odd->place = keep_frame(tree, kept, odd->place);
        odd->detail = keep_frame(tree, kept, odd->detail);
    }
}

static void add_up_sizes(const ssc_timeline *timeline)
{
    const ssc_capture *capture = timeline->capture;
    const ssc_step_list *steps = &timeline->digest->steps;
    SSC_EACH(step, *steps)
        step->matrix_elements = capture->shaped_calls.count ? 0 : NAN;
    SSC_EACH(call, capture->shaped_calls) {
        double elements = capture->signatures.at[call->signature].first_elements;
        uint32_t step = elements > 0 ? ssc_step_marked_at(timeline, call->time.start_ns) : SSC_NONE;
        if (step != SSC_NONE)
            steps->at[step].matrix_elements += elements;
    }
}

static bool launches_graphs(const ssc_timeline *timeline, ssc_arena *arena)
{
    bool *is_seen = SSC_NEW(arena, bool, timeline->capture->names.entries.count);
    SSC_EACH(call, timeline->capture->calls) {
        if (!is_seen[call->name] && strstr(ssc_span_name(timeline, call), "GraphLaunch"))
            return true;
        is_seen[call->name] = true;
    }
    return false;
}

void ssc_digest_code(ssc_timeline *timeline)
{
    ssc_frame_tree tree = ssc_frame_tree_of(timeline, ssc_arena_child(timeline->scratch));
    ssc_attribute_work(&tree);
    ssc_attribute_idle(&tree);
    ssc_explain_odd_steps(&tree);
    keep_frames(&tree);
    ssc_attribute_allocations(&tree);
    add_up_sizes(timeline);
    timeline->digest->launches_graphs = launches_graphs(timeline, tree.arena);
    ssc_arena_free(tree.arena);
}
