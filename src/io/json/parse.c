/* Parses one JSON value that lies in the window.
 *
 * Functions take a position and return the one after what they parsed, or FAILED. None checks for
 * the end of the window on its fast path: the zeros after the text fail every test. */
#include "io/json/json.h"

#define HOT static inline __attribute__((always_inline))

enum { FAILED = 0 };

/* Testing for no space and for one is quicker than a search, as the processor learns to guess. */
HOT size_t skip_space(const ssc_json *json, const char *text, size_t at)
{
    if (text[at] > ' ')
        return at;
    if (text[at] == ' ' && text[at + 1] > ' ')
        return at + 1;
    return ssc_next_bit(json->ink.at, at);
}

static size_t fail(ssc_json *json, size_t at)
{
    json->failed_at = at;
    return FAILED;
}

/* Tells the compiler what it cannot see, so that callers lose their test for failure. */
HOT size_t succeed(size_t at)
{
    if (at == FAILED)
        __builtin_unreachable();
    return at;
}

static void repair(ssc_json *json, ssc_json_repair kind)
{
    json->repairs |= 1U << kind;
}

/* ---- Strings ---- */

/* The value of four hexadecimal digits, or -1. */
static int32_t hex4(const char *at, const char *end)
{
    int32_t value = 0;
    for (int i = 0; i < 4; i++) {
        int c = at + i < end ? ssc_lower(at[i]) : 0;
        if (!ssc_is_digit((char)c) && (c < 'a' || c > 'f'))
            return -1;
        value = value * 16 + (c <= '9' ? c - '0' : c - 'a' + 10);
    }
    return value;
}

/* The length of the escape at `at`, or 0 if JSON has no such escape. */
static size_t decode_escape(const char *at, const char *end, uint32_t *code_point)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (end - at < 2 || at[0] != '\\' || at[1] == '\0')
        return 0;
    const char *letter = strchr(letters, at[1]);
    int32_t value = letter ? meanings[letter - letters] : at[1] == 'u' ? hex4(at + 2, end) : -1;
    *code_point = (uint32_t)value;
    return value < 0 ? 0 : letter ? 2 : 6;
}

/* Goes on from the first stop that is not a quote, and returns the closing quote. */
static size_t finish_string(ssc_json *json, size_t at, bool *escaped)
{
    const char *text = json->window.at, *end = text + json->window.count;
    for (size_t length; text[at] != '"';
         at = ssc_next_bit(json->stops.at, at + (length ? length : 1))) {
        uint32_t code_point;
        if (at >= json->window.count)
            return fail(json, at);
        if (text[at] == '\\') {
            *escaped = true;
            length = decode_escape(text + at, end, &code_point);
            if (!length)
                repair(json, SSC_JSON_BAD_ESCAPE);
        } else {
            length = ssc_utf8_decode(text + at, end, &code_point);
            if (length < 2)
                repair(json, length ? SSC_JSON_CONTROL_BYTE : SSC_JSON_BAD_UTF8);
        }
    }
    return at;
}

/* `at` is the opening quote. */
HOT size_t parse_string(ssc_json *json, const char *text, size_t at, ssc_str *content,
                        bool *escaped)
{
    size_t close = ssc_next_bit(json->stops.at, at + 1);
    if (SSC_UNLIKELY(text[close] != '"') && (close = finish_string(json, close, escaped)) == FAILED)
        return FAILED;
    *content = (ssc_str){text + at + 1, close - at - 1};
    return succeed(close + 1);
}

static size_t parse_loose_string(ssc_json *json, size_t at, ssc_json_node *node)
{
    const char *text = json->window.at;
    ssc_str rest = {text + at + 1, json->window.count - at - 1};
    const char *close = json->closer(node->key, rest);
    size_t strict_end = parse_string(json, text, at, &node->text, &node->escaped);
    if (!close || close + 1 == text + strict_end)
        return strict_end;
    repair(json, SSC_JSON_STRAY_QUOTE);
    node->text = (ssc_str){rest.at, (size_t)(close - rest.at)};
    node->escaped = true;
    return (size_t)(close + 1 - text);
}

/* Joins a surrogate pair that starts with `code_point`; returns the length of the second half. */
static size_t join_surrogates(const char *at, const char *end, uint32_t *code_point)
{
    uint32_t low = 0;
    if (*code_point < 0xD800 || *code_point > 0xDFFF)
        return 0;
    size_t length = decode_escape(at, end, &low);
    bool paired = *code_point < 0xDC00 && length && low >= 0xDC00 && low <= 0xDFFF;
    *code_point = paired ? 0x10000 + ((*code_point - 0xD800) << 10) + (low - 0xDC00) : 0xFFFD;
    return paired ? length : 0;
}

