/* The work of all ranks, by pass, class, module, annotation and function. */
#include "analysis/code/code.h"
#include "table/merge.h"

/* Adds up the parts, and leaves the sum as the only one, in a new arena. */
static ssc_arena *fold(ssc_analysis *analysis, ssc_arena *scratch, ssc_row_pointers *parts)
{
    ssc_arena *fresh = ssc_arena_child(analysis->arena);
    ssc_merge_rows(fresh, ssc_code_schema(), parts, &analysis->code);
    ssc_arena_free(scratch);
    *parts = (ssc_row_pointers){0};
    *SSC_PUSH(fresh, *parts) = SSC_KEEP(fresh, analysis->code);
    return fresh;
}

void ssc_merge_code(ssc_analysis *analysis)
{
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    ssc_row_pointers parts = {0};
    int64_t lacking_count = 0;
    size_t unfolded_count = 0;
    SSC_EACH(rank, analysis->job->ranks) {
        if (!ssc_counts_for_code(analysis->job, rank->digest))
            continue;
        ssc_code code = ssc_unpack_code(scratch, rank->digest);
        *SSC_PUSH(scratch, parts) = SSC_KEEP(scratch, code);
        lacking_count += code.work.count == 0;
        analysis->code_step_count += (double)rank->digest->summed_step_count;
        /* Folding costs as much as the sum is long, so it waits for a few times that. */
        unfolded_count += code.frames.count + code.work.count;
        if (unfolded_count > 16 * (analysis->code.frames.count + analysis->code.work.count)) {
            scratch = fold(analysis, scratch, &parts);
            unfolded_count = 0;
        }
    }
    if (unfolded_count)
        fold(analysis, scratch, &parts);
    ssc_note(
        &analysis->job->notes, "digest_lacks_table", lacking_count,
        "older digests have no call paths, so the code is unknown; run `stepscope ingest` again");
    if (lacking_count)
        analysis->code = (ssc_code){0};
    analysis->code_of_rank = SSC_NEW(analysis->arena, const ssc_code *, analysis->job->ranks.count);
}

const ssc_code *ssc_code_of(const ssc_analysis *analysis, const ssc_rank *rank)
{
    const ssc_code **own = &analysis->code_of_rank[ssc_rank_index(analysis->job, rank)];
    if (!*own) {
        ssc_code code = ssc_unpack_code(analysis->arena, rank->digest);
        *own = SSC_KEEP(analysis->arena, code);
    }
    return *own;
}

typedef struct {
    double calls, total_ns, usual_ns, comm_ns, flops, counted_ns, uncounted_ns;
} sum;

static void add(sum *into, const ssc_code *code, const ssc_path_work *work)
{
    double flops = code->operations.count ? ssc_matrix_flops(code, work) : NAN;
    into->flops += flops > 0 ? flops * ssc_number(work->operation_calls) : 0;
    into->counted_ns += flops > 0 ? (double)work->total_ns : 0;
    into->uncounted_ns += isnan(flops) ? (double)work->total_ns : 0;
    into->calls += (double)work->calls;
    into->total_ns += (double)work->total_ns;
    into->usual_ns += (double)work->usual_ns;
}

static double flops_of(sum all)
{
    return all.flops > 0 || all.uncounted_ns == 0 ? all.flops : NAN;
}

#define TIMES(analysis, of)                 \
    .total_ns = ssc_rounded((of).total_ns), \
    .step_ns = ssc_rounded((of).usual_ns / (analysis)->code_step_count)

double ssc_class_ns(const ssc_analysis *analysis, ssc_kernel_class class)
{
    double sum_ns = 0;
    SSC_EACH(work, analysis->code.work)
        sum_ns += work->class == class ? (double)work->usual_ns : 0;
    return sum_ns / analysis->code_step_count;
}

static void list_classes(ssc_analysis *analysis)
{
    sum classes[SSC_CLASS_COUNT] = {0}, all = {0};
    SSC_EACH(work, analysis->code.work) {
        add(&classes[work->class], &analysis->code, work);
        add(&all, &analysis->code, work);
    }
    for (ssc_kernel_class class = 0; class < SSC_CLASS_COUNT; class ++)
        if (classes[class].calls > 0)
            SSC_ADD(analysis->tables, kernel_classes, .class = ssc_class_names[class],
                    .calls = ssc_rounded(classes[class].calls), TIMES(analysis, classes[class]),
                    .share = classes[class].total_ns / all.total_ns);
    SSC_SORT_DOWN(analysis->tables->kernel_classes, total_ns);
}

static void list_passes(ssc_analysis *analysis)
{
    sum passes[SSC_PASS_COUNT] = {0}, all = {0};
    SSC_EACH(work, analysis->code.work) {
        if (ssc_is_placed(work)) {
            add(&passes[work->pass], &analysis->code, work);
            add(&all, &analysis->code, work);
        }
    }
    for (ssc_pass pass = 0; pass < SSC_PASS_COUNT; pass++)
        if (passes[pass].total_ns > 0)
            SSC_ADD(analysis->tables, passes, .pass = ssc_pass_names[pass],
                    TIMES(analysis, passes[pass]), .share = passes[pass].total_ns / all.total_ns,
                    .flops = flops_of(passes[pass]),
                    .counted_share = passes[pass].counted_ns /
                                     (passes[pass].counted_ns + passes[pass].uncounted_ns));
}

