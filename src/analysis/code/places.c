/* Places in the code, in words; and where the idle time lies. */
#include "analysis/code/code.h"

#include <inttypes.h>

static bool is_users(const ssc_frame *frame)
{
    return frame->kind == SSC_FRAME_ANNOTATION || frame->kind == SSC_FRAME_MODULE ||
           ssc_is_users_function(frame);
}

/* The innermost. The backward pass's operators are not the doing of whoever started it. */
static uint32_t users_frame(const ssc_frame_list *frames, uint32_t at)
{
    while (at != SSC_NONE && !is_users(&frames->at[at]))
        at = ssc_glob("autograd::*", frames->at[at].name) ? SSC_NONE : frames->at[at].parent;
    return at;
}

/* What tells where the frame is: the module that a function runs in, or else the nearest frame
 * around it that the user wrote or named. NULL if it needs or has none. */
static const ssc_frame *owner_of(const ssc_frame_list *frames, const ssc_frame *frame)
{
    bool is_function = ssc_is_users_function(frame);
    for (bool is_lost = is_function || !is_users(frame); is_lost && frame->parent != SSC_NONE;) {
        frame = &frames->at[frame->parent];
        if (is_function ? frame->kind == SSC_FRAME_MODULE : is_users(frame))
            return frame;
    }
    return NULL;
}

const char *ssc_label_of(ssc_arena *arena, const ssc_frame *frame)
{
    return frame->file
               ? ssc_format(arena, "%s:%" PRId64 " %s", frame->file, frame->line, frame->name)
               : frame->name;
}

const char *ssc_say_where(ssc_arena *arena, const ssc_frame_list *frames, ssc_place_cost place)
{
    enum { MOST_CALLS = 3 };
    if (place.frame == SSC_NONE || frames->at[place.frame].kind == SSC_FRAME_STEP)
        return NULL;
    const char *calls = "";
    size_t count = 0;
    for (uint32_t at = place.detail; at != place.frame && at != SSC_NONE && count < MOST_CALLS;
         at = frames->at[at].parent) {
        if (ssc_is_users_function(&frames->at[at])) {
            calls = ssc_format(arena, " > %s%s", ssc_label_of(arena, &frames->at[at]), calls);
            count++;
        }
    }
    const ssc_frame *frame = &frames->at[place.frame], *owner = owner_of(frames, frame);
    return ssc_format(arena, "%s%s%s%s", owner ? ssc_label_of(arena, owner) : "",
                      owner ? " > " : "", ssc_label_of(arena, frame), calls);
}

static const char *mention(ssc_arena *arena, const ssc_frame *frame)
{
    return frame->file
               ? ssc_format(arena, "%s (%s:%" PRId64 ")", frame->name, frame->file, frame->line)
               : frame->name;
}

const char *ssc_say_in(ssc_arena *arena, const ssc_frame_list *frames, uint32_t number)
{
    if (number == SSC_NONE || frames->at[number].kind == SSC_FRAME_STEP)
        return "outside any recorded event";
    const ssc_frame *frame = &frames->at[number], *owner = owner_of(frames, frame);
    return ssc_format(arena, "%s %s%s%s",
                      frame->kind == SSC_FRAME_UNRECORDED ? "outside any recorded event," : "in",
                      mention(arena, frame), owner ? ", in " : "",
                      owner ? mention(arena, owner) : "");
}

const char *ssc_say_detail(ssc_arena *arena, const ssc_frame_list *frames, ssc_place_cost place)
{
    uint32_t detail = place.detail;
    if (detail != place.frame && detail != SSC_NONE &&
        frames->at[detail].kind == SSC_FRAME_UNRECORDED)
        detail = frames->at[detail].parent;
    if (detail == place.frame || detail == SSC_NONE)
        return "";
    uint32_t caller = detail;
    while (caller != place.frame && caller != SSC_NONE &&
           !ssc_is_users_function(&frames->at[caller]))
        caller = frames->at[caller].parent;
    bool is_between = caller != detail && caller != place.frame && caller != SSC_NONE;
    return ssc_format(arena, " Most of that is in %s%s%s.",
                      is_between ? mention(arena, &frames->at[caller]) : "",
                      is_between ? ", specifically in " : "", mention(arena, &frames->at[detail]));
}

