/* The file that `calibrate` writes. It names every constant and gives its value outright, so later
 * defaults do not change what it means. A constant that it lacks has its usual value, and one that
 * changes its meaning must change its name. */
#include "io/json/document.h"
#include "planner/cost/constants.h"

#include <math.h>

enum { FORMAT_VERSION = 2, MOST_VARIANTS = 1024, MOST_ERROR = 1000000, DIGITS = 6 };
#define FORMAT_NAME "stepscope-calibration"

typedef struct {
    ssc_arena *arena;
    const char *path;
    ssc_notes *notes;
    ssc_error *error;
} reader;

static ssc_status read_constant(const reader *file, const char *name, const json_t *value,
                                ssc_constants *constants)
{
    for (size_t i = 0; i < SSC_CONSTANT_COUNT; i++) {
        const ssc_constant_entry *entry = &ssc_constant_entries[i];
        if (strcmp(entry->name, name) != 0)
            continue;
        constants->of[i] = json_number_value(value);
        if (json_is_number(value) && constants->of[i] >= entry->least &&
            constants->of[i] <= entry->most)
            return SSC_OK;
        return ssc_fail(file->error, SSC_EINPUT, "%s: \"%s\" needs a number from %g to %g",
                        file->path, name, entry->least, entry->most);
    }
    ssc_warn(file->notes, "unknown_constant", 1, "%s: there is no constant \"%s\"; it is not used",
             file->path, name);
    return SSC_OK;
}

static ssc_status read_constants(const reader *file, json_t *fields, const char *key,
                                 ssc_constants *constants)
{
    json_t *values = json_object_get(fields, key);
    if (!json_is_object(values))
        return ssc_fail(file->error, SSC_EINPUT, "%s: \"%s\" needs an object of numbers",
                        file->path, key);
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at))
        SSC_TRY(
            read_constant(file, json_object_iter_key(at), json_object_iter_value(at), constants));
    return SSC_OK;
}

static ssc_status read_variants(const reader *file, json_t *variants, ssc_calibration *calibration)
{
    if (json_object_size(variants) > MOST_VARIANTS)
        return ssc_fail(file->error, SSC_EINPUT, "%s: has more than %d variants", file->path,
                        MOST_VARIANTS);
    for (void *at = json_object_iter(variants); at; at = json_object_iter_next(variants, at)) {
        ssc_variant variant = {json_object_iter_key(at), calibration->constants};
        SSC_TRY(read_constants(file, variants, variant.name, &variant.constants));
        *SSC_PUSH(file->arena, calibration->variants) = variant;
    }
    return SSC_OK;
}

static double error_in(const json_t *document, const char *key)
{
    const json_t *value = json_object_get(json_object_get(document, "held_out_error"), key);
    double share = json_is_number(value) ? json_number_value(value) : NAN;
    return share >= 0 && share <= MOST_ERROR ? share : NAN;
}

/* With these values the terms that version 1 lacked vanish. */
static void start_as_version_1(ssc_constants *constants)
{
    constants->of[SSC_LOW_PRECISION_GAIN] = 0.7;
    constants->of[SSC_LINK_SHARING] = constants->of[SSC_CAST_TRAFFIC] =
        constants->of[SSC_SHARD_STREAMING] = 0;
    constants->of[SSC_EXPERT_LAUNCHES] = constants->of[SSC_EXPERT_OUTPUT_MEMORY] = 1;
}

static uint32_t settings_in(const json_t *names)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < json_array_size(names); i++)
        for (size_t j = 0; j < SSC_SETTING_COUNT; j++)
            bits |= (uint32_t)ssc_same_text(json_string_value(json_array_get(names, i)),
                                            ssc_setting_entries[j].name)
                    << j;
    return bits;
}

static bool has_same_times(const ssc_constants *constants, const ssc_constants *usual)
{
    for (size_t i = 0; i < SSC_FIRST_MEMORY_CONSTANT; i++)
        if (constants->of[i] != usual->of[i])
            return false;
    return true;
}

