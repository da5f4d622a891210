#include "read/metrics/lines.h"

ssc_metric_role ssc_role_of_metric(const char *name)
{
    static const struct {
        const char *name;
        ssc_metric_role role;
    } roles[] = {
        {"CompileTime", SSC_TELLS_COMPILE},           {"ExecuteTime", SSC_TELLS_EXECUTE},
        {"ExecuteReplicatedTime", SSC_TELLS_EXECUTE}, {"TransferFromDeviceTime", SSC_TELLS_FETCH},
        {"TransferFromServerTime", SSC_TELLS_FETCH}, /* until December 2023 */
        {"XrtTryFreeMemory", SSC_TELLS_RECLAIM},      {"XrtCompaction", SSC_TELLS_RECLAIM},
        {"XrtExecutorEvict", SSC_TELLS_RECLAIM},
    };
    for (size_t i = 0; i < SSC_COUNT(roles); i++)
        if (strcmp(name, roles[i].name) == 0)
            return roles[i].role;
    return SSC_TELLS_NOTHING;
}

ssc_metric_role ssc_role_of_counter(const char *name)
{
    if (strcmp(name, "MarkStep") == 0)
        return SSC_TELLS_STEPS;
    if (strcmp(name, "aten::_local_scalar_dense") == 0)
        return SSC_TELLS_SCALAR_READ;
    return ssc_str_starts(ssc_str_of(name), "aten::") ? SSC_TELLS_FALLBACK : SSC_TELLS_NOTHING;
}

const char *ssc_short_metric_name(const char *name)
{
    static const char *const names[][2] = {
        {"ops/allocate", "XrtAllocate"},
        {"ops/allocate_from_tensor", "XrtAllocateFromTensor"},
        {"ops/sub_tuple", "XrtSubTuple"},
        {"ops/make_tuple", "XrtMakeTuple"},
        {"ops/compile", "XrtCompile"},
        {"ops/release_compilation", "XrtReleaseCompilation"},
        {"ops/execute", "XrtExecute"},
        {"ops/execute_chained", "XrtExecuteChained"},
        {"ops/read_literal", "XrtReadLiteral"},
        {"ops/read_tensor", "XrtReadTensor"},
        {"ops/write_literal", "XrtWriteLiteral"},
        {"ops/release_allocation", "XrtReleaseAllocation"},
        {"ops/release_all_allocations", "XrtReleaseAllAllocations"},
        {"ops/compact_allocations", "XrtCompactAllocations"},
        {"memory_manager/compaction", "XrtCompaction"},
        {"memory_manager/try_free_memory", "XrtTryFreeMemory"},
        {"executor/program_memory_evict", "XrtExecutorEvict"},
        {"ds_executor/program_memory_evict", "XrtExecutorEvict"},
    };
    if (!ssc_str_starts(ssc_str_of(name), SSC_XRT_PREFIX))
        return name;
    for (size_t i = 0; i < SSC_COUNT(names); i++)
        if (strcmp(name + strlen(SSC_XRT_PREFIX), names[i][0]) == 0)
            return names[i][1];
    return name;
}

ssc_str ssc_take_server_name(ssc_str *name)
{
    const ssc_str none = {"", 0};
    size_t task = name->size;
    while (task && ssc_is_digit(name->at[task - 1]))
        task--;
    if (task == name->size || task == 0 || name->at[task - 1] != '.')
        return none;
    size_t job = task - 1;
    while (job && name->at[job - 1] != '.')
        job--;
    ssc_str worker = {name->at + job, name->size - job};
    bool is_servers = name->at[0] == '/' || ssc_str_starts(*name, "Xrt") ||
                      ssc_str_find(worker, "worker") != NULL;
    if (job < 2 || !is_servers)
        return none;
    name->size = job - 1;
    return worker;
}
