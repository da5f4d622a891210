/* One GPU or TPU: its steps, and the kernels of a GPU, which has a line for each stream. */
#include "read/xla/parts.h"

#include "base/number.h"
#include "base/words.h"

#include <inttypes.h>

/* With more events than this, their spans could take more memory than the file. On a GPU only
 * kernels without a launch of their own can be folded, as those of a graph can. */
enum { MOST_UNFOLDED_EVENTS = 1 << 16, KERNELS_PER_LAUNCH = 2 };
/* A GPU's streams overlap, and what moves on one changes how much of another it hides. */
#define TPU_FOLD_GAPS_NS (200 * SSC_US)
#define GPU_FOLD_GAPS_NS (20 * SSC_US)

ssc_xla_device *ssc_xla_begin_device(ssc_xla *xla, int64_t ordinal, int64_t global_id,
                                     const char *model)
{
    ssc_xla_rank rank = ssc_xla_begin_rank(xla, ordinal, global_id);
    ssc_capture *capture = rank.capture;
    capture->who.device = model;
    capture->expects_device = true;
    ssc_xla_device *device = SSC_NEW(capture->arena, ssc_xla_device, 1);
    *device = (ssc_xla_device){.rank = rank,
                               .repeats = ssc_xla_repeats_new(capture->arena),
                               .first_op_ns = INT64_MAX,
                               .previous_op = SSC_NO_TIME,
                               .launches = {.arena = capture->arena},
                               .first_launch = INT64_MAX,
                               .start_of_name = {.arena = capture->arena}};
    return device;
}

ssc_span ssc_xla_span_of(ssc_xla_device *device, const ssc_xla_event *event, ssc_name name,
                         ssc_role role)
{
    return (ssc_span){.time = event->time,
                      .link = SSC_UNKNOWN,
                      .name = ssc_xla_rank_name(&device->rank, name),
                      .track = device->track,
                      .launcher = SSC_NONE,
                      .role = role};
}

/* The framework's operator if the event names one, or else XLA's word for the work. */
ssc_name ssc_xla_launcher_of(ssc_xla_device *device, const ssc_xla_event *event)
{
    const ssc_xla *xla = device->rank.xla;
    ssc_name name = ssc_xla_text(event, SSC_XLA_JAX_OP);
    if (!memchr(ssc_xla_str(xla, name).at, '(', ssc_xla_str(xla, name).size))
        name = ssc_xla_text(event, SSC_XLA_TF_OP);
    if (!name || ssc_str_starts(ssc_xla_str(xla, name), "XlaModule"))
        name =
            ssc_xla_text(event, device->line == SSC_XLA_STREAM ? SSC_XLA_HLO_OP : SSC_XLA_CATEGORY);
    device->rank.capture->names_launchers |= name != 0;
    return name ? ssc_xla_rank_name(&device->rank, name) : SSC_NONE;
}

static void add_step(ssc_xla_device *device, const ssc_xla_event *event)
{
    ssc_capture *capture = device->rank.capture;
    ssc_str name = ssc_xla_str(device->rank.xla, event->name);
    int64_t number =
        ssc_known_or(ssc_xla_number(event, SSC_XLA_STEP_NUMBER), ssc_take_digits(&name));
    *SSC_PUSH(capture->arena, capture->markers) =
        (ssc_marker){event->time, number, SSC_PHASE_UNSTATED};
    capture->marker_origin = "the device's Steps line";
    capture->markers_are_windows = true;
}

void ssc_xla_add_work(ssc_xla_device *device, ssc_span work)
{
    if (device->folds)
        ssc_fold(&device->folding, work);
    else
        *SSC_PUSH(device->rank.capture->arena, device->rank.capture->work) = work;
}

/* ---- GPU ---- */

