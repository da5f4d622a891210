#include "io/json/document.h"

#include "io/source.h"

#include <errno.h>

static void release(void *value)
{
    json_decref(value);
}

json_t *ssc_own_json(ssc_arena *arena, json_t *value)
{
    if (!value)
        ssc_out_of_memory(arena);
    ssc_arena_defer(arena, release, value);
    return value;
}

/* ---- What Python writes ---- */

/* Of the string that `text` starts with. */
static size_t string_bytes(ssc_str text)
{
    size_t size = 1;
    while (size < text.size && text.at[size] != '"')
        size += text.at[size] == '\\' ? 2 : 1;
    return size < text.size ? size + 1 : text.size;
}

static const char *non_finite_at(ssc_str text)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < SSC_COUNT(words); i++)
        if (ssc_str_starts(text, words[i]))
            return words[i];
    return NULL;
}

/* Not null, which would pass for a field that was left out. */
static ssc_str quote_non_finite(ssc_arena *arena, ssc_str text)
{
    ssc_text quoted = {.arena = arena};
    while (text.size) {
        const char *word = non_finite_at(text);
        size_t size = word ? strlen(word) : text.at[0] == '"' ? string_bytes(text) : 1;
        if (word)
            ssc_text_printf(&quoted, "\"%s\"", word);
        else
            ssc_text_add(&quoted, (ssc_str){text.at, size});
        text = ssc_str_from(text, text.at + size);
    }
    return (ssc_str){ssc_text_string(&quoted), quoted.count};
}

/* ---- Documents ---- */

/* jansson 2.14 overlooks a failure to make room for a token, and reads on with bytes missing. Only
 * errno shows it, until the next number clears that, so it is looked at before each byte. */
static size_t give_byte(void *target, size_t room_bytes, void *context)
{
    (void)room_bytes;
    ssc_str *rest = context;
    if (rest->size == 0 || errno == ENOMEM)
        return 0;
    *(char *)target = *rest->at++;
    rest->size--;
    return 1;
}

json_t *ssc_try_json(ssc_arena *arena, ssc_str text, size_t flags, json_error_t *fault)
{
    /* jansson gives most failed allocations no code of their own, and some that of bad syntax. */
    errno = 0;
    json_t *document = json_load_callback(give_byte, &text, flags, fault);
    if (errno == ENOMEM) {
        json_decref(document);
        ssc_out_of_memory(arena);
    }
    return document ? ssc_own_json(arena, document) : NULL;
}

static const char *explain(ssc_arena *arena, ssc_str text, const json_error_t *fault)
{
    if (json_error_code(fault) == json_error_stack_overflow)
        return ssc_format(arena, "; the limit is %d levels", JSON_PARSER_MAX_DEPTH);
    return ssc_text_bytes(text) < text.size ? "; the text is not UTF-8; " SSC_CONVERT_TO_UTF8 : "";
}

ssc_status ssc_parse_document(ssc_arena *arena, const char *path, ssc_str text, size_t flags,
                              json_t **document, ssc_error *error)
{
    text = ssc_str_without_bom(text);
    if (ssc_str_trim(text).size == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: line 1: the file is empty", path);
    if (ssc_str_find(text, "NaN") || ssc_str_find(text, "Infinity"))
        text = quote_non_finite(arena, text);
    json_error_t fault;
    *document = ssc_try_json(arena, text, flags, &fault);
    if (!*document)
        return ssc_fail(error, SSC_EINPUT, "%s: line %d, column %d: not valid JSON: %s%s", path,
                        fault.line, fault.column, fault.text, explain(arena, text, &fault));
    return SSC_OK;
}

ssc_status ssc_read_document(ssc_arena *arena, const char *path, size_t flags, json_t **document,
                             ssc_error *error)
{
    ssc_source *source;
    SSC_TRY(ssc_source_open(arena, path, NULL, &source, error));
    ssc_str text;
    if (!ssc_read_whole_file(arena, source, SSC_LARGEST_DOCUMENT_BYTES, &text))
        return ssc_fail_too_large(error, path, SSC_LARGEST_DOCUMENT_BYTES);
    if (ssc_source_damage(source))
        return ssc_fail(error, SSC_EINPUT, "%s: %s", path, ssc_source_damage(source));
    return ssc_parse_document(arena, path, text, flags, document, error);
}

ssc_status ssc_check_version(const char *path, const json_t *document, int latest, ssc_error *error)
{
    double version = json_number_value(json_object_get(document, "version"));
    if (version > latest)
        return ssc_fail(error, SSC_EINPUT, "%s: version %g needs a later Stepscope", path, version);
    if (json_is_string(json_object_get(document, "version")))
        return ssc_fail(error, SSC_EINPUT, "%s: \"version\" needs a number, without quotes", path);
    if (version < 1)
        return ssc_fail(error, SSC_EINPUT, "%s: expected {\"version\": %d, ...}", path, latest);
    return SSC_OK;
}
