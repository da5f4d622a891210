/* Joins the digests of several recordings of one rank. */
#include "digest/packing.h"
#include "table/merge.h"

bool ssc_shows_training(const ssc_digest *digest)
{
    SSC_EACH(step, digest->steps)
        if (step->phase == SSC_PHASE_TRAIN)
            return true;
    return false;
}

static ssc_total_list outside_steps(ssc_arena *arena, ssc_total_list totals)
{
    ssc_total_list copy = {0};
    SSC_EACH(total, totals) {
        *SSC_PUSH(arena, copy) = *total;
        SSC_LAST(copy).in_steps = (ssc_step_sums){0};
    }
    return copy;
}

/* A recording of evaluation, beside one of training, has none of the rank's usual steps. */
static void set_aside(ssc_arena *arena, ssc_digest *copy)
{
    ssc_path_work_list recorded = copy->code.work;
    copy->summed_step_count = 0;
    copy->kernels = outside_steps(arena, copy->kernels);
    copy->operators = outside_steps(arena, copy->operators);
    copy->code.idle.count = copy->code.waste.count = 0;
    copy->code.work = (ssc_path_work_list){0};
    SSC_EACH(work, recorded) {
        ssc_path_work *own = SSC_PUSH(arena, copy->code.work);
        *own = *work;
        own->usual_calls = own->usual_operation_calls = own->usual_ns = 0;
    }
}

ssc_digest *ssc_digest_concatenate(ssc_arena *arena, ssc_digest *const *windows, size_t count)
{
    if (count == 1)
        return windows[0];
    bool trains = false, knows_code = true;
    for (size_t i = 0; i < count; i++)
        trains |= ssc_shows_training(windows[i]);
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_row_pointers parts = {0};
    for (size_t i = 0; i < count; i++) {
        ssc_digest *part = ssc_unpack_digest(scratch, windows[i]);
        knows_code &= part->code.work.count > 0;
        if (trains && !ssc_shows_training(part))
            set_aside(scratch, part);
        *SSC_PUSH(scratch, parts) = part;
    }
    ssc_digest *whole = SSC_NEW(arena, ssc_digest, 1);
    ssc_merge_rows(arena, ssc_digest_schema(), &parts, whole);
    ssc_arena_free(scratch);

    ssc_text sources = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        ssc_text_add_item(&sources, ", ", "%s", windows[i]->source);
        *SSC_PUSH(arena, whole->recordings) = windows[i];
    }
    whole->source = ssc_text_string(&sources);
    whole->code = knows_code ? whole->code : (ssc_code){0};
    ssc_add_up_pipelines(arena, &whole->input);
    SSC_SORT_BY_TIME(arena, whole->comms);
    ssc_pack_digest(arena, whole);
    return whole;
}
