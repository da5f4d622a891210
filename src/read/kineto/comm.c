#include "read/kineto/kineto.h"

#include "base/words.h"

static void describe(ssc_capture *capture, ssc_group_info *group, ssc_str description)
{
    if (group->description || description.size == 0 || ssc_str_is(description, "undefined"))
        return;
    group->description = ssc_copy_text(capture->arena, description);
    group->is_default = ssc_str_is(description, "default_pg");
}

static uint32_t group_named(ssc_capture *capture, ssc_str name)
{
    uint32_t index = ssc_capture_group(capture, name);
    ssc_group_info *group = &capture->groups.at[index];
    /* Files of early 2024 have no descriptions. */
    group->is_default |= !group->description && ssc_str_is(name, "0");
    return index;
}

static void read_group(ssc_capture *capture, ssc_json *json, const ssc_json_node *config)
{
    const ssc_json_node *name = ssc_json_get(config, "pg_name");
    if (!name)
        return;
    uint32_t index = group_named(capture, ssc_json_text(json, name));
    ssc_group_info *group = &capture->groups.at[index];
    describe(capture, group, ssc_json_text(json, ssc_json_get(config, "pg_desc")));
    ssc_members members =
        ssc_parse_members(capture->arena, ssc_json_raw(ssc_json_get(config, "ranks")),
                          ssc_json_integer(ssc_json_get(config, "pg_size")));
    if (members.known || !group->members.known)
        group->members = members;
}

void ssc_kineto_distributed_info(ssc_capture *capture, ssc_json *json, const ssc_json_node *info)
{
    capture->who.rank = ssc_json_integer(ssc_json_get(info, "rank"));
    capture->who.world_size = ssc_json_integer(ssc_json_get(info, "world_size"));
    capture->expects_device |= ssc_str_is(ssc_json_raw(ssc_json_get(info, "backend")), "nccl");
    const ssc_json_node *configs = ssc_json_get(info, "pg_config");
    SSC_JSON_EACH(config, configs)
        read_group(capture, json, config);
}

/* By PyTorch's name for the type or by its C++ name. */
static int64_t element_bytes(ssc_str type)
{
    static const struct {
        const char *pattern;
        int64_t size_bytes;
    } types[] = {
        {"*ComplexDouble", 16},
        {"*complex<double>", 16},
        {"*ComplexHalf", 4},
        {"*Complex*", 8},
        {"*Float8*", 1},
        {"*Float4*", 1},
        {"*Float16", 2},
        {"*Half", 2},
        {"*Short*", 2},
        {"*Int16", 2},
        {"*Long*", 8},
        {"*Int64", 8},
        {"Double", 8},
        {"Float", 4},
        {"*Int", 4},
        {"*Int32", 4},
        {"*Int8", 1},
        {"*Char", 1},
        {"Byte", 1},
        {"Bool", 1},
    };
    char name[48] = "";
    if (type.size < sizeof name)
        memcpy(name, type.at, type.size);
    for (size_t i = 0; i < SSC_COUNT(types); i++)
        if (ssc_glob(types[i].pattern, name))
            return types[i].size_bytes;
    return SSC_UNKNOWN;
}

static int64_t size_bytes(int64_t elements, ssc_str type)
{
    int64_t each_bytes = element_bytes(type);
    return elements >= 0 && each_bytes > 0 ? ssc_multiply_capped(elements, each_bytes)
                                           : SSC_UNKNOWN;
}

static int64_t integer_arg(const ssc_json_node *args, const char *key)
{
    return ssc_json_integer(ssc_json_get(args, key));
}

