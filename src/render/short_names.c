#include "render/short_names.h"

#include "base/names.h"
#include "render/terminal.h"

enum { MOST_WORDS = 3, MOST_DIFFERENCES = 3, LONGEST_WORD_BYTES = 127 };

// clang-format off
/* How work is spread over threads and memory, which is alike for many kinds of work. */
static const char *const plumbing[] = {
    "*elementwise_kernel*", "gpu_kernel*", "reduce_kernel", "multi_tensor_apply_kernel", "Kernel",
    "Kernel2", "device_kernel", "enable_*", "?UnaryFunctor", "BinaryFunctor", "ReduceOp",
    "func_wrapper_t", "TensorList*Metadata", "*OffsetCalculator", "LoadWith*", "StoreWith*",
    "*Traits", "*Policy*", "OpaqueType", "NullType", "cublasGemvTensor*", "*Params", "array",
    "tuple", "integral_constant", "operator", "lambda", "decltype", "const", "unsigned", "char",
    "void", "true", "false", "?"};

static const char *const element_types[] = {
    "float", "double", "*half", "half_t", "*bfloat16", "bfloat16_t", "float8*", "float_e?m*",
    "*fp8_e?m?", "int", "long", "short", "bool"};
// clang-format on

/* ---- What a signature means ---- */

static bool is_in_word(char c)
{
    return ssc_is_alphanumeric(c) || c == '_';
}

static ssc_str word_at(const char *at)
{
    ssc_str word = {at, 0};
    while (is_in_word(at[word.size]))
        word.size++;
    return word;
}

static bool matches_any(ssc_str word, const char *const *patterns, size_t count)
{
    char text[LONGEST_WORD_BYTES + 1] = {0};
    memcpy(text, word.at, ssc_str_first(word, LONGEST_WORD_BYTES).size);
    for (size_t i = 0; i < count; i++)
        if (ssc_glob(patterns[i], text))
            return true;
    return false;
}

typedef struct {
    ssc_str function, element_type;
    ssc_str words[MOST_WORDS]; /* the function and its template's arguments, less the plumbing */
    size_t word_count;
} signature;

static void take_word(signature *seen, ssc_str word, bool is_parameter)
{
    if (matches_any(word, element_types, SSC_COUNT(element_types))) {
        seen->element_type = seen->element_type.size ? seen->element_type : word;
        return;
    }
    bool is_dull =
        is_parameter || ssc_is_digit(*word.at) || matches_any(word, plumbing, SSC_COUNT(plumbing));
    for (size_t i = 0; i < seen->word_count; i++)
        is_dull |= ssc_str_equal(word, seen->words[i]);
    if (!is_dull && seen->word_count < MOST_WORDS)
        seen->words[seen->word_count++] = word;
}

/* Whether it is one: a function with parameters, or a template that returns void. */
static bool read_signature(const char *name, signature *seen)
{
    int angles = 0, parentheses = 0, braces = 0;
    for (const char *at = name; *at;) {
        bool is_outermost = angles == 0 && parentheses == 0;
        ssc_str word = word_at(at);
        if (word.size && strncmp(at + word.size, "::", 2) != 0) {
            if (is_outermost) /* what came before it was the return type */
                *seen = (signature){.function = word};
            /* A lambda's parameters give the type of the elements. */
            if (parentheses == 0 || (parentheses == 1 && braces > 0))
                take_word(seen, word, parentheses > 0);
        } else if (is_outermost && *at == '(' && at > name && !strchr(" :", at[-1])) {
            return seen->function.size && (name[strlen(name) - 1] == ')' || !strchr(at, ')'));
        } else if (is_outermost && !word.size && !strchr(" :*&<(", *at)) {
            return false;
        }
        parentheses += (*at == '(') - (*at == ')');
        angles += parentheses ? 0 : (*at == '<') - (*at == '>');
        braces += (*at == '{') - (*at == '}');
        at += word.size ? word.size : 1;
    }
    return seen->function.size && ssc_str_starts(ssc_str_of(name), "void ") && strchr(name, '<');
}

/* ROCm leaves some names mangled: _ZN, then each namespace and the function after its length. */
static ssc_str mangled_function(const char *name)
{
    ssc_str rest = word_at(name + (name[2] == 'N' ? 3 : 2)), last = ssc_str_of(name);
    while (ssc_is_digit(*rest.at)) {
        size_t size = 0;
        for (; ssc_is_digit(*rest.at) && size < rest.size; rest = ssc_str_skip(rest, 1))
            size = 10 * size + (size_t)(*rest.at - '0');
        if (size == 0 || size > rest.size)
            break;
        last = ssc_str_first(rest, size);
        rest = ssc_str_skip(rest, size);
        if (name[2] != 'N')
            break;
    }
    return last;
}

