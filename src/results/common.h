/* The tables that every command has, and those of ingest, timeline and sql. */
#ifndef SSC_RESULTS_COMMON_H
#define SSC_RESULTS_COMMON_H

#include "table/table.h"

// clang-format off
#define ssc_timeline_columns(X) \
    X(TEXT, file, "the trace that was written") \
    X(INTEGER, rank, "a rank that is in it") \
    X(TEXT, reason, "why, if the ranks were chosen for you") \
    X(INTEGER, steps, "how many of its steps are in it") \
    X(INTEGER, events, "how many of its events are in it")
SSC_RESULT(timeline);

#define ssc_digests_columns(X) \
    X(TEXT, source, "a profile among this part's files") \
    X(TEXT, file, "its digest") \
    X(TEXT, status, "written, kept (it was there, and up to date) or unusable") \
    X(INTEGER, part, "which part this was, from 0") \
    X(INTEGER, parts, "total number of parts") \
    X(BYTES, source_bytes, "size of the profile") \
    X(BYTES, bytes, "size of the digest")
SSC_RESULT(digests);

#define ssc_findings_columns(X) \
    X(TEXT, id, "stable name of the kind of finding") \
    X(TEXT, subject, "the rank, code or other subject that it concerns") \
    X(INTEGER, rank, "the culprit, if it is one rank") \
    X(INTEGER, stage, "the pipeline stage concerned") \
    X(TEXT, cause, "compute, input, host, link, ...") \
    X(TIME, cost_ns, "time that it costs in one step") \
    X(TEXT, steps, "the aligned steps affected, as in 0,3,4; null if unknown") \
    X(TEXT, message, "what is wrong") \
    X(TEXT, advice, "what to try") \
    X(TEXT, evidence, "the measurements that support it") \
    X(TEXT, where, "the module, annotation, operator or file:line that it is about") \
    X(TEXT, details, "the id of the finding that this one details, which has the cost")
SSC_RESULT(findings);

#define ssc_diagnostics_columns(X) \
    X(TEXT, level, "note or warning") \
    X(TEXT, id, "stable name of the kind") \
    X(TEXT, source, "the file concerned") \
    X(INTEGER, count, "how many cases") \
    X(TEXT, message, "what was repaired, dropped or assumed")
SSC_RESULT(diagnostics);

#define ssc_thresholds_columns(X) \
    X(TEXT, name, "the name to give to --set") \
    X(REAL, value, "the value used in this run") \
    X(TEXT, meaning, "what the threshold measures")
SSC_RESULT(thresholds);

#define ssc_columns_columns(X) \
    X(TEXT, table, "the name to give to --table") \
    X(TEXT, column, "name") \
    X(TEXT, type, "integer, real or text") \
    X(TEXT, meaning, "what it holds")
SSC_RESULT(columns);

#define ssc_commands_columns(X) \
    X(TEXT, name, "the name on the command line") \
    X(TEXT, operands, "what follows the name") \
    X(TEXT, purpose, "what it answers") \
    X(TEXT, examples, "command lines, one a line")
SSC_RESULT(commands);

#define ssc_options_columns(X) \
    X(TEXT, command, "the command that takes it") \
    X(TEXT, name, "without its dashes") \
    X(TEXT, value, "what follows it; null for a switch") \
    X(TEXT, purpose, "what it does")
SSC_RESULT(options);

#define ssc_events_columns(X) \
    X(INTEGER, rank, "global rank") \
    X(INTEGER, step, "aligned step, as in steps; of device work, the step that launched it") \
    X(INTEGER, local_step, "the step's number in the profile; null outside any step") \
    X(TEXT, level, "device, host, or runtime for a call into the device's runtime") \
    X(TEXT, track, "the stream or thread") \
    X(TEXT, kind, "its role: compute, comm, copy, launch, input, label, ...") \
    X(TEXT, name, "as in the profile") \
    X(TIME, start_ns, "on the corrected clock, from the first event of any rank") \
    X(TIME, end_ns, "on the same clock") \
    X(TIME, duration_ns, "from start to end") \
    X(TEXT, operator, "for device work: the host operator that launched it") \
    X(INTEGER, correlation, "shared by a call and the work that it launched") \
    X(TEXT, op, "for communication: all_reduce, send, ...") \
    X(TEXT, group, "for communication: the name of its group") \
    X(TEXT, axis, "for communication: dp, tp, pp, cp or ep") \
    X(BYTES, bytes, "for communication: its size, as nccl-tests counts it") \
    X(TIME, transfer_ns, "for matched communication: the part that was not waiting for a peer")
SSC_RESULT(events);
// clang-format on

#endif
