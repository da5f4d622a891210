/* The ranks' recorded calls, joined: whose they are, which groups there are, and how far each
 * member has come in each. A collective is the same on all members if group and number agree. */
#ifndef SSC_JOIN_CALLS_H
#define SSC_JOIN_CALLS_H

#include "join/stages.h"

typedef struct ssc_seat ssc_seat;

typedef struct {
    int64_t rank;
    const ssc_recorder *record;
    bool has_failed;
    uint32_t stage;         /* callers with the same one do like work */
    uint32_t stage_size;    /* if this caller is the one that its stage goes by */
    ssc_seat **seats;       /* for each of the record's groups; NULL if nobody called it */
    uint32_t failed_from;   /* its retired calls from this one on did not finish */
    uint32_t first_pending; /* or SSC_NONE */
} ssc_caller;

/* A member's part in a group. */
struct ssc_seat {
    int64_t rank;
    const ssc_caller *caller; /* NULL if the rank left no record */
    uint32_t group;
    ssc_indices collectives;   /* among its calls, with rising numbers */
    uint32_t first_pending;    /* of those; or SSC_NONE */
    int64_t issued, completed; /* the highest numbers; SSC_UNKNOWN if the record does not tell */
};
typedef SSC_VEC(ssc_seat) ssc_seats;

typedef struct ssc_calls {
    SSC_VEC(ssc_caller) callers; /* by rank */
    ssc_groups groups;           /* their members are known; `present` is not used */
    ssc_seats *seats;            /* for each group, by position; none if nobody called it */
    int64_t world_size;
    int64_t highest_logged_rank;
    bool is_world_stated, may_hide_ranks, has_timeout; /* the last two by the logs */
} ssc_calls;

static inline const ssc_call *ssc_call_of(const ssc_caller *caller, size_t index)
{
    return &caller->record->calls.at[index];
}

static inline const ssc_call_kind *ssc_kind_of(const ssc_caller *caller, size_t index)
{
    return &caller->record->kinds.at[ssc_call_of(caller, index)->kind];
}

static inline ssc_seat *ssc_seat_of(const ssc_caller *caller, size_t index)
{
    return caller->seats[ssc_kind_of(caller, index)->group];
}

static inline bool ssc_is_pending(const ssc_caller *caller, size_t index)
{
    ssc_call_state state = ssc_call_of(caller, index)->state;
    return ssc_is_unfinished(state) || (state == SSC_CALL_RETIRED && index >= caller->failed_from);
}

/* The member's call of that number; or SSC_NONE. */
uint32_t ssc_find_collective(const ssc_seat *seat, int64_t sequence);
/* NULL if it left no record. */
ssc_caller *ssc_find_caller(const ssc_calls *calls, int64_t rank);

/* By how much each caller's clock is ahead, where calls block. NULL if they do not show that. */
int64_t *ssc_fit_callers_clocks(ssc_arena *arena, const ssc_calls *calls);

/* ---- Between the files of this folder ---- */

/* For each caller, its record's groups with their members, which are inferred where none are
 * stated. Sets the size of the world. */
ssc_group_info **ssc_find_members_of_calls(ssc_job *job, ssc_arena *arena, ssc_calls *calls);
/* Makes the groups and the seats of the callers. */
void ssc_seat_callers(ssc_job *job, ssc_arena *arena, ssc_calls *calls);

#endif
