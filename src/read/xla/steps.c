/* Steps that the program annotated, and steps guessed from the program that repeats. */
#include "base/stats.h"
#include "read/xla/parts.h"

/* Below this share of the device's time, a program is one of many that are run one by one. */
#define DOMINANT_SHARE (1.0 / 3)

/* ---- Annotations ---- */

/* TensorFlow's runtime marks roots of its own, which are calls and not steps. */
static bool is_step(const ssc_xla_event *event, ssc_str name)
{
    if (ssc_xla_has(event, SSC_XLA_STEP_NUMBER) || ssc_str_is(name, "TraceContext"))
        return true;
    return ssc_xla_number(event, SSC_XLA_IS_ROOT) > 0 && !ssc_xla_has(event, SSC_XLA_PRODUCER) &&
           !ssc_str_is(name, "FunctionRun");
}

static void add_marker(ssc_xla *xla, ssc_xla_annotations *annotations, const ssc_xla_event *event)
{
    if (annotations->markers.count == 0)
        annotations->first_name = event->name;
    ssc_name graph_type = ssc_xla_text(event, SSC_XLA_GRAPH_TYPE);
    *SSC_PUSH(xla->host->arena, annotations->markers) = (ssc_marker){
        event->time, ssc_xla_number(event, SSC_XLA_STEP_NUMBER),
        ssc_phase_in_name(ssc_name_text(&xla->names, graph_type ? graph_type : event->name))};
}

void ssc_xla_annotations_add(ssc_xla *xla, ssc_xla_annotations *annotations,
                             const ssc_xla_event *event)
{
    bool is_numbered = ssc_xla_has(event, SSC_XLA_STEP_NUMBER);
    if (!is_step(event, ssc_xla_str(xla, event->name)) ||
        (annotations->are_numbered && !is_numbered))
        return;
    if (is_numbered != annotations->are_numbered)
        *annotations = (ssc_xla_annotations){.are_numbered = true};
    add_marker(xla, annotations, event);
}

void ssc_xla_named_steps_add(ssc_xla *xla, ssc_xla_annotations *steps, const ssc_xla_event *event)
{
    ssc_str name = ssc_xla_str(xla, event->name);
    bool is_named =
        (ssc_str_starts(name, "train") || ssc_str_starts(name, "test")) && !ssc_str_find(name, "/");
    if (is_named || ssc_xla_has(event, SSC_XLA_STEP_NAME))
        add_marker(xla, steps, event);
}

bool ssc_xla_is_series(ssc_xla *xla, ssc_xla_annotations *steps)
{
    SSC_SORT_BY_TIME(xla->host->arena, steps->markers);
    return steps->markers.count > 1 &&
           steps->markers.at[0].time.end_ns <= SSC_LAST(steps->markers).time.start_ns;
}

void ssc_xla_use_annotations(ssc_xla_rank *rank, const ssc_xla_annotations *annotations)
{
    ssc_capture *capture = rank->capture;
    capture->markers.count = 0;
    SSC_EACH(marker, annotations->markers)
        *SSC_PUSH(capture->arena, capture->markers) = *marker;
    capture->marker_origin = ssc_format(capture->arena, "the annotation %s",
                                        ssc_name_text(&rank->xla->names, annotations->first_name));
    capture->markers_are_windows = false;
}

/* ---- The program that repeats ---- */

ssc_xla_repeats ssc_xla_repeats_new(ssc_arena *parent)
{
    ssc_arena *arena = ssc_arena_child(parent);
    return (ssc_xla_repeats){arena, .program_keys = {.arena = arena},
                             .piece_keys = {.arena = arena}};
}