/* An id that matches no launch only keeps kernels apart, unless it shows that they came earlier. */
static int64_t link_of(const ssc_xla_device *device, const ssc_xla_event *event)
{
    int64_t link = ssc_xla_number(event, SSC_XLA_CORRELATION);
    bool is_earlier = device->launches.count && link < device->first_launch;
    return !device->folds || is_earlier || ssc_map_find(&device->launches, link) ? link
                                                                                 : SSC_UNKNOWN;
}

static void add_kernel(ssc_xla_device *device, const ssc_xla_event *event)
{
    ssc_xla *xla = device->rank.xla;
    ssc_capture *capture = device->rank.capture;
    ssc_str name = ssc_xla_str(xla, event->name);
    bool is_copy = ssc_xla_has(event, SSC_XLA_COPY_DETAILS) || ssc_str_starts(name, "Memcpy") ||
                   ssc_str_starts(name, "Memset");
    ssc_span span =
        ssc_xla_span_of(device, event, event->name, is_copy ? SSC_ROLE_COPY : SSC_ROLE_COMPUTE);
    span.link = link_of(device, event);
    span.launcher = ssc_xla_launcher_of(device, event);
    if (ssc_xla_has(event, SSC_XLA_HLO_OP)) {
        uint32_t op = ssc_xla_op_of(xla, event, ssc_xla_text(event, SSC_XLA_HLO_OP));
        if (xla->ops.at[op].hlo.kind == SSC_HLO_COLLECTIVE) {
            span.role = SSC_ROLE_COMM;
            span.comm = ssc_xla_comm(&device->rank, op);
        }
    }
    bool needs_guess = capture->markers.count == 0 && xla->host->annotations.markers.count == 0;
    if (needs_guess &&
        ssc_xla_repeats_add(&device->repeats, event, ssc_xla_text(event, SSC_XLA_HLO_MODULE)))
        ssc_fold_break(&device->folding);
    ssc_xla_add_work(device, span);
}

/* ---- Lines ---- */

static void end_line(ssc_xla_device *device)
{
    ssc_tpu_end_line(device);
    ssc_fold_break(&device->folding);
    device->folds = false;
}

static void prepare_to_fold(ssc_xla_device *device)
{
    const ssc_xla *xla = device->rank.xla;
    ssc_capture *capture = device->rank.capture;
    bool is_gpu = device->line == SSC_XLA_STREAM;
    device->folding = ssc_folding_new(capture, xla->reading->options,
                                      is_gpu ? GPU_FOLD_GAPS_NS : TPU_FOLD_GAPS_NS);
    ssc_fold_within(&device->folding, &capture->markers);
    ssc_fold_within(&device->folding, &xla->host->annotations.markers);
    SSC_EACH(call, xla->host->calls) {
        ssc_map_at(&device->launches, call->link);
        device->first_launch = ssc_min(device->first_launch, call->link);
    }
    ssc_note(capture->notes, "kernels_folded", is_gpu,
             "to save memory, kernels that follow each other closely were merged. Totals are "
             "exact; where streams overlap, a kernel may have moved by up to %s",
             ssc_say_time(capture->arena, GPU_FOLD_GAPS_NS));
}

void ssc_xla_begin_line(ssc_xla_device *device, ssc_xla_line line, int64_t id, size_t event_count)
{
    const ssc_xla *xla = device->rank.xla;
    end_line(device);
    device->line = line;
    device->track = ssc_capture_track(device->rank.capture, 1, id);
    size_t launch_count = xla->host->calls.count;
    device->folds = (line == SSC_XLA_OPS ||
                     (line == SSC_XLA_STREAM && event_count > KERNELS_PER_LAUNCH * launch_count)) &&
                    event_count > MOST_UNFOLDED_EVENTS && ssc_may_fold(xla->reading->options);
    if (device->folds && !device->folding.capture)
        prepare_to_fold(device);
}

