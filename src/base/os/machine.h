/* What this process may use of the machine. A batch system or a container usually allows much less
 * than there is. */
#ifndef SSC_BASE_OS_MACHINE_H
#define SSC_BASE_OS_MACHINE_H

#include "base/base.h"

typedef struct {
    int64_t processor_count; /* at least 1 */
    int64_t memory_bytes;
} ssc_allowance;

/* By the CPU affinity, the physical memory, `ulimit -v` and the control groups. */
ssc_allowance ssc_find_allowance(void);

/* Lowers it to the limits of the control groups, of either version, that are listed in the file
 * `membership` and mounted under `mount`. */
void ssc_apply_control_groups(const char *membership, const char *mount, ssc_allowance *allowance);

#endif
