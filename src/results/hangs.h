/* The tables of Flight Recorder dumps and watchdog messages. */
#ifndef SSC_RESULTS_HANGS_H
#define SSC_RESULTS_HANGS_H

#include "table/table.h"

// clang-format off
#define ssc_hangs_columns(X) \
    X(INTEGER, rank, "global rank; culprits come first, then the victims nearest to them") \
    X(TEXT, role, "culprit or victim") \
    X(TEXT, kind, "for a culprit: missing, dead, order or mismatch") \
    X(TEXT, group, "the name of the group in which it failed the others, or waits") \
    X(INTEGER, sequence, "the call's number among that group's collectives, or the rank's messages in it") \
    X(TEXT, op, "that call's operation") \
    X(TEXT, axis, "the group's parallel axis") \
    X(TEXT, members, "the group's ranks, truncated if long") \
    X(TEXT, where, "the call's innermost line outside PyTorch") \
    X(TEXT, source, "the rank's dump or log")
SSC_RESULT(hangs);

#define ssc_hang_chain_columns(X) \
    X(INTEGER, depth, "1 for those that wait for a culprit, 2 for those that wait for them, ...") \
    X(TEXT, ranks, "ranks that wait in equivalent calls, truncated if long") \
    X(INTEGER, count, "number of those ranks") \
    X(TEXT, call, "description of the call") \
    X(TEXT, waits_for, "ranks; null if all have joined") \
    X(TEXT, where, "the call's innermost line outside PyTorch")
SSC_RESULT(hang_chain);

#define ssc_flight_records_columns(X) \
    X(TEXT, state, "hung; in_step; or different_moments, if the dumps were not taken together") \
    X(INTEGER, dumps, "ranks that have one") \
    X(INTEGER, logged, "ranks that appear only in a log") \
    X(INTEGER, world_size, "ranks in the job; null if no dump states it") \
    X(TEXT, absent, "ranks without a record, truncated if long") \
    X(INTEGER, calls, "number of recorded calls") \
    X(TEXT, timed, "what was searched for stragglers: ranks, devices, or only hosts")
SSC_RESULT(flight_records);
// clang-format on

#endif
