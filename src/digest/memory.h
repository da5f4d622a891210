/* What remains of one allocator's history. "Live" bytes are the requested ones in a snapshot, and
 * the allocated ones in a trace. */
#ifndef SSC_DIGEST_MEMORY_H
#define SSC_DIGEST_MEMORY_H

#include "digest/code.h"

enum { SSC_HOST_MEMORY = -1, SSC_STEPS_OF_A_LEAK = 3 };
#define SSC_MOST_BYTES (INT64_C(1) << 50)

// clang-format off
typedef enum {
    SSC_HOLDS_OLDER, SSC_HOLDS_WEIGHTS, SSC_HOLDS_GRADIENTS, SSC_HOLDS_STATE, SSC_HOLDS_ACTIVATIONS,
    SSC_HOLDS_TEMPORARY, SSC_HOLDS_OTHER, SSC_HOLDS_COUNT
} ssc_memory_role;
static const char *const ssc_memory_roles[SSC_HOLDS_COUNT] = {
    "older", "weights", "gradients", "optimizer_state", "activations", "temporary", "other"};

typedef enum { SSC_FROM_HISTORY, SSC_FROM_DUMP, SSC_FROM_CHANGES } ssc_memory_basis;
static const char *const ssc_memory_bases[] = {"history", "dump", "changes"};

#define SSC_AS_SIZE SSC_AS_BYTES, SSC_RANGE(0, 0x1p62)

#define ssc_memory_origin_columns(X) \
    X(TEXT, site, "a line of code, or else an operator", SSC_NEVER_NULL) \
    X(TEXT, detail, "the operator at that line, or the function that called the operator") \
    X(TEXT, module, "the innermost one's class") \
    X(WORD(ssc_pass, ssc_pass_names), pass, "")
SSC_TABLE_WITH(memory_origin,
    bool builds_model;
);

#define ssc_holder_columns(X) \
    X(PART(memory_origin), origin, "") \
    X(WORD(ssc_memory_role, ssc_memory_roles), role, "") \
    X(SIZE, bytes, "", SSC_NEVER_NULL) \
    X(INTEGER, blocks, "", SSC_RANGE(0, 0x1p48))
SSC_TABLE(holder);

#define ssc_leak_columns(X) \
    X(PART(memory_origin), origin, "") \
    X(SIZE, step_bytes, "", SSC_NEVER_NULL) \
    X(SIZE, held_bytes, "what it has leaked by the last step or the failure", SSC_NEVER_NULL) \
    X(COUNT, steps, "in which it grew")
SSC_TABLE(leak);

#define ssc_memory_failure_columns(X) \
    X(PART(memory_origin), origin, "of the request") \
    X(SIZE, request_bytes, "", SSC_NEVER_NULL) \
    X(SIZE, free_bytes, "on the device") \
    X(SIZE, live_bytes, "", SSC_NEVER_NULL) \
    X(SIZE, reserved_bytes, "") \
    X(LIST(holder), holders, "") \
    X(COUNT, earlier_count, "of failures") \
    X(COUNT, later_steps, "that the job went on for")
SSC_TABLE(memory_failure);

#define ssc_memory_sample_columns(X) \
    X(INDEX, event, "counts allocations and frees", SSC_NEVER_NULL) \
    X(FLOAT, live_bytes, "", SSC_NEVER_NULL, SSC_RANGE(0, 0x1p63)) \
    X(FLOAT, reserved_bytes, "", SSC_RANGE(0, 0x1p63))
SSC_TABLE(memory_sample);
SSC_VALUES(byte_level, FLOAT, "", SSC_NEVER_NULL, SSC_RANGE(0, 0x1p63));

#define ssc_memory_band_columns(X) \
    X(TEXT, site, "", SSC_NEVER_NULL) \
    X(LIST(byte_level), live_bytes, "for each sample")
SSC_TABLE(memory_band);

#define ssc_allocator_columns(X) \
    X(TEXT, source, "", SSC_NEVER_NULL) \
    X(INTEGER, device, "-1 for the host", SSC_NEVER_NULL) \
    X(WORD(ssc_memory_basis, ssc_memory_bases), basis, "") \
    X(FLAG, counts_requests, "") \
    X(SIZE, peak_bytes, "live; with the basis changes, above the start", SSC_NEVER_NULL) \
    X(SIZE, peak_allocated_bytes, "") \
    X(SIZE, peak_reserved_bytes, "") \
    X(SIZE, reserved_at_peak_bytes, "") \
    X(SIZE, capacity_bytes, "") \
    X(INTEGER, peak_step, "") \
    X(WORD(ssc_pass, ssc_pass_names), peak_pass, "") \
    X(INTEGER, steps, "") \
    X(SIZE, end_bytes, "live") \
    X(SIZE, end_reserved_bytes, "") \
    X(SIZE, stuck_bytes, "at the dump: free, in segments that are in use and cannot shrink") \
    X(SIZE, largest_free_bytes, "at the dump") \
    X(TEXT, pinning_site, "whose blocks keep most of the stuck bytes") \
    X(SIZE, pinning_bytes, "of those blocks") \
    X(TEXT, spike_site, "") \
    X(SIZE, spike_bytes, "by which the peak would fall without that site's short-lived blocks") \
    X(LIST(holder), holders, "at the peak") \
    X(LIST(leak), leaks, "") \
    X(OPTIONAL(memory_failure), failure, "the last") \
    X(LIST(memory_sample), samples, "") \
    X(LIST(memory_band), bands, "")
SSC_TABLE(allocator);
// clang-format on

#endif