/* One bad escape shows that the writer did not escape at all: in "C:\users\new", \n is no newline.
 */
static bool is_properly_escaped(ssc_str text)
{
    uint32_t code_point;
    for (size_t i = 0, length; i < text.size; i += length) {
        length =
            text.at[i] == '\\' ? decode_escape(text.at + i, text.at + text.size, &code_point) : 1;
        if (!length)
            return false;
    }
    return true;
}

ssc_str ssc_json_unescape(ssc_json *json, const ssc_json_node *node)
{
    if (!is_properly_escaped(node->text))
        return ssc_json_raw(node);
    ssc_text *out = &json->unescaped;
    out->count = 0;
    for (const char *at = node->text.at, *end = at + node->text.size; at < end;) {
        uint32_t code_point;
        size_t length = decode_escape(at, end, &code_point);
        if (length) {
            at += length + join_surrogates(at + length, end, &code_point);
            ssc_text_add_code_point(out, code_point);
        } else {
            *SSC_PUSH(out->arena, *out) = *at++;
        }
    }
    return (ssc_str){ssc_text_string(out), out->count};
}

/* ---- Numbers and words ---- */

HOT bool ends_word(char c)
{
    return c == ',' || (unsigned char)c <= ' ' || c == '}' || c == ']';
}

/* Where the number at `at` ends; `at` itself if there is none. */
static size_t skip_number(const char *text, size_t at)
{
    size_t end = ssc_skip_decimal(text, at);
    if (end == at)
        return at;
    if (ssc_lower(text[end]) == 'e') {
        size_t digits = end + 1 + (text[end + 1] == '-' || text[end + 1] == '+');
        if (ssc_is_digit(text[digits]))
            end = ssc_skip_digits(text, digits);
    }
    return end;
}

/* Anything unquoted but a whole number without a sign. */
static size_t parse_word(ssc_json *json, size_t at, ssc_json_node *node)
{
    const char *text = json->window.at;
    size_t end = at;
    while (!ends_word(text[end]) && !strchr("\"{[", text[end]))
        end++;
    node->text = (ssc_str){text + at, end - at};
    node->type = SSC_JSON_NULL;
    if (end == at && text[at] != ',' && text[at] != '}')
        return fail(json, at);
    if (end == at)
        repair(json, SSC_JSON_MISSING_VALUE);
    else if (skip_number(text, at) == end)
        node->type = SSC_JSON_NUMBER;
    else if (ssc_str_is(node->text, "true") || ssc_str_is(node->text, "false"))
        node->type = SSC_JSON_BOOLEAN;
    else if (!ssc_str_is(node->text, "null"))
        repair(json, SSC_JSON_BARE_WORD);
    return end ? end : fail(json, at);
}

/* `at` is a digit. */
HOT size_t parse_number(ssc_json *json, const char *text, size_t at, ssc_json_node *node)
{
    size_t end = ssc_skip_digits(text, at + 1);
    if (text[end] != ',') {
        if (text[end] == '.' && ssc_is_digit(text[end + 1]))
            end = ssc_skip_digits(text, end + 1);
        if (SSC_UNLIKELY(!ends_word(text[end])))
            return parse_word(json, at, node);
    }
    node->type = SSC_JSON_NUMBER;
    node->text = (ssc_str){text + at, end - at};
    return succeed(end);
}

/* ---- Containers ---- */

static size_t parse_container(ssc_json *json, size_t at, int depth);

static size_t exceed(ssc_json *json, size_t at, ssc_json_excess excess)
{
    json->excess = excess;
    return fail(json, at);
}

/* The capacity stops at the limit, so that only growing has to check it. */
__attribute__((noinline)) static bool grow_nodes(ssc_json *json)
{
    if (json->nodes.count == SSC_JSON_MOST_NODES)
        return false;
    SSC_RESERVE(json->arena, json->nodes, json->nodes.count + 1);
    if (json->nodes.capacity > SSC_JSON_MOST_NODES)
        json->nodes.capacity = SSC_JSON_MOST_NODES;
    return true;
}

