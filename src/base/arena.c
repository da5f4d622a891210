#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for madvise
#include "base/arena.h"

#include <assert.h>
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef __has_feature
#define __has_feature(feature) 0 // NOLINT(bugprone-reserved-identifier): Clang's, which GCC lacks
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { SMALL_BYTES = 0 }; /* a block for every allocation, so that overruns are caught */
#else
enum { SMALL_BYTES = 256 };
#endif
/* Each of 100,000 files has an arena, so the first chunks are short. */
enum { SHORT_CHUNK_BYTES = 1000, SHORT_CHUNKS = 16, CHUNK_BYTES = 8192 };
/* From here on an array grows by a quarter: its spare room counts against the budget, and the
 * system moves such blocks without copying. */
enum { LARGE_BYTES = 8 << 20 };
enum { HUGE_PAGE_BYTES = 2 << 20, MALLOC_OVERHEAD_BYTES = 64 };

/* Heads every malloc'd piece. The ring is doubly linked so that realloc may move a member. */
typedef struct block {
    alignas(max_align_t) struct block *previous;
    struct block *next;
} block;

typedef struct deferred {
    struct deferred *earlier;
    void (*release)(void *);
    void *resource;
} deferred;

struct ssc_arena {
    block blocks;
    char *room; /* the unused end of the chunk that small allocations share */
    size_t room_bytes, chunk_count;
    deferred *latest;
    ssc_arena *root, *first_child, *next_sibling, **link_to_self;
    size_t held_bytes;

    /* Of a root. */
    jmp_buf *guard;
    ssc_account account;
    struct ssc_held_files *held_files;
};

/* ---- Accounts ---- */

void ssc_arena_join_budget(ssc_arena *arena, ssc_budget *budget)
{
    ssc_account *account = &arena->root->account;
    assert(!account->budget);
    account->budget = budget;
    budget->held_bytes += account->held_bytes;
}

ssc_account ssc_arena_account(const ssc_arena *arena)
{
    return arena->root->account;
}

struct ssc_held_files **ssc_arena_held_files(ssc_arena *arena)
{
    return &arena->root->held_files;
}

static void refund(ssc_arena *arena, size_t size_bytes)
{
    ssc_account *account = &arena->root->account;
    arena->held_bytes -= size_bytes;
    account->held_bytes -= size_bytes;
    if (account->budget)
        account->budget->held_bytes -= size_bytes;
}

static void charge(ssc_arena *arena, size_t size_bytes)
{
    ssc_account *account = &arena->root->account;
    ssc_budget *budget = account->budget;
    arena->held_bytes += size_bytes;
    account->held_bytes += size_bytes;
    if (account->held_bytes > account->peak_bytes)
        account->peak_bytes = account->held_bytes;
    if (budget &&
        atomic_fetch_add(&budget->held_bytes, size_bytes) + size_bytes > budget->limit_bytes) {
        refund(arena, size_bytes);
        account->was_refused = true;
        ssc_out_of_memory(arena);
    }
}

/* ---- Lives ---- */

ssc_arena *ssc_arena_new(void)
{
    ssc_arena *arena = calloc(1, sizeof *arena);
    if (arena) {
        arena->blocks.previous = arena->blocks.next = &arena->blocks;
        arena->root = arena;
    }
    return arena;
}

ssc_arena *ssc_arena_child(ssc_arena *parent)
{
    ssc_arena *child = ssc_arena_new();
    if (!child)
        ssc_out_of_memory(parent);
    child->root = parent->root;
    child->next_sibling = parent->first_child;
    if (child->next_sibling)
        child->next_sibling->link_to_self = &child->next_sibling;
    child->link_to_self = &parent->first_child;
    parent->first_child = child;
    return child;
}

void ssc_arena_free(ssc_arena *arena)
{
    if (!arena)
        return;
    for (ssc_arena *child = arena->first_child, *next; child; child = next) {
        next = child->next_sibling;
        ssc_arena_free(child);
    }
    for (deferred *task = arena->latest; task; task = task->earlier)
        task->release(task->resource);
    refund(arena, arena->held_bytes);
    for (block *piece = arena->blocks.next, *next; piece != &arena->blocks; piece = next) {
        next = piece->next;
        free(piece);
    }
    if (arena->link_to_self)
        *arena->link_to_self = arena->next_sibling;
    if (arena->next_sibling)
        arena->next_sibling->link_to_self = arena->link_to_self;
    free(arena);
}

static void free_fork(void *fork)
{
    ssc_arena_free(fork);
}

ssc_arena *ssc_arena_fork(ssc_arena *parent)
{
    ssc_arena *fork = ssc_arena_new();
    if (!fork)
        ssc_out_of_memory(parent);
    fork->account.budget = parent->root->account.budget;
    ssc_arena_defer(parent, free_fork, fork);
    return fork;
}

void ssc_fail_as_fork(ssc_arena *parent, const ssc_arena *fork)
{
    parent->root->account.was_refused |= fork->account.was_refused;
    ssc_out_of_memory(parent);
}

