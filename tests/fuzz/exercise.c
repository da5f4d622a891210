#include "exercise.h"

#include "api/run.h"
#include "compare.h"
#include "unpack.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

const char *const all_formats[] = {"html", "openmetrics", "markdown", "csv", "json", "text"};

typedef SSC_VEC(const char *) word_list;

typedef struct {
    const char *command, *format, *output_path;
    word_list operands, tables;
    ssc_options *options;
    const char *refusal; /* of an option that names a file */
} request;

void fail(const trial *given, const char *promise, const char *seen)
{
    fprintf(stderr, "stepscope %s\nbroken: %s\n%s\n", given->command_line, promise, seen);
    abort();
}

/* ---- The command line ---- */

static word_list split(const trial *given)
{
    word_list words = {0};
    for (const char *at = given->command_line; *at; at += strspn(at, " ")) {
        bool is_quoted = *at == '\'';
        ssc_str word = {at + is_quoted, strcspn(at + is_quoted, is_quoted ? "'" : " ")};
        at = word.at + word.size + is_quoted;
        *SSC_PUSH(given->arena, words) =
            ssc_str_is(word, "FIRST") ? given->first_path : ssc_copy_text(given->arena, word);
    }
    return words;
}

static void set_option(const trial *given, request *asked, const char *name, const char *value)
{
    ssc_error error;
    if (strcmp(name, "output") == 0)
        asked->output_path = value;
    if (strcmp(name, "format") == 0)
        asked->format = value;
    else if (strcmp(name, "table") == 0)
        *SSC_PUSH(given->arena, asked->tables) = value;
    else if (ssc_options_set(asked->options, name, value, &error) != SSC_OK && !asked->refusal)
        asked->refusal = ssc_format(given->arena, "%s", error.message);
}

static bool is_flag(const char *word)
{
    return ssc_str_starts(ssc_str_of(word), "--");
}

static void free_options(void *options)
{
    ssc_options_free(options);
}

static request parse_request(const trial *given)
{
    word_list words = split(given);
    request asked = {.command = words.at[0], .options = ssc_options_new()};
    ssc_arena_defer(given->arena, free_options, asked.options);
    asked.options->settings.thread_count = 1; /* so that coverage is the same each time */
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.at[i];
        bool has_value = i + 1 < words.count && !is_flag(words.at[i + 1]);
        if (is_flag(word))
            set_option(given, &asked, word + 2, has_value ? words.at[++i] : "");
        else
            *SSC_PUSH(given->arena, asked.operands) = word;
    }
    return asked;
}

/* ---- Promises ---- */

/* Without control characters but for `controls`, unless that is NULL. */
static bool is_utf8(ssc_str text, const char *controls)
{
    for (const char *at = text.at, *end = at + text.size; at < end;) {
        uint32_t code = (unsigned char)*at;
        size_t size = code >= ' ' && code <= '~' ? 1 : ssc_utf8_decode(at, end, &code);
        if (size == 0 || (controls && ssc_is_control(code) && !(*at && strchr(controls, *at))))
            return false;
        at += size;
    }
    return true;
}

static void check_json(const trial *given, ssc_str text)
{
    json_error_t error;
    json_t *document = json_loadb(text.at, text.size, JSON_REJECT_DUPLICATES, &error);
    if (!document)
        fail(given, "JSON is valid", error.text);
    json_decref(document);
}

/* What an unknown value looks like when it is printed as if it were known. */
static void check_unknowns(const trial *given, ssc_str text)
{
    /* Each with what excuses it in the input. A real near the lowest integer is rounded to it. */
    static const struct {
        const char *printed, *excuse;
    } signs[] = {{"(null)", "(null)"},
                 {"nan", "nan"},
                 {"inf", "inf"},
                 {"-9223372036854775808", "-9223372036854775"},
                 {"-9,223,372,036", "-9223372036"}};
    for (size_t i = 0; i < SSC_COUNT(signs); i++) {
        ssc_str rest = text;
        for (const char *at; (at = ssc_str_find(rest, signs[i].printed));) {
            rest = ssc_str_from(rest, at + strlen(signs[i].printed));
            bool is_in_word = (at > text.at && ssc_is_letter(at[-1])) || ssc_is_letter(*rest.at);
            /* A note on repaired JSON lists "inf, N/A", and may be wrapped there. */
            bool is_example = *rest.at == ',' && rest.at[strspn(rest.at, ", \n")] == 'N';
            /* As in "column 9 (null)". */
            bool is_header = *at == '(' && at - text.at > 1 && ssc_is_digit(at[-2]) &&
                             ssc_str_find(given->input, "null");
            bool is_quoted = ssc_str_find(given->input, signs[i].printed) ||
                             ssc_str_find(given->input, signs[i].excuse);
            if (!is_in_word && !is_example && !is_header && !is_quoted)
                fail(given, "no unknown value is printed", text.at);
        }
    }
}

