#include "planner/runs/header.h"

#define AT(member) offsetof(ssc_measured_run, member)

#define SETTING(name, ...) {#name " ", SSC_CELL_SETTING, AT(tuning.name)},

enum { LONGEST_HEADER = 64 };

static const ssc_run_field fields[] = {
    /* The rest of what measure, plan and predict write. */
    {"source idle idle_ns state_bytes activation_bytes limit_bytes fit mfu tokens_per_s problem "
     "time_low_ns time_high_ns tier measure_next remedy ",
     SSC_CELL_UNUSED, 0},
    {"row ", SSC_CELL_COUNT, AT(stated_row)},
    {"model model_name ", SSC_CELL_NAME, AT(model)},
    {"device gpu_type ", SSC_CELL_NAME, AT(device)},
    {"variant ", SSC_CELL_NAME, AT(workload.variant)},
    {"group ", SSC_CELL_NAME, AT(group)},
    {"gpus devices num_gpus world_size ", SSC_CELL_COUNT, AT(workload.gpus)},
    {"gpus_per_node devices_per_node ", SSC_CELL_COUNT, AT(workload.gpus_per_node)},
    {"global_batch global_batch_size gbs ", SSC_CELL_COUNT, AT(workload.global_batch)},
    {"seq_len seq_length sequence_length ", SSC_CELL_COUNT, AT(workload.seq_len)},
    {"precision ", SSC_CELL_PRECISION, AT(workload.precision)},
    {"flash flash_attention ", SSC_CELL_SWITCH, AT(workload.flash)},
    {"dp ", SSC_CELL_COUNT, AT(layout.dp)},
    {"tp mp ", SSC_CELL_COUNT, AT(layout.tp)},
    {"pp ", SSC_CELL_COUNT, AT(layout.pp)},
    {"vpp ", SSC_CELL_COUNT, AT(layout.vpp)},
    {"cp ", SSC_CELL_COUNT, AT(layout.cp)},
    {"ep ", SSC_CELL_COUNT, AT(layout.ep)},
    {"etp ", SSC_CELL_COUNT, AT(layout.etp)},
    {"op ", SSC_CELL_COUNT, AT(layout.op)},
    {"mbs micro_batch_size ", SSC_CELL_COUNT, AT(layout.mbs)},
    {"mbn mb micro_batches ", SSC_CELL_COUNT, AT(layout.mbn)},
    {"zero zero_stage ", SSC_CELL_ZERO_STAGE, AT(layout.zero)},
    {"sp ", SSC_CELL_SWITCH, AT(layout.sp)},
    {"recompute ", SSC_CELL_RECOMPUTE, AT(layout.recompute)},
    {"status ", SSC_CELL_OUTCOME, AT(outcome)},
    {"memory mem peak_mem peak_memory ", SSC_CELL_MEMORY, AT(memory_bytes)},
    {"time step_time iteration_time ", SSC_CELL_TIME, AT(time_ns)},
    {"total score ", SSC_CELL_TOTAL, AT(total_ns)},
    {"comp ", SSC_CELL_MEASURED_PART, AT(measured_ns[SSC_MEASURED_COMP])},
    {"dp_wait ", SSC_CELL_MEASURED_PART, AT(measured_ns[SSC_MEASURED_DP])},
    {"op_wait ", SSC_CELL_MEASURED_PART, AT(measured_ns[SSC_MEASURED_DP])},
    {"mp_wait tp_wait ", SSC_CELL_MEASURED_PART, AT(measured_ns[SSC_MEASURED_MP])},
    {"sp_wait ", SSC_CELL_MEASURED_PART, AT(measured_ns[SSC_MEASURED_MP])},
    {"ep_wait ", SSC_CELL_MEASURED_PART, AT(measured_ns[SSC_MEASURED_EP])},
    {"cp_wait ", SSC_CELL_MEASURED_PART, AT(measured_ns[SSC_MEASURED_CP])},
    {"pp_wait ", SSC_CELL_MEASURED_PART, AT(measured_ns[SSC_MEASURED_PP])},
    {"fw_compute forward ", SSC_CELL_ESTIMATED_PART, AT(estimated_ns[SSC_COST_FORWARD])},
    {"bw_compute backward ", SSC_CELL_ESTIMATED_PART, AT(estimated_ns[SSC_COST_BACKWARD])},
    {"dp_comm ", SSC_CELL_ESTIMATED_PART, AT(estimated_ns[SSC_COST_DP])},
    /* Later versions of SAPP-ND split this off DP_COMM. */
    {"dp_reduce ", SSC_CELL_ESTIMATED_PART, AT(estimated_ns[SSC_COST_DP])},
    {"mp_comm tp_comm ", SSC_CELL_ESTIMATED_PART, AT(estimated_ns[SSC_COST_TP])},
    {"ep_comm ", SSC_CELL_ESTIMATED_PART, AT(estimated_ns[SSC_COST_EP])},
    {"cp_comm ", SSC_CELL_ESTIMATED_PART, AT(estimated_ns[SSC_COST_CP])},
    {"pp_comm ", SSC_CELL_ESTIMATED_PART, AT(estimated_ns[SSC_COST_PP])},
    {"bubble ", SSC_CELL_ESTIMATED_PART, AT(estimated_ns[SSC_COST_BUBBLE])},
    {"stage_layers ", SSC_CELL_CUT, AT(tuning.cut)},
    SSC_SETTINGS(SETTING)};

