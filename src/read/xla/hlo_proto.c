/* Takes the collectives and the devices out of a compiled program. Field numbers are those of XLA's
 * hlo.proto and xla_data.proto, as of jaxlib 0.10. */
#include "read/xla/hlo.h"

#include <inttypes.h>

enum { PROTO_MODULE = 1, MODULE_COMPUTATION = 3, MODULE_ASSIGNMENT = 15 };
enum { COMPUTATION_INSTRUCTION = 2 };
enum { NAME = 1, OPCODE = 2, SHAPE = 3, IS_HOST_TRANSFER = 47 };
enum { OLD_GROUP = 49, PAIR = 52, DEVICE_LIST = 87, IOTA_LIST = 92, MESH_LIST = 93 };
enum { SHAPE_TYPE = 2, SHAPE_SIZES = 3, SHAPE_MEMBER = 4, DEEPEST_TUPLE = 8 };

ssc_hlo_programs ssc_hlo_programs_new(ssc_arena *arena)
{
    return (ssc_hlo_programs){.arena = arena,
                              .texts = {.arena = arena},
                              .keys = {.arena = arena},
                              .assignment_of_program = {.arena = arena},
                              .mesh_lists = {.arena = arena}};
}

/* ---- Sizes ---- */

static int64_t shape_bits(ssc_arena *arena, ssc_str shape, int depth)
{
    /* By PrimitiveType. Tuples and tokens have no size of their own. */
    static const uint8_t type_bits[] = {0, 8, 8,  16, 32, 64,  8, 16, 32, 64, 16, 32, 64,
                                        0, 0, 64, 16, 0,  128, 8, 8,  4,  4,  8,  8,  8,
                                        2, 2, 8,  8,  1,  1,   4, 8,  0,  6,  6};
    uint64_t type = ssc_pb_get(shape, SHAPE_TYPE).value;
    int64_t bits = type < SSC_COUNT(type_bits) ? type_bits[type] : 0;
    ssc_numbers sizes = ssc_pb_repeated(arena, shape, SHAPE_SIZES);
    SSC_EACH(size, sizes)
        bits = ssc_multiply_capped(bits, ssc_max(*size, 0));
    for (ssc_pb_field field; depth < DEEPEST_TUPLE && ssc_pb_next(&shape, &field);)
        if (field.number == SHAPE_MEMBER)
            bits = ssc_add_capped(bits, shape_bits(arena, field.bytes, depth + 1));
    return bits;
}

/* A start's shape is a tuple of operands, results and context; but an all-reduce's is its result.
 */
static int64_t size_bytes_of(ssc_arena *arena, const ssc_hlo_op *op, ssc_str shape)
{
    int64_t bits = 0;
    if (op->stage != SSC_HLO_START || op->op == SSC_OP_ALL_REDUCE)
        bits = shape_bits(arena, shape, 0);
    else
        for (ssc_pb_field field; ssc_pb_next(&shape, &field);)
            if (field.number == SHAPE_MEMBER)
                bits = ssc_max(bits, shape_bits(arena, field.bytes, 1));
    return bits && bits < INT64_MAX ? bits / 8 : SSC_UNKNOWN;
}

/* ---- Groups, all written as explicit lists or in the iota form ---- */

static void add_numbers(ssc_text *text, const char *opener, ssc_numbers numbers, const char *closer)
{
    ssc_text_printf(text, "%s", opener);
    SSC_EACH(number, numbers)
        ssc_text_printf(text, "%s%" PRId64, number == numbers.at ? "" : ",", *number);
    ssc_text_printf(text, "%s", closer);
}

static void add_group(ssc_text *text, ssc_numbers members)
{
    add_numbers(text, text->count ? ",{" : "{", members, "}");
}

static void add_iota(ssc_text *text, ssc_str iota)
{
    enum { GROUP_COUNT = 1, GROUP_SIZE, SIZES, ORDER };
    ssc_text_printf(text, "[%" PRIu64 ",%" PRIu64 "]", ssc_pb_get(iota, GROUP_COUNT).value,
                    ssc_pb_get(iota, GROUP_SIZE).value);
    add_numbers(text, "<=[", ssc_pb_repeated(text->arena, iota, SIZES), "]");
    add_numbers(text, "T(", ssc_pb_repeated(text->arena, iota, ORDER), ")");
}

