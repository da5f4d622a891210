/* Between the files that judge recorded calls. */
#ifndef SSC_ANALYSIS_HANGS_H
#define SSC_ANALYSIS_HANGS_H

#include "analysis/analysis.h"
#include "join/calls/calls.h"

/* One rank's call, or one like that which it should have made. */
typedef struct {
    uint32_t group;
    int64_t sequence;
    const ssc_call_kind *kind;
} ssc_call_place;

typedef struct {
    const ssc_caller *caller;
    uint32_t call;
} ssc_waiter;

/* A pending collective with all who are in it, or one pending message. */
typedef struct {
    ssc_call_place place;
    SSC_VEC(ssc_waiter) waiters;
    ssc_numbers lacking; /* ranks that have a record, but have not made the call */
    ssc_numbers behind;  /* have made it, but are held in an earlier one */
    ssc_numbers absent;  /* have no record */
} ssc_hold;

typedef enum {
    SSC_NEVER_JOINED,
    SSC_DEVICE_STOPPED,
    SSC_LEFT_NO_RECORD,
    SSC_LEFT_PATTERN,
    SSC_IS_OUTVOTED, /* in a cycle of waits */
    SSC_DISAGREES,
} ssc_failing;

typedef struct {
    int64_t rank;
    ssc_failing failing;
    ssc_call_place place; /* that the others made, or that was due */
    ssc_call_place own;   /* what it did instead, or last; without a kind if that is unknown */
    bool is_tied;         /* with the other side of a mismatch */
} ssc_hang_culprit;

typedef struct {
    ssc_analysis *analysis;
    ssc_arena *arena;
    const ssc_calls *calls;
    SSC_VEC(ssc_hold) holds;
    SSC_VEC(ssc_hang_culprit) culprits;
    ssc_map culprit_of_rank;
    const ssc_hold *stuck; /* that all have joined; or NULL */
    ssc_numbers suspects;  /* one of which is to blame, but which is not on record */
} ssc_hang;

static inline ssc_call_place ssc_place_of(const ssc_caller *caller, size_t call)
{
    return (ssc_call_place){ssc_seat_of(caller, call)->group, ssc_call_of(caller, call)->sequence,
                            ssc_kind_of(caller, call)};
}

static inline bool ssc_is_blamed(const ssc_hang *hang, int64_t rank)
{
    return ssc_map_find(&hang->culprit_of_rank, rank) != NULL;
}

static inline bool ssc_are_like_groups(const ssc_calls *calls, uint32_t a, uint32_t b)
{
    const ssc_group_info *x = &calls->groups.at[a].info, *y = &calls->groups.at[b].info;
    return ssc_same_text(x->description, y->description) && x->members.size == y->members.size &&
           (x->description || x->members.stride == y->members.stride);
}

/* A rank is blamed once, for the first thing. */
void ssc_blame(ssc_hang *hang, ssc_hang_culprit culprit);

/* The steps of the diagnosis, in order. */
void ssc_find_mismatches(ssc_hang *hang);
bool ssc_are_of_different_moments(const ssc_calls *calls);
void ssc_find_holds(ssc_hang *hang);
void ssc_follow_holds(ssc_hang *hang);

/* What a rank's earlier calls foretell. The kind of its next call; or NULL. */
const ssc_call_kind *ssc_foretell_call(ssc_arena *arena, const ssc_caller *caller);
/* Blames those whose latest calls left their pattern. */
void ssc_find_departures(ssc_hang *hang);

/* "all_reduce 30 of the TP group of ranks 4-7". */
const char *ssc_say_call(const ssc_hang *hang, ssc_call_place place);
/* "TP group". */
const char *ssc_say_purpose(const ssc_hang *hang, uint32_t group);
const char *ssc_op_of_place(ssc_call_place place);
const char *ssc_kind_of_failing(ssc_failing failing);
void ssc_list_hang(const ssc_hang *hang);
void ssc_tell_hang(const ssc_hang *hang, const ssc_numbers *absent);

/* Returns what could be timed, as flight_records has it. */
const char *ssc_find_slow_callers(ssc_analysis *analysis, const ssc_calls *calls);

#endif
