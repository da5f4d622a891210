#include "read/metrics/stream.h"

#include "read/metrics/lines.h"

#include <math.h>

static ssc_arena *scratch_of(const ssc_streams *all)
{
    return all->drafts.reading->scratch;
}

ssc_streams ssc_streams_of(ssc_reading *reading)
{
    return (ssc_streams){.drafts = {.reading = reading},
                         .printed = {.arena = reading->scratch},
                         .servers = {.arena = reading->arena}};
}

ssc_stream *ssc_stream_new(ssc_streams *all, ssc_metric_series who)
{
    ssc_arena *scratch = scratch_of(all);
    ssc_stream *stream = SSC_NEW(scratch, ssc_stream, 1);
    *stream = (ssc_stream){.all = all,
                           .draft_of_server = {.arena = scratch},
                           .latest_entry = {.arena = scratch},
                           .step = SSC_UNKNOWN,
                           .steps = NAN};
    *SSC_PUSH(scratch, stream->drafts) = ssc_draft_new(&all->drafts, who);
    return stream;
}

static ssc_printed_name take_apart(ssc_streams *all, ssc_str text)
{
    ssc_str server = ssc_take_server_name(&text);
    ssc_printed_name parts = {.name = ssc_copy_text(all->drafts.reading->arena, text)};
    parts.as_metric = ssc_role_of_metric(parts.name);
    parts.as_counter = ssc_role_of_counter(parts.name);
    if (server.size) {
        parts.server_number = ssc_intern(&all->servers, server);
        parts.server = ssc_name_text(&all->servers, parts.server_number);
    }
    return parts;
}

/* ---- Reports ---- */

static void end_report(ssc_stream *stream)
{
    if (stream->open.count == 0)
        return;
    SSC_EACH(draft, stream->open) {
        SSC_LAST((*draft)->series.reports).steps = stream->steps;
        (*draft)->is_open = false;
    }
    stream->open.count = 0;
    stream->step = SSC_UNKNOWN;
    stream->steps = NAN;
    stream->first_of_previous = stream->first_entry;
    stream->first_entry = stream->entry_count;
}

static ssc_draft *draft_for(ssc_stream *stream, const ssc_printed_name *name)
{
    if (!name->server)
        return stream->drafts.at[0];
    uint32_t *index = ssc_map_at(&stream->draft_of_server, name->server_number);
    if (*index == SSC_NONE) {
        *index = (uint32_t)stream->drafts.count;
        ssc_metric_series who = {.worker = name->server, .rank = SSC_UNKNOWN, .is_server = true};
        *SSC_PUSH(scratch_of(stream->all), stream->drafts) =
            ssc_draft_new(&stream->all->drafts, who);
    }
    return stream->drafts.at[*index];
}

/* A report that stops early has all of the previous one's names up to a point, and none after. A
 * short report, which picks some names from all over, does not. */
static bool goes_on_after(const ssc_stream *stream, uint32_t previous_entry)
{
    return previous_entry != SSC_NONE && previous_entry >= stream->first_of_previous &&
           previous_entry + 1 < stream->first_entry &&
           previous_entry - stream->first_of_previous <= stream->entry_count - stream->first_entry;
}

/* Gives the waiting header its place in a report. */
static ssc_draft *enter(ssc_stream *stream)
{
    ssc_header header = stream->header;
    uint32_t *latest = ssc_map_at(&stream->latest_entry,
                                  2 * (int64_t)header.name + (header.kind == SSC_METRIC_HEADER));
    if (*latest != SSC_NONE && *latest >= stream->first_entry)
        end_report(stream);
    stream->expects_more = goes_on_after(stream, *latest);
    *latest = stream->entry_count++;
    stream->header.kind = SSC_NO_HEADER;
    stream->block = NULL;

    ssc_draft *draft = draft_for(stream, &stream->all->names.at[header.name]);
    if (!draft->is_open) {
        draft->is_open = true;
        *SSC_PUSH(scratch_of(stream->all), stream->open) = draft;
        ssc_draft_begin_report(&stream->all->drafts, draft, stream->step);
    }
    return draft;
}

