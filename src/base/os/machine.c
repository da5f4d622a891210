#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity
#include "base/os/machine.h"

#include "base/number.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* Empty if it cannot be read. */
static ssc_str read_small_file(const char *path, char *buffer, size_t size_bytes)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = descriptor < 0 ? 0 : read(descriptor, buffer, size_bytes - 1);
    if (descriptor >= 0)
        close(descriptor);
    buffer[got > 0 ? got : 0] = '\0';
    return ssc_str_of(buffer);
}

/* The file's number at `position`. SSC_UNKNOWN for "max", -1 or no such file. */
static int64_t read_limit(const char *folder, const char *name, int position)
{
    char path[PATH_MAX + 32], buffer[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    ssc_str text = read_small_file(path, buffer, sizeof buffer);
    if (!ssc_is_digit(*text.at))
        return SSC_UNKNOWN;
    while (position--)
        ssc_take_digits(&text);
    return ssc_take_digits(&text);
}

static void lower(int64_t *value, int64_t limit)
{
    if (limit > 0)
        *value = ssc_min(*value, limit);
}

static int64_t whole_processors(int64_t quota_us, int64_t period_us)
{
    return quota_us > 0 && period_us > 0 ? (quota_us - 1) / period_us + 1 : SSC_UNKNOWN;
}

static void apply_group(const char *folder, ssc_allowance *allowance)
{
    lower(&allowance->memory_bytes, read_limit(folder, "memory.max", 0));
    lower(&allowance->memory_bytes, read_limit(folder, "memory.high", 0));
    lower(&allowance->memory_bytes, read_limit(folder, "memory.limit_in_bytes", 0));
    lower(&allowance->processor_count,
          whole_processors(read_limit(folder, "cpu.max", 0), read_limit(folder, "cpu.max", 1)));
    lower(&allowance->processor_count,
          whole_processors(read_limit(folder, "cpu.cfs_quota_us", 0),
                           read_limit(folder, "cpu.cfs_period_us", 0)));
}

/* A limit may be set on any group above ours. In a container only the top one is visible. */
static void apply_groups_above(const char *mount, const char *controllers, const char *group,
                               ssc_allowance *allowance)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group);
    size_t top_length = strlen(mount) + 1 + strlen(controllers);
    for (char *end = folder + strlen(folder); end && (size_t)(end - folder) >= top_length;
         end = strrchr(folder, '/')) {
        *end = '\0';
        apply_group(folder, allowance);
    }
}

void ssc_apply_control_groups(const char *membership, const char *mount, ssc_allowance *allowance)
{
    char lines[8192], *rest = NULL;
    read_small_file(membership, lines, sizeof lines);
    /* "4:cpu,cpuacct:/slurm/job_7"; version 2 names no controllers. */
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (!*controllers || strstr(controllers, "memory") || strstr(controllers, "cpu"))
            apply_groups_above(mount, controllers, group, allowance);
    }
}

ssc_allowance ssc_find_allowance(void)
{
    ssc_allowance allowance = {ssc_max(1, sysconf(_SC_NPROCESSORS_ONLN)), INT64_MAX};
    lower(&allowance.memory_bytes, (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur < INT64_MAX)
        lower(&allowance.memory_bytes, (int64_t)addresses.rlim_cur);
    cpu_set_t affinity;
    if (sched_getaffinity(0, sizeof affinity, &affinity) == 0)
        lower(&allowance.processor_count, CPU_COUNT(&affinity));
    ssc_apply_control_groups("/proc/self/cgroup", "/sys/fs/cgroup", &allowance);
    return allowance;
}