static uint32_t group_of(ssc_capture *capture, ssc_json *json, const ssc_json_node *args)
{
    ssc_str name = ssc_json_text(json, ssc_json_get(args, "Process Group Name"));
    if (name.size == 0)
        return SSC_NONE;
    uint32_t index = group_named(capture, name);
    ssc_group_info *group = &capture->groups.at[index];
    describe(capture, group, ssc_json_text(json, ssc_json_get(args, "Process Group Description")));
    int64_t size = integer_arg(args, "Group size");
    if (group->members.size == 0)
        group->members = ssc_parse_members(
            capture->arena, ssc_json_raw(ssc_json_get(args, "Process Group Ranks")), size);
    if (!group->members.known && size != SSC_UNKNOWN)
        group->members = ssc_members_regular(integer_arg(args, "Global rank start"),
                                             integer_arg(args, "Global rank stride"), size);
    return index;
}

/* PyTorch 2.16 writes only "Rank", which on the record of a message is the peer's place in the
 * group. */
static void read_peer(ssc_comm_info *info, const ssc_json_node *args)
{
    info->peer = integer_arg(args, info->op == SSC_OP_SEND ? "Dst Rank" : "Src Rank");
    info->peer_in_group = info->peer < 0;
    if (info->peer_in_group)
        info->peer = integer_arg(args, "Rank");
}

uint32_t ssc_kineto_collective(ssc_capture *capture, ssc_json *json, const ssc_json_node *args)
{
    ssc_str name = ssc_json_raw(ssc_json_get(args, "Collective name"));
    if (ssc_str_is(name, "wait") || (name.size == 0 && !ssc_json_get(args, "Process Group Name")))
        return 0;
    ssc_comm_info info = SSC_BLANK_COMM;
    info.op = ssc_op_in_name(name);
    info.group = group_of(capture, json, args);
    info.size_bytes =
        size_bytes(ssc_max(integer_arg(args, "In msg nelems"), integer_arg(args, "Out msg nelems")),
                   ssc_json_raw(ssc_json_get(args, "dtype")));
    /* Each rank counts its sends and receives on its own, so their numbers pair nothing. */
    if (ssc_op_is_one_way(info.op))
        read_peer(&info, args);
    else if (info.op != SSC_OP_UNKNOWN && info.op != SSC_OP_SEND_RECV)
        info.sequence = integer_arg(args, "Seq");
    return ssc_capture_comm(capture, info);
}

/* The text of string number `index` in an array of plain strings. */
static ssc_str nth_string(ssc_str array, size_t index)
{
    size_t quotes = 0, start = 0;
    for (size_t i = 0; i < array.size; i++) {
        if (array.at[i] != '"')
            continue;
        if (quotes++ == 2 * index + 1)
            return (ssc_str){array.at + start, i - start};
        start = i + 1;
    }
    return ssc_str_of("");
}

/* Of the first tensor in "[[4, 64], ...]". */
static int64_t first_tensor_elements(ssc_str shapes)
{
    const char *close = ssc_str_find(shapes, "]");
    if (!close)
        return SSC_UNKNOWN;
    ssc_str shape = {shapes.at, (size_t)(close - shapes.at)};
    int64_t elements = 1;
    for (int64_t extent; (extent = ssc_take_digits(&shape)) != SSC_UNKNOWN;)
        elements = ssc_multiply_capped(elements, extent);
    return elements;
}

uint32_t ssc_kineto_host_collective(ssc_capture *capture, ssc_str name, const ssc_json_node *args)
{
    enum { PEER_INPUT = 2 }; /* after the tensors and the group */
    ssc_comm_info info = SSC_BLANK_COMM;
    info.op = ssc_op_in_name(name);
    if (!ssc_str_starts(name, "c10d::")) {
        info.size_bytes =
            size_bytes(first_tensor_elements(ssc_json_raw(ssc_json_get(args, "Input Dims"))),
                       nth_string(ssc_json_raw(ssc_json_get(args, "Input type")), 0));
        info.size_is_shard = info.op == SSC_OP_ALL_GATHER;
    } else if (ssc_op_is_one_way(info.op) && !ssc_str_find(name, "any_source")) {
        ssc_str inputs = ssc_json_raw(ssc_json_get(args, "Concrete Inputs"));
        info.peer = ssc_parse_integer(nth_string(inputs, PEER_INPUT));
        info.peer_in_group = true;
    }
    return ssc_capture_comm(capture, info);
}
