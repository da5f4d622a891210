/* "[rankN]:" is the global rank, but "Rank N" within a message is the place in the group. */
#include "read/flight/watchdog.h"

#include "base/number.h"
#include "io/text/lines.h"
#include "read/frames.h"

#include <inttypes.h>

/* A rank times out in few calls before it is ended. */
enum { MOST_CALLS = 64, LONGEST_NAME_BYTES = 100 };

/* What follows the words; empty if they are not there. */
static ssc_str after(ssc_str text, const char *words)
{
    const char *at = ssc_str_find(text, words);
    return at ? ssc_str_from(text, at + strlen(words)) : ssc_str_of("");
}

static int64_t number_after(ssc_str text, const char *words)
{
    ssc_str rest = ssc_str_trim(after(text, words));
    int64_t number = rest.size && ssc_is_digit(rest.at[0]) ? ssc_take_digits(&rest) : SSC_UNKNOWN;
    return number < INT64_C(1) << 48 ? number : SSC_UNKNOWN;
}

static const char *word_at(ssc_arena *arena, ssc_str text, const char *ends)
{
    size_t size = 0;
    while (size < text.size && size < LONGEST_NAME_BYTES && !strchr(ends, text.at[size]))
        size++;
    return size ? ssc_copy_text(arena, ssc_str_first(text, size)) : NULL;
}

/* A job that was restarted into the same log cannot time out again sooner than its timeout. The
 * time is as in "[E314 09:26:53.1". */
static void follow_clock(ssc_watchdog *self, ssc_str line)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    ssc_str stamp = ssc_str_first(after(line, "[E"), sizeof "1231 23:59:59" - 1);
    int64_t date = ssc_take_digits(&stamp), time_s = 0;
    if (date < 101 || date > 1231)
        return;
    for (int i = 0; i < 3; i++) {
        int64_t part = ssc_take_digits(&stamp);
        if (part < 0 || part > 60)
            return;
        time_s = 60 * time_s + part;
    }
    int64_t now_ns = ((days_before[date / 100 - 1] + date % 100) * 86400 + time_s) * SSC_SECOND;
    if (self->timeout_ns && self->latest_ns && now_ns - self->latest_ns > self->timeout_ns) {
        ssc_warn(self->reading->notes, "earlier_hang_dropped", 1,
                 "the log has several hangs, further apart than their timeout; only the last was "
                 "analysed");
        self->reading->facts.recorders.count = self->tracing = 0;
        self->record_of_rank = (ssc_map){0};
    }
    self->latest_ns = ssc_max(self->latest_ns, now_ns);
}

/* NULL if the line does not tell. */
static ssc_recorder *speaker_of(ssc_watchdog *self, ssc_str line, int64_t position)
{
    ssc_reading *reading = self->reading;
    int64_t rank = number_after(line, "[rank");
    ssc_warn(reading->notes, "rank_assumed", rank == SSC_UNKNOWN && position != SSC_UNKNOWN,
             "messages without [rankN] were assumed to give global ranks, which holds only in the "
             "default group");
    rank = ssc_known_or(rank, position);
    if (rank < 0 || rank >= SSC_MOST_CALLERS)
        return NULL;
    follow_clock(self, line);
    self->record_of_rank.arena = reading->scratch;
    uint32_t *index = ssc_map_at(&self->record_of_rank, rank);
    if (*index == SSC_NONE) {
        *index = (uint32_t)reading->facts.recorders.count;
        *SSC_PUSH(reading->arena, reading->facts.recorders) = (ssc_recorder){
            reading->notes->source, rank, .runs_ahead = true, .highest_rank = SSC_UNKNOWN};
    }
    reading->facts.recorders.at[*index].may_hide_ranks |=
        ssc_str_find(line, "x across cluster]") != NULL;
    return &reading->facts.recorders.at[*index];
}

/* From "ID 2 PG GUID 3(tp) Rank 1]", "0 (default_pg) Rank 1]" or "1 Rank 1]"; or from nothing. */
static ssc_called_group parse_group(ssc_arena *arena, ssc_str text, const ssc_recorder *speaker,
                                    int64_t position)
{
    const char *end = ssc_str_find(text, "]");
    text = end ? ssc_str_before(text, end) : text;
    ssc_group_info info = {word_at(arena, after(text, "GUID "), "( "),
                           word_at(arena, after(text, "("), ")"), .own_position = position};
    info.description = ssc_same_text(info.description, "undefined") ? NULL : info.description;
    int64_t local_id = ssc_take_digits(&text);
    info.is_default =
        local_id == 0 || (local_id == SSC_UNKNOWN && position == speaker->logged_rank);
    bool has_local_name = !info.name && !info.is_default;
    if (!info.name)
        info.name = info.is_default ? "0"
                    : local_id < 0  ? "unnamed"
                                    : ssc_format(arena, "PG %" PRId64, local_id);
    return (ssc_called_group){info, local_id, has_local_name};
}

