/* Adds events up by name. */
#include "trace/timeline.h"

#include <math.h>

const char *ssc_shared_name(const ssc_timeline *timeline, ssc_name name)
{
    return ssc_share_name(timeline->arena, timeline->options->names,
                          ssc_name_text(&timeline->capture->names, name));
}

static void add(ssc_total *total, const ssc_span *span)
{
    total->role = (ssc_role)span->role;
    total->calls++;
    total->total_ns = ssc_add_capped(total->total_ns, ssc_length_ns(span->time));
}

uint32_t ssc_usual_step_at(const ssc_timeline *timeline, int64_t time_ns)
{
    uint32_t step = ssc_step_running_at(timeline, time_ns);
    return step != SSC_NONE && timeline->digest->steps.at[step].is_usual ? step : SSC_NONE;
}

/* A name's sum in the latest step that had it. Spans come in order, so earlier steps are done. */
typedef struct {
    uint32_t step;
    double sum_ns;
} open_sum;

static void add_in_step(ssc_total *total, open_sum *open, uint32_t step, ssc_interval time,
                        bool is_call)
{
    if (step == SSC_NONE)
        return;
    double length_ns = (double)ssc_length_ns(time),
           before_ns = open->step == step ? open->sum_ns : 0;
    *open = (open_sum){step, before_ns + length_ns};
    total->in_steps.calls += is_call;
    total->in_steps.sum_ns += length_ns;
    total->in_steps.squares_ns2 += length_ns * (2 * before_ns + length_ns);
}

static void add_folded(ssc_total *total, const ssc_folded_work *folded)
{
    total->role = folded->role;
    total->calls += folded->calls;
    total->total_ns = ssc_add_capped(total->total_ns, folded->total_ns);
    total->in_steps.squares_ns2 = NAN;
}

static void keep_totals(const ssc_timeline *timeline, const ssc_total *by_name,
                        ssc_total_list *kept)
{
    const ssc_names *names = &timeline->capture->names;
    for (ssc_name name = 0; name < names->entries.count; name++) {
        ssc_total total = by_name[name];
        if (total.calls == 0)
            continue;
        total.name = ssc_shared_name(timeline, name);
        *SSC_PUSH(timeline->arena, *kept) = total;
    }
}

static void add_up_work(const ssc_timeline *timeline)
{
    size_t name_count = timeline->capture->names.entries.count;
    ssc_total *kernels = SSC_NEW(timeline->scratch, ssc_total, name_count);
    ssc_total *operators = SSC_NEW(timeline->scratch, ssc_total, name_count);
    open_sum *open_kernels = SSC_NEW(timeline->scratch, open_sum, name_count);
    open_sum *open_operators = SSC_NEW(timeline->scratch, open_sum, name_count);
    ssc_total unattributed = {0};
    SSC_EACH(work, timeline->capture->work) {
        if (work->is_fold)
            continue;
        ssc_total *kernel = &kernels[work->name];
        add(kernel, work);
        add(work->launcher != SSC_NONE ? &operators[work->launcher] : &unattributed, work);
        uint32_t step = ssc_usual_step_at(timeline, work->time.start_ns);
        add_in_step(kernel, &open_kernels[work->name], step, work->time, true);
        if (work->launcher != SSC_NONE)
            add_in_step(&operators[work->launcher], &open_operators[work->launcher], step,
                        work->time, true);
        if (work->role == SSC_ROLE_COMM)
            kernel->hidden_ns = ssc_add_capped(
                kernel->hidden_ns, ssc_timeset_within_ns(&timeline->compute, work->time));
    }
    SSC_EACH(folded, timeline->capture->folded) {
        add_folded(&kernels[folded->name], folded);
        add_folded(folded->launcher != SSC_NONE ? &operators[folded->launcher] : &unattributed,
                   folded);
    }
    keep_totals(timeline, kernels, &timeline->digest->kernels);
    keep_totals(timeline, operators, &timeline->digest->operators);
    if (unattributed.calls)
        *SSC_PUSH(timeline->arena, timeline->digest->operators) = unattributed;
}

