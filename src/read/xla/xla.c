/* The vocabulary of XLA's profiles, and what all their captures share. */
#include "base/number.h"
#include "read/xla/parts.h"

ssc_xla *ssc_xla_new(ssc_reading *reading, const char *format, const char *suffix)
{
    ssc_arena *arena = reading->scratch;
    ssc_xla *xla = SSC_NEW(arena, ssc_xla, 1);
    *xla = (ssc_xla){.reading = reading,
                     .arena = arena,
                     .names = {.arena = arena},
                     .programs = ssc_hlo_programs_new(arena),
                     .who = {.format = format,
                             .rank = SSC_UNKNOWN,
                             .world_size = SSC_UNKNOWN,
                             .process_id = SSC_UNKNOWN},
                     .hardware = SSC_XLA_CPU,
                     .host = ssc_xla_host_new(arena),
                     .op_keys = {.arena = arena}};
    ssc_intern(&xla->names, ssc_str_of(""));
    const char *name = ssc_base_name(reading->path), *end = strstr(name, suffix);
    if (end)
        xla->who.recording = ssc_copy_text(arena, (ssc_str){name, (size_t)(end - name)});
    return xla;
}

ssc_xla_stat ssc_xla_stat_named(ssc_str name)
{
    static const struct {
        const char *name;
        ssc_xla_stat stat;
    } stats[] = {
        {"correlation_id", SSC_XLA_CORRELATION},
        {"program_id", SSC_XLA_PROGRAM},
        {"run_id", SSC_XLA_RUN},
        {"device_ordinal", SSC_XLA_ORDINAL},
        {"step_num", SSC_XLA_STEP_NUMBER},
        {"_r", SSC_XLA_IS_ROOT},
        {"id", SSC_XLA_ID},
        {"parent_id", SSC_XLA_PARENT_ID},
        {"parallelism", SSC_XLA_PARALLELISM},
        {"buffer_limit", SSC_XLA_BUFFER_LIMIT},
        {"_pt", SSC_XLA_PRODUCER_TYPE},
        {"_p", SSC_XLA_PRODUCER},
        {"_ct", SSC_XLA_CONSUMER_TYPE},
        {"_c", SSC_XLA_CONSUMER},
        {"model_flops", SSC_XLA_FLOPS},
        {"flops", SSC_XLA_FLOPS},
        {"bytes_accessed", SSC_XLA_BYTES},
        {"addr", SSC_XLA_ADDRESS},
        {"allocation_bytes", SSC_XLA_BLOCK_BYTES},
        {"bytes_allocated", SSC_XLA_ALLOCATED},
        {"bytes_reserved", SSC_XLA_RESERVED},
        {"bytes_available", SSC_XLA_AVAILABLE},
        {"index_on_host", SSC_XLA_ALLOCATOR_INDEX},
        {"allocator_name", SSC_XLA_ALLOCATOR},
        {"shape", SSC_XLA_SHAPE},
        {"memcpy_details", SSC_XLA_COPY_DETAILS},
        {"memset_details", SSC_XLA_COPY_DETAILS},
        {"step_name", SSC_XLA_STEP_NAME},
        {"hlo_op", SSC_XLA_HLO_OP},
        {"hlo_module", SSC_XLA_HLO_MODULE},
        {"hlo_category", SSC_XLA_CATEGORY},
        {"name", SSC_XLA_JAX_OP},
        {"tf_op", SSC_XLA_TF_OP},
        {"source", SSC_XLA_SOURCE},
        {"level 0", SSC_XLA_TF_OP},
        {"graph_type", SSC_XLA_GRAPH_TYPE},
        {"tf_function_call", SSC_XLA_FUNCTION_CALL},
        {"autotune", SSC_XLA_AUTOTUNE},
    };
    for (size_t i = 0; i < SSC_COUNT(stats); i++)
        if (ssc_str_is(name, stats[i].name))
            return stats[i].stat;
    return SSC_XLA_STAT_COUNT;
}

ssc_xla_hardware ssc_xla_plane_named(ssc_str name, int64_t *ordinal)
{
    if (ssc_str_starts(name, "/host:") && !ssc_str_is(name, "/host:metadata"))
        return SSC_XLA_CPU;
    ssc_xla_hardware hardware = ssc_str_starts(name, "/device:GPU:")   ? SSC_XLA_GPU
                                : ssc_str_starts(name, "/device:TPU:") ? SSC_XLA_TPU
                                                                       : SSC_XLA_OTHER;
    *ordinal = ssc_take_digits(&name);
    /* More words name a part of the chip, as in "/device:TPU:0 SparseCore 1". */
    bool is_whole = name.size == 0 || ssc_str_starts(name, " (");
    return *ordinal != SSC_UNKNOWN && is_whole ? hardware : SSC_XLA_OTHER;
}

