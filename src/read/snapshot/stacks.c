/* What a stack says: the line to name, the operator, the pass, and where steps begin. */
#include "read/snapshot/snapshot.h"

enum { FEWEST_STEPS = 3 };

static bool enters_module(const ssc_code_line *frame)
{
    return strcmp(frame->name, "_call_impl") == 0 &&
           ssc_str_ends(ssc_str_of(frame->file), "nn/modules/module.py");
}

/* The outermost operator before any Python, or the node of the backward graph. */
static const char *find_operator(ssc_arena *arena, const ssc_snapshot_stack *frames)
{
    static const char *const prefixes[] = {"at::_ops::", "torch::autograd::generated::"};
    const char *found = NULL;
    for (size_t i = 0; i < frames->count && !ssc_is_python(frames->at[i]); i++)
        for (size_t j = 0; j < SSC_COUNT(prefixes); j++)
            if (ssc_str_starts(ssc_str_of(frames->at[i]->name), prefixes[j]))
                found = frames->at[i]->name + strlen(prefixes[j]);
    return found ? ssc_copy_text(arena, (ssc_str){found, strcspn(found, ":(")}) : NULL;
}

static ssc_pass pass_of(const ssc_snapshot_stack *frames)
{
    bool is_backward = false, is_optimizer = false, is_forward = false, is_again = false;
    SSC_EACH(each, *frames) {
        const ssc_code_line *frame = *each;
        is_backward |=
            ssc_is_python(frame)
                ? !strcmp(frame->name, "backward") || !strcmp(frame->name, "_engine_run_backward")
                : strstr(frame->name, "torch::autograd::Engine::") != NULL;
        is_again |= strcmp(frame->name, "recompute_fn") == 0;
        is_optimizer |= strstr(frame->file, "/torch/optim/") != NULL;
        is_forward |= enters_module(frame);
    }
    /* Trainers run the whole step inside the optimizer's, as its closure. */
    return is_again || (is_backward && is_forward) ? SSC_PASS_RECOMPUTE
           : is_backward                           ? SSC_PASS_BACKWARD
           : is_forward                            ? SSC_PASS_FORWARD
           : is_optimizer                          ? SSC_PASS_OPTIMIZER
                                                   : SSC_PASS_UNKNOWN;
}

static bool builds_model(const ssc_snapshot_stack *frames)
{
    static const char *const names[] = {"__init__", "_apply", "from_pretrained", "load_state_dict",
                                        "to_empty"};
    SSC_EACH(frame, *frames)
        if (ssc_word_index((*frame)->name, names, SSC_COUNT(names)) >= 0)
            return true;
    return false;
}

static uint32_t add_origin(ssc_snapshot *snapshot, ssc_memory_origin origin)
{
    ssc_arena *arena = snapshot->reading->scratch;
    if (origin.detail && strstr(origin.site, origin.detail))
        origin.detail = NULL;
    const char *key = ssc_format(arena, "%d %s", (int)origin.pass, origin.site);
    if (origin.pass == SSC_PASS_BACKWARD && origin.detail)
        key = ssc_format(arena, "%s %s", key, origin.detail);
    uint32_t index = ssc_intern(&snapshot->origin_keys, ssc_str_of(key));
    if (index == snapshot->origins.count)
        *SSC_PUSH(arena, snapshot->origins) = origin;
    else if (!ssc_same_text(snapshot->origins.at[index].detail, origin.detail))
        snapshot->origins.at[index].detail = NULL;
    return index;
}

/* With only Python's stacks on record, the backward pass has none. */
void ssc_begin_stacks(ssc_snapshot *snapshot)
{
    snapshot->origin_keys.arena = snapshot->places.arena = snapshot->reading->scratch;
    add_origin(snapshot, (ssc_memory_origin){.site = "(stack not recorded)"});
    add_origin(snapshot, (ssc_memory_origin){"(stack not recorded)", .pass = SSC_PASS_BACKWARD});
    *SSC_PUSH(snapshot->reading->scratch, snapshot->stacks) =
        (ssc_stack_meaning){SSC_ORIGIN_WITHOUT_STACK, SSC_NONE};
}