static ssc_status catch_exhaustion(ssc_arena *root, ssc_work_fn *work, void *context,
                                   ssc_error *error)
{
    jmp_buf here;
    jmp_buf *const outer = root->guard;
    if (setjmp(here)) {
        root->guard = outer;
        return ssc_fail(error, SSC_ENOMEM,
                        root->account.lacked_descriptors ? "too many open files; raise `ulimit -n`"
                                                         : "out of memory");
    }
    root->guard = &here;
    ssc_status status = work(context, error);
    root->guard = outer;
    return status;
}

ssc_status ssc_guard(ssc_arena *root, ssc_work_fn *work, void *context, ssc_error *error)
{
    locale_t plain = root ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
    if (!plain)
        return ssc_fail(error, SSC_ENOMEM, "out of memory");
    locale_t callers = uselocale(plain);
    ssc_status status = catch_exhaustion(root, work, context, error);
    uselocale(callers);
    freelocale(plain);
    return status;
}

void ssc_out_of_memory(ssc_arena *arena)
{
    assert(arena->root->guard);
    longjmp(*arena->root->guard, 1);
}

void ssc_check_descriptors(ssc_arena *arena, int fault)
{
    if (fault != EMFILE && fault != ENFILE)
        return;
    arena->root->account.lacked_descriptors = true;
    ssc_out_of_memory(arena);
}

/* ---- Memory ---- */

/* Faulting fresh memory in 4 KiB at a time costs a sixth of reading a trace. The advice covers the
 * whole mapping, since realloc() cannot move one that has been split. */
static void ask_for_huge_pages(block *piece, size_t size_bytes)
{
    if (size_bytes < HUGE_PAGE_BYTES / 2)
        return;
    size_t lead_bytes = (uintptr_t)piece % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)piece - lead_bytes, lead_bytes + malloc_usable_size(piece), MADV_HUGEPAGE);
}

static void *adopt(ssc_arena *arena, block *piece)
{
    *piece = (block){&arena->blocks, arena->blocks.next};
    piece->previous->next = piece->next->previous = piece;
    return piece + 1;
}

static void *new_block(ssc_arena *arena, size_t size_bytes)
{
    charge(arena, sizeof(block) + size_bytes);
    block *piece = calloc(1, sizeof *piece + size_bytes);
    if (!piece)
        ssc_out_of_memory(arena);
    ask_for_huge_pages(piece, size_bytes);
    return adopt(arena, piece);
}

static size_t array_bytes(ssc_arena *arena, size_t count, size_t size_bytes)
{
    size_t total;
    if (__builtin_mul_overflow(count, size_bytes, &total) || total > SIZE_MAX / 2)
        ssc_out_of_memory(arena);
    return total;
}

void *ssc_alloc(ssc_arena *arena, size_t count, size_t size_bytes)
{
    size_t total = array_bytes(arena, count, size_bytes);
    if (total == 0 || total > SMALL_BYTES)
        return new_block(arena, total);
    total += -total % alignof(max_align_t);
    if (total > arena->room_bytes) {
        size_t chunk_bytes = arena->chunk_count++ < SHORT_CHUNKS ? SHORT_CHUNK_BYTES : CHUNK_BYTES;
        arena->room = new_block(arena, chunk_bytes);
        arena->room_bytes = chunk_bytes;
    }
    arena->room += total;
    arena->room_bytes -= total;
    return arena->room - total;
}

void *ssc_grow(ssc_arena *arena, void *items, size_t *capacity, size_t needed, size_t size_bytes)
{
    size_t old_bytes = *capacity * size_bytes;
    size_t roomier = *capacity + (old_bytes < LARGE_BYTES ? *capacity + 4 : *capacity / 4);
    /* The system aligns a mapping for huge pages only if it consists of whole ones. */
    if (roomier * size_bytes > HUGE_PAGE_BYTES / 2)
        roomier =
            (((roomier * size_bytes) | (HUGE_PAGE_BYTES - 1)) - MALLOC_OVERHEAD_BYTES) / size_bytes;
    size_t count = needed > roomier ? needed : roomier;
    size_t new_bytes = array_bytes(arena, count, size_bytes);
    charge(arena, new_bytes - old_bytes + (items ? 0 : sizeof(block)));
    block *piece = realloc(items ? (block *)items - 1 : NULL, sizeof *piece + new_bytes);
    if (!piece)
        ssc_out_of_memory(arena);
    ask_for_huge_pages(piece, new_bytes);
    *capacity = count;
    if (!items)
        return adopt(arena, piece);
    piece->previous->next = piece->next->previous = piece;
    return piece + 1;
}

void ssc_release(ssc_arena *arena, void *items, size_t size_bytes)
{
    if (!size_bytes)
        return;
    block *piece = (block *)items - 1;
    piece->previous->next = piece->next;
    piece->next->previous = piece->previous;
    free(piece);
    refund(arena, sizeof(block) + size_bytes);
}

void ssc_arena_defer(ssc_arena *arena, void (*release)(void *), void *resource)
{
    block *piece = malloc(sizeof *piece + sizeof(deferred));
    if (!piece) {
        release(resource);
        ssc_out_of_memory(arena);
    }
    deferred *task = adopt(arena, piece);
    *task = (deferred){arena->latest, release, resource};
    arena->latest = task;
}