HOT bool has_room_for_node(ssc_json *json)
{
    return SSC_LIKELY(json->nodes.count < json->nodes.capacity) || grow_nodes(json);
}

HOT ssc_json_node *add_node(ssc_json *json)
{
    ssc_json_node *node = &json->nodes.at[json->nodes.count++];
    node->node_count = 1;
    node->escaped = false;
    return node;
}

/* Parses the value of the latest node. */
HOT size_t parse_value(ssc_json *json, const char *text, size_t at, ssc_json_node *node, int depth)
{
    if (text[at] == '"') {
        node->type = SSC_JSON_STRING;
        return SSC_UNLIKELY(json->closer)
                   ? parse_loose_string(json, at, node)
                   : parse_string(json, text, at, &node->text, &node->escaped);
    }
    if (ssc_is_digit(text[at]))
        return parse_number(json, text, at, node);
    return text[at] == '{' || text[at] == '[' ? parse_container(json, at, depth)
                                              : parse_word(json, at, node);
}

HOT size_t parse_key(ssc_json *json, const char *text, size_t at, ssc_str *key)
{
    bool escaped;
    if (SSC_UNLIKELY(text[at] != '"'))
        return fail(json, at);
    at = parse_string(json, text, at, key, &escaped);
    if (SSC_UNLIKELY(at == FAILED))
        return FAILED;
    if (SSC_LIKELY(memcmp(text + at, ": ", 2) == 0 && text[at + 2] > ' '))
        return succeed(at + 2);
    at = skip_space(json, text, at);
    return SSC_LIKELY(text[at] == ':') ? skip_space(json, text, at + 1) : fail(json, at);
}

/* Returns the position of `closer`. */
HOT size_t parse_members(ssc_json *json, size_t at, char closer, int depth)
{
    const char *text = json->window.at;
    for (at = skip_space(json, text, at); text[at] != closer;) {
        if (!has_room_for_node(json))
            return exceed(json, at, SSC_JSON_TOO_MANY_NODES);
        ssc_json_node *node = add_node(json);
        if (closer == ']')
            node->key = (ssc_str){text, 0};
        else if (SSC_UNLIKELY((at = parse_key(json, text, at, &node->key)) == FAILED))
            return FAILED;
        if (SSC_UNLIKELY((at = parse_value(json, text, at, node, depth)) == FAILED))
            return FAILED;
        if (memcmp(text + at, ", \"", 3) == 0) {
            at += 2;
            continue;
        }
        if (text[at] != ',' && text[at = skip_space(json, text, at)] != ',')
            return SSC_LIKELY(text[at] == closer) ? at : fail(json, at);
        at = skip_space(json, text, at + 1);
        if (SSC_UNLIKELY(text[at] == closer))
            repair(json, SSC_JSON_TRAILING_COMMA);
    }
    return at;
}

static bool starts_record(const ssc_json *json, size_t brace)
{
    size_t at = ssc_next_bit(json->ink.at, brace + 1);
    return json->record_start &&
           ssc_str_starts((ssc_str){json->window.at + at, json->window.count - at},
                          json->record_start);
}

static size_t parse_container(ssc_json *json, size_t at, int depth)
{
    bool is_object = json->window.at[at] == '{';
    if (depth == SSC_JSON_DEEPEST)
        return exceed(json, at, SSC_JSON_TOO_DEEP);
    if (is_object && depth > json->kept_depth && starts_record(json, at))
        return fail(json, at);
    size_t index = json->nodes.count - 1;
    size_t close = is_object ? parse_members(json, at + 1, '}', depth + 1)
                             : parse_members(json, at + 1, ']', depth + 1);
    if (close == FAILED)
        return FAILED;
    if (depth >= json->kept_depth)
        json->nodes.count = index + 1;
    ssc_json_node *node = &json->nodes.at[index];
    node->type = is_object ? SSC_JSON_OBJECT : SSC_JSON_ARRAY;
    node->text = (ssc_str){json->window.at + at, close + 1 - at};
    node->node_count = (uint32_t)(json->nodes.count - index);
    return close + 1;
}

size_t ssc_json_parse_at(ssc_json *json, size_t at, int depth)
{
    ssc_json_scan_all(json);
    json->nodes.count = 0;
    json->repairs = 0;
    SSC_RESERVE(json->arena, json->nodes, 1);
    ssc_json_node *node = add_node(json);
    node->key = (ssc_str){json->window.at, 0};
    return parse_value(json, json->window.at, at, node, depth);
}
