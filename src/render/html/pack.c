/* A table as compact JSON, column by column.
 *
 * A column is a string of tokens, each a number in base 32, lowest digit first, with 32 added to
 * all digits but the last. NULL_TOKEN is an unknown value; REPEAT_TOKEN is followed by how many
 * more times the token before it stands; any other gives the difference from the last known code.
 * A code is the integer itself, the position of a text among the column's `words`, or a rounded
 * number's exponent and digits. What has no such code is written as a plain array. */
#include "base/names.h"
#include "render/html/html.h"
#include "render/short_names.h"

enum { NULL_TOKEN, REPEAT_TOKEN, FIRST_DIFFERENCE_TOKEN };
enum { LEAST_DIGITS = 1000, CODES_IN_A_DECADE = 9000, LEAST_EXPONENT = -30 };
enum { LONGEST_TEXT_BYTES = 8192, SHORT_NAME_WIDTH = 60 };

/* Differences must be exact in a browser's doubles. */
#define LARGEST_CODE (INT64_C(1) << 50)

static const char *shorten(ssc_arena *arena, const char *text)
{
    if (strlen(text) <= LONGEST_TEXT_BYTES)
        return text;
    size_t size_bytes = ssc_character_start(text, LONGEST_TEXT_BYTES);
    return ssc_format(arena, "%.*s… (cut short)", (int)size_bytes, text);
}

void ssc_put_html_string(ssc_output *out, const char *text)
{
    if (!text) {
        ssc_put(out, "null");
        return;
    }
    ssc_put(out, "\"");
    for (text = ssc_printable(out->arena, shorten(out->arena, text)); *text;) {
        size_t plain_bytes = strcspn(text, "\"\\<");
        ssc_put_bytes(out, text, plain_bytes);
        text += plain_bytes;
        if (*text == '<')
            ssc_put(out, "\\u003c");
        else if (*text)
            ssc_putf(out, "\\%c", *text);
        text += *text != '\0';
    }
    ssc_put(out, "\"");
}

/* ---- Tokens ---- */

static void put_token(ssc_output *out, uint64_t token)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char text[16];
    size_t length = 0;
    for (; token >= 32; token /= 32)
        text[length++] = digits[32 + token % 32];
    text[length++] = digits[token];
    ssc_put_bytes(out, text, length);
}

typedef struct {
    ssc_output *out;
    int64_t last_code;
    uint64_t token;
    size_t count; /* of that token, not yet written */
} packer;

static void end_run(packer *pack)
{
    bool is_long = pack->count > 2;
    for (size_t i = 0; i < (is_long ? 1 : pack->count); i++)
        put_token(pack->out, pack->token);
    if (is_long) {
        put_token(pack->out, REPEAT_TOKEN);
        put_token(pack->out, pack->count - 1);
    }
    pack->count = 0;
}

static void pack_code(packer *pack, int64_t code)
{
    uint64_t token = NULL_TOKEN;
    if (code != SSC_UNKNOWN) {
        int64_t difference = code - pack->last_code;
        token = FIRST_DIFFERENCE_TOKEN + (uint64_t)(2 * ssc_abs(difference) - (difference < 0));
        pack->last_code = code;
    }
    if (token != pack->token)
        end_run(pack);
    pack->token = token;
    pack->count++;
}

/* ---- Columns ---- */

typedef enum { PLAIN, WHOLE, ROUNDED, WORDS } coding;

static int64_t rounded_code(double value)
{
    double exponent = floor(log10(fabs(value)));
    if (exponent < LEAST_EXPONENT)
        return 0;
    int64_t digits = llround(fabs(value) / pow(10, exponent - 3));
    int64_t code = ((int64_t)exponent - LEAST_EXPONENT) * CODES_IN_A_DECADE + digits;
    return (value < 0 ? -1 : 1) * (code - LEAST_DIGITS + 1);
}

static int64_t code_of(const ssc_table *table, size_t row, size_t column, coding style,
                       ssc_names *words)
{
    if (ssc_table_is_null(table, row, column))
        return SSC_UNKNOWN;
    ssc_value value = ssc_table_value(table, row, column);
    if (style == WORDS)
        return ssc_intern(words, ssc_str_of(value.text));
    if (style == WHOLE)
        return value.integer;
    bool is_real = table->schema->columns[column].type == SSC_REAL;
    return rounded_code(is_real ? value.real : (double)value.integer);
}