ssc_xla_line ssc_xla_line_named(ssc_xla_hardware hardware, ssc_str name)
{
    if (ssc_str_is(name, "Steps"))
        return SSC_XLA_STEPS;
    if (hardware == SSC_XLA_GPU)
        return ssc_str_starts(name, "Stream") ? SSC_XLA_STREAM : SSC_XLA_DERIVED;
    return ssc_str_is(name, "XLA Modules")     ? SSC_XLA_MODULES
           : ssc_str_is(name, "XLA Ops")       ? SSC_XLA_OPS
           : ssc_str_is(name, "Async XLA Ops") ? SSC_XLA_ASYNC_OPS
                                               : SSC_XLA_DERIVED;
}

/* The compiled program is the better witness, but only the text names a done's start. */
static ssc_xla_op describe(ssc_xla *xla, const ssc_xla_event *event, ssc_name name)
{
    ssc_str text = ssc_xla_str(xla, name), short_name = ssc_hlo_short_name(text);
    if (!ssc_str_starts(text, "%") && event->short_name && name == event->name)
        short_name = ssc_xla_str(xla, event->short_name);
    int64_t program_id = ssc_xla_number(event, SSC_XLA_PROGRAM);
    const ssc_hlo_op *compiled = ssc_hlo_find(&xla->programs, program_id, short_name);
    ssc_str category = ssc_xla_str(xla, ssc_xla_text(event, SSC_XLA_CATEGORY));
    return (ssc_xla_op){compiled ? *compiled : ssc_hlo_describe(short_name, text, category),
                        program_id, ssc_intern(&xla->names, short_name)};
}

uint32_t ssc_xla_op_of(ssc_xla *xla, const ssc_xla_event *event, ssc_name name)
{
    uint32_t op = SSC_INTERN_TUPLE(&xla->op_keys, ssc_xla_number(event, SSC_XLA_PROGRAM), name);
    if (op == xla->ops.count) {
        ssc_xla_op described = describe(xla, event, name);
        *SSC_PUSH(xla->arena, xla->ops) = described;
    }
    return op;
}

ssc_xla_rank ssc_xla_begin_rank(ssc_xla *xla, int64_t ordinal, int64_t global_id)
{
    ssc_capture *capture = ssc_reading_begin(xla->reading, xla->who.format);
    capture->who = xla->who;
    capture->who.device_index = ordinal;
    capture->who.lacks_accelerator = xla->device_count == 0 && !xla->may_lack_devices;
    capture->expects_device = xla->host->calls.count > 0;
    capture->base_ns = xla->base_ns;
    capture->tf_data_roots = xla->tf_data_roots;
    ssc_xla_rank rank = {xla, capture, global_id, .group_keys = {.arena = capture->arena}};
    ssc_xla_copy_threads(&rank);
    return rank;
}

ssc_name ssc_xla_rank_name(ssc_xla_rank *rank, ssc_name name)
{
    uint32_t *own = ssc_xla_cached(rank->capture->arena, &rank->name_of_name, name);
    if (*own == SSC_NONE)
        *own = ssc_capture_name(rank->capture, ssc_xla_str(rank->xla, name));
    return *own;
}

void ssc_xla_finish_rank(ssc_xla_rank *rank)
{
    ssc_xla *xla = rank->xla;
    ssc_xla_copy_host(rank);
    ssc_xla_take_allocations(rank);
    ssc_xla_find_default_group(rank);
    ssc_warn(xla->reading->notes, "limit_passed", xla->programs.tally.has_refused,
             "replica groups past the limits of %d devices in one collective and %d in a file "
             "were left unknown",
             SSC_HLO_MOST_DEVICES, SSC_HLO_MOST_LISTED);
    rank->capture->unusable_times += xla->unusable_times;
    xla->unusable_times = 0;
    rank->capture->is_cut = xla->is_cut;
    if (++xla->finished_count == xla->busy_device_count)
        ssc_arena_free(xla->host->arena);
    ssc_reading_finish(xla->reading, rank->capture);
}
