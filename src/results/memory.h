/* The tables of memory. "Live" bytes are the requested ones in a snapshot, and the allocated ones
 * in a trace. */
#ifndef SSC_RESULTS_MEMORY_H
#define SSC_RESULTS_MEMORY_H

#include "table/table.h"

// clang-format off
#define ssc_memory_columns(X) \
    X(INTEGER, rank, "global rank; the fullest device comes first") \
    X(INTEGER, device, "its index on the host; -1 for the host's own memory") \
    X(BYTES, peak_requested_bytes, "the most that tensors asked for; only a snapshot tells") \
    X(BYTES, peak_allocated_bytes, "the most in their blocks") \
    X(BYTES, peak_reserved_bytes, "the most that the allocator had from the driver") \
    X(BYTES, peak_bytes, "the most that was live, which the holders add up to") \
    X(TEXT, basis, "history; dump, if only the last state is known; or changes, if peak_bytes is over an unknown start") \
    X(INTEGER, peak_step, "as the profile numbers it; in a snapshot, from 0") \
    X(TEXT, peak_pass, "of the allocation that made the peak") \
    X(INTEGER, steps, "in the history") \
    X(BYTES, reserved_at_peak_bytes, "reserved at that moment") \
    X(BYTES, capacity_bytes, "what the allocator can have at most") \
    X(BYTES, end_bytes, "live at the end") \
    X(BYTES, end_reserved_bytes, "reserved at the end") \
    X(BYTES, stuck_bytes, "at the dump: free, in segments that are in use and cannot shrink") \
    X(BYTES, largest_free_bytes, "the largest free block at the dump") \
    X(TEXT, spike_site, "that has the most in short-lived blocks at the peak") \
    X(BYTES, spike_bytes, "by which the peak would fall without those") \
    X(BYTES, leak_bytes, "in each step; null with under three steps") \
    X(TEXT, source, "the file")
SSC_RESULT(memory);

#define ssc_memory_holders_columns(X) \
    X(INTEGER, rank, "as in memory") \
    X(INTEGER, device, "as in memory") \
    X(TEXT, site, "in a snapshot, the innermost line outside PyTorch; in a trace, the outermost operator") \
    X(BYTES, bytes, "live at the peak") \
    X(INTEGER, blocks, "that hold them") \
    X(SHARE, share, "of the peak") \
    X(TEXT, role, "of its largest part, as in memory_roles") \
    X(TEXT, detail, "of its largest parts: the operator at that line, or the function that called the operator")
SSC_RESULT(memory_holders);

#define ssc_memory_groups_columns(X) \
    X(INTEGER, rank, "as in memory") \
    X(INTEGER, device, "as in memory") \
    X(TEXT, name, "the class of the innermost module; or an estimated role: weights, gradients, optimizer_state, " \
      "activations, temporary, other, or older than the history") \
    X(BYTES, bytes, "live at the peak") \
    X(SHARE, share, "of the peak")
SSC_RESULT(memory_groups);
// clang-format on

#endif
