/* Annotations whose names have the same words form a series, whatever their numbers, and whether
 * they say "train" or "val". A name alone proves little: "optimizer step" and "data batch 3" are
 * parts of a step, and "layer 3" counts too. So a series marks the steps only if its spans follow
 * one another, and nearly all the work of their time is issued inside them. */
#include "trace/steps/series.h"

#include "base/number.h"

/* The rest is what programs leave outside their marker: copying the batch, logging the loss. */
#define HELD_SHARE 0.8
enum { FEWEST_NAMED = 2, FEWEST_COUNTED = 3 };

size_t ssc_count_within(const ssc_instants *instants, ssc_interval time)
{
    size_t first = ssc_first_at_least(instants->at, instants->count, time.start_ns);
    size_t end = ssc_first_at_least(instants->at, instants->count, time.end_ns);
    return end > first ? end - first : 0;
}

ssc_instants ssc_list_issues(const ssc_timeline *timeline, ssc_arena *arena)
{
    const ssc_capture *capture = timeline->capture;
    ssc_instants issues = {0};
    for (size_t i = 0; i < capture->calls.count; i++)
        if (timeline->call_facts[i].has_work)
            *SSC_PUSH(arena, issues) = capture->calls.at[i].time.start_ns;
    if (issues.count)
        return issues;
    SSC_EACH(span, timeline->runs_on_host ? capture->host : capture->work)
        if (ssc_role_computes(span->role))
            *SSC_PUSH(arena, issues) = span->time.start_ns;
    return issues;
}

const char *ssc_pattern_of_name(ssc_arena *arena, const char *name)
{
    size_t size = strcspn(name, "0123456789");
    return size && name[size] ? ssc_format(arena, "%.*s*", (int)size, name) : name;
}

/* ---- Names ---- */

typedef struct {
    ssc_span_list spans;
    bool is_called_step, is_called_part, overlaps;
    size_t counts_on; /* spans whose number is one more than the last one's */
    int64_t total_ns;
} series;

static bool is_among(ssc_str word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (ssc_is_word(word, words[i]))
            return true;
    return false;
}

/* Sets `key` to the words that the names of a series share. */
static series read_name(const char *name, ssc_text *key)
{
    static const char *const steps[] = {"step",  "iter",      "iteration", "it",
                                        "batch", "minibatch", "microbatch"};
    static const char *const parts[] = {
        "layer",   "layers",  "block", "blocks", "stage",  "expert", "bucket", "chunk",    "head",
        "h",       "norm",    "epoch", "warmup", "warm",   "module", "op",     "compiled", "rank",
        "encoder", "decoder", "conv",  "graph",  "region", "bs",     "size",   "len"};
    series kind = {0};
    key->count = 0;
    for (ssc_str rest = ssc_str_of(name), word; (word = ssc_take_name_part(&rest)).size;) {
        if (ssc_phase_of_word(word) == SSC_PHASE_UNSTATED)
            ssc_text_add(key, word);
        /* The last such word says what is counted, as in "epoch 3 step 12". */
        bool is_step = is_among(word, steps, SSC_COUNT(steps));
        if (is_step || is_among(word, parts, SSC_COUNT(parts))) {
            kind.is_called_part = !is_step || ssc_glob("*warm*", name);
            kind.is_called_step = !kind.is_called_part;
        }
    }
    return kind;
}

static int64_t last_number(const char *name)
{
    ssc_str rest = ssc_str_of(name);
    int64_t last = SSC_UNKNOWN;
    for (int64_t number; (number = ssc_take_digits(&rest)) != SSC_UNKNOWN;)
        last = number;
    return last;
}

static void add_span(const ssc_timeline *timeline, series *kin, ssc_span *span)
{
    if (kin->spans.count) {
        const ssc_span *last = SSC_LAST(kin->spans);
        if (span->time.end_ns <= last->time.end_ns && span->track == last->track)
            return;
        kin->overlaps |= span->time.start_ns + SSC_US < last->time.end_ns;
        kin->counts_on += span->name != last->name &&
                          last_number(ssc_span_name(timeline, span)) ==
                              ssc_add_capped(last_number(ssc_span_name(timeline, last)), 1);
    }
    *SSC_PUSH(timeline->scratch, kin->spans) = span;
    kin->total_ns = ssc_add_capped(kin->total_ns, ssc_length_ns(span->time));
}

typedef SSC_VEC(series) series_list;

static series_list gather_series(const ssc_timeline *timeline)
{
    ssc_arena *scratch = timeline->scratch;
    series_list all = {0};
    ssc_names keys = {.arena = scratch};
    ssc_map series_of_name = {.arena = scratch};
    ssc_text key = {.arena = scratch};
    SSC_EACH(span, timeline->capture->host) {
        if (span->role != SSC_ROLE_LABEL || ssc_feeds_input(timeline, span))
            continue;
        uint32_t *index = ssc_map_at(&series_of_name, span->name);
        if (*index == SSC_NONE) {
            series fresh = read_name(ssc_span_name(timeline, span), &key);
            *index = ssc_intern(&keys, ssc_str_of(ssc_text_string(&key)));
            if (*index == all.count)
                *SSC_PUSH(scratch, all) = fresh;
        }
        add_span(timeline, &all.at[*index], span);
    }
    return all;
}

/* ---- Choosing ---- */

/* How much work is issued inside its spans, or 0 if that is too little of the work in `time`. */
static size_t count_held(const series *kin, const ssc_instants *issues, ssc_interval time)
{
    size_t held = 0;
    SSC_EACH(span, kin->spans)
        held += ssc_count_within(issues, (*span)->time);
    return (double)held >= HELD_SHARE * (double)ssc_count_within(issues, time) ? held : 0;
}

typedef struct {
    const series *kin;
    size_t held;
} contender;

/* Of series that hold the same work, the outer one: the step, and not its microbatches. */
static void contend(contender *best, const series *kin, size_t held)
{
    if (held > best->held || (held && held == best->held && kin->total_ns > best->kin->total_ns))
        *best = (contender){kin, held};
}

ssc_series_choice ssc_choose_series(const ssc_timeline *timeline, const ssc_instants *issues)
{
    series_list all = gather_series(timeline);
    contender named = {0}, counted = {0};
    const series *longest = NULL;
    SSC_EACH(kin, all) {
        size_t count = kin->spans.count;
        if (count < FEWEST_NAMED)
            continue;
        longest = !longest || kin->total_ns > longest->total_ns ? kin : longest;
        if (kin->overlaps || kin->is_called_part)
            continue;
        ssc_interval hull = ssc_hull(kin->spans.at[0]->time, SSC_LAST(kin->spans)->time);
        /* A bare word may be the runtime's own, and is less to go by than the format's guess. */
        if (kin->is_called_step && (kin->counts_on || timeline->capture->markers.count == 0))
            contend(&named, kin, count_held(kin, issues, hull));
        else if (count >= FEWEST_COUNTED && kin->counts_on == count - 1)
            contend(&counted, kin, count_held(kin, issues, timeline->extent));
    }
    ssc_series_choice choice = {0};
    if (named.kin)
        choice.named = named.kin->spans;
    if (counted.kin)
        choice.counted = counted.kin->spans;
    if (longest && longest->total_ns > ssc_length_ns(timeline->extent) / 4)
        choice.hint =
            ssc_pattern_of_name(timeline->scratch, ssc_span_name(timeline, longest->spans.at[0]));
    return choice;
}
