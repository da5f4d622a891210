/* HCCL's collectives. One is named like "hcom_allReduce__586_12_1": the operation, the last three
 * digits of its group's hash, and how many of the group's operations were recorded before it. */
#include "io/json/json.h"
#include "read/ascend/rank.h"

#include <inttypes.h>

int64_t ssc_ascend_size_bytes(int64_t count, ssc_str data_type)
{
    /* Every type has its width in its name: FP32, BFP16, HIF8, FP8E4M3. */
    int64_t bits = ssc_take_digits(&data_type);
    return count >= 0 && bits >= 8 && bits <= 128 ? ssc_multiply_capped(count, bits / 8)
                                                  : SSC_UNKNOWN;
}

void ssc_ascend_add_route(ssc_ascend_collective *collective, int64_t source, int64_t target)
{
    /* The source is the rank itself. A task without a peer has the same target, or -1 unsigned. */
    if (!ssc_is_rank(source))
        return;
    collective->own_position = source;
    if (ssc_is_rank(target) && target != source)
        collective->peer_position = target;
}

typedef struct {
    ssc_str operation;
    int64_t digits, count; /* or SSC_UNKNOWN */
} name_parts;

static name_parts split_name(const char *name)
{
    const char *gap = strstr(name, "__");
    if (!gap || !ssc_is_digit(gap[2]))
        return (name_parts){ssc_str_of(name), SSC_UNKNOWN, SSC_UNKNOWN};
    ssc_str rest = ssc_str_of(gap);
    name_parts parts = {{name, (size_t)(gap - name)}, ssc_take_digits(&rest), SSC_UNKNOWN};
    /* One that started before the recording is counted -1. */
    if (!ssc_str_starts(rest, "_-"))
        parts.count = ssc_take_digits(&rest);
    return parts;
}

/* ---- Groups ---- */

bool ssc_ascend_admits_group(const ssc_ascend_rank *rank, size_t count)
{
    ssc_warn(rank->capture->notes, "limit_passed", count >= SSC_ASCEND_MOST_GROUPS,
             "groups past the limit of %d on a rank were not distinguished",
             SSC_ASCEND_MOST_GROUPS);
    return count < SSC_ASCEND_MOST_GROUPS;
}

/* The whole hashes that communication.json gives, by the collective's name. */
typedef struct {
    ssc_names names;
    SSC_VEC(const char *) hashes; /* NULL where two groups have a collective of one name */
} hash_index;

static void index_key(hash_index *index, ssc_str key)
{
    const char *at = ssc_str_find(key, "@");
    if (!at)
        return;
    size_t name_size = (size_t)(at - key.at);
    const char *hash =
        ssc_copy_text(index->names.arena, (ssc_str){at + 1, key.size - name_size - 1});
    ssc_name name = ssc_intern(&index->names, (ssc_str){key.at, name_size});
    if (name == index->hashes.count)
        *SSC_PUSH(index->names.arena, index->hashes) = hash;
    else if (!ssc_same_text(index->hashes.at[name], hash))
        index->hashes.at[name] = NULL;
}

/* {"step50": {"collective": {"NAME@HASH": ...}}}. The file can be large, and only its keys matter.
 */
static bool index_object(hash_index *index, ssc_json *json, int depth)
{
    if (depth == 0 || !ssc_json_accept(json, '{'))
        return ssc_json_skip(json);
    for (ssc_str key; !ssc_json_accept(json, '}'); ssc_json_accept(json, ',')) {
        if (!ssc_json_key(json, &key))
            return false;
        index_key(index, key);
        if (!index_object(index, json, depth - 1))
            return false;
    }
    return true;
}

static hash_index read_hashes(const ssc_ascend_rank *rank)
{
    ssc_arena *arena = rank->capture->arena;
    hash_index index = {.names = {.arena = arena}};
    ssc_source *source = ssc_ascend_open(arena, rank->folder->communication);
    ssc_json *json = source ? ssc_json_open(arena, source) : NULL;
    if (json && !index_object(&index, json, 3))
        ssc_warn(rank->capture->notes, "companion_unusable", 1,
                 "communication.json: byte %" PRIu64 ": %s; the rest was ignored",
                 ssc_json_offset(json),
                 json->excess ? ssc_json_say_excess(json) : "not valid JSON");
    return index;
}

static const char *hash_named(hash_index *index, const char *name)
{
    ssc_name found = ssc_intern(&index->names, ssc_str_of(name));
    return found < index->hashes.count ? index->hashes.at[found] : NULL;
}

static uint32_t group_with_hash(ssc_ascend_rank *rank, uint64_t hash)
{
    SSC_EACH(declared, rank->declared)
        if (declared->hash == hash)
            return declared->group;
    ssc_capture *capture = rank->capture;
    return ssc_capture_group(capture, ssc_str_of(ssc_format(capture->arena, "%" PRIu64, hash)));
}

