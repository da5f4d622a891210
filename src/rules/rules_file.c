/* Reads a user's rule file. */
#include "io/json/document.h"
#include "rules/rules.h"

/* Each distinct name of a profile is tried against every rule. */
enum { FORMAT_VERSION = 1, MOST_RULES = 10000 };

typedef struct {
    ssc_arena *arena;
    const char *place; /* "FILE: rule 3" */
    json_t *fields;
    ssc_error *error;
} rule_reader;

/* Reads a field whose value is one of `words`. Leaves `choice` alone if it may be absent, and is.
 */
static ssc_status read_choice(const rule_reader *reader, const char *key, bool required,
                              const char *const *words, size_t count, int *choice)
{
    const json_t *value = json_object_get(reader->fields, key);
    if (!value && !required)
        return SSC_OK;
    *choice = ssc_word_index(json_string_value(value), words, count);
    if (*choice >= 0)
        return SSC_OK;
    ssc_text list = {.arena = reader->arena};
    for (size_t i = 0; i < count; i++)
        if (words[i])
            ssc_text_printf(&list, "%s%s", list.count ? ", " : "", words[i]);
    return ssc_fail(reader->error, SSC_EINPUT, "%s: \"%s\" must be one of: %s", reader->place, key,
                    ssc_text_string(&list));
}

static ssc_status check_keys(const rule_reader *reader, const char *const *keys, size_t count)
{
    for (void *field = json_object_iter(reader->fields); field;
         field = json_object_iter_next(reader->fields, field))
        if (ssc_word_index(json_object_iter_key(field), keys, count) < 0)
            return ssc_fail(reader->error, SSC_EINPUT, "%s: unknown key \"%s\"", reader->place,
                            json_object_iter_key(field));
    return SSC_OK;
}

static ssc_status read_rule(const rule_reader *reader, ssc_rule *rule)
{
    static const char *const keys[] = {"on", "match", "role", "op", "axis"};
    SSC_TRY(check_keys(reader, keys, SSC_COUNT(keys)));
    const char *pattern = json_string_value(json_object_get(reader->fields, "match"));
    if (!pattern || !*pattern)
        return ssc_fail(reader->error, SSC_EINPUT, "%s: needs a pattern under \"match\"",
                        reader->place);

    int scope = SSC_ON_DEVICE, role = SSC_ROLE_COMM, op = SSC_OP_UNKNOWN, axis = SSC_AXIS_UNKNOWN;
    SSC_TRY(read_choice(reader, "on", true, ssc_scope_names, SSC_SCOPE_COUNT, &scope));
    size_t role_count = scope == SSC_ON_HOST ? SSC_ROLE_COUNT : SSC_ROLE_LABEL + 1;
    SSC_TRY(read_choice(reader, "role", scope != SSC_ON_GROUP, ssc_role_names, role_count, &role));
    SSC_TRY(read_choice(reader, "op", false, ssc_op_names, SSC_OP_COUNT, &op));
    SSC_TRY(
        read_choice(reader, "axis", scope == SSC_ON_GROUP, ssc_axis_names, SSC_AXIS_COUNT, &axis));
    *rule = (ssc_rule){ssc_keep(reader->arena, pattern),
                       (ssc_rule_scope)scope,
                       (ssc_role)role,
                       (ssc_op)op,
                       (ssc_axis)axis,
                       .is_auxiliary = false};
    return SSC_OK;
}

static ssc_status read_rules(ssc_arena *arena, const char *path, json_t *document,
                             ssc_rule_list *rules, ssc_error *error)
{
    const json_t *version = json_object_get(document, "version");
    const json_t *list = json_object_get(document, "rules");
    if (json_number_value(version) > FORMAT_VERSION)
        return ssc_fail(error, SSC_EINPUT, "%s: version %g needs a later Stepscope", path,
                        json_number_value(version));
    if (json_number_value(version) != FORMAT_VERSION || !json_is_array(list))
        return ssc_fail(error, SSC_EINPUT, "%s: expected {\"version\": %d, \"rules\": [...]}", path,
                        FORMAT_VERSION);
    if (json_array_size(list) > MOST_RULES)
        return ssc_fail(error, SSC_EINPUT, "%s: has more rules than the limit of %d", path,
                        MOST_RULES);
    for (size_t i = 0; i < json_array_size(list); i++) {
        rule_reader reader = {arena, ssc_format(arena, "%s: rule %zu", path, i + 1),
                              json_array_get(list, i), error};
        SSC_TRY(read_rule(&reader, SSC_PUSH(arena, *rules)));
    }
    return SSC_OK;
}

ssc_status ssc_load_rules(ssc_arena *arena, const char *path, ssc_rule_list *rules,
                          ssc_error *error)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    size_t count_before = rules->count;
    json_t *document = NULL;
    ssc_status status = ssc_read_document(scratch, path, JSON_REJECT_DUPLICATES, &document, error);
    if (status == SSC_OK)
        status = read_rules(arena, path, document, rules, error);
    if (status != SSC_OK)
        rules->count = count_before;
    ssc_arena_free(scratch);
    return status;
}
