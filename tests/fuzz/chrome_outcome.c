#include "chrome_outcome.h"

#include <xxhash.h>

static void mix(uint64_t *hash, const void *bytes, size_t size_bytes)
{
    *hash = XXH3_64bits_withSeed(bytes, size_bytes, *hash + 1);
}

static void mix_nodes(uint64_t *hash, const ssc_json_node *first)
{
    for (size_t i = 0; first && i < first->node_count; i++) {
        const ssc_json_node *node = &first[i];
        *hash += node->node_count << 8 | node->type << 1 | node->escaped;
        mix(hash, node->key.at, node->key.size);
        mix(hash, node->text.at, node->text.size);
    }
    ++*hash;
}

static void on_event(ssc_chrome *chrome, const ssc_chrome_event *event)
{
    const ssc_json_node *fields[] = {event->category, event->name, event->pid,
                                     event->tid,      event->args, event->id,
                                     event->ts,       event->dur,  event->arg[0]};
    for (size_t i = 0; i < SSC_COUNT(fields); i++)
        mix_nodes(chrome->context, fields[i]);
    int64_t numbers[] = {event->phase, event->kind, event->start_ns, event->duration_ns};
    mix(chrome->context, numbers, sizeof numbers);
}

static uint32_t kind_of(ssc_chrome *chrome, ssc_str category)
{
    (void)chrome;
    return (uint32_t)XXH3_64bits(category.at, category.size);
}

static void on_value(ssc_chrome *chrome, const char *key, const ssc_json_node *value)
{
    mix(chrome->context, key, strlen(key));
    mix_nodes(chrome->context, value);
}

chrome_outcome read_chrome_outcome(ssc_arena *parent, const char *path, ssc_chrome chrome)
{
    ssc_arena *arena = ssc_arena_child(parent);
    ssc_notes notes = {.arena = arena};
    ssc_reading reading = {.path = path, .scratch = arena, .notes = &notes, .is_named = true};
    if (ssc_source_open(arena, path, NULL, &reading.source, NULL) != SSC_OK)
        return (chrome_outcome){0};
    uint64_t hash = 0;
    chrome.on_event = on_event;
    chrome.kind_of = kind_of;
    chrome.on_value = on_value;
    chrome.keys = (const char *const[]){"distributedInfo", NULL};
    chrome.arg_keys[0] = "correlation";
    chrome.context = &hash;
    ssc_error error = {""};
    hash += ssc_chrome_read(&chrome, &reading, &error) << 2 | reading.passed_over << 1;
    hash += chrome.is_cut;
    mix(&hash, error.message, strlen(error.message));
    SSC_EACH(note, notes.entries) {
        mix(&hash, note->message, strlen(note->message));
        mix(&hash, &note->count, sizeof note->count);
    }
    ssc_arena_free(arena);
    return (chrome_outcome){hash, chrome.event_count, chrome.matched_count};
}
