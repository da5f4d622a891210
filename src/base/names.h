/* Gives each distinct byte string a small number, counting from 0 in order of arrival. */
#ifndef SSC_BASE_NAMES_H
#define SSC_BASE_NAMES_H

#include "base/text.h"

typedef uint32_t ssc_name;

typedef struct {
    ssc_str key;
    uint64_t hash;
    const char *text; /* the key as valid UTF-8 */
} ssc_name_entry;

/* Start it as {.arena = arena}. */
typedef struct {
    ssc_arena *arena;
    SSC_VEC(ssc_name_entry) entries;
    SSC_VEC(uint32_t) slots; /* open addressing; an entry's number plus one, or 0 */
} ssc_names;

/* A key is new if the result equals the count of entries before the call. */
ssc_name ssc_intern(ssc_names *names, ssc_str key);

/* SSC_NONE if it is absent. */
ssc_name ssc_find_name(const ssc_names *names, ssc_str key);

/* Spares hashing all of a name that comes again and again. Start it as {.names = names}. */
enum { SSC_NAME_CACHE_BITS = 10 };
typedef struct {
    ssc_names *names;
    ssc_name slots[1 << SSC_NAME_CACHE_BITS];
} ssc_name_cache;

/* The same as ssc_intern(). */
ssc_name ssc_intern_cached(ssc_name_cache *cache, ssc_str key);

/* Numbers tuples of integers: SSC_INTERN_TUPLE(&channels, group, sender, receiver). */
#define SSC_INTERN_TUPLE(names, ...)                                    \
    ssc_intern(names, (ssc_str){(const char *)(int64_t[]){__VA_ARGS__}, \
                                sizeof((int64_t[]){__VA_ARGS__})})

static inline const char *ssc_name_text(const ssc_names *names, ssc_name name)
{
    return names->entries.at[name].text;
}

/* A map from int64 to indices. Start it as {.arena = arena}. */
typedef struct {
    int64_t key;
    uint32_t value;
    bool used;
} ssc_map_slot;

typedef struct {
    ssc_arena *arena;
    ssc_map_slot *slots;
    size_t count, slot_count;
} ssc_map;

/* Makes room for `count` keys at once, which saves growing. */
void ssc_map_reserve(ssc_map *map, size_t count);
/* The value of `key`, for the caller to read or set. A new key's value is SSC_NONE. */
uint32_t *ssc_map_at(ssc_map *map, int64_t key);
/* The same, but NULL for a new key. */
uint32_t *ssc_map_find(const ssc_map *map, int64_t key);
/* SSC_NONE if absent. */
uint32_t ssc_map_get(const ssc_map *map, int64_t key);

#endif