static const char *meaning_of(ssc_arena *arena, const char *name)
{
    signature seen = {0};
    if (ssc_str_starts(ssc_str_of(name), "_Z"))
        return ssc_copy_text(arena, mangled_function(name));
    if (!read_signature(name, &seen))
        return name;
    ssc_text arguments = {.arena = arena};
    for (size_t i = 1; i < seen.word_count; i++)
        ssc_text_add_item(&arguments, ", ", "%s", ssc_copy_text(arena, seen.words[i]));
    if (seen.element_type.size)
        ssc_text_add_item(&arguments, ", ", "%s", ssc_copy_text(arena, seen.element_type));
    const char *first = ssc_copy_text(arena, seen.word_count ? seen.words[0] : seen.function);
    return arguments.count ? ssc_format(arena, "%s<%s>", first, ssc_text_string(&arguments))
                           : first;
}

/* ---- Telling names apart ---- */

typedef struct {
    const char *full, *meaning, *shown;
    const char *compared;    /* the full name without the void that only templates have */
    const char *differences; /* or NULL */
} label;

/* Those that read the same. */
typedef struct {
    const label *first;
    size_t count, shared_bytes; /* of what is compared */
} label_group;

/* The ending has at most half of the room. */
static void compose(ssc_arena *arena, label *own, const char *ending, size_t width)
{
    const char *end = "";
    if (ending)
        end =
            ssc_format(arena, " [%s]", ssc_cut_text(arena, ending, width > 8 ? width / 2 - 3 : 1));
    size_t room = width > ssc_text_width(end) ? width - ssc_text_width(end) : 1;
    own->shown = ssc_format(arena, "%s%s", ssc_cut_text(arena, own->meaning, room), end);
}

/* The word that holds that byte, or else the next. */
static const char *word_near(ssc_arena *arena, const char *text, size_t at)
{
    while (text[at] && !ssc_is_alphanumeric(text[at]))
        at++;
    size_t end = at;
    while (ssc_is_alphanumeric(text[end]))
        end++;
    while (at && ssc_is_alphanumeric(text[at - 1]))
        at--;
    return ssc_copy_text(arena, (ssc_str){text + at, end - at});
}

/* Returns whether any read the same. Each of them gains a word or, as a last resort, a number. */
static bool tell_apart(ssc_arena *arena, label *labels, size_t count, size_t width, bool by_number)
{
    ssc_names texts = {.arena = arena};
    label_group *groups = SSC_NEW(arena, label_group, count);
    for (const label *own = labels; own < labels + count; own++) {
        label_group *group = &groups[ssc_intern(&texts, ssc_str_of(own->shown))];
        if (group->count++ == 0)
            *group = (label_group){own, 1, strlen(own->compared)};
        size_t size = 0;
        while (size < group->shared_bytes && own->compared[size] == group->first->compared[size])
            size++;
        group->shared_bytes = size;
    }
    bool are_alike = texts.entries.count < count;
    for (label *own = labels; are_alike && own < labels + count; own++) {
        const label_group *group = &groups[ssc_intern(&texts, ssc_str_of(own->shown))];
        if (group->count == 1 || ssc_text_width(own->full) <= width)
            continue;
        const char *word = word_near(arena, own->compared, group->shared_bytes);
        if (*word)
            own->differences =
                own->differences ? ssc_format(arena, "%s %s", own->differences, word) : word;
        compose(arena, own,
                by_number ? ssc_format(arena, "#%td", own - labels + 1) : own->differences, width);
    }
    return are_alike;
}

void ssc_shorten_names(ssc_arena *arena, const char **names, size_t count, size_t width)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_names distinct = {.arena = scratch};
    SSC_VEC(label) labels = {0};
    for (size_t i = 0; i < count; i++) {
        if (ssc_intern(&distinct, ssc_str_of(names[i])) < labels.count)
            continue;
        bool fits = ssc_text_width(names[i]) <= width;
        label own = {names[i], .meaning = fits ? names[i] : meaning_of(scratch, names[i])};
        own.compared =
            names[i] + (ssc_str_starts(ssc_str_of(names[i]), "void ") ? strlen("void ") : 0);
        compose(scratch, &own, NULL, width);
        *SSC_PUSH(scratch, labels) = own;
    }
    for (int round = 0; labels.count > 1 && round <= MOST_DIFFERENCES; round++)
        if (!tell_apart(scratch, labels.at, labels.count, width, round == MOST_DIFFERENCES))
            break;
    for (size_t i = 0; i < count; i++) {
        const char *shown = labels.at[ssc_intern(&distinct, ssc_str_of(names[i]))].shown;
        names[i] = strcmp(shown, names[i]) ? ssc_keep(arena, shown) : names[i];
    }
    ssc_arena_free(scratch);
}