static coding choose_coding(const ssc_table_excerpt *excerpt, size_t column)
{
    const ssc_column *about = &excerpt->table->schema->columns[column];
    if (about->type == SSC_TEXT)
        return WORDS;
    if (about->type == SSC_REAL)
        return excerpt->is_rounded ? ROUNDED : PLAIN;
    SSC_EACH(row, excerpt->rows) {
        int64_t value = ssc_table_value(excerpt->table, *row, column).integer;
        if (value != SSC_UNKNOWN && ssc_abs(value) > LARGEST_CODE)
            return PLAIN; /* a date, which rounding would ruin */
    }
    return excerpt->is_rounded && about->unit != SSC_UNIT_NONE ? ROUNDED : WHOLE;
}

static void put_plain(ssc_output *out, const ssc_table_excerpt *excerpt, size_t column)
{
    ssc_put(out, "\"values\":[");
    SSC_EACH(row, excerpt->rows) {
        ssc_put(out, row == excerpt->rows.at ? "" : ",");
        if (ssc_table_is_null(excerpt->table, *row, column))
            ssc_put(out, "null");
        else
            ssc_put_number(out, excerpt->table, *row, column);
    }
    ssc_put(out, "]");
}

static void put_words(ssc_output *out, const ssc_names *words)
{
    ssc_put(out, ",\"words\":[");
    SSC_EACH(word, words->entries) {
        ssc_put(out, word == words->entries.at ? "" : ",");
        ssc_put_html_string(out, word->text);
    }
    ssc_put(out, "]");
}

/* Only those that differ, by their positions. */
static void put_short_words(ssc_output *out, const ssc_names *words)
{
    size_t count = words->entries.count, shortened_count = 0;
    const char **names = SSC_NEW(words->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = ssc_printable(words->arena, words->entries.at[i].text);
    ssc_shorten_names(words->arena, names, count, SHORT_NAME_WIDTH);
    ssc_put(out, ",\"shortWords\":{");
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names[i], words->entries.at[i].text) == 0)
            continue;
        ssc_putf(out, "%s\"%zu\":", shortened_count++ ? "," : "", i);
        ssc_put_html_string(out, names[i]);
    }
    ssc_put(out, "}");
}

static void put_packed(ssc_output *out, const ssc_table_excerpt *excerpt, size_t column,
                       coding style)
{
    ssc_names words = {.arena = ssc_arena_child(out->arena)};
    packer pack = {.out = out};
    ssc_put(out, style == ROUNDED ? "\"rounded\":true,\"packed\":\"" : "\"packed\":\"");
    SSC_EACH(row, excerpt->rows)
        pack_code(&pack, code_of(excerpt->table, *row, column, style, &words));
    end_run(&pack);
    ssc_put(out, "\"");
    if (style == WORDS)
        put_words(out, &words);
    if (style == WORDS && strcmp(excerpt->table->schema->columns[column].name, "name") == 0)
        put_short_words(out, &words);
    ssc_arena_free(words.arena);
}

static void put_column(ssc_output *out, const ssc_table_excerpt *excerpt, size_t column)
{
    static const char *const units[SSC_UNIT_COUNT] = {"",      "ns",    "bytes",  "bytes/s",
                                                      "share", "flops", "flops/s"};
    const ssc_column *about = &excerpt->table->schema->columns[column];
    ssc_put(out, "{\"name\":");
    ssc_put_html_string(out, about->name);
    ssc_putf(out,
             ",\"unit\":\"%s\",\"meaning\":", about->is_said_in_gib ? "GiB" : units[about->unit]);
    ssc_put_html_string(out, about->meaning);
    ssc_put(out, ",");
    coding style = choose_coding(excerpt, column);
    if (style == PLAIN)
        put_plain(out, excerpt, column);
    else
        put_packed(out, excerpt, column, style);
    ssc_put(out, "}");
}

void ssc_put_excerpt(ssc_output *out, const ssc_table_excerpt *excerpt)
{
    const ssc_schema *schema = excerpt->table->schema;
    ssc_putf(out, "{\"name\":\"%s\",\"title\":", schema->name);
    ssc_put_html_string(out, schema->title);
    ssc_putf(out, ",\"length\":%zu,\"fullLength\":%zu,\"columns\":[", excerpt->rows.count,
             excerpt->table->count);
    for (size_t column = 0; column < schema->column_count; column++) {
        ssc_put(out, column ? ",\n" : "\n");
        put_column(out, excerpt, column);
    }
    ssc_put(out, "]}");
}