static void add_device_list(ssc_text *text, ssc_str list)
{
    enum { GROUP = 1, IOTA = 2, GROUP_MEMBERS = 1 };
    for (ssc_pb_field field; ssc_pb_next(&list, &field);) {
        if (field.number == GROUP)
            add_group(text, ssc_pb_repeated(text->arena, field.bytes, GROUP_MEMBERS));
        else if (field.number == IOTA)
            add_iota(text, field.bytes);
    }
}

/* The device at each place of a mesh; none if each is at its own. */
static ssc_numbers mesh_devices(ssc_arena *arena, ssc_hlo_tally *tally, ssc_str mesh)
{
    enum { DEVICES = 2, IOTA = 3, IOTA_SIZES = 1, IOTA_ORDER = 2 };
    ssc_str iota = ssc_pb_get(mesh, IOTA).bytes;
    return iota.size ? ssc_hlo_iota(arena, tally, ssc_pb_repeated(arena, iota, IOTA_SIZES),
                                    ssc_pb_repeated(arena, iota, IOTA_ORDER))
                     : ssc_pb_repeated(arena, mesh, DEVICES);
}

/* The mesh's axes, with the `chosen` ones last. */
static ssc_numbers chosen_last(ssc_arena *arena, ssc_numbers chosen, size_t axis_count)
{
    ssc_map is_chosen = {.arena = arena};
    SSC_EACH(axis, chosen)
        ssc_map_at(&is_chosen, *axis);
    ssc_numbers order = {0};
    for (int64_t axis = 0; axis < (int64_t)axis_count; axis++)
        if (!ssc_map_find(&is_chosen, axis))
            *SSC_PUSH(arena, order) = axis;
    SSC_EACH(axis, chosen)
        *SSC_PUSH(arena, order) = *axis;
    return order;
}

/* Groups that run along some axes of a mesh. Returns the axis's name if there is just one. */
static ssc_str add_mesh_list(ssc_text *text, ssc_hlo_tally *tally, ssc_str list)
{
    enum { MESH = 1, CHOICE = 2, CHOICE_AXIS = 1, CHOICE_PART = 2 };
    enum { MESH_AXIS = 1, AXIS_NAME = 1, AXIS_SIZE = 2 };
    ssc_arena *arena = text->arena;
    ssc_str mesh = ssc_pb_get(list, MESH).bytes, name = ssc_str_of("");
    ssc_numbers devices = mesh_devices(arena, tally, mesh), chosen = {0}, sizes = {0};
    ssc_pb_field field;
    while (ssc_pb_next(&list, &field)) {
        if (field.number == CHOICE && ssc_pb_get(field.bytes, CHOICE_PART).has_payload)
            return name;
        if (field.number == CHOICE)
            *SSC_PUSH(arena, chosen) = (int64_t)ssc_pb_get(field.bytes, CHOICE_AXIS).value;
    }
    while (ssc_pb_next(&mesh, &field)) {
        if (field.number != MESH_AXIS)
            continue;
        if (chosen.count == 1 && chosen.at[0] == (int64_t)sizes.count)
            name = ssc_pb_get(field.bytes, AXIS_NAME).bytes;
        *SSC_PUSH(arena, sizes) = (int64_t)ssc_pb_get(field.bytes, AXIS_SIZE).value;
    }
    ssc_numbers ids = ssc_hlo_iota(arena, tally, sizes, chosen_last(arena, chosen, sizes.count));
    size_t size = 1;
    for (size_t i = 0; ids.count && sizes.count && i < chosen.count; i++)
        size *= (size_t)sizes.at[chosen.at[i]];
    for (size_t i = 0; devices.count == ids.count && i < ids.count; i++)
        ids.at[i] = devices.at[ids.at[i]];
    for (size_t first = 0; first < ids.count; first += size)
        add_group(text, (ssc_numbers){ids.at + first, size, size});
    return name;
}

