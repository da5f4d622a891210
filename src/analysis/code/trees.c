/* Two trees of the work: every call path, and the model as people think of it. The second is made
 * of modules, or else of annotations, or else of the outermost operators, with the layers that
 * differ only by a number folded into one. */
#include "analysis/code/code.h"

/* Modules make the tree if they have this share of the work, and annotations if they lack no more.
 */
#define LEAST_COVERED_SHARE 0.25

/* ---- Order ---- */

typedef struct {
    const ssc_frame *frame;
    double weight;
    uint32_t number, depth;
} visit;
typedef SSC_VEC(visit) visits;

static int compare_lightest(const void *a, const void *b)
{
    const visit *x = a, *y = b;
    int order = SSC_COMPARE(x->weight, y->weight);
    order = order ? order : ssc_natural_compare(y->frame->name, x->frame->name);
    order = order ? order : ssc_natural_compare(y->frame->file, x->frame->file);
    order = order ? order : SSC_COMPARE(y->frame->line, x->frame->line);
    return order ? order : SSC_COMPARE(y->frame->kind, x->frame->kind);
}

/* The frames that have any weight, depth first and the heaviest first. */
static visits in_order(ssc_arena *arena, const ssc_frame_list *frames, const double *weights)
{
    visits *children = SSC_NEW(arena, visits, frames->count + 1), waiting = {0}, order = {0};
    for (uint32_t i = 0; i < frames->count; i++)
        if (weights[ssc_slot_of(i)] > 0)
            *SSC_PUSH(arena, children[ssc_slot_of(frames->at[i].parent)]) =
                (visit){&frames->at[i], weights[ssc_slot_of(i)], .number = i};
    for (visit at = {.number = SSC_NONE, .depth = SSC_NONE};;) {
        SSC_SORT(children[ssc_slot_of(at.number)], compare_lightest);
        SSC_EACH(child, children[ssc_slot_of(at.number)]) {
            child->depth = at.depth + 1;
            *SSC_PUSH(arena, waiting) = *child;
        }
        if (waiting.count == 0)
            return order;
        *SSC_PUSH(arena, order) = at = waiting.at[--waiting.count];
    }
}

static void list_call_paths(ssc_analysis *analysis, ssc_arena *scratch)
{
    const ssc_frame_list *frames = &analysis->code.frames;
    double *calls = ssc_new_slots(scratch, frames), *self_ns = ssc_new_slots(scratch, frames);
    SSC_EACH(work, analysis->code.work) {
        calls[ssc_slot_of(work->path)] += (double)work->calls;
        self_ns[ssc_slot_of(work->path)] += (double)work->total_ns;
    }
    const double *total_ns = ssc_sum_upwards(scratch, frames, self_ns);
    visits order = in_order(scratch, frames, total_ns);
    int64_t *ids = SSC_NEW(scratch, int64_t, frames->count + 1);
    ids[0] = SSC_UNKNOWN;
    SSC_EACH(each, order) {
        size_t slot = ssc_slot_of(each->number);
        ids[slot] = each - order.at;
        SSC_ADD(analysis->tables, call_paths, .id = ids[slot],
                .parent_id = ids[ssc_slot_of(each->frame->parent)], .depth = each->depth,
                .kind = ssc_frame_kinds[each->frame->kind], .name = each->frame->name,
                .file = each->frame->file, .line = each->frame->line,
                .calls = ssc_rounded(calls[slot]), .self_ns = ssc_rounded(self_ns[slot]),
                .total_ns = ssc_rounded(total_ns[slot]));
    }
    if (calls[0] > 0)
        SSC_ADD(analysis->tables, call_paths, .id = (int64_t)order.count, .depth = 0,
                .calls = ssc_rounded(calls[0]), .self_ns = ssc_rounded(self_ns[0]),
                .total_ns = ssc_rounded(self_ns[0]));
}

/* ---- Folding ---- */

typedef struct {
    ssc_frame_list frames;
    uint32_t *of_frame; /* by slot of the whole tree: the folded frame that it is, or lies in */
    SSC_VEC(int64_t) counts; /* of the names in each */
} folding;

