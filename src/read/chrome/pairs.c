#include "read/chrome/repair.h"

typedef struct {
    ssc_text text;
    SSC_VEC(ssc_json_node) nodes;
} saved_record;

/* Records above the depth keep their buffers for reuse. */
struct ssc_open_events {
    SSC_VEC(saved_record) records;
    size_t depth;
};

static ssc_open_events *stack_of(ssc_chrome_pairs *pairs, const ssc_chrome_event *event)
{
    ssc_arena *arena = pairs->threads.arena;
    ssc_name thread =
        SSC_INTERN_TUPLE(&pairs->threads, ssc_chrome_id(event->pid), ssc_chrome_id(event->tid));
    if (thread == pairs->stacks.count)
        *SSC_PUSH(arena, pairs->stacks) = SSC_NEW(arena, ssc_open_events, 1);
    return pairs->stacks.at[thread];
}

/* Nodes need not point into the record's own text, so each is copied apart. */
static void save(saved_record *saved, const ssc_json_node *record)
{
    size_t size_bytes = SSC_PADDING_BYTES;
    for (size_t i = 0; i < record->node_count; i++)
        size_bytes += record[i].key.size + record[i].text.size;
    saved->text.count = 0;
    SSC_RESERVE(saved->text.arena, saved->text, size_bytes);
    SSC_RESERVE(saved->text.arena, saved->nodes, record->node_count);
    for (size_t i = 0; i < record->node_count; i++) {
        ssc_json_node *node = &saved->nodes.at[i];
        *node = record[i];
        node->key.at = ssc_json_copy_padded(&saved->text, node->key);
        node->text.at = ssc_json_copy_padded(&saved->text, node->text);
    }
}

void ssc_pairs_begin(ssc_chrome_pairs *pairs, const ssc_chrome_event *event,
                     const ssc_json_node *record)
{
    ssc_arena *arena = pairs->threads.arena;
    ssc_open_events *stack = stack_of(pairs, event);
    if (stack->depth == stack->records.count)
        *SSC_PUSH(arena, stack->records) = (saved_record){.text.arena = arena};
    save(&stack->records.at[stack->depth++], record);
    pairs->open_count++;
}

const ssc_json_node *ssc_pairs_end(ssc_chrome_pairs *pairs, const ssc_chrome_event *event)
{
    ssc_open_events *stack = stack_of(pairs, event);
    if (stack->depth == 0)
        return NULL;
    pairs->open_count--;
    return stack->records.at[--stack->depth].nodes.at;
}