static ssc_str keep_groups(ssc_hlo_programs *programs, const char *groups)
{
    ssc_name kept = ssc_intern(&programs->texts, ssc_str_of(groups));
    return ssc_str_of(ssc_name_text(&programs->texts, kept));
}

static void read_mesh_list(ssc_hlo_programs *programs, ssc_arena *scratch, ssc_hlo_op *op,
                           ssc_str list)
{
    ssc_name known = ssc_intern(&programs->mesh_lists, list);
    if (known == programs->mesh_meanings.count) {
        ssc_text text = {.arena = scratch};
        ssc_str axis = add_mesh_list(&text, &programs->tally, list);
        ssc_hlo_op meaning = {.groups = keep_groups(programs, ssc_text_string(&text))};
        if (axis.size)
            meaning.axis = ssc_format(programs->arena, "mesh_%s", ssc_copy_text(scratch, axis));
        *SSC_PUSH(programs->arena, programs->mesh_meanings) = meaning;
    }
    op->groups = programs->mesh_meanings.at[known].groups;
    op->axis = programs->mesh_meanings.at[known].axis;
}

static void read_groups(ssc_hlo_programs *programs, ssc_arena *scratch, ssc_hlo_op *op,
                        ssc_str instruction)
{
    ssc_text text = {.arena = scratch};
    ssc_str mesh_list = {0};
    for (ssc_pb_field field; ssc_pb_next(&instruction, &field);) {
        op->are_pairs |= field.number == PAIR;
        if (field.number == PAIR)
            ssc_text_printf(&text, "{%" PRIu64 ",%" PRIu64 "}", ssc_pb_get(field.bytes, 1).value,
                            ssc_pb_get(field.bytes, 2).value);
        else if (field.number == OLD_GROUP)
            add_group(&text, ssc_pb_repeated(scratch, field.bytes, 1));
        else if (field.number == DEVICE_LIST && text.count == 0)
            add_device_list(&text, field.bytes);
        else if (field.number == IOTA_LIST && text.count == 0)
            add_iota(&text, field.bytes);
        else if (field.number == MESH_LIST)
            mesh_list = field.bytes;
    }
    if (mesh_list.at && text.count == 0)
        read_mesh_list(programs, scratch, op, mesh_list);
    else /* No groups at all means one group of every device. */
        op->groups = keep_groups(programs, text.count ? ssc_text_string(&text) : "{}");
}

/* ---- Programs ---- */

static uint32_t key_of(ssc_hlo_programs *programs, int64_t program_id, ssc_str name)
{
    uint32_t key =
        SSC_INTERN_TUPLE(&programs->keys, program_id, ssc_intern(&programs->texts, name));
    if (key == programs->collectives.count)
        *SSC_PUSH(programs->arena, programs->collectives) = (ssc_hlo_op){0};
    return key;
}

/* An async-start wraps a computation of one instruction, which comes earlier in the module and is
 * named in the start's list of called computations. */
typedef struct {
    ssc_hlo_programs *programs;
    int64_t program_id;
    ssc_map collective_of_computation;
} module_reader;

static uint32_t read_async_start(module_reader *reader, ssc_str instruction)
{
    enum { CALLED = 38 };
    ssc_hlo_programs *programs = reader->programs;
    ssc_map *wrapped = &reader->collective_of_computation;
    ssc_numbers called = ssc_pb_repeated(wrapped->arena, instruction, CALLED);
    uint32_t inner = called.count ? ssc_map_get(wrapped, called.at[0]) : SSC_NONE;
    if (inner == SSC_NONE)
        return SSC_NONE;
    uint32_t key = key_of(programs, reader->program_id, ssc_pb_get(instruction, NAME).bytes);
    programs->collectives.at[key] = programs->collectives.at[inner];
    programs->collectives.at[key].stage = SSC_HLO_START;
    return key;
}

