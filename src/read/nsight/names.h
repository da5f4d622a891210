/* Turns Nsight's names into those that a PyTorch trace would have, so that one rule fits both. */
#ifndef SSC_READ_NSIGHT_NAMES_H
#define SSC_READ_NSIGHT_NAMES_H

#include "rules/rules.h"

/* The short name, unless only the full one matches a rule: "dispatch" says nothing without
 * "deep_ep::". Both are terminated. */
ssc_str ssc_nsight_kernel_name(const ssc_rule_list *user_rules, ssc_str short_name,
                               ssc_str full_name);

/* "cudaLaunchKernel" from "cudaLaunchKernel_ptsz_v7000". */
ssc_str ssc_nsight_call_name(ssc_str name);

const char *ssc_nsight_copy_name(int64_t copy_kind);

/* Takes what emit_nvtx appends off an NVTX label. False if the range is of no use. */
bool ssc_nsight_range(ssc_str *label, ssc_role *role);

#endif
