/* The call paths of all ranks as one tree, listed depth first and the longest first. */
#include "analysis/analysis.h"
#include "table/merge.h"

typedef struct node {
    const ssc_frame *frame;
    ssc_call_paths_row row;
    SSC_VEC(struct node *) children;
} node;

/* Empty unless every rank that counts has them. Host operators count only if no rank has a device.
 */
static ssc_code merge_ranks(ssc_analysis *analysis, ssc_arena *scratch)
{
    bool on_device = false;
    SSC_EACH(rank, analysis->job->ranks)
        on_device |= rank->digest->has_device_work;
    ssc_row_pointers parts = {0};
    int64_t lacking_count = 0;
    SSC_EACH(rank, analysis->job->ranks) {
        const ssc_digest *digest = rank->digest;
        if (digest->has_device_work == on_device && digest->operators.count) {
            *SSC_PUSH(scratch, parts) = &digest->code;
            lacking_count += digest->code.work.count == 0;
        }
    }
    ssc_note(
        &analysis->job->notes, "digest_lacks_table", lacking_count,
        "older digests have no call paths, so those are unknown; run `stepscope ingest` again");
    ssc_code code = {0};
    if (!lacking_count)
        ssc_merge_rows(scratch, ssc_code_schema(), &parts, &code);
    return code;
}

static int compare_shortest(const void *a, const void *b)
{
    const node *x = *(node *const *)a, *y = *(node *const *)b;
    int order = SSC_COMPARE(x->row.total_ns, y->row.total_ns);
    order = order ? order : strcmp(y->frame->name, x->frame->name);
    return order ? order : SSC_COMPARE(y->frame->kind, x->frame->kind);
}

/* The first node is the root, which has the work from no known place; the frames follow. */
static node *build_tree(ssc_arena *scratch, const ssc_code *code)
{
    node *nodes = SSC_NEW(scratch, node, code->frames.count + 1);
    SSC_EACH(work, code->work) {
        ssc_call_paths_row *row = &nodes[(uint32_t)(work->path + 1)].row;
        row->calls += work->calls;
        row->total_ns = row->self_ns = ssc_add_capped(row->self_ns, work->total_ns);
    }
    for (size_t i = code->frames.count; i > 0; i--) {
        nodes[i].frame = &code->frames.at[i - 1];
        node *parent = &nodes[(uint32_t)(nodes[i].frame->parent + 1)];
        parent->row.total_ns = ssc_add_capped(parent->row.total_ns, nodes[i].row.total_ns);
        *SSC_PUSH(scratch, parent->children) = &nodes[i];
    }
    return nodes;
}

void ssc_list_call_paths(ssc_analysis *analysis)
{
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    ssc_code code = merge_ranks(analysis, scratch);
    node *root = build_tree(scratch, &code);
    ssc_call_paths_rows *table = &analysis->tables->call_paths;
    root->row.id = SSC_UNKNOWN;
    root->row.depth = -1;
    SSC_VEC(node *) waiting = {0};
    for (node *next = root; next; next = waiting.count ? waiting.at[--waiting.count] : NULL) {
        if (next != root) {
            next->row.id = (int64_t)table->count;
            next->row.kind = ssc_frame_kinds[next->frame->kind];
            next->row.name = next->frame->name;
            ssc_table_add(&table->any, &next->row);
        }
        SSC_SORT(next->children, compare_shortest);
        SSC_EACH(child, next->children) {
            (*child)->row.parent_id = next->row.id;
            (*child)->row.depth = next->row.depth + 1;
            *SSC_PUSH(scratch, waiting) = *child;
        }
    }
    if (root->row.calls)
        SSC_ADD(analysis->tables, call_paths, .id = (int64_t)table->count, .depth = 0,
                .calls = root->row.calls, .self_ns = root->row.self_ns,
                .total_ns = root->row.self_ns);
    ssc_arena_free(scratch);
}
