/* Control groups as the kernel lays them out, in a scratch folder. */
#include "base/os/machine.h"
#include "io/folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define GIB (INT64_C(1) << 30)

typedef struct {
    const char *path, *text;
} file;

/* What is left of 64 processors and 512 GiB. "self" stands for /proc/self/cgroup. */
static ssc_allowance allowance_under(const file *files)
{
    char mount[] = "/tmp/stepscope-test-XXXXXX";
    assert_non_null(mkdtemp(mount));
    ssc_arena *arena = ssc_arena_new();
    for (const file *each = files; each->path; each++) {
        const char *path = ssc_format(arena, "%s/%s", mount, each->path);
        assert_int_equal(ssc_make_folders(arena, ssc_folder_holding(arena, path), NULL), SSC_OK);
        FILE *stream = fopen(path, "w");
        assert_non_null(stream);
        fputs(each->text, stream);
        assert_int_equal(fclose(stream), 0);
    }
    ssc_allowance allowance = {64, 512 * GIB};
    ssc_apply_control_groups(ssc_format(arena, "%s/self", mount), mount, &allowance);
    for (const file *each = files; each->path; each++) {
        const char *path = ssc_format(arena, "%s/%s", mount, each->path);
        while (strlen(path) >= strlen(mount) && remove(path) == 0)
            path = ssc_folder_holding(arena, path);
    }
    ssc_arena_free(arena);
    return allowance;
}

static void the_lowest_limit_above_our_group_counts(void **state)
{
    (void)state;
    ssc_allowance found = allowance_under((file[]){{"self", "0::/slurm/job/step\n"},
                                                   {"slurm/memory.max", "17179869184\n"},
                                                   {"slurm/job/memory.max", "4294967296\n"},
                                                   {"slurm/job/cpu.max", "250000 100000\n"},
                                                   {"slurm/job/step/memory.max", "max\n"},
                                                   {"slurm/job/step/cpu.max", "max 100000\n"},
                                                   {"slurm/other/memory.max", "1024\n"},
                                                   {0}});
    assert_int_equal(found.memory_bytes, 4 * GIB);
    assert_int_equal(found.processor_count, 3);
}

static void a_container_of_version_1_shows_only_the_top(void **state)
{
    (void)state;
    ssc_allowance found =
        allowance_under((file[]){{"self", "5:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n"},
                                 {"memory/memory.limit_in_bytes", "2147483648\n"},
                                 {"cpu,cpuacct/cpu.cfs_quota_us", "800000\n"},
                                 {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                                 {0}});
    assert_int_equal(found.memory_bytes, 2 * GIB);
    assert_int_equal(found.processor_count, 8);
}

static void no_limit_leaves_the_machine(void **state)
{
    (void)state;
    ssc_allowance found =
        allowance_under((file[]){{"self", "5:memory:/\n3:cpu:/\nnonsense\n"},
                                 {"memory/memory.limit_in_bytes", "9223372036854771712\n"},
                                 {"cpu/cpu.cfs_quota_us", "-1\n"},
                                 {"cpu/cpu.cfs_period_us", "100000\n"},
                                 {0}});
    assert_int_equal(found.memory_bytes, 512 * GIB);
    assert_int_equal(found.processor_count, 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lowest_limit_above_our_group_counts),
        cmocka_unit_test(a_container_of_version_1_shows_only_the_top),
        cmocka_unit_test(no_limit_leaves_the_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