bool ssc_xla_repeats_add(ssc_xla_repeats *repeats, const ssc_xla_event *event, ssc_name program)
{
    if (program == 0)
        return false;
    int64_t program_id = ssc_xla_number(event, SSC_XLA_PROGRAM);
    uint32_t index = SSC_INTERN_TUPLE(&repeats->piece_keys, program, program_id, event->name,
                                      ssc_xla_text(event, SSC_XLA_HLO_OP),
                                      ssc_xla_number(event, SSC_XLA_ORDINAL));
    if (index == repeats->pieces.count) {
        uint32_t owner = SSC_INTERN_TUPLE(&repeats->program_keys, program, program_id);
        bool is_new = owner == repeats->program_names.count;
        if (is_new)
            *SSC_PUSH(repeats->arena, repeats->program_names) = program;
        *SSC_PUSH(repeats->arena, repeats->pieces) =
            (ssc_xla_piece){.first_ns = INT64_MAX, .program = owner, .came_first = is_new};
    }
    ssc_xla_piece *piece = &repeats->pieces.at[index];
    piece->calls++;
    piece->total_ns = ssc_add_capped(piece->total_ns, ssc_length_ns(event->time));
    piece->first_ns = ssc_min(piece->first_ns, event->time.start_ns);
    *SSC_PUSH(repeats->arena, repeats->starts_ns) = event->time.start_ns;
    *SSC_PUSH(repeats->arena, repeats->piece_of_call) = index;
    return piece->came_first;
}

/* A program ran as often as its rarest piece: the others are in loops. */
typedef struct {
    int64_t runs;
    double total_ns;
} program_total;

static uint32_t dominant_program(const ssc_xla_repeats *repeats, int64_t *runs)
{
    program_total *totals = SSC_NEW(repeats->arena, program_total, repeats->program_names.count);
    double all_ns = 0;
    SSC_EACH(piece, repeats->pieces) {
        program_total *total = &totals[piece->program];
        total->runs = total->runs ? ssc_min(total->runs, piece->calls) : piece->calls;
        total->total_ns += (double)piece->total_ns;
        all_ns += (double)piece->total_ns;
    }
    uint32_t best = SSC_NONE;
    double best_ns = DOMINANT_SHARE * all_ns;
    for (uint32_t i = 0; i < repeats->program_names.count; i++) {
        if (totals[i].runs > 1 && totals[i].total_ns > best_ns) {
            best = i;
            best_ns = totals[i].total_ns;
            *runs = totals[i].runs;
        }
    }
    return best;
}

/* The earliest piece that runs once a run. A run that the recording cuts adds one call to some. */
static uint32_t first_piece(const ssc_xla_repeats *repeats)
{
    int64_t runs = 0;
    uint32_t program = dominant_program(repeats, &runs), first = SSC_NONE;
    SSC_EACH(piece, repeats->pieces)
        if (piece->program == program && piece->calls <= runs + 1 &&
            (first == SSC_NONE || piece->first_ns < repeats->pieces.at[first].first_ns))
            first = (uint32_t)(piece - repeats->pieces.at);
    return first;
}

void ssc_xla_guess_steps(ssc_xla_rank *rank, const ssc_xla_repeats *repeats)
{
    ssc_capture *capture = rank->capture;
    uint32_t piece = first_piece(repeats);
    if (piece == SSC_NONE)
        return;
    ssc_numbers starts_ns = {0};
    for (size_t i = 0; i < repeats->starts_ns.count; i++)
        if (repeats->piece_of_call.at[i] == piece)
            *SSC_PUSH(repeats->arena, starts_ns) = repeats->starts_ns.at[i];
    SSC_SORT(starts_ns, ssc_compare_int64);
    for (size_t i = 1; i < starts_ns.count; i++)
        ssc_capture_marker(capture, SSC_UNKNOWN, SSC_PHASE_UNSTATED, starts_ns.at[i - 1],
                           starts_ns.at[i] - starts_ns.at[i - 1]);
    const char *name = ssc_name_text(&rank->xla->names,
                                     repeats->program_names.at[repeats->pieces.at[piece].program]);
    capture->marker_origin =
        ssc_format(capture->arena, "the repeating XLA module %.*s", (int)strcspn(name, "("), name);
    capture->markers_are_windows = capture->markers_are_guessed = true;
}