static void check_parts(const trial *given, const ssc_table *steps)
{
    size_t duration = ssc_table_find_column(steps, "duration_ns");
    size_t idle = ssc_table_find_column(steps, "idle_ns");
    for (size_t row = 0; row < steps->count; row++) {
        if (ssc_same_text(ssc_table_text(steps, row, SSC_COLUMN(steps, status)), "incomplete"))
            continue;
        int64_t left_ns = 0, part_ns;
        ssc_table_integer(steps, row, duration, &left_ns);
        for (size_t part = duration + 1; part <= idle; part++) {
            if (!ssc_table_integer(steps, row, part, &part_ns) || part_ns < 0)
                fail(given, "parts are known and not negative", ssc_table_column_name(steps, part));
            left_ns -= part_ns;
        }
        if (left_ns)
            fail(given, "parts add up", ssc_format(given->arena, "row %zu", row));
    }
}

static void check_column(const trial *given, const ssc_table *table, size_t column)
{
    const ssc_column *kind = &table->schema->columns[column];
    for (size_t row = 0; row < table->count; row++) {
        ssc_value cell = ssc_table_value(table, row, column);
        if (kind->type == SSC_TEXT && cell.text)
            check_unknowns(given, ssc_str_of(cell.text));
        bool is_wrong = kind->type == SSC_TEXT ? cell.text && !is_utf8(ssc_str_of(cell.text), NULL)
                                               : kind->type == SSC_REAL && isinf(cell.real);
        if (is_wrong)
            fail(given, "text is UTF-8 and numbers are finite",
                 ssc_format(given->arena, "%s.%s", table->schema->name, kind->name));
    }
}

static void check_tables(const trial *given, const ssc_run *run)
{
    static const char *const constant[] = {"columns", "commands", "options", "thresholds"};
    check_parts(given, ssc_run_table(run, "steps"));
    SSC_EACH_TABLE(table, run->task.result->tables) {
        if (!table->count ||
            ssc_word_index(table->schema->name, constant, SSC_COUNT(constant)) >= 0)
            continue;
        for (size_t column = 0; column < table->schema->column_count; column++)
            check_column(given, table, column);
    }
}

static const char *check_refusal(const trial *given, ssc_status status, const char *message)
{
    if (status != SSC_EINPUT && status != SSC_EUSAGE)
        fail(given, "only the input or the usage is at fault", message);
    /* A digest speaks of its source, which it may call anything. */
    bool is_stored = ssc_str_find(given->input, ".digest");
    if (status == SSC_EINPUT && !is_stored && !strstr(message, BUNDLE_FOLDER))
        fail(given, "an error names its file", message);
    if (!is_utf8(ssc_str_of(message), ""))
        fail(given, "an error is printable", message);
    return ssc_format(given->arena, "error: %s", message);
}

/* ---- Running ---- */

static bool collect(void *text, const char *bytes, size_t size_bytes)
{
    ssc_text_add(text, (ssc_str){bytes, size_bytes});
    return true;
}

static const char *render(const trial *given, const request *asked, const ssc_run *run,
                          const char *format)
{
    ssc_view view = {.struct_size = sizeof view,
                     .format = format,
                     .tables = asked->tables.at,
                     .table_count = asked->tables.count,
                     .width_columns = given->width_columns};
    ssc_text text = {.arena = given->arena};
    ssc_error error;
    if (ssc_render(run, &view, collect, &text, &error) != SSC_OK)
        fail(given, "a run can be shown in any format", error.message);
    ssc_str output = {ssc_text_string(&text), text.count};
    const char *controls = strcmp(format, "csv") == 0 ? "\n\r\t" : "\n";
    if (strcmp(format, "json") == 0)
        check_json(given, output);
    else if (strcmp(format, "html") != 0 && !is_utf8(output, controls))
        fail(given, "output is printable", output.at);
    if (strcmp(format, "html") != 0)
        check_unknowns(given, output);
    return output.at;
}

static void close_run(void *run)
{
    ssc_run_close(run);
}

static const char *run_command(const trial *given)
{
    request asked = parse_request(given);
    if (asked.refusal)
        return check_refusal(given, SSC_EINPUT, asked.refusal);
    ssc_run *run;
    ssc_error error;
    ssc_status status = ssc_run_command(asked.command, asked.operands.at, asked.operands.count,
                                        asked.options, &run, &error);
    if (status != SSC_OK)
        return check_refusal(given, status, error.message);
    ssc_arena_defer(given->arena, close_run, run);
    check_tables(given, run);
    if (asked.output_path && ssc_glob("*.json", asked.output_path))
        check_json(given, read_whole(given->arena, asked.output_path));
    if (asked.format)
        return render(given, &asked, run, asked.format);
    const char *output = "";
    for (size_t i = 0; i < given->format_count; i++)
        output = render(given, &asked, run, given->formats[i]);
    return output;
}

const char *exercise(const trial *given)
{
    if (strcmp(given->command_line, COMPARE_DIGESTS) == 0)
        compare_digests(given);
    else if (strcmp(given->command_line, COMPARE_PARSERS) == 0)
        compare_parsers(given);
    else
        return run_command(given);
    return "";
}
