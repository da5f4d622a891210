/* Nsight Systems, as `nsys export --type sqlite` writes it. */
#ifndef SSC_READ_NSIGHT_NSIGHT_H
#define SSC_READ_NSIGHT_NSIGHT_H

#include "io/database.h"
#include "read/reader.h"
#include "rules/rules.h"

bool ssc_is_nsight_export(const ssc_database *database);

/* Gives a digest for each process and device that ran kernels. */
SSC_CHECKED ssc_status ssc_read_nsight_export(ssc_reading *reading, ssc_database *database,
                                              ssc_error *error);

/* Turns Nsight's names into those that a PyTorch trace would have, so that one rule fits both. */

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