const char *ssc_join_path(ssc_arena *arena, const char *parent, const char *name)
{
    enum { LONGEST_PATH_BYTES = 4096 };
    return parent ? ssc_format(arena, "%.*s/%s", LONGEST_PATH_BYTES, parent, name) : name;
}

/* ---- Owners of work ---- */

struct ssc_owners {
    const ssc_frame_list *frames;
    ssc_names names;
    ssc_name *of_frame; /* 0 until it is known */
};

ssc_owners *ssc_owners_new(ssc_arena *arena, const ssc_frame_list *frames)
{
    ssc_owners self = {frames, {.arena = arena}, SSC_NEW(arena, ssc_name, frames->count)};
    ssc_intern(&self.names, ssc_str_of(""));
    return SSC_KEEP(arena, self);
}

/* JAX's functions, and einsum's formula, make scopes too. */
static bool is_operators_scope(const char *name)
{
    return strstr(name, "->") || ssc_glob("jit(_*", name) || ssc_glob("aten::*", name);
}

ssc_owner ssc_owner_of(ssc_owners *self, uint32_t path, uint32_t module)
{
    const ssc_frame *frames = self->frames->at;
    uint32_t at = module != SSC_NONE ? module : users_frame(self->frames, path);
    while (at != SSC_NONE && (ssc_is_library(&frames[at]) || is_operators_scope(frames[at].name)))
        at = users_frame(self->frames, frames[at].parent);
    if (at == SSC_NONE)
        return (ssc_owner){0, NULL};
    if (!self->of_frame[at])
        self->of_frame[at] = ssc_intern(
            &self->names, frames[at].kind == SSC_FRAME_MODULE
                              ? ssc_stem_of(self->names.arena, &frames[at])
                              : ssc_str_of(ssc_label_of(self->names.arena, &frames[at])));
    return (ssc_owner){self->of_frame[at], ssc_name_text(&self->names, self->of_frame[at])};
}

const char *ssc_operator_at(const ssc_frame_list *frames, uint32_t path)
{
    return path != SSC_NONE && frames->at[path].kind == SSC_FRAME_OPERATOR ? frames->at[path].name
                                                                           : NULL;
}

/* ---- Idle time ---- */

double ssc_gaps_ns(const ssc_code *code, ssc_gap_kind kind)
{
    double sum_ns = 0;
    SSC_EACH(idle, code->idle)
        sum_ns += idle->kind == kind ? (double)idle->usual_ns : 0;
    return sum_ns;
}

/* The runtime loads modules and allocates under whichever operator first needs that. */
static bool stands_alone(const ssc_frame_list *frames, uint32_t frame)
{
    const char *name = ssc_operator_at(frames, frame);
    return name && (ssc_glob("* Loading", name) || ssc_glob("cu*Malloc*", name) ||
                    ssc_glob("hipMalloc*", name));
}

static void add_place(ssc_idle_places *places, ssc_names *keys, const ssc_frame_list *frames,
                      ssc_place_cost cost, double gaps)
{
    ssc_frame frame = cost.frame != SSC_NONE ? frames->at[cost.frame] : (ssc_frame){0};
    ssc_name index = SSC_INTERN_TUPLE(keys, (intptr_t)frame.name, (intptr_t)frame.file, frame.line);
    if (index == places->count)
        *SSC_PUSH(keys->arena, *places) = (ssc_idle_place){.place = {cost.frame, cost.detail, 0}};
    places->at[index].place.ns += cost.ns;
    places->at[index].gaps += gaps;
}

/* One long gap has parts in many frames, so their counts cannot be added. */
static const double *most_upwards(ssc_arena *arena, const ssc_frame_list *frames, const double *own)
{
    double *most = memcpy(ssc_new_slots(arena, frames), own, (frames->count + 1) * sizeof *own);
    for (size_t i = frames->count; i > 0; i--) {
        double *parent = &most[ssc_slot_of(frames->at[i - 1].parent)];
        *parent = fmax(*parent, most[i]);
    }
    return most;
}