uint32_t ssc_add_stack(ssc_snapshot *snapshot, const ssc_snapshot_stack *frames)
{
    ssc_arena *arena = snapshot->reading->scratch;
    const ssc_code_line *innermost = NULL, *users = NULL, *previous = NULL, *in_root = NULL;
    SSC_EACH(each, *frames) {
        if (!ssc_is_python(*each))
            continue;
        innermost = innermost ? innermost : *each;
        users = users || ssc_is_pytorchs(*each) ? users : *each;
        /* Wrappers such as DDP's are modules too, but stay on one line. */
        in_root = enters_module(*each) ? previous : in_root;
        previous = ssc_is_pytorchs(*each) && previous ? previous : *each;
    }
    const ssc_code_line *named = users ? users : innermost;
    ssc_memory_origin origin = {named ? ssc_say_line(arena, named) : "(no Python frame)",
                                find_operator(arena, frames), .pass = pass_of(frames),
                                .builds_model = builds_model(frames)};
    bool has_place = in_root && origin.pass == SSC_PASS_FORWARD;
    ssc_stack_meaning meaning = {add_origin(snapshot, origin),
                                 has_place ? SSC_INTERN_TUPLE(&snapshot->places, (intptr_t)in_root)
                                           : SSC_NONE};
    *SSC_PUSH(arena, snapshot->stacks) = meaning;
    return (uint32_t)snapshot->stacks.count - 1;
}

/* Layers repeat too. But the loop over them lies inside the outermost module, which stays on its
 * lines meanwhile. So a step begins when that module is back at its first line, or comes to one
 * from outside. Without modules, any origin that the program keeps coming back to must do. */
static ssc_memory_steps guess_steps(const ssc_snapshot *snapshot, const uint32_t *stacks,
                                    const ssc_memory_history *history)
{
    bool has_modules = snapshot->places.entries.count > 0;
    struct visits {
        ssc_memory_steps steps;
        bool is_reached_from_inside;
    } *all = SSC_NEW(history->scratch, struct visits,
                     has_modules ? snapshot->places.entries.count : snapshot->origins.count);
    SSC_VEC(struct visits *) in_order = {0};
    uint32_t last = SSC_NONE;
    for (uint32_t i = 0; i < history->events.count; i++) {
        if (history->events.at[i].action != SSC_MEMORY_ALLOCATE)
            continue;
        uint32_t place =
            has_modules ? snapshot->stacks.at[stacks[i]].place : history->events.at[i].origin;
        if (place != last && place != SSC_NONE) {
            struct visits *own = &all[place];
            if (own->steps.count == 0)
                *SSC_PUSH(history->scratch, in_order) = own;
            own->is_reached_from_inside |= has_modules && last != SSC_NONE;
            ssc_memory_step step = {i, (int64_t)own->steps.count};
            *SSC_PUSH(history->scratch, own->steps) = step;
        }
        last = place;
    }
    for (size_t i = 0; i < in_order.count; i++)
        if (in_order.at[i]->steps.count >= FEWEST_STEPS &&
            (i == 0 || !in_order.at[i]->is_reached_from_inside))
            return in_order.at[i]->steps;
    return (ssc_memory_steps){0};
}

void ssc_guess_memory_steps(const ssc_snapshot *snapshot, const uint32_t *stacks,
                            ssc_memory_history *history)
{
    ssc_memory_steps guessed = guess_steps(snapshot, stacks, history);
    history->are_steps_guessed = history->steps.count < FEWEST_STEPS;
    if (history->are_steps_guessed) {
        history->steps = guessed;
        return;
    }
    /* After the last mark, more passes than any step has are a loop of their own. */
    size_t most = 0, before = 0;
    SSC_EACH(step, history->steps) {
        size_t begun = step->first_event ? ssc_steps_begun(&guessed, step->first_event - 1) : 0;
        most = begun - before > most ? begun - before : most;
        before = begun;
    }
    if (snapshot->places.entries.count && guessed.count - before > most)
        history->later_steps =
            (ssc_memory_steps){.at = guessed.at + before, .count = guessed.count - before};
}