/* Each call has a kind and a group of its own. Messages about one call add to each other. */
static ssc_call_kind *note_call(const ssc_watchdog *self, ssc_recorder *record,
                                ssc_called_group group, int64_t sequence)
{
    ssc_arena *arena = self->reading->arena;
    for (size_t i = record->calls.count; i-- > 0;) {
        ssc_called_group *known = &record->groups.at[i];
        if (record->calls.at[i].sequence != sequence ||
            known->info.own_position != group.info.own_position ||
            (known->local_id >= 0 && group.local_id >= 0 && known->local_id != group.local_id))
            continue;
        *known = group.local_id >= 0 ? group : *known;
        return &record->kinds.at[i];
    }
    uint32_t index = (uint32_t)record->calls.count;
    *SSC_PUSH(arena, record->groups) = group;
    *SSC_PUSH(arena, record->calls) =
        (ssc_call){index, SSC_CALL_PENDING, sequence, SSC_UNKNOWN, NAN, NAN};
    *SSC_PUSH(arena, record->kinds) =
        (ssc_call_kind){index, .elements = SSC_UNKNOWN, .peer = SSC_UNKNOWN, .stack = SSC_UNKNOWN};
    return &SSC_LAST(record->kinds);
}

static void describe_work(ssc_watchdog *self, ssc_str work, ssc_call_kind *kind)
{
    const ssc_reading *reading = self->reading;
    const char *name = word_at(reading->scratch, after(work, "OpType="), ",)");
    if (!name)
        return;
    kind->op = ssc_glob("COALESCED", name) ? SSC_OP_SEND_RECV : ssc_op_in_name(ssc_str_of(name));
    kind->name = ssc_share_name(reading->arena, reading->options->names,
                                kind->op && kind->op != SSC_OP_SEND_RECV
                                    ? ssc_op_names[kind->op]
                                    : ssc_lower_case(reading->scratch, name));
    if (ssc_has_even_sizes(kind->op, name))
        kind->elements = ssc_max(number_after(work, "NumelIn="), number_after(work, "NumelOut="));
    self->timeout_ns =
        ssc_max(self->timeout_ns,
                ssc_multiply_capped(ssc_max(0, number_after(work, "Timeout(ms)=")), SSC_MS));
}

/* "#0 all_reduce from /src/train.py:40", on lines that do not say whose they are. */
static void hear_frame(ssc_watchdog *self, ssc_str line)
{
    const ssc_reading *reading = self->reading;
    ssc_str place = after(line, " from ");
    const char *colon = ssc_str_find(place, ".py:");
    if (!colon)
        return;
    ssc_code_line frame = {
        ssc_copy_text(reading->scratch, ssc_str_before(place, colon + strlen(".py"))),
        word_at(reading->scratch, after(after(line, "#"), " "), " "), number_after(place, ".py:")};
    if (!frame.name || frame.line < 0 || ssc_is_pytorchs(&frame))
        return;
    SSC_LAST(reading->facts.recorders.at[self->tracing - 1].kinds).where = ssc_share_name(
        reading->arena, reading->options->names, ssc_say_line(reading->scratch, &frame));
    self->tracing = 0;
}

static void hear_nccl(ssc_watchdog *self, ssc_str line)
{
    ssc_str work = after(line, "Watchdog caught collective operation timeout");
    int64_t sequence = number_after(work, "SeqNum=");
    static const char *const failures[] = {
        "Timeout at NCCL work:", "by watchdog at work:", "by watchdog at work sequence id:"};
    for (size_t i = 0; i < SSC_COUNT(failures); i++)
        sequence = ssc_known_or(sequence, number_after(line, failures[i]));
    bool answers = ssc_str_find(line, " dump signal") != NULL,
         traces = ssc_str_find(line, "Stack trace of the failed collective:") != NULL;
    int64_t position = number_after(line, "Rank ");
    ssc_recorder *speaker =
        sequence >= 0 || answers || traces ? speaker_of(self, line, position) : NULL;
    if (!speaker)
        return;
    if (traces && speaker->calls.count)
        self->tracing = (uint32_t)(speaker - self->reading->facts.recorders.at) + 1;
    int64_t completed = number_after(line, "last completed NCCL work:");
    if (answers && completed >= 0 && number_after(line, "Last enqueued NCCL work:") > completed)
        sequence = ssc_min(completed + 1, INT32_MAX);
    if (sequence < 0 || speaker->calls.count == MOST_CALLS)
        return;
    ssc_called_group group =
        parse_group(self->reading->arena, after(line, "[PG "), speaker, position);
    describe_work(self, work, note_call(self, speaker, group, sequence));
    speaker->has_failed |= !answers;
}

