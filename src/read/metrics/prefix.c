/* A global rank names a worker by itself. Without one, all marks together do: node2/default0. */
#include "read/metrics/lines.h"

#include "base/number.h"

typedef enum { NO_MARK, RANK, GLOBAL_MARK, LOCAL_MARK } mark_kind;

static void append(ssc_speaker *speaker, ssc_str text)
{
    size_t room = sizeof speaker->name - speaker->size, size = text.size < room ? text.size : room;
    memcpy(speaker->name + speaker->size, text.at, size);
    speaker->size += size;
}

static void add_mark(ssc_speaker *speaker, mark_kind kind, const char *word, ssc_str rest)
{
    if (kind == RANK) {
        speaker->size = 0;
        speaker->rank = ssc_parse_integer(rest);
        while (rest.size > 1 && rest.at[0] == '0')
            rest = ssc_str_skip(rest, 1);
    }
    speaker->is_local = kind == LOCAL_MARK && (speaker->size == 0 || speaker->is_local);
    if (speaker->size)
        append(speaker, ssc_str_of("/"));
    append(speaker, ssc_str_of(word));
    append(speaker, rest);
}

static ssc_str digits_at(ssc_str text)
{
    size_t size = 0;
    while (size < text.size && ssc_is_digit(text.at[size]))
        size++;
    return (ssc_str){text.at, size};
}

static inline bool is_word_character(char c)
{
    return ssc_is_letter(c) || c == '_';
}

/* ---- What launchers put first ---- */

/* Open MPI's "[1,3]<stdout>:" and MPICH's "[3] ". */
static ssc_str mpi_rank(ssc_str prefix)
{
    ssc_str rank = digits_at(ssc_str_skip(prefix, 1));
    ssc_str rest = ssc_str_from(prefix, rank.at + rank.size);
    if (rank.size && ssc_str_starts(rest, ",")) {
        rank = digits_at(ssc_str_skip(rest, 1));
        rest = ssc_str_from(rest, rank.at + rank.size);
    }
    /* A long number in brackets is a time or a process. */
    return ssc_str_starts(rest, "]") && rank.size <= 5 ? rank : (ssc_str){"", 0};
}

/* pdsh's "node-07: " and "10.0.0.7: ", or Compose's "trainer-1  | ". */
static ssc_str host_name(ssc_str prefix)
{
    size_t size = 0, dot_count = 0;
    bool has_digit = false;
    for (char c;
         size < prefix.size &&
         (c = prefix.at[size], is_word_character(c) || ssc_is_digit(c) || c == '-' || c == '.');
         size++) {
        has_digit |= ssc_is_digit(c);
        dot_count += c == '.';
    }
    ssc_str rest = ssc_str_skip(prefix, size);
    bool is_name = has_digit && (ssc_is_letter(prefix.at[0]) || dot_count == 3);
    bool is_set_off =
        is_name && (ssc_str_starts(rest, ": ") || ssc_str_starts(ssc_str_trim(rest), "|"));
    return (ssc_str){prefix.at, is_set_off ? size : 0};
}

/* Returns the rest of the prefix. */
static ssc_str add_leading_mark(ssc_speaker *speaker, ssc_str prefix)
{
    ssc_str number = digits_at(prefix);
    bool is_sruns =
        number.size && ssc_str_starts(ssc_str_from(prefix, number.at + number.size), ": ");
    ssc_str rank = is_sruns ? number : prefix.at[0] == '[' ? mpi_rank(prefix) : (ssc_str){"", 0};
    if (rank.size) {
        /* srun may start one launcher on each host, whose own marks then follow. */
        add_mark(speaker, RANK, "rank", rank);
        return ssc_str_from(prefix, rank.at + rank.size);
    }
    ssc_str host = host_name(prefix);
    if (host.size == 0 || ssc_str_find(host, "rank") || ssc_str_find(host, "Rank"))
        return prefix;
    add_mark(speaker, GLOBAL_MARK, "", host);
    return ssc_str_from(prefix, host.at + host.size);
}

/* ---- Words with a number, anywhere ---- */

typedef struct {
    const char *word, *name;
    mark_kind kind;
} mark;

static bool is_word(ssc_str text, const char *lower_case)
{
    size_t i = 0;
    while (i < text.size && ssc_lower(text.at[i]) == lower_case[i])
        i++;
    return i == text.size && !lower_case[i];
}

static const mark *find_mark(ssc_str word)
{
    static const mark marks[] = {
        {"rank", "rank", RANK},
        {"default", "default", LOCAL_MARK}, /* torchrun's role, and the local rank */
        {"xla", "xla:", LOCAL_MARK},
        {"global_rank", "rank", RANK},
        {"ordinal", "rank", RANK},
        {"local_rank", "local_rank", LOCAL_MARK},
        {"trainer", "trainer", LOCAL_MARK},
        {"core", "core", LOCAL_MARK},
        {"pid", "pid", LOCAL_MARK}, /* Ray's */
        {"process", "process", LOCAL_MARK},
        {"worker", "worker", GLOBAL_MARK},
        {"tpu_worker", "tpu_worker.", GLOBAL_MARK},
        {"node", "node", GLOBAL_MARK},
        {"host", "host", GLOBAL_MARK},
    };
    for (size_t i = 0; i < SSC_COUNT(marks); i++)
        if (is_word(word, marks[i].word))
            return &marks[i];
    return NULL;
}

/* The number in "3", " 3", "=3", ": 3" and the like. */
static ssc_str number_after_word(ssc_str rest)
{
    size_t gap = 0;
    if (rest.size &&
        (rest.at[0] == '=' || rest.at[0] == ':' || rest.at[0] == '-' || rest.at[0] == '.'))
        gap++;
    while (gap < rest.size && rest.at[gap] == ' ')
        gap++;
    ssc_str number = digits_at(ssc_str_skip(rest, gap));
    ssc_str after = ssc_str_from(rest, number.at + number.size);
    /* Not the date or the time that follows a logger's name. */
    bool goes_on =
        after.size > 1 && (after.at[0] == '-' || after.at[0] == ':') && ssc_is_digit(after.at[1]);
    return goes_on && gap ? (ssc_str){rest.at, 0} : number;
}

static void add_marked_words(ssc_speaker *speaker, ssc_str prefix)
{
    for (const char *at = prefix.at, *end = at + prefix.size; at < end; at++) {
        if (!ssc_is_letter(*at))
            continue;
        ssc_str word = {at, 0};
        while (at < end && is_word_character(*at))
            at++;
        word.size = (size_t)(at - word.at) - (at[-1] == '_');
        ssc_str number = number_after_word(ssc_str_from(prefix, at));
        const mark *found = number.size ? find_mark(word) : NULL;
        if (found) {
            speaker->rank = SSC_UNKNOWN;
            add_mark(speaker, found->kind, found->name, number);
        }
        if (at == end || (found && found->kind == RANK))
            return;
    }
}

void ssc_find_speaker(ssc_str prefix, ssc_speaker *speaker)
{
    speaker->size = 0;
    speaker->rank = SSC_UNKNOWN;
    speaker->is_local = false;
    prefix = ssc_without_blanks(prefix);
    if (prefix.size)
        add_marked_words(speaker, add_leading_mark(speaker, prefix));
}

void ssc_name_speaker(ssc_str name, ssc_speaker *speaker)
{
    ssc_find_speaker(name, speaker);
    if (ssc_str_equal(name, (ssc_str){speaker->name, speaker->size}) && !speaker->is_local)
        return;
    *speaker = (ssc_speaker){.rank = SSC_UNKNOWN};
    append(speaker, name);
}
