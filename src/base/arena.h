/* Arenas own all memory, and whatever else must be released.
 *
 * Allocation does not return failure. When memory runs out, control unwinds to the ssc_guard()
 * around the work, and freeing the arena then releases everything. So code in between holds files
 * and handles through ssc_arena_defer(), holds no lock, and needs no clean-up paths.
 *
 * An arena and its children belong to one thread at a time. */
#ifndef SSC_BASE_ARENA_H
#define SSC_BASE_ARENA_H

#include "base/base.h"

#include <stdatomic.h>
#include <string.h>

typedef struct ssc_arena ssc_arena;

/* A root arena, or NULL when out of memory. */
ssc_arena *ssc_arena_new(void);
/* An arena that is freed with its parent, unless it is freed sooner. */
ssc_arena *ssc_arena_child(ssc_arena *parent);
/* Accepts NULL. */
void ssc_arena_free(ssc_arena *arena);

/* Calls release(resource) when the arena is freed, latest first. */
void ssc_arena_defer(ssc_arena *arena, void (*release)(void *), void *resource);

/* Runs `work`, which may allocate from `root` and its children. Meanwhile the thread has the C
 * locale, so numbers have a decimal point whatever the program that calls us has chosen. */
typedef ssc_status ssc_work_fn(void *context, ssc_error *error);
SSC_CHECKED ssc_status ssc_guard(ssc_arena *root, ssc_work_fn *work, void *context,
                                 ssc_error *error);
/* Unwinds as a failed allocation does: for libraries that report being out of memory. */
_Noreturn void ssc_out_of_memory(ssc_arena *arena);

/* Unwinds likewise if `fault`, an errno, says that file descriptors have run out. That is no fault
 * of the file, which must not pass for absent or unusable. */
void ssc_check_descriptors(ssc_arena *arena, int fault);

/* A limit on what several root arenas, on any threads, hold together. */
typedef struct {
    size_t limit_bytes;
    atomic_size_t held_bytes;
} ssc_budget;

/* What a root arena and its children hold. */
typedef struct {
    ssc_budget *budget; /* or NULL */
    size_t held_bytes, peak_bytes;
    bool was_refused;        /* it ran out of its budget, not of the system's memory */
    bool lacked_descriptors; /* it ran out of those, and not of memory at all */
} ssc_account;

/* From now on, to go beyond the budget is to run out of memory. The budget must last until the
 * arena is freed, and may lie in it. */
void ssc_arena_join_budget(ssc_arena *arena, ssc_budget *budget);
ssc_account ssc_arena_account(const ssc_arena *arena);

/* A root's place for the files that its run holds in memory (io/held/held.h). Whatever opens a file
 * has an arena, so it need not be told where to look. */
struct ssc_held_files **ssc_arena_held_files(ssc_arena *arena);

/* A root for another thread, which has the parent's budget and is freed with the parent. */
ssc_arena *ssc_arena_fork(ssc_arena *parent);
/* Unwinds the parent for the reason for which the fork did. */
_Noreturn void ssc_fail_as_fork(ssc_arena *parent, const ssc_arena *fork);

/* Zeroed memory for `count` items. */
__attribute__((returns_nonnull)) void *ssc_alloc(ssc_arena *arena, size_t count, size_t size_bytes);
#define SSC_NEW(arena, type, count) ((type *)ssc_alloc(arena, count, sizeof(type)))

/* A copy of the variable, which then lasts as long as the arena. */
#define SSC_KEEP(arena, variable) \
    memcpy(ssc_alloc(arena, 1, sizeof(variable)), &(variable), sizeof(variable))

/* A growing array; all zeros is an empty one. Always grow it in the same arena. */
#define SSC_VEC(type)    \
    struct {             \
        type *at;        \
        size_t count;    \
        size_t capacity; \
    }

/* Moves `items` to a block with room for `needed`. The new room is not zeroed. */
__attribute__((returns_nonnull)) void *ssc_grow(ssc_arena *arena, void *items, size_t *capacity,
                                                size_t needed, size_t size_bytes);

#define SSC_RESERVE(arena, vec, needed)                \
    ((void)(SSC_UNLIKELY((needed) > (vec).capacity) && \
            ((vec).at = ssc_grow(arena, (vec).at, &(vec).capacity, needed, sizeof *(vec).at))))

/* Appends an item for the caller to set: *SSC_PUSH(arena, vec) = item. */
#define SSC_PUSH(arena, vec) (SSC_RESERVE(arena, vec, (vec).count + 1), &(vec).at[(vec).count++])

/* Empties the array and gives its memory back. */
void ssc_release(ssc_arena *arena, void *items, size_t size_bytes);
#define SSC_RELEASE(arena, vec) \
    (ssc_release(arena, (vec).at, (vec).capacity * sizeof *(vec).at), (vec) = (__typeof__(vec)){0})

#define SSC_LAST(vec) ((vec).at[(vec).count - 1])

/* Visits each item by pointer. The array must not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator
#define SSC_EACH(item, vec) \
    for (__typeof__(*(vec).at) *item = (vec).at; item && item < (vec).at + (vec).count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#endif