ssc_str ssc_stem_of(ssc_arena *arena, const ssc_frame *frame)
{
    static const char node[] = "autograd::engine::evaluate_function: ";
    const char *name = frame->name;
    if (frame->kind == SSC_FRAME_OPERATOR)
        return ssc_str_of(strncmp(name, node, strlen(node)) == 0 ? name + strlen(node) : name);
    char *stem = SSC_NEW(arena, char, strlen(name) + 1);
    size_t size = 0;
    for (const char *at = name; *at;) {
        size_t digits = size > 1 && strchr("_. -(", at[-1]) ? strspn(at, "0123456789") : 0;
        if (digits && !at[digits])
            return (ssc_str){stem, size - 1};
        bool is_number = digits && strchr("_.)/", at[digits]);
        stem[size++] = (char)(is_number ? '*' : *at);
        at += is_number ? digits : 1;
    }
    return (ssc_str){stem, size};
}

static folding fold(ssc_arena *arena, ssc_arena *scratch, const ssc_frame_list *frames,
                    ssc_frame_kind kind)
{
    folding folded = {.of_frame = SSC_NEW(scratch, uint32_t, frames->count + 1)};
    ssc_names stems = {.arena = scratch}, keys = {.arena = scratch}, seen = {.arena = scratch};
    folded.of_frame[0] = SSC_NONE;
    for (uint32_t i = 0; i < frames->count; i++) {
        const ssc_frame *frame = &frames->at[i];
        uint32_t parent = folded.of_frame[ssc_slot_of(i)] =
            folded.of_frame[ssc_slot_of(frame->parent)];
        if (frame->kind != kind || (kind == SSC_FRAME_OPERATOR && parent != SSC_NONE))
            continue;
        ssc_str stem = ssc_stem_of(scratch, frame);
        ssc_name own = SSC_INTERN_TUPLE(&keys, parent, ssc_intern(&stems, stem));
        if (own == folded.frames.count) {
            *SSC_PUSH(scratch, folded.frames) =
                (ssc_frame){parent, kind, .name = ssc_copy_text(arena, stem)};
            *SSC_PUSH(scratch, folded.counts) = 0;
        }
        size_t seen_count = seen.entries.count;
        folded.counts.at[own] += SSC_INTERN_TUPLE(&seen, own, (intptr_t)frame->name) == seen_count;
        folded.of_frame[ssc_slot_of(i)] = own;
    }
    return folded;
}

static size_t folded_slot(const folding *folded, ssc_frame_kind kind, const ssc_path_work *work)
{
    return ssc_slot_of(
        folded->of_frame[ssc_slot_of(kind == SSC_FRAME_MODULE ? work->module : work->path)]);
}

static void list_folded(ssc_analysis *analysis, ssc_arena *scratch, const folding *folded,
                        ssc_frame_kind kind)
{
    const ssc_frame_list *frames = &folded->frames;
    double *own_ns[SSC_PASS_COUNT], *sums_ns[SSC_PASS_COUNT]; /* those of no pass are of all */
    for (ssc_pass pass = 0; pass < SSC_PASS_COUNT; pass++) {
        own_ns[pass] = ssc_new_slots(scratch, frames);
        SSC_EACH(work, analysis->code.work)
            if (ssc_is_placed(work) && (!pass || work->pass == pass))
                own_ns[pass][folded_slot(folded, kind, work)] +=
                    (double)work->usual_ns / analysis->code_step_count;
        sums_ns[pass] = ssc_sum_upwards(scratch, frames, own_ns[pass]);
    }
    visits order = in_order(scratch, frames, sums_ns[0]);
    if (own_ns[0][0] > 0)
        *SSC_PUSH(scratch, order) = (visit){.number = SSC_NONE};
    const char **paths = SSC_NEW(scratch, const char *, frames->count + 1);
    SSC_EACH(each, order) {
        const ssc_frame *frame = each->frame;
        size_t slot = ssc_slot_of(each->number);
        double *const *times_ns = frame ? sums_ns : own_ns;
        if (frame)
            paths[slot] =
                ssc_join_path(analysis->arena, paths[ssc_slot_of(frame->parent)], frame->name);
        SSC_ADD(analysis->tables, code_tree, .depth = each->depth,
                .name = frame ? frame->name : NULL,
                .count = frame ? folded->counts.at[each->number] : SSC_UNKNOWN,
                .forward_ns = ssc_rounded(times_ns[SSC_PASS_FORWARD][slot]),
                .backward_ns = ssc_rounded(times_ns[SSC_PASS_BACKWARD][slot]),
                .recompute_ns = ssc_rounded(times_ns[SSC_PASS_RECOMPUTE][slot]),
                .optimizer_ns = ssc_rounded(times_ns[SSC_PASS_OPTIMIZER][slot]),
                .step_ns = ssc_rounded(times_ns[0][slot]), .self_ns = ssc_rounded(own_ns[0][slot]),
                .share = times_ns[0][slot] / sums_ns[0][0], .path = paths[slot]);
    }
}

