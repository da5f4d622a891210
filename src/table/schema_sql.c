/* The tables of the commands that look at single events. */
#include "table/declare.h"

static const ssc_column events[] = {
    INTEGER("rank", "global rank"),
    INTEGER("step", "aligned step, as in steps; of device work, the step that launched it"),
    INTEGER("local_step", "the step's number in the profile; null outside any step"),
    TEXT("level", "device, host, or runtime for a call into the device's runtime"),
    TEXT("track", "the stream or thread"),
    TEXT("kind", "its role: compute, comm, copy, launch, input, label, ..."),
    TEXT("name", "as in the profile"),
    TIME("start", "on the corrected clock, from the first event of any rank"),
    TIME("end", "on the same clock"),
    TIME("duration", "from start to end"),
    TEXT("operator", "of device work: the host operator that launched it"),
    INTEGER("correlation", "shared by a call and the work that it launched"),
    TEXT("op", "of communication: all_reduce, send, ..."),
    TEXT("group", "of communication: the name of its group"),
    TEXT("axis", "of communication: dp, tp, pp, cp or ep"),
    BYTES("bytes", "of communication: its size, as nccl-tests counts it"),
    TIME("transfer", "of matched communication: the part that was not waiting for a peer"),
};

const ssc_schema ssc_events_schema = SCHEMA(events, "Single events, read when they are asked for");

static const ssc_column timeline[] = {
    TEXT("file", "the trace that was written"),
    INTEGER("rank", "a rank that is in it"),
    TEXT("reason", "why, if the ranks were chosen for you"),
    INTEGER("steps", "how many of its steps are in it"),
    INTEGER("events", "how many of its events are in it"),
};

const ssc_schema ssc_sql_schemas[] = {
    SCHEMA(timeline, "The exported timeline"),
    {"result", "Result", .is_from_query = true},
    {0},
};
