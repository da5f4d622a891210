/* The rank, the size of the job and the groups, from the small JSON files of a rank's folder. They
 * hold environment variables too, so no message quotes their text. */
#include "base/number.h"
#include "io/json/document.h"
#include "io/source.h"
#include "read/ascend/rank.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

uint64_t ssc_ascend_hash(const char *id)
{
    if (id[strspn(id, "0123456789")] == '\0')
        return strtoull(id, NULL, 10);
    uint32_t high = 0, low = 0;
    for (const unsigned char *c = (const unsigned char *)id; *c; c++) {
        high = 29 * high + *c;
        low = 131 * low + *c;
    }
    return (uint64_t)high << 32 | low;
}

static json_t *parse(ssc_ascend_rank *rank, const char *title, ssc_str text)
{
    json_error_t fault;
    json_t *json = ssc_try_json(rank->capture->arena, ssc_str_without_bom(text), 0, &fault);
    if (!json && json_error_code(&fault) == json_error_stack_overflow)
        ssc_warn(rank->capture->notes, "companion_unusable", 1,
                 "%s: byte %d: brackets nest deeper than the limit of %d; it was ignored", title,
                 fault.position, JSON_PARSER_MAX_DEPTH);
    else if (!json)
        ssc_warn(rank->capture->notes, "companion_unusable", 1,
                 "%s: byte %d: not valid JSON; it was ignored", title, fault.position);
    return json;
}

static json_t *load(ssc_ascend_rank *rank, const char *path)
{
    ssc_source *source = ssc_ascend_open(rank->capture->arena, path);
    if (!source)
        return NULL;
    ssc_str text;
    if (ssc_read_whole_file(rank->capture->arena, source, SSC_LARGEST_DOCUMENT_BYTES, &text))
        return parse(rank, ssc_base_name(path), text);
    ssc_warn(rank->capture->notes, "companion_unusable", 1,
             "%s is larger than the limit of %d MiB; it was ignored", ssc_base_name(path),
             SSC_LARGEST_DOCUMENT_BYTES >> 20);
    return NULL;
}

/* Scripts write 3 as "3" too, when they take it from the environment, or as 3.0. */
static int64_t integer_or(const json_t *json, int64_t fallback)
{
    double number = json_is_number(json) ? json_number_value(json)
                    : json_is_string(json)
                        ? (double)ssc_parse_integer(ssc_str_of(json_string_value(json)))
                        : -1;
    return number >= 0 && number < 1e18 && number == floor(number) ? (int64_t)number : fallback;
}

static ssc_members members_of(ssc_arena *arena, const json_t *list)
{
    int64_t *ranks = SSC_NEW(arena, int64_t, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++)
        ranks[i] = integer_or(json_array_get(list, i), SSC_UNKNOWN);
    return ssc_members_of(arena, ranks, json_array_size(list));
}

/* The framework's names repeat, so the digits that end the hash, by which the names of collectives
 * refer to a group, are added: "tp_035". */
static void declare_group(ssc_ascend_rank *rank, const char *id, const json_t *entry)
{
    if (!ssc_ascend_admits_group(rank, rank->declared.count))
        return;
    ssc_capture *capture = rank->capture;
    uint64_t hash = ssc_ascend_hash(id);
    const char *purpose = json_string_value(json_object_get(entry, "group_name"));
    const char *name =
        ssc_format(capture->arena, "%s_%03" PRIu64, purpose ? purpose : "group", hash % 1000);
    uint32_t index = ssc_capture_group(capture, ssc_str_of(name));
    *SSC_PUSH(capture->arena, rank->declared) = (ssc_ascend_declared){hash, index};

    ssc_group_info *group = &capture->groups.at[index];
    group->description = purpose;
    group->is_default = ssc_same_text(purpose, "default_group");
    group->members = members_of(capture->arena, json_object_get(entry, "global_ranks"));
    group->own_position = integer_or(json_object_get(entry, "group_rank"), SSC_UNKNOWN);
    capture->who.rank =
        ssc_known_or(capture->who.rank, ssc_member_at(&group->members, group->own_position));
}

static void take_entry(ssc_ascend_rank *rank, const char *key, json_t *value)
{
    ssc_identity *who = &rank->capture->who;
    if (strcmp(key, "distributed_args") == 0) {
        who->rank =
            ssc_known_or(who->rank, integer_or(json_object_get(value, "rank"), SSC_UNKNOWN));
        who->world_size = integer_or(json_object_get(value, "world_size"), who->world_size);
    } else if (strcmp(key, "parallel_group_info") == 0 && rank->declared.count == 0) {
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
            declare_group(rank, json_object_iter_key(at), json_object_iter_value(at));
    }
}

void ssc_ascend_add_metadata(ssc_ascend_rank *rank, const char *key, ssc_str json)
{
    take_entry(rank, key, parse(rank, key, json));
}

void ssc_ascend_read_companions(ssc_ascend_rank *rank)
{
    const json_t *info = load(rank, rank->folder->files[SSC_ASCEND_INFO]);
    ssc_identity *who = &rank->capture->who;
    who->rank = integer_or(json_object_get(info, "rank_id"), who->rank);

    json_t *metadata = load(rank, rank->folder->files[SSC_ASCEND_METADATA]);
    for (void *at = json_object_iter(metadata); at; at = json_object_iter_next(metadata, at))
        take_entry(rank, json_object_iter_key(at), json_object_iter_value(at));
}
