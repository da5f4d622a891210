#include "digest/record.h"

#include "digest/format1/contents.h"

static void code_stamp(ssc_codec *codec, ssc_stamp *stamp)
{
    ssc_code_path(codec, &stamp->path);
    SSC_CODE_MAYBE(codec, stamp->size_bytes, 0, INT64_MAX);
    SSC_CODE_ANY(codec, stamp->modified_ns);
}

static void code_origin(ssc_codec *codec, ssc_origin *origin)
{
    ssc_code_path(codec, &origin->given_path);
    SSC_CODE_FLAG(codec, origin->is_named);
    ssc_code_maybe_text(codec, &origin->host);
    code_stamp(codec, &origin->file);
    SSC_CODE_EACH(codec, ssc_stamp, companion, origin->companions)
        code_stamp(codec, companion);
    SSC_CODE_ANY(codec, origin->folder_modified_ns);
}

static void code_recipe(ssc_codec *codec, ssc_recipe *recipe)
{
    ssc_code_maybe_text(codec, &recipe->step_marker);
    SSC_CODE_EACH(codec, ssc_rule, rule, recipe->rules) {
        SSC_CODE_INDEX(codec, rule->scope, SSC_SCOPE_COUNT);
        ssc_code_text(codec, &rule->pattern);
        SSC_CODE_INDEX(codec, rule->role, SSC_ROLE_COUNT);
        ssc_code_require(codec, rule->scope == SSC_ON_HOST || rule->role <= SSC_ROLE_LABEL,
                         "a rule has a role of the host");
        SSC_CODE_INDEX(codec, rule->op, SSC_OP_COUNT);
        SSC_CODE_INDEX(codec, rule->axis, SSC_AXIS_COUNT);
        SSC_CODE_FLAG(codec, rule->is_auxiliary);
    }
}

/* Which steps its totals cover is not stored. Stepscope 0.1 summed all that were ok. */
static void count_summed_steps(ssc_codec *codec, const ssc_record *record, ssc_digest *digest)
{
    bool sums_all = strcmp(record->writer, "0.1.0") == 0;
    ssc_remark_on_steps(codec->scratch, digest, false);
    SSC_EACH(step, digest->steps)
        digest->summed_step_count += sums_all ? step->status == SSC_STEP_OK : step->is_usual;
}

static void code_record(ssc_codec *codec, ssc_record *record)
{
    ssc_code_text(codec, &record->writer);
    code_origin(codec, &record->origin);
    code_recipe(codec, &record->recipe);
    ssc_code_maybe_text(codec, &record->failure);
    if (record->failure)
        return;
    ssc_code_notes(codec, &record->notes);
    SSC_CODE_EACH(codec, ssc_digest *, digest, record->digests) {
        *digest = SSC_CODE_ONE(codec, ssc_digest, *digest);
        ssc_code_digest(codec, *digest);
        if (codec->is_reading && !codec->fault)
            count_summed_steps(codec, record, *digest);
    }
    ssc_code_facts(codec, &record->facts);
}

static void code_manifest(ssc_codec *codec, ssc_manifest *manifest)
{
    SSC_CODE_COUNT(codec, manifest->series_key);
    SSC_CODE(codec, manifest->part_count, 1, SSC_MOST_PARTS);
    SSC_CODE_INDEX(codec, manifest->part_index, manifest->part_count);
    SSC_CODE_FLAG(codec, manifest->is_finished);
    SSC_CODE_EACH(codec, ssc_manifest_entry, entry, manifest->entries) {
        SSC_CODE_COUNT(codec, entry->key);
        ssc_code_text(codec, &entry->source);
    }
    ssc_code_notes(codec, &manifest->notes);
}

static void code_stored(ssc_codec *codec, ssc_stored stored)
{
    if (stored.record)
        code_record(codec, stored.record);
    else
        code_manifest(codec, stored.manifest);
}

ssc_status ssc_pack_stored(ssc_arena *arena, const char *path, ssc_stored stored, ssc_str *file,
                           ssc_error *error)
{
    ssc_codec codec = {.scratch = ssc_arena_child(arena)};
    code_stored(&codec, stored);
    ssc_code_require(&codec, codec.written.count <= SSC_MOST_STORED_BYTES,
                     "it is beyond the limit of 1 GiB");
    if (codec.fault)
        return ssc_fail(error, SSC_EINPUT, "%s: cannot be stored as a digest: %s", path,
                        codec.fault);
    *file = ssc_seal(arena, stored.record ? SSC_STORED_DIGEST : SSC_STORED_MANIFEST,
                     (ssc_str){codec.written.at, codec.written.count});
    ssc_arena_free(codec.scratch);
    return SSC_OK;
}

ssc_status ssc_unpack_stored(ssc_arena *arena, const char *path, ssc_source *source,
                             const ssc_digest_options *options, ssc_stored *stored,
                             ssc_error *error)
{
    ssc_codec codec = {.scratch = ssc_arena_child(arena),
                       .arena = arena,
                       .is_reading = true,
                       .share_name = options->share_name,
                       .context = options->context};
    ssc_stored_kind kind = SSC_STORED_DIGEST;
    SSC_TRY(ssc_unseal(codec.scratch, path, source, &kind, &codec.unread, error));
    ssc_stored found = {kind == SSC_STORED_DIGEST ? SSC_NEW(arena, ssc_record, 1) : NULL,
                        kind == SSC_STORED_MANIFEST ? SSC_NEW(arena, ssc_manifest, 1) : NULL};
    code_stored(&codec, found);
    ssc_code_require(&codec, codec.unread.size == 0, "other bytes follow it");
    ssc_arena_free(codec.scratch);
    if (codec.fault)
        return ssc_fail_damaged(error, path, SSC_STORED_HEADER_BYTES, codec.fault);
    *stored = found;
    return SSC_OK;
}

/* ---- Recipes ---- */

static bool is_same_rule(const ssc_rule *a, const ssc_rule *b)
{
    return a->scope == b->scope && strcmp(a->pattern, b->pattern) == 0 && a->role == b->role &&
           a->op == b->op && a->axis == b->axis && a->is_auxiliary == b->is_auxiliary;
}

static size_t next_in_scope(const ssc_rules *rules, size_t from, ssc_rule_scope scope)
{
    while (from < rules->count && rules->at[from].scope != scope)
        from++;
    return from;
}

static bool agree_on(const ssc_rules *a, const ssc_rules *b, ssc_rule_scope scope)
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
