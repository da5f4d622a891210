#include "digest/record.h"

#include "digest/format1/convert.h"

static const ssc_schema *schema_of(ssc_stored stored)
{
    return stored.record ? ssc_record_schema() : ssc_manifest_schema();
}

static void *row_of(ssc_stored stored)
{
    return stored.record ? (void *)stored.record : (void *)stored.manifest;
}

/* What would be refused when read is refused when written. */
static const char *find_fault(ssc_arena *scratch, ssc_stored stored)
{
    const char *fault = ssc_check_row(scratch, schema_of(stored), row_of(stored));
    return fault ? fault : ssc_find_contradiction(scratch, stored);
}

ssc_status ssc_pack_stored(ssc_arena *arena, const char *path, ssc_stored stored, ssc_str *file,
                           ssc_error *error)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    const char *fault = find_fault(scratch, stored);
    ssc_str contents =
        fault ? (ssc_str){0} : ssc_store_row(scratch, schema_of(stored), row_of(stored));
    if (fault || contents.size > SSC_MOST_STORED_BYTES)
        return ssc_fail(error, SSC_EINPUT, "%s: cannot be stored as a digest: %s", path,
                        fault ? fault : "it is beyond the limit of 1 GiB");
    *file = ssc_seal(arena, (ssc_unsealed){SSC_STORE_VERSION,
                                           stored.record ? SSC_STORED_DIGEST : SSC_STORED_MANIFEST,
                                           contents});
    ssc_arena_free(scratch);
    return SSC_OK;
}

ssc_status ssc_unpack_stored(ssc_arena *arena, const char *path, ssc_source *source,
                             ssc_name_sharer names, ssc_stored *stored, ssc_error *error)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_unsealed file = {0};
    SSC_TRY(ssc_unseal(scratch, path, source, &file, error));
    ssc_stored found = {file.kind == SSC_STORED_DIGEST ? SSC_NEW(arena, ssc_record, 1) : NULL,
                        file.kind == SSC_STORED_MANIFEST ? SSC_NEW(arena, ssc_manifest, 1) : NULL};
    const char *fault = file.version == 1 ? ssc_convert_format_1(arena, file.contents, names, found)
                                          : ssc_restore_row(arena, file.contents, names,
                                                            schema_of(found), row_of(found));
    fault = fault ? fault : find_fault(scratch, found);
    ssc_status status =
        fault ? ssc_fail_damaged(error, path, SSC_STORED_HEADER_BYTES, fault) : SSC_OK;
    ssc_arena_free(scratch);
    *stored = fault ? (ssc_stored){0} : found;
    return status;
}

/* ---- Recipes ---- */

static bool is_same_rule(const ssc_rule *a, const ssc_rule *b)
{
    return a->scope == b->scope && strcmp(a->pattern, b->pattern) == 0 && a->role == b->role &&
           a->op == b->op && a->axis == b->axis && a->is_auxiliary == b->is_auxiliary;
}

static size_t next_in_scope(const ssc_rule_list *rules, size_t from, ssc_rule_scope scope)
{
    while (from < rules->count && rules->at[from].scope != scope)
        from++;
    return from;
}

static bool agree_on(const ssc_rule_list *a, const ssc_rule_list *b, ssc_rule_scope scope)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        i = next_in_scope(a, i, scope);
        j = next_in_scope(b, j, scope);
        if (i == a->count || j == b->count)
            return i == a->count && j == b->count;
        if (!is_same_rule(&a->at[i], &b->at[j]))
            return false;
    }
}

bool ssc_digests_alike(const ssc_recipe *a, const ssc_recipe *b)
{
    return ssc_same_text(a->step_marker, b->step_marker) &&
           agree_on(&a->rules, &b->rules, SSC_ON_DEVICE) &&
           agree_on(&a->rules, &b->rules, SSC_ON_HOST);
}

bool ssc_same_recipe(const ssc_recipe *a, const ssc_recipe *b)
{
    return ssc_digests_alike(a, b) && agree_on(&a->rules, &b->rules, SSC_ON_GROUP);
}

int64_t ssc_stated_rank(const ssc_record *record)
{
    return record->digests.count ? record->digests.at[0]->who.rank : SSC_UNKNOWN;
}

int64_t ssc_source_key(const ssc_stamp *file, int64_t stated_rank)
{
    if (stated_rank != SSC_UNKNOWN)
        return ssc_key_with(stated_rank, file->path);
    return ssc_key_with(ssc_key_with(file->size_bytes, file->path) ^ file->modified_ns, file->path);
}
