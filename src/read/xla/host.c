/* The host's threads. Most of their events are the runtime talking to itself, and a span takes more
 * memory than its record in the file, so only those that can change an answer are kept. */
#include "read/reader.h"
#include "read/xla/parts.h"

/* Labels serve only to suggest a step marker. Once there are this many spans, short ones go. */
enum { PLENTY_OF_SPANS = 1 << 16 };
#define SHORT_LABEL_NS (10 * SSC_MS)

typedef enum { LABEL, RUNTIME_SPAN, PYTHON_FRAME, HAS_RULE, LAUNCHES } meaning;

ssc_xla_host *ssc_xla_host_new(ssc_arena *parent)
{
    ssc_arena *arena = ssc_arena_child(parent);
    ssc_xla_host *host = SSC_NEW(parent, ssc_xla_host, 1);
    *host = (ssc_xla_host){arena,
                           .extent = SSC_NO_TIME,
                           .thread_of_id = {.arena = arena},
                           .links = {.arena = arena},
                           .cpu = ssc_xla_cpu_new(arena),
                           .input = ssc_xla_input_new(arena)};
    return host;
}

/* One of tf.data's threads does the waiting for the step. */
static bool feeds_input(ssc_str name)
{
    return ssc_str_starts(name, "tf_data_") && !ssc_str_starts(name, "tf_data_iterator_get_next");
}

void ssc_xla_begin_thread(ssc_xla *xla, int64_t id, ssc_str name)
{
    ssc_xla_host *host = xla->host;
    ssc_xla_links_end_thread(&host->links);
    uint32_t *thread = ssc_map_at(&host->thread_of_id, id);
    if (*thread == SSC_NONE) {
        *thread = (uint32_t)host->threads.count;
        *SSC_PUSH(host->arena, host->threads) =
            (ssc_track){id, feeds_input(name), name.size ? ssc_copy_text(host->arena, name) : NULL};
    }
    host->thread = *thread;
}

static meaning meaning_by_look(const char *name)
{
    return name[0] == '$' ? PYTHON_FRAME : strstr(name, "::") ? RUNTIME_SPAN : LABEL;
}

static meaning meaning_of(ssc_xla *xla, ssc_name name)
{
    uint32_t *known = ssc_xla_cached(xla->host->arena, &xla->host->meaning_of_name, name);
    if (*known == SSC_NONE) {
        const char *text = ssc_name_text(&xla->names, name);
        const ssc_rule *rule = ssc_find_rule(xla->reading->options->rules, SSC_ON_HOST, text);
        *known = !rule                           ? meaning_by_look(text)
                 : rule->role == SSC_ROLE_LAUNCH ? LAUNCHES
                                                 : HAS_RULE;
    }
    return (meaning)*known;
}

static bool matters(ssc_xla *xla, const ssc_xla_event *event)
{
    const ssc_digest_options *options = xla->reading->options;
    meaning its = meaning_of(xla, event->name);
    if (its >= HAS_RULE || options->step_marker)
        return true;
    if (options->extents != SSC_EXTENTS_NONE)
        return its != PYTHON_FRAME;
    return its == LABEL && (xla->host->spans.count < PLENTY_OF_SPANS ||
                            ssc_length_ns(event->time) >= SHORT_LABEL_NS);
}

void ssc_xla_add_host_event(ssc_xla *xla, const ssc_xla_event *event)
{
    ssc_xla_host *host = xla->host;
    host->extent = ssc_hull(host->extent, event->time);
    if (ssc_xla_add_allocation(xla, event))
        return;
    ssc_xla_annotations_add(xla, &host->annotations, event);
    ssc_xla_input_add(xla, event);
    if (xla->hardware == SSC_XLA_TPU)
        ssc_xla_links_add(&host->links, event);
    if (xla->hardware == SSC_XLA_CPU && ssc_xla_cpu_add(xla, event))
        return;
    bool traces =
        ssc_str_starts(ssc_xla_str(xla, ssc_xla_text(event, SSC_XLA_FUNCTION_CALL)), "traced");
    ssc_span span = {.time = event->time,
                     .link = ssc_xla_number(event, SSC_XLA_CORRELATION),
                     .name = event->name,
                     .track = host->thread,
                     .launcher = SSC_NONE,
                     .role = traces ? SSC_ROLE_COMPILE : SSC_ROLE_LABEL};
    if (span.link != SSC_UNKNOWN)
        *SSC_PUSH(xla->arena, host->calls) = span;
    else if (traces || matters(xla, event))
        *SSC_PUSH(host->arena, host->spans) = span;
}

ssc_status ssc_xla_finish_host(ssc_xla *xla, ssc_error *error)
{
    size_t device_count = (size_t)xla->busy_device_count + ssc_xla_cpu_device_count(xla->host->cpu);
    SSC_TRY(ssc_check_device_count(xla->reading, device_count, error));
    ssc_xla_links_finish(&xla->host->links);
    ssc_xla_input_finish(xla);
    if (xla->hardware == SSC_XLA_CPU)
        ssc_xla_cpu_finish(xla);
    return SSC_OK;
}

void ssc_xla_copy_threads(ssc_xla_rank *rank)
{
    SSC_EACH(thread, rank->xla->host->threads) {
        uint32_t track = ssc_capture_track(rank->capture, 0, thread->id);
        rank->capture->tracks.at[track].feeds_input = thread->feeds_input;
        rank->capture->tracks.at[track].name = ssc_keep(rank->capture->arena, thread->name);
    }
}

static void copy_span(ssc_xla_rank *rank, ssc_spans *spans, ssc_span span)
{
    span.name = ssc_xla_rank_name(rank, span.name);
    *SSC_PUSH(rank->capture->arena, *spans) = span;
}

void ssc_xla_copy_host(ssc_xla_rank *rank)
{
    ssc_xla *xla = rank->xla;
    ssc_capture *capture = rank->capture;
    SSC_EACH(span, xla->host->spans)
        copy_span(rank, &capture->host, *span);

    bool is_shared = xla->busy_device_count > 1 && xla->host->calls.count;
    ssc_map own = {.arena = ssc_arena_child(capture->arena)};
    ssc_map_reserve(&own, is_shared ? capture->work.count : 0);
    for (size_t i = 0; is_shared && i < capture->work.count; i++)
        ssc_map_at(&own, capture->work.at[i].link);
    /* The last rank writes its calls over the host's, which can be most of the file. */
    if (ssc_xla_is_last_rank(xla) && capture->calls.count == 0)
        capture->calls = (ssc_spans){xla->host->calls.at, 0, xla->host->calls.capacity};
    SSC_EACH(call, xla->host->calls)
        if (!is_shared || ssc_map_find(&own, call->link) || meaning_of(xla, call->name) == HAS_RULE)
            copy_span(rank, &capture->calls, *call);
    ssc_arena_free(own.arena);
}