/* Where digits fit several groups, those of one member lose: they have no one to talk to. */
static uint32_t group_with_digits(ssc_ascend_rank *rank, int64_t digits)
{
    ssc_capture *capture = rank->capture;
    uint32_t found = SSC_NONE;
    int shared_count = 0;
    SSC_EACH(declared, rank->declared) {
        if (declared->hash % 1000 != (uint64_t)digits)
            continue;
        bool is_shared = capture->groups.at[declared->group].members.size != 1;
        shared_count += is_shared;
        found = is_shared || found == SSC_NONE ? declared->group : found;
    }
    if (found != SSC_NONE && shared_count <= 1)
        return found;
    ssc_warn(capture->notes, "group_ambiguous", shared_count > 1,
             "the hashes of several groups end in %03" PRId64
             ", so their collectives cannot be distinguished; record at Level1",
             digits);
    return ssc_capture_group(capture, ssc_str_of(ssc_format(capture->arena, "%03" PRId64, digits)));
}

static uint32_t group_of(ssc_ascend_rank *rank, const char *id, int64_t digits)
{
    /* Older timelines put an index of their own where newer ones have the id. */
    if (id && (digits == SSC_UNKNOWN || ssc_ascend_hash(id) % 1000 == (uint64_t)digits))
        return group_with_hash(rank, ssc_ascend_hash(id));
    return digits != SSC_UNKNOWN ? group_with_digits(rank, digits) : SSC_NONE;
}

static void learn_about_group(ssc_group_info *group, const ssc_ascend_collective *collective)
{
    group->own_position = ssc_known_or(group->own_position, collective->own_position);
    if (group->members.size == 0)
        group->members = ssc_members_regular(SSC_UNKNOWN, SSC_UNKNOWN, collective->group_size);
}

/* ---- Operations ---- */

static void set_size(ssc_comm_info *info, const ssc_ascend_collective *collective,
                     ssc_str operation)
{
    /* One count cannot describe the forms whose parts vary, such as alltoallv and allGatherV. */
    const char *end = operation.at + operation.size;
    bool varies = info->op != SSC_OP_RECV && operation.size > 1 &&
                  (ssc_lower(end[-1]) == 'v' || (end[-2] == 'v' && end[-1] == 'c'));
    if (varies || info->op == SSC_OP_SEND_RECV)
        return;
    info->size_bytes = collective->size_bytes;
    info->size_is_shard = info->op == SSC_OP_ALL_GATHER || info->op == SSC_OP_REDUCE_SCATTER ||
                          info->op == SSC_OP_ALL_TO_ALL;
}

static void describe(ssc_ascend_rank *rank, const ssc_ascend_collective *collective,
                     hash_index *index)
{
    ssc_capture *capture = rank->capture;
    ssc_span *span = &capture->work.at[collective->work];
    const char *name = ssc_name_text(&capture->names, span->name);
    const char *hash = hash_named(index, name);
    name_parts parts = split_name(name);

    ssc_comm_info info = SSC_BLANK_COMM;
    info.op = ssc_op_in_name(parts.operation);
    info.group = group_of(rank, hash ? hash : collective->group_id, parts.digits);
    info.sequence = parts.count;
    set_size(&info, collective, parts.operation);
    if (ssc_op_is_one_way(info.op)) {
        info.peer = collective->peer_position;
        info.peer_in_group = true;
    }
    if (info.group != SSC_NONE)
        learn_about_group(&capture->groups.at[info.group], collective);
    span->comm = ssc_capture_comm(capture, info);
    span->name = ssc_capture_name(capture, parts.operation);
}

/* Sends and receives are counted too, and members differ in how many they make. The count also
 * starts again with each recording, which the number of its first step tells from the others. */
static void make_counts_comparable(const ssc_ascend_rank *rank)
{
    ssc_capture *capture = rank->capture;
    bool *is_uneven = SSC_NEW(capture->arena, bool, capture->groups.count);
    SSC_EACH(info, capture->comms)
        if (info->group != SSC_NONE && ssc_op_is_point_to_point(info->op))
            is_uneven[info->group] = true;
    int64_t base = ssc_multiply_capped(ssc_max(rank->first_step, 0), 1000000000);
    SSC_EACH(info, capture->comms)
        if (info->sequence != SSC_UNKNOWN)
            info->sequence = info->group == SSC_NONE || is_uneven[info->group]
                                 ? SSC_UNKNOWN
                                 : ssc_add_capped(base, info->sequence);
}

void ssc_ascend_describe_collectives(ssc_ascend_rank *rank)
{
    if (rank->collectives.count == 0)
        return;
    hash_index index = read_hashes(rank);
    SSC_EACH(collective, rank->collectives)
        describe(rank, collective, &index);
    make_counts_comparable(rank);
}