/* Returns the key of a collective, or SSC_NONE. */
static uint32_t read_instruction(module_reader *reader, ssc_str instruction)
{
    ssc_hlo_programs *programs = reader->programs;
    ssc_str opcode = ssc_pb_get(instruction, OPCODE).bytes;
    if (ssc_str_is(opcode, "async-start"))
        return read_async_start(reader, instruction);
    ssc_hlo_op op = ssc_hlo_from_opcode(opcode);
    if (op.kind != SSC_HLO_COLLECTIVE || op.stage == SSC_HLO_DONE ||
        ssc_pb_get(instruction, IS_HOST_TRANSFER).value)
        return SSC_NONE;
    ssc_arena *scratch = ssc_arena_child(programs->arena);
    op.size_bytes = size_bytes_of(scratch, &op, ssc_pb_get(instruction, SHAPE).bytes);
    op.size_is_shard = op.op == SSC_OP_REDUCE_SCATTER && op.stage == SSC_HLO_WHOLE;
    if (!ssc_op_is_one_way(op.op))
        read_groups(programs, scratch, &op, instruction);
    ssc_arena_free(scratch);
    uint32_t key = key_of(programs, reader->program_id, ssc_pb_get(instruction, NAME).bytes);
    programs->collectives.at[key] = op;
    return key;
}

static void read_computation(module_reader *reader, ssc_str computation)
{
    enum { ID = 5 };
    int64_t id = (int64_t)ssc_pb_get(computation, ID).value;
    for (ssc_pb_field field; ssc_pb_next(&computation, &field);) {
        uint32_t key = field.number == COMPUTATION_INSTRUCTION
                           ? read_instruction(reader, field.bytes)
                           : SSC_NONE;
        if (key != SSC_NONE)
            *ssc_map_at(&reader->collective_of_computation, id) = key;
    }
}

/* Devices are listed partition by partition, and numbered replica by replica. */
static void read_assignment(ssc_hlo_programs *programs, ssc_arena *scratch, int64_t program_id,
                            ssc_str assignment)
{
    enum { PARTITION = 3, PARTITION_DEVICES = 1 };
    SSC_VEC(ssc_numbers) partitions = {0};
    for (ssc_pb_field field; ssc_pb_next(&assignment, &field);) {
        if (field.number != PARTITION)
            continue;
        ssc_numbers devices = ssc_pb_repeated(scratch, field.bytes, PARTITION_DEVICES);
        if (partitions.count && devices.count != partitions.at[0].count)
            return;
        *SSC_PUSH(scratch, partitions) = devices;
    }
    ssc_numbers ids = {0};
    for (size_t replica = 0; partitions.count && replica < partitions.at[0].count; replica++)
        SSC_EACH(partition, partitions)
            *SSC_PUSH(programs->arena, ids) = partition->at[replica];
    *ssc_map_at(&programs->assignment_of_program, program_id) =
        (uint32_t)programs->assignments.count;
    *SSC_PUSH(programs->arena, programs->assignments) = ids;
}

void ssc_hlo_add_program(ssc_hlo_programs *programs, int64_t program_id, ssc_str hlo_proto)
{
    ssc_arena *scratch = ssc_arena_child(programs->arena);
    module_reader reader = {programs, program_id, {.arena = scratch}};
    ssc_str module = ssc_pb_get(hlo_proto, PROTO_MODULE).bytes;
    for (ssc_pb_field field; ssc_pb_next(&module, &field);) {
        if (field.number == MODULE_COMPUTATION)
            read_computation(&reader, field.bytes);
        else if (field.number == MODULE_ASSIGNMENT)
            read_assignment(programs, scratch, program_id, field.bytes);
    }
    ssc_arena_free(scratch);
}

const ssc_hlo_op *ssc_hlo_find(ssc_hlo_programs *programs, int64_t program_id, ssc_str name)
{
    uint32_t key = key_of(programs, program_id, name);
    const ssc_hlo_op *op = &programs->collectives.at[key];
    return op->kind == SSC_HLO_COLLECTIVE ? op : NULL;
}

ssc_numbers ssc_hlo_assignment(const ssc_hlo_programs *programs, int64_t program_id)
{
    uint32_t index = ssc_map_get(&programs->assignment_of_program, program_id);
    return index != SSC_NONE ? programs->assignments.at[index] : (ssc_numbers){0};
}