ssc_idle_places ssc_find_idle_places(ssc_arena *arena, const ssc_code *code, ssc_gap_kind kind)
{
    const ssc_frame_list *frames = &code->frames;
    double *idle_ns = ssc_new_slots(arena, frames), *work_ns = ssc_new_slots(arena, frames),
           *gaps = ssc_new_slots(arena, frames);
    ssc_names keys = {.arena = arena};
    ssc_idle_places places = {0};
    SSC_EACH(idle, code->idle) {
        if (idle->kind == kind && stands_alone(frames, idle->path)) {
            add_place(&places, &keys, frames,
                      (ssc_place_cost){idle->path, idle->path, (double)idle->usual_ns},
                      (double)idle->gaps);
        } else if (idle->kind == kind) {
            idle_ns[ssc_slot_of(idle->path)] += (double)idle->usual_ns;
            gaps[ssc_slot_of(idle->path)] += (double)idle->gaps;
        }
    }
    SSC_EACH(work, code->work)
        work_ns[ssc_slot_of(work->path)] +=
            work->class != SSC_CLASS_COMMUNICATION ? (double)work->usual_ns : 0;
    bool are_short = kind == SSC_GAP_SHORT || kind == SSC_GAP_SYNC;
    const double *gaps_under =
        are_short ? ssc_sum_upwards(arena, frames, gaps) : most_upwards(arena, frames, gaps);
    ssc_place_costs costs = ssc_find_places(arena, frames, idle_ns, work_ns);
    SSC_EACH(cost, costs) {
        size_t slot = ssc_slot_of(cost->frame);
        add_place(&places, &keys, frames, *cost,
                  cost->ns > idle_ns[slot] ? gaps_under[slot] : gaps[slot]);
    }
    SSC_SORT(places, ssc_compare_place_costs);
    return places;
}

ssc_idle_place ssc_find_busy_loop(ssc_arena *arena, const ssc_code *code)
{
    const ssc_frame_list *frames = &code->frames;
    ssc_names keys = {.arena = arena};
    ssc_idle_places places = {0};
    double all_ns = 0;
    SSC_EACH(idle, code->idle) {
        if (idle->kind != SSC_GAP_SHORT && idle->kind != SSC_GAP_SYNC)
            continue;
        all_ns += (double)idle->usual_ns;
        uint32_t at = users_frame(frames, idle->path);
        if (at != SSC_NONE)
            add_place(&places, &keys, frames, (ssc_place_cost){at, at, (double)idle->usual_ns},
                      (double)idle->gaps);
    }
    SSC_SORT(places, ssc_compare_place_costs);
    return places.count && places.at->place.ns > all_ns / 2
               ? places.at[0]
               : (ssc_idle_place){.place = SSC_NO_PLACE};
}

ssc_place_cost ssc_find_loading_code(ssc_arena *arena, const ssc_code *code)
{
    ssc_idle_places places = ssc_find_idle_places(arena, code, SSC_GAP_INPUT);
    return places.count ? places.at->place : SSC_NO_PLACE;
}

void ssc_list_idle_places(ssc_analysis *analysis)
{
    const ssc_frame_list *frames = &analysis->code.frames;
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    for (ssc_gap_kind kind = 0; kind < SSC_COUNT(ssc_gap_kinds) && analysis->code_step_count > 0;
         kind++) {
        ssc_idle_places places = ssc_find_idle_places(scratch, &analysis->code, kind);
        SSC_EACH(each, places) {
            double step_ns = each->place.ns / analysis->code_step_count;
            SSC_ADD(analysis->tables, idle_places,
                    .where = ssc_say_where(analysis->arena, frames, each->place),
                    .kind = ssc_gap_kinds[kind], .gaps = each->gaps / analysis->code_step_count,
                    .step_ns = ssc_rounded(step_ns), .share = step_ns / analysis->mean.duration_ns,
                    .detail = each->place.detail != each->place.frame
                                  ? ssc_label_of(analysis->arena, &frames->at[each->place.detail])
                                  : NULL);
        }
    }
    SSC_SORT_DOWN(analysis->tables->idle_places, step_ns);
    ssc_arena_free(scratch);
}