typedef struct {
    const char *path;
    sum passes[SSC_PASS_COUNT];
} module;

static int compare_modules(const void *a, const void *b)
{
    return ssc_natural_compare(((const module *)a)->path, ((const module *)b)->path);
}

static void list_modules(ssc_analysis *analysis, ssc_arena *scratch)
{
    const ssc_frame_list *frames = &analysis->code.frames;
    module *all = SSC_NEW(scratch, module, frames->count);
    bool *is_used = SSC_NEW(scratch, bool, frames->count);
    SSC_EACH(work, analysis->code.work) {
        if (ssc_is_placed(work) && work->module != SSC_NONE) {
            add(&all[work->module].passes[work->pass], &analysis->code, work);
            is_used[work->module] = true;
        }
    }
    for (size_t i = frames->count; i-- > 0;) {
        uint32_t parent = frames->at[i].parent;
        for (ssc_pass pass = 0; is_used[i] && parent != SSC_NONE && pass < SSC_PASS_COUNT; pass++) {
            sum *into = &all[parent].passes[pass], own = all[i].passes[pass];
            into->total_ns += own.total_ns;
            into->usual_ns += own.usual_ns;
            into->flops += own.flops;
            into->uncounted_ns += own.uncounted_ns;
            is_used[parent] = true;
        }
    }
    for (size_t i = 0; i < frames->count; i++) {
        const ssc_frame *frame = &frames->at[i];
        if (is_used[i])
            all[i].path = ssc_join_path(analysis->arena,
                                        frame->parent != SSC_NONE ? all[frame->parent].path : NULL,
                                        frame->name);
    }
    ssc_sort(all, frames->count, sizeof *all, compare_modules);
    for (size_t i = 0; i < frames->count; i++)
        for (ssc_pass pass = 0; pass < SSC_PASS_COUNT; pass++)
            if (all[i].passes[pass].total_ns > 0)
                SSC_ADD(analysis->tables, modules, .path = all[i].path,
                        .pass = ssc_pass_names[pass], TIMES(analysis, all[i].passes[pass]),
                        .flops = flops_of(all[i].passes[pass]));
}

/* Frames of one name and place in a file, wherever they lie in the tree. */
typedef struct {
    const ssc_frame *frame;
    const ssc_path_work *last; /* so that one inside its like counts once */
    sum sum;
} namesake;
typedef SSC_VEC(namesake) namesakes;

/* Work goes to every annotation around it, or else to the innermost function. */
static namesakes sum_by_name(const ssc_code *code, ssc_arena *scratch, bool of_annotations)
{
    ssc_names keys = {.arena = scratch};
    namesakes all = {0};
    SSC_EACH(work, code->work) {
        for (uint32_t at = work->pass ? work->path : SSC_NONE; at != SSC_NONE;
             at = code->frames.at[at].parent) {
            const ssc_frame *frame = &code->frames.at[at];
            if (of_annotations
                    ? frame->kind != SSC_FRAME_ANNOTATION && frame->kind != SSC_FRAME_STEP
                    : frame->kind != SSC_FRAME_FUNCTION)
                continue;
            ssc_name index =
                SSC_INTERN_TUPLE(&keys, (intptr_t)frame->name, (intptr_t)frame->file, frame->line);
            if (index == all.count)
                *SSC_PUSH(scratch, all) = (namesake){.frame = frame};
            namesake *own = &all.at[index];
            if (own->last != work && ssc_is_placed(work))
                add(&own->sum, code, work);
            else if (own->last != work)
                own->sum.comm_ns += (double)work->total_ns;
            own->last = work;
            if (!of_annotations)
                break;
        }
    }
    return all;
}

void ssc_list_work(ssc_analysis *analysis)
{
    ssc_tables *tables = analysis->tables;
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    list_classes(analysis);
    list_passes(analysis);
    list_modules(analysis, scratch);
    namesakes annotations = sum_by_name(&analysis->code, scratch, true),
              functions = sum_by_name(&analysis->code, scratch, false);
    SSC_EACH(each, annotations)
        SSC_ADD(tables, annotations, .name = each->frame->name, TIMES(analysis, each->sum),
                .comm_ns = ssc_rounded(each->sum.comm_ns));
    SSC_EACH(each, functions)
        if (each->sum.total_ns > 0)
            SSC_ADD(tables, functions, .name = each->frame->name, .file = each->frame->file,
                    .line = each->frame->line, TIMES(analysis, each->sum));
    SSC_SORT_DOWN(tables->annotations, total_ns);
    SSC_SORT_DOWN(tables->functions, total_ns);
    ssc_arena_free(scratch);
}