static void hear_message(ssc_watchdog *watchdog, ssc_str line)
{
    if (ssc_str_find(line, "Rank ") || ssc_str_find(line, "Stack trace of")) {
        hear_nccl(watchdog, line);
    } else if (ssc_str_find(line, "Timed out waiting") || ssc_str_find(line, " by peer") ||
               ssc_str_find(line, "] Operation timed out after")) {
        /* Gloo and TorchComms tell neither the operation nor its number. */
        bool is_ours = ssc_str_find(line, "gloo") || ssc_str_find(line, "[TC]");
        ssc_recorder *speaker =
            is_ours ? speaker_of(watchdog, line, number_after(line, "[rank=")) : NULL;
        if (speaker)
            speaker->has_failed = true;
    }
}

/* Ranks write to one pipe, so their messages may share a line. */
static void hear_messages(ssc_watchdog *watchdog, ssc_str line)
{
    const char *start =
        ssc_str_find(line, "[rank") && !ssc_str_find(line, "[rank=") ? "[rank" : "[E";
    for (const char *next; line.size; line = next ? ssc_str_from(line, next) : ssc_str_of("")) {
        next = ssc_str_find(ssc_str_skip(line, 1), start);
        hear_message(watchdog, next ? ssc_str_before(line, next) : line);
    }
}

/* ---- Passing over the rest of the log ---- */

/* The places where `words` may start, going by three of their letters. */
__attribute__((always_inline)) static inline ssc_byte_block may_start(const char *at,
                                                                      const char *words)
{
    size_t last = strlen(words) - 1;
    return (ssc_block_at(at) == (int8_t)words[0]) &
           (ssc_block_at(at + last / 2) == (int8_t)words[last / 2]) &
           (ssc_block_at(at + last) == (int8_t)words[last]);
}

/* Every message that hear_message() acts on has one of these. None is longer than a block. */
static bool may_have_message(ssc_str line)
{
    for (const char *at = line.at; at < line.at + line.size; at += SSC_BLOCK_BYTES)
        if (ssc_any_match(may_start(at, "atchdog") | may_start(at, "Timeout at") |
                          may_start(at, "imed out") | may_start(at, "dump signal") |
                          may_start(at, "Stack trace") | may_start(at, "by peer")))
            return true;
    return false;
}

/* The next small letter that a space and another follow; `end` or beyond if there is none. Every
 * message has one, and lines of figures do not. */
static const char *next_phrase(const char *at, const char *end)
{
    for (; at < end; at += SSC_BLOCK_BYTES) {
        ssc_byte_block matches = (ssc_block_at(at) >= 'a') & (ssc_block_at(at + 1) == ' ') &
                                 (ssc_block_at(at + 2) >= 'a');
        if (ssc_any_match(matches))
            return at + ssc_first_match(matches);
    }
    return end;
}

static void hear_ranks(ssc_watchdog *watchdog, ssc_str lines)
{
    const char *end = lines.at + lines.size;
    for (const char *at = lines.at; (at = memchr(at, '[', (size_t)(end - at)));) {
        if (!ssc_str_starts(ssc_str_from(lines, ++at), "rank"))
            continue;
        for (at += strlen("rank"); at < end && (*at == ' ' || *at == '\t');)
            at++;
        int64_t rank = 0;
        for (; at < end && ssc_is_digit(*at) && rank < SSC_MOST_CALLERS; at++)
            rank = 10 * rank + (*at - '0');
        if (rank < SSC_MOST_CALLERS)
            watchdog->highest_rank = ssc_max(watchdog->highest_rank, rank);
    }
}

/* The line of `lines` in which `at` lies. */
static ssc_str line_around(ssc_str lines, const char *at)
{
    const char *end = memchr(at, '\n', ssc_str_from(lines, at).size);
    while (at > lines.at && at[-1] != '\n')
        at--;
    return ssc_str_from(end ? ssc_str_before(lines, end) : lines, at);
}

void ssc_hear_watchdog(void *context, ssc_str lines)
{
    ssc_watchdog *watchdog = context;
    const char *end = lines.at + lines.size;
    for (const char *at = lines.at; (at = watchdog->tracing ? at : next_phrase(at, end)) < end;) {
        ssc_str line = line_around(lines, at);
        at = line.at + line.size + 1;
        if (watchdog->tracing && memchr(line.at, '#', line.size))
            hear_frame(watchdog, line);
        if (memchr(line.at, '[', line.size) && may_have_message(line))
            hear_messages(watchdog, line);
    }
    hear_ranks(watchdog, lines);
    if (watchdog->reading->facts.recorders.count)
        watchdog->reading->facts.recorders.at->highest_rank = watchdog->highest_rank;
}
