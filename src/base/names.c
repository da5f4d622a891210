#include "base/names.h"

#define XXH_INLINE_ALL /* most keys are short, so a call would cost as much as the hash */
#include <xxhash.h>

/* Multiplying by it spreads any change in a number over the high bits. */
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

static uint32_t *find_slot(const ssc_names *names, ssc_str key, uint64_t hash)
{
    size_t mask = names->slots.count - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        uint32_t *slot = &names->slots.at[i];
        if (*slot == 0)
            return slot;
        const ssc_name_entry *entry = &names->entries.at[*slot - 1];
        if (entry->hash == hash && ssc_str_equal(entry->key, key))
            return slot;
    }
}

static void double_slots(ssc_names *names)
{
    size_t count = names->slots.count ? 2 * names->slots.count : 64;
    SSC_RESERVE(names->arena, names->slots, count);
    names->slots.count = count;
    memset(names->slots.at, 0, count * sizeof *names->slots.at);
    for (uint32_t i = 0; i < names->entries.count; i++)
        *find_slot(names, names->entries.at[i].key, names->entries.at[i].hash) = i + 1;
}

static ssc_name_entry new_entry(ssc_arena *arena, ssc_str key, uint64_t hash)
{
    const char *text = ssc_copy_text(arena, key);
    ssc_name_entry entry = {ssc_str_of(text), hash, text};
    if (!ssc_str_equal(entry.key, key))
        entry.key = (ssc_str){memcpy(SSC_NEW(arena, char, key.size), key.at, key.size), key.size};
    return entry;
}

ssc_name ssc_find_name(const ssc_names *names, ssc_str key)
{
    return names->slots.count ? *find_slot(names, key, XXH3_64bits(key.at, key.size)) - 1
                              : SSC_NONE;
}

ssc_name ssc_intern(ssc_names *names, ssc_str key)
{
    if (2 * names->entries.count >= names->slots.count)
        double_slots(names);
    uint64_t hash = XXH3_64bits(key.at, key.size);
    uint32_t *slot = find_slot(names, key, hash);
    if (*slot == 0) {
        ssc_name_entry entry = new_entry(names->arena, key, hash);
        *SSC_PUSH(names->arena, names->entries) = entry;
        *slot = (uint32_t)names->entries.count;
    }
    return *slot - 1;
}

static uint32_t four_bytes(const char *at)
{
    uint32_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

ssc_name ssc_intern_cached(ssc_name_cache *cache, ssc_str key)
{
    const ssc_names *names = cache->names;
    if (key.size < 4 || names->entries.count == 0)
        return ssc_intern(cache->names, key);
    /* Names share their beginnings more than their middles and ends. */
    uint64_t sketch =
        (uint64_t)four_bytes(key.at + (key.size - 4) / 2) << 32 | four_bytes(key.at + key.size - 4);
    ssc_name *slot =
        &cache->slots[(sketch + key.size) * GOLDEN_RATIO >> (64 - SSC_NAME_CACHE_BITS)];
    if (!ssc_str_equal(names->entries.at[*slot].key, key))
        *slot = ssc_intern(cache->names, key);
    return *slot;
}

static ssc_map_slot *find_key(const ssc_map *map, int64_t key)
{
    size_t mask = map->slot_count - 1;
    size_t i = (size_t)((uint64_t)key * GOLDEN_RATIO >> 32) & mask;
    while (map->slots[i].used && map->slots[i].key != key)
        i = (i + 1) & mask;
    return &map->slots[i];
}

void ssc_map_reserve(ssc_map *map, size_t count)
{
    if (count + count / 2 < map->slot_count)
        return;
    ssc_map old = *map;
    size_t slot_count = 16;
    while (count + count / 2 >= slot_count)
        slot_count *= 2;
    map->slots = SSC_NEW(map->arena, ssc_map_slot, slot_count);
    map->slot_count = slot_count;
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].used)
            *find_key(map, old.slots[i].key) = old.slots[i];
}

uint32_t *ssc_map_at(ssc_map *map, int64_t key)
{
    ssc_map_reserve(map, map->count + 1);
    ssc_map_slot *slot = find_key(map, key);
    if (!slot->used) {
        *slot = (ssc_map_slot){key, SSC_NONE, true};
        map->count++;
    }
    return &slot->value;
}

uint32_t *ssc_map_find(const ssc_map *map, int64_t key)
{
    ssc_map_slot *slot = map->count ? find_key(map, key) : NULL;
    return slot && slot->used ? &slot->value : NULL;
}

uint32_t ssc_map_get(const ssc_map *map, int64_t key)
{
    const uint32_t *value = ssc_map_find(map, key);
    return value ? *value : SSC_NONE;
}