/* ---- Blocks ---- */

void ssc_stream_open_metric(ssc_stream *stream)
{
    const ssc_printed_name *name = &stream->all->names.at[stream->header.name];
    stream->block = enter(stream);
    stream->fields = 0;
    ssc_draft_metric(&stream->all->drafts, stream->block, name->name, name->as_metric);
}

void ssc_stream_counter(ssc_stream *stream, int64_t value)
{
    const ssc_printed_name *name = &stream->all->names.at[stream->header.name];
    ssc_draft_counter(&stream->all->drafts, enter(stream),
                      (ssc_counter){name->name, name->as_counter, value});
    if (name->as_counter == SSC_TELLS_STEPS && value >= 0)
        stream->steps = (double)value;
}

const ssc_counter *ssc_stream_counter_before(const ssc_stream *stream)
{
    const ssc_draft *own = stream->drafts.at[0];
    const char *name = stream->all->names.at[stream->header.name].name;
    for (size_t i = own->counters.count; i-- > 0;)
        if (own->counters.at[i].name == name)
            return &own->counters.at[i];
    return NULL;
}

const ssc_metric *ssc_stream_metric_before(const ssc_stream *stream)
{
    const ssc_draft *draft = stream->block;
    for (size_t i = draft->metrics.count - 1; i-- > 0;)
        if (draft->metrics.at[i].name == SSC_LAST(draft->metrics).name)
            return &draft->metrics.at[i];
    return NULL;
}

static inline void settle_header(ssc_stream *stream)
{
    if (stream->header.kind == SSC_METRIC_HEADER && stream->header.is_inside_report)
        ssc_stream_open_metric(stream);
    else if (stream->header.kind == SSC_COUNTER_HEADER && stream->header.is_inside_report)
        ssc_stream_counter(stream, SSC_UNKNOWN);
    stream->header.kind = SSC_NO_HEADER;
}

/* Reports repeat their order, so what followed `previous` the last time is tried first. */
static ssc_name take_name(ssc_streams *all, ssc_name previous, ssc_str *text)
{
    if (all->names.count) {
        ssc_name likely = all->names.at[previous].next;
        if (ssc_str_equal(all->printed.entries.at[likely].key, *text)) {
            *text = ssc_str_skip(*text, text->size);
            return likely;
        }
    }
    ssc_str word = ssc_take_word(text);
    ssc_name name = ssc_intern(&all->printed, word);
    if (name == all->names.count)
        *SSC_PUSH(scratch_of(all), all->names) = take_apart(all, word);
    all->names.at[previous].next = name;
    return name;
}

void ssc_stream_header(ssc_stream *stream, const ssc_header *header, ssc_str *text)
{
    settle_header(stream);
    /* Field by field: to copy all at once would wait for the caller's narrow stores. */
    stream->header.name = take_name(stream->all, stream->header.name, text);
    stream->header.kind = header->kind;
    stream->header.is_inside_report = header->is_inside_report && text->size == 0;
    stream->header.follows_word = header->follows_word;
}

void ssc_stream_heading(ssc_stream *stream, int64_t step)
{
    settle_header(stream);
    end_report(stream);
    stream->block = NULL;
    stream->step = step;
}

bool ssc_stream_finish(ssc_stream *stream, bool is_cut)
{
    is_cut |= stream->header.kind != SSC_NO_HEADER && stream->header.is_inside_report;
    settle_header(stream);
    is_cut |= stream->expects_more && !ssc_draft_was_cleared(stream->drafts.at[0]);
    is_cut &= stream->open.count > 0;
    SSC_EACH(draft, stream->open)
        SSC_LAST((*draft)->series.reports).is_cut = is_cut;
    end_report(stream);
    return is_cut;
}
