/* The tables of memory. "Live" bytes are the requested ones in a snapshot, and the allocated ones
 * in a trace. */
#ifndef SSC_RESULTS_MEMORY_H
#define SSC_RESULTS_MEMORY_H

#include "table/table.h"

// clang-format off
#define ssc_memory_columns(X) \
    X(INTEGER, rank, "global rank; the fullest device comes first") \
    X(INTEGER, device, "its index on the host; -1 for the host's own memory") \
    X(BYTES, peak_requested_bytes, "peak bytes that tensors requested; known only from a snapshot") \
    X(BYTES, peak_allocated_bytes, "peak bytes in allocated blocks") \
    X(BYTES, peak_reserved_bytes, "peak bytes that the allocator reserved from the driver") \
    X(BYTES, peak_bytes, "peak live bytes; the rows of memory_holders add up to it") \
    X(TEXT, basis, "history; dump, if only the last state is known; or changes, if peak_bytes is over an unknown start") \
    X(INTEGER, peak_step, "step of the peak, as the profile numbers it; in a snapshot, from 0") \
    X(TEXT, peak_pass, "the pass in which the peak was reached") \
    X(INTEGER, steps, "number of steps in the history") \
    X(BYTES, reserved_at_peak_bytes, "reserved at that moment") \
    X(BYTES, capacity_bytes, "what the allocator can have at most") \
    X(BYTES, end_bytes, "live at the end") \
    X(BYTES, end_reserved_bytes, "reserved at the end") \
    X(BYTES, stuck_bytes, "fragmented bytes at the dump: free, but inside segments in use") \
    X(BYTES, largest_free_bytes, "the largest free block at the dump") \
    X(TEXT, spike_site, "the allocation site with the most short-lived bytes at the peak") \
    X(BYTES, spike_bytes, "how far the peak would fall without those short-lived blocks") \
    X(BYTES, leak_bytes, "bytes leaked per step; null with under three steps") \
    X(TEXT, source, "the file")
SSC_RESULT(memory);

#define ssc_memory_holders_columns(X) \
    X(INTEGER, rank, "as in the table memory") \
    X(INTEGER, device, "as in the table memory") \
    X(TEXT, site, "in a snapshot, the innermost line outside PyTorch; in a trace, the outermost operator") \
    X(BYTES, bytes, "bytes live at the peak") \
    X(INTEGER, blocks, "number of blocks") \
    X(SHARE, share, "share of the peak") \
    X(TEXT, role, "role of its largest part, as in memory_roles") \
    X(TEXT, detail, "for its largest parts: the operator at that line, or the function that called the operator")
SSC_RESULT(memory_holders);

#define ssc_memory_groups_columns(X) \
    X(INTEGER, rank, "as in the table memory") \
    X(INTEGER, device, "as in the table memory") \
    X(TEXT, name, "the class of the innermost module; or an estimated role: weights, gradients, optimizer_state, " \
      "activations, temporary, other, or older than the history") \
    X(BYTES, bytes, "bytes live at the peak") \
    X(SHARE, share, "share of the peak")
SSC_RESULT(memory_groups);
// clang-format on

#endif