static void add_up_host(const ssc_timeline *timeline)
{
    ssc_total *totals = timeline->host_totals;
    open_sum *open = SSC_NEW(timeline->scratch, open_sum, timeline->capture->names.entries.count);
    SSC_EACH(span, timeline->capture->host) {
        if (!timeline->is_host_operator[span - timeline->capture->host.at])
            continue;
        ssc_total *total = &totals[span->name];
        total->calls++;
        total->in_steps.calls += ssc_usual_step_at(timeline, span->time.start_ns) != SSC_NONE;
    }
    SSC_EACH(part, timeline->host_work)
        add_in_step(&totals[part->name], &open[part->name],
                    ssc_usual_step_at(timeline, part->time.start_ns), part->time, false);
    SSC_EACH(span, timeline->capture->host) {
        if (span->role != SSC_ROLE_COMM)
            continue;
        add(&totals[span->name], span);
        add_in_step(&totals[span->name], &open[span->name],
                    ssc_usual_step_at(timeline, span->time.start_ns), span->time, true);
    }
    keep_totals(timeline, totals, &timeline->digest->operators);
}

/* ---- Extents ---- */

static void extend(const ssc_timeline *timeline, ssc_map *places, const ssc_span *span,
                   uint32_t step, ssc_name kind)
{
    if (step == SSC_NONE || span->role == SSC_ROLE_STEP)
        return;
    ssc_digest *digest = timeline->digest;
    ssc_name name = timeline->options->extents == SSC_EXTENTS_BY_NAME ? span->name : kind;
    uint32_t *place = ssc_map_at(places, (int64_t)((uint64_t)step << 32 | name));
    if (*place == SSC_NONE) {
        *place = (uint32_t)digest->extents.count;
        const char *text = ssc_shared_name(timeline, name);
        *SSC_PUSH(timeline->arena, digest->extents) = (ssc_extent){SSC_NO_TIME, text, step};
    }
    digest->extents.at[*place].time = ssc_hull(digest->extents.at[*place].time, span->time);
}

static const char *host_kind(ssc_role role)
{
    switch (role) {
    case SSC_ROLE_COMM:
        return "host_comm";
    case SSC_ROLE_INPUT:
    case SSC_ROLE_COMPILE:
        return ssc_role_names[role];
    case SSC_ROLE_LABEL:
    case SSC_ROLE_OPTIMIZER:
        return "annotation";
    default:
        return "operator";
    }
}

static void find_extents(const ssc_timeline *timeline)
{
    ssc_capture *capture = timeline->capture;
    ssc_name host_kinds[SSC_ROLE_COUNT], work_kinds[SSC_ROLE_COUNT];
    for (ssc_role role = 0; role < SSC_ROLE_COUNT; role++) {
        host_kinds[role] = ssc_capture_name(capture, ssc_str_of(host_kind(role)));
        work_kinds[role] = ssc_capture_name(
            capture, ssc_str_of(ssc_format(timeline->scratch, "device_%s", ssc_role_names[role])));
    }
    ssc_name runtime = ssc_capture_name(capture, ssc_str_of("runtime"));
    ssc_map places = {.arena = timeline->scratch};
    SSC_EACH(span, capture->host)
        extend(timeline, &places, span, ssc_step_marked_at(timeline, span->time.start_ns),
               host_kinds[span->role]);
    for (size_t i = 0; i < capture->calls.count; i++)
        extend(timeline, &places, &capture->calls.at[i], ssc_step_of_call(timeline, i), runtime);
    for (size_t i = 0; i < capture->work.count; i++)
        extend(timeline, &places, &capture->work.at[i], timeline->step_of_work[i],
               work_kinds[capture->work.at[i].role]);
}

void ssc_add_up_names(ssc_timeline *timeline)
{
    SSC_EACH(step, timeline->digest->steps)
        timeline->digest->summed_step_count += step->is_usual;
    if (timeline->runs_on_host)
        add_up_host(timeline);
    else
        add_up_work(timeline);
    if (timeline->options->extents != SSC_EXTENTS_NONE)
        find_extents(timeline);
}