const ssc_run_field ssc_recompute_time_field = {"recompute ", SSC_CELL_ESTIMATED_PART,
                                                AT(estimated_ns[SSC_COST_RECOMPUTE])};

static const struct {
    const char *spellings;
    bool is_time;
    double size;
} units[] = {
    {"ns ", true, 1},
    {"us ", true, 1e3},
    {"ms msec milliseconds ", true, 1e6},
    {"s sec seconds ", true, 1e9},
    {"bytes ", false, 1},
    {"mb ", false, 1e6},
    {"gb ", false, 1e9},
    {"mib ", false, 1 << 20},
    {"gib ", false, 1 << 30},
};

static bool is_among(const char *spellings, ssc_str word)
{
    for (const char *end; (end = strchr(spellings, ' ')); spellings = end + 1)
        if (ssc_str_equal((ssc_str){spellings, (size_t)(end - spellings)}, word))
            return true;
    return false;
}

static const ssc_run_field *field_named(ssc_str name)
{
    for (size_t i = 0; i < SSC_COUNT(fields); i++)
        if (is_among(fields[i].spellings, name))
            return &fields[i];
    return NULL;
}

/* To lower-case words joined by "_". `plain` has room for `text`. */
static ssc_str simplify(ssc_str text, char *plain)
{
    size_t size = 0;
    for (const char *at = text.at, *end = at + text.size; at < end;) {
        uint32_t c = 0;
        size_t length = ssc_utf8_decode(at, end, &c);
        if (c == 0xB5 || c == 0x3BC)
            plain[size++] = 'u';
        else if (c != 0xA0 && !strchr(" \t\r\n-_()[]/#*", *at))
            plain[size++] = ssc_lower(*at);
        else if (size && plain[size - 1] != '_')
            plain[size++] = '_';
        at += length ? length : 1;
    }
    return (ssc_str){plain, size - (size && plain[size - 1] == '_')};
}

static ssc_run_header with_unit(const ssc_run_field *field, ssc_str unit)
{
    if (field && field->kind == SSC_CELL_RECOMPUTE)
        field = &ssc_recompute_time_field;
    for (size_t i = 0; field && i < SSC_COUNT(units); i++)
        if (is_among(units[i].spellings, unit) &&
            (units[i].is_time ? field->kind >= SSC_CELL_TIME : field->kind == SSC_CELL_MEMORY))
            return (ssc_run_header){field, units[i].size};
    return (ssc_run_header){0};
}

ssc_run_header ssc_parse_run_header(ssc_str text)
{
    char plain[LONGEST_HEADER];
    if (text.size > sizeof plain)
        return (ssc_run_header){0};
    ssc_str name = simplify(text, plain);
    size_t unit_at = name.size;
    while (unit_at && plain[unit_at - 1] != '_')
        unit_at--;
    if (unit_at == 0 || field_named(name))
        return (ssc_run_header){field_named(name), 0};
    return with_unit(field_named((ssc_str){plain, unit_at - 1}),
                     (ssc_str){plain + unit_at, name.size - unit_at});
}