ssc_status ssc_read_calibration(ssc_arena *arena, const char *path, ssc_notes *notes,
                                ssc_calibration *calibration, ssc_error *error)
{
    json_t *document;
    SSC_TRY(ssc_read_document(arena, path, JSON_REJECT_DUPLICATES, &document, error));
    if (!ssc_same_text(json_string_value(json_object_get(document, "format")), FORMAT_NAME))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: is not a calibration; `stepscope calibrate` writes one", path);
    SSC_TRY(ssc_check_version(path, document, FORMAT_VERSION, error));

    *calibration = ssc_no_calibration();
    if (json_integer_value(json_object_get(document, "version")) < 2)
        start_as_version_1(&calibration->constants);
    ssc_constants usual = calibration->constants;
    calibration->stated_settings = settings_in(json_object_get(document, "settings"));
    calibration->order_error = error_in(document, "order");
    calibration->time_error = error_in(document, "time");
    calibration->memory_error = error_in(document, "memory");
    const json_t *devices = json_object_get(document, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        if (json_is_string(json_array_get(devices, i)))
            *SSC_PUSH(arena, calibration->devices) = json_string_value(json_array_get(devices, i));
    reader file = {arena, path, notes, error};
    SSC_TRY(read_constants(&file, document, "constants", &calibration->constants));
    ssc_note(notes, "not_calibrated", has_same_times(&calibration->constants, &usual),
             "%s was not fitted to any times, so they can be off by 25 percent or more", path);
    return read_variants(&file, json_object_get(document, "variants"), calibration);
}

/* Returns `value`, which now belongs to `object`. */
static json_t *put(ssc_arena *arena, json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        ssc_out_of_memory(arena);
    return value;
}

/* All of them; or, for a variant, those that differ from `common`. */
static void put_constants(ssc_arena *arena, json_t *object, const char *key,
                          const ssc_constants *constants, const ssc_constants *common)
{
    json_t *values = put(arena, object, key, json_object());
    for (size_t i = 0; i < SSC_CONSTANT_COUNT; i++)
        if (!common || common->of[i] != constants->of[i])
            put(arena, values, ssc_constant_entries[i].name, json_real(constants->of[i]));
}

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *document_of(ssc_arena *arena, const ssc_calibration *calibration)
{
    json_t *document = ssc_own_json(arena, json_object());
    put(arena, document, "format", json_string(FORMAT_NAME));
    put(arena, document, "version", json_integer(FORMAT_VERSION));
    json_t *devices = put(arena, document, "devices", json_array());
    SSC_EACH(device, calibration->devices)
        if (json_array_append_new(devices, json_string(*device)) != 0)
            ssc_out_of_memory(arena);
    json_t *settings = put(arena, document, "settings", json_array());
    for (size_t i = 0; i < SSC_SETTING_COUNT; i++)
        if (calibration->stated_settings >> i & 1 &&
            json_array_append_new(settings, json_string(ssc_setting_entries[i].name)) != 0)
            ssc_out_of_memory(arena);
    json_t *errors = put(arena, document, "held_out_error", json_object());
    put(arena, errors, "time", real_or_null(calibration->time_error));
    put(arena, errors, "order", real_or_null(calibration->order_error));
    put(arena, errors, "memory", real_or_null(calibration->memory_error));
    put_constants(arena, document, "constants", &calibration->constants, NULL);
    json_t *variants = put(arena, document, "variants", json_object());
    SSC_EACH(variant, calibration->variants)
        put_constants(arena, variants, variant->name, &variant->constants, &calibration->constants);
    return document;
}

ssc_str ssc_calibration_json(ssc_arena *arena, const ssc_calibration *calibration)
{
    const json_t *document = document_of(arena, calibration);
    const size_t flags = JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS);
    size_t size_bytes = json_dumpb(document, NULL, 0, flags);
    char *text = SSC_NEW(arena, char, size_bytes + 1);
    if (size_bytes == 0 || json_dumpb(document, text, size_bytes, flags) != size_bytes)
        ssc_out_of_memory(arena);
    text[size_bytes] = '\n';
    return (ssc_str){text, size_bytes + 1};
}

static bool starts_a_calibration(ssc_str head)
{
    return ssc_str_starts(head, "{") &&
           ssc_str_starts(ssc_str_trim(ssc_str_skip(head, 1)), "\"format\": \"" FORMAT_NAME "\"");
}

const ssc_file_kind ssc_calibration_file = {"a calibration that Stepscope wrote",
                                            starts_a_calibration};