/* ---- What is known ---- */

static double uncovered_ns(const ssc_code *code, const folding *folded, ssc_frame_kind kind)
{
    double sum_ns = 0;
    SSC_EACH(work, code->work)
        sum_ns += ssc_is_placed(work) && folded_slot(folded, kind, work) == 0
                      ? (double)work->total_ns
                      : 0;
    return sum_ns;
}

static const char *say_hint(const ssc_analysis *analysis, const ssc_attribution_row *row)
{
    bool is_pytorch = ssc_same_text(analysis->job->ranks.at[0].digest->who.format, "PyTorch");
    if (row->no_launch_ns > row->total_ns / 2)
        return is_pytorch ? "record the CPU's activity too, and several steps"
                          : "record the host's calls and annotations too";
    if (row->no_operator_ns > row->work_ns / 2 &&
        analysis->job->ranks.at[0].digest->launches_graphs)
        return "a graph's replay hides its operators, so record a few steps without graphs";
    if (row->no_module_ns <= row->work_ns / 2)
        return NULL;
    return !is_pytorch ? "name the model's parts, with NVTX ranges or name scopes"
           : analysis->tables->functions.count
               ? "modules that are compiled, or called from outside Python, are not recorded"
               : "record with with_stack=True for modules and functions";
}

void ssc_list_trees(ssc_analysis *analysis)
{
    const ssc_code *code = &analysis->code;
    if (code->work.count == 0)
        return;
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    list_call_paths(analysis, scratch);
    double no_launch_ns = 0, comm_ns = 0, work_ns = 0;
    SSC_EACH(work, code->work)
        *(ssc_is_placed(work) ? &work_ns
          : work->pass        ? &comm_ns
                              : &no_launch_ns) += (double)work->total_ns;

    static const ssc_frame_kind kinds[] = {SSC_FRAME_MODULE, SSC_FRAME_ANNOTATION,
                                           SSC_FRAME_OPERATOR};
    folding foldings[SSC_COUNT(kinds)];
    double left_ns[SSC_COUNT(kinds)];
    size_t chosen = SSC_COUNT(kinds) - 1;
    for (size_t i = SSC_COUNT(kinds); i-- > 0;) {
        foldings[i] = fold(analysis->arena, scratch, &code->frames, kinds[i]);
        left_ns[i] = uncovered_ns(code, &foldings[i], kinds[i]);
        double least_share =
            kinds[i] == SSC_FRAME_MODULE ? LEAST_COVERED_SHARE : 1 - LEAST_COVERED_SHARE;
        chosen = work_ns - left_ns[i] > least_share * work_ns || left_ns[i] < left_ns[chosen]
                     ? i
                     : chosen;
    }
    if (analysis->code_step_count > 0)
        list_folded(analysis, scratch, &foldings[chosen], kinds[chosen]);
    SSC_ADD(analysis->tables, attribution,
            .runs_on = analysis->job->has_device_work ? "device" : "host",
            .total_ns = ssc_rounded(no_launch_ns + comm_ns + work_ns),
            .comm_ns = ssc_rounded(comm_ns), .no_launch_ns = ssc_rounded(no_launch_ns),
            .work_ns = ssc_rounded(work_ns), .no_module_ns = ssc_rounded(left_ns[0]),
            .no_operator_ns = ssc_rounded(left_ns[2]), .basis = ssc_frame_kinds[kinds[chosen]]);
    analysis->tables->attribution.at->hint = say_hint(analysis, analysis->tables->attribution.at);
    ssc_arena_free(scratch);
}
