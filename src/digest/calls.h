/* The latest calls of torch.distributed on one rank, as its Flight Recorder or its log has them. */
#ifndef SSC_DIGEST_CALLS_H
#define SSC_DIGEST_CALLS_H

#include "digest/comm.h"

/* Older gloo only says that a call is over, whether it finished or failed. That a pending one has
 * started is known only with timing. */
typedef enum { SSC_CALL_PENDING, SSC_CALL_DONE, SSC_CALL_RETIRED, SSC_CALL_STARTED } ssc_call_state;
static const char *const ssc_call_states[] = {"pending", "done", "retired", "started"};

enum { SSC_MOST_CALLERS = 1 << 20 };

// clang-format off
#define SSC_AS_SEQUENCE SSC_AS_INTEGER, SSC_RANGE(-1, 0x1p48)
#define SSC_AS_DELAY SSC_AS_FLOAT, .unit = SSC_UNIT_NS, SSC_RANGE(0, 0x1p63)

#define ssc_called_group_columns(X) \
    X(PART(group_info), info, "") \
    X(INTEGER, local_id, "of its counter") \
    X(FLAG, has_local_name, "each rank has a group of that name, but not the same one")
SSC_TABLE(called_group);

#define ssc_call_counter_columns(X) \
    X(INTEGER, local_id, "", SSC_NEVER_NULL) \
    X(SEQUENCE, enqueued, "producers differ in where they start", SSC_NEVER_NULL)
SSC_TABLE(call_counter);

#define ssc_call_kind_columns(X) \
    X(REF(groups), group, "", SSC_NEVER_NULL) \
    X(WORD(ssc_op, ssc_op_names), op, "") \
    X(NAME, name, "of the operation") \
    X(NAME, dtype, "") \
    X(INTEGER, elements, "null where members may rightly differ") \
    X(INTEGER, peer, "of a send or receive: a position in the group") \
    X(NAME, where, "the innermost line outside PyTorch") \
    X(NAME, called_from, "the next one") \
    X(INTEGER, stack, "a hash of all its lines")
SSC_TABLE(call_kind);

#define ssc_call_columns(X) \
    X(REF(kinds), kind, "", SSC_NEVER_NULL) \
    X(WORD(ssc_call_state, ssc_call_states), state, "") \
    X(SEQUENCE, sequence, "among the group's collectives, or this rank's messages in it") \
    X(TIME, issued_ns, "on the host's wall clock", SSC_RANGE(0, 0x1p62)) \
    X(DELAY, latency_ns, "until the host saw it finished") \
    X(DELAY, device_ns, "")
SSC_TABLE(call);

#define ssc_recorder_columns(X) \
    X(TEXT, source, "", SSC_NEVER_NULL) \
    X(INTEGER, logged_rank, "null for a dump, which does not state its rank", SSC_RANGE(0, SSC_MOST_CALLERS - 1)) \
    X(FLAG, is_whole, "it has every call since the job began") \
    X(FLAG, lacks_finished, "it has only the calls that are pending") \
    X(FLAG, runs_ahead, "calls return before the device has done them") \
    X(FLAG, has_failed, "the log has an error of a call") \
    X(FLAG, may_hide_ranks, "the log folds like lines of several ranks into one") \
    X(INTEGER, highest_rank, "that says anything in the log", SSC_RANGE(0, SSC_MOST_CALLERS - 1)) \
    X(LIST(called_group), groups, "") \
    X(LIST(call_counter), counters, "") \
    X(LIST(call_kind), kinds, "") \
    X(LIST(call), calls, "the oldest first")
SSC_TABLE(recorder);
// clang-format on

static inline bool ssc_is_unfinished(ssc_call_state state)
{
    return state == SSC_CALL_PENDING || state == SSC_CALL_STARTED;
}

static inline bool ssc_is_log(const ssc_recorder *record)
{
    return record->logged_rank != SSC_UNKNOWN;
}

/* Whether all members must give that operation the same number of elements. */
static inline bool ssc_has_even_sizes(ssc_op op, const char *name)
{
    if (op == SSC_OP_ALL_GATHER || op == SSC_OP_REDUCE_SCATTER)
        return ssc_glob("*base*", name) || ssc_glob("*tensor*", name);
    return op == SSC_OP_ALL_REDUCE || op == SSC_OP_BROADCAST || op == SSC_OP_REDUCE;
}

#endif