void ssc_xla_add_device_event(ssc_xla_device *device, const ssc_xla_event *event)
{
    static void (*const adders[])(ssc_xla_device *, const ssc_xla_event *) = {
        [SSC_XLA_STEPS] = add_step,     [SSC_XLA_MODULES] = ssc_tpu_add_module,
        [SSC_XLA_OPS] = ssc_tpu_add_op, [SSC_XLA_ASYNC_OPS] = ssc_tpu_add_async_op,
        [SSC_XLA_STREAM] = add_kernel,
    };
    if (device->line != SSC_XLA_DERIVED)
        adders[device->line](device, event);
}

/* The share of the spans that start inside an annotation. */
static double annotated_share(const ssc_timeset *annotated, const ssc_spans *spans)
{
    size_t count = 0;
    SSC_EACH(span, *spans) {
        ssc_interval start = {span->time.start_ns, span->time.start_ns + 1};
        count += ssc_timeset_within_ns(annotated, start) > 0;
    }
    return count ? (double)count / (double)spans->count : 0;
}

/* An annotation bounds the device's work only if launches tie the two, or the host waits in it. */
static bool can_follow_annotations(ssc_xla_device *device)
{
    ssc_xla_host *host = device->rank.xla->host;
    ssc_capture *capture = device->rank.capture;
    ssc_timeset annotated = {0};
    SSC_SORT_BY_TIME(capture->arena, host->annotations.markers);
    SSC_EACH(marker, host->annotations.markers)
        ssc_timeset_add(capture->arena, &annotated, marker->time);
    if (annotated_share(&annotated, capture->calls.count ? &capture->calls : &host->calls) > 0)
        return true;
    if (annotated_share(&annotated, &capture->work) < 0.5)
        return false;
    capture->calls.count = 0; /* their chains break off before the annotated thread */
    return true;
}

static void choose_steps(ssc_xla_device *device)
{
    const ssc_xla_annotations *annotations = &device->rank.xla->host->annotations;
    const ssc_capture *capture = device->rank.capture;
    bool follows = annotations->markers.count && can_follow_annotations(device);
    if (!follows && capture->markers.count == 0)
        ssc_xla_guess_steps(&device->rank, &device->repeats);
    if (follows || (annotations->markers.count && capture->markers.count == 0))
        ssc_xla_use_annotations(&device->rank, annotations);
    ssc_arena_free(device->repeats.arena);
}

static bool only_copies(const ssc_capture *capture)
{
    SSC_EACH(work, capture->work)
        if (work->role != SSC_ROLE_COPY)
            return false;
    return true;
}

void ssc_xla_finish_device(ssc_xla_device *device)
{
    end_line(device);
    ssc_tpu_finish(device);
    choose_steps(device);
    ssc_xla *xla = device->rank.xla;
    const ssc_capture *capture = device->rank.capture;
    if (capture->markers.count == 0 && only_copies(capture)) {
        *SSC_PUSH(xla->arena, xla->copiers) = device;
        return;
    }
    if (xla->lent_steps.count == 0 && !ssc_xla_is_last_rank(xla)) {
        SSC_EACH(marker, capture->markers)
            *SSC_PUSH(xla->arena, xla->lent_steps) = *marker;
        xla->lent_origin = ssc_keep(xla->arena, capture->marker_origin);
    }
    ssc_xla_finish_rank(&device->rank);
}

void ssc_xla_finish_devices(ssc_xla *xla)
{
    SSC_EACH(copier, xla->copiers) {
        ssc_capture *capture = (*copier)->rank.capture;
        SSC_EACH(marker, xla->lent_steps)
            *SSC_PUSH(capture->arena, capture->markers) = *marker;
        capture->marker_origin = xla->lent_origin;
        capture->markers_are_windows = true;
        ssc_note(capture->notes, "steps_borrowed", capture->markers.count > 0,
                 "a device that only copies (first: number %" PRId64
                 ") was given the steps of one that computes",
                 capture->who.device_index);
        ssc_xla_finish_rank(&(*copier)->rank);
    }
}
