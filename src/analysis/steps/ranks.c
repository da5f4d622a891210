/* What the run is: the tables `run`, `ranks` and `groups`. */
#include "analysis/analysis.h"

#include <inttypes.h>

static const char *say_layout(ssc_arena *arena, const ssc_job *job)
{
    ssc_text text = {.arena = arena};
    for (int axis = SSC_AXIS_DP; axis < SSC_AXIS_COUNT; axis++)
        if (job->axis_size[axis] > 1)
            ssc_text_printf(&text, "%s%s=%" PRId64, text.count ? "," : "", ssc_axis_names[axis],
                            job->axis_size[axis]);
    return text.count ? ssc_text_string(&text) : NULL;
}

static void describe_ranks(ssc_analysis *analysis)
{
    const ssc_job *job = analysis->job;
    ssc_names hosts = {.arena = analysis->arena};
    const ssc_digest *marked = job->ranks.at[0].digest;
    int64_t most_steps = SSC_UNKNOWN;
    SSC_EACH(rank, job->ranks) {
        const ssc_digest *digest = rank->digest;
        if (digest->who.host)
            ssc_intern(&hosts, ssc_str_of(digest->who.host));
        if (digest->has_steps && rank->real_step_count > most_steps) {
            most_steps = rank->real_step_count;
            marked = digest;
        }
    }
    const ssc_identity *first = &job->ranks.at[0].digest->who;
    SSC_ADD(analysis->tables, run, .format = first->format, .ranks = (int64_t)job->ranks.count,
            .world_size = job->world_size,
            .hosts = hosts.entries.count ? (int64_t)hosts.entries.count : SSC_UNKNOWN,
            .device = first->device, .layout = say_layout(analysis->arena, job),
            .steps = most_steps, .step_origin = marked->step_origin);
}

void ssc_describe_run(ssc_analysis *analysis)
{
    if (analysis->job->ranks.count)
        describe_ranks(analysis);
    else
        SSC_ADD(analysis->tables, run, .format = ssc_facts_format(&analysis->job->facts),
                .ranks = 0);
}

void ssc_list_group(ssc_analysis *analysis, const ssc_group *group)
{
    static const char *const bases[] = {"unknown", "declared", "inferred"};
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    ssc_numbers ranks = ssc_group_ranks(analysis->job, scratch, group);
    bool are_all = group->info.name && ranks.count == group->info.members.size;
    const char *members = are_all ? ssc_say_ranges(scratch, &ranks) : NULL;
    SSC_ADD(analysis->tables, groups, .name = group->info.name, .axis = ssc_axis_names[group->axis],
            .basis = bases[group->basis],
            .size = group->info.members.size ? group->info.members.size : SSC_UNKNOWN,
            .members = ssc_keep(analysis->arena, members), .description = group->info.description);
    ssc_arena_free(scratch);
}

/* By axis, the unknown one last. */
static int compare_groups(const void *a, const void *b)
{
    const ssc_group *x = *(const ssc_group *const *)a, *y = *(const ssc_group *const *)b;
    int order = SSC_COMPARE(x->axis - 1U, y->axis - 1U);
    order = order ? order : SSC_COMPARE(x->is_auxiliary, y->is_auxiliary);
    order = order ? order : SSC_COMPARE(x->info.members.first, y->info.members.first);
    return order ? order : SSC_COMPARE(x, y);
}

/* From an instant that a user can find in the trace. */
static int64_t clock_time_ns(const ssc_rank *rank)
{
    if (!rank->digest->has_timeline)
        return SSC_UNKNOWN;
    const ssc_step *first = rank->steps.at;
    ssc_interval start = ssc_has_time(first->marker) ? first->marker : first->window;
    return ssc_add_capped(rank->clock.at_ns, -start.start_ns);
}

void ssc_list_ranks(ssc_analysis *analysis)
{
    SSC_EACH(rank, analysis->job->ranks) {
        const int64_t *at = rank->coordinate;
        bool has_clock = rank->clock_reference == 0;
        SSC_ADD(analysis->tables, ranks, .rank = rank->rank, .host = rank->digest->who.host,
                .device = rank->digest->who.device, .dp = at[SSC_AXIS_DP], .tp = at[SSC_AXIS_TP],
                .pp = at[SSC_AXIS_PP], .cp = at[SSC_AXIS_CP], .ep = at[SSC_AXIS_EP],
                .clock_offset_ns = has_clock ? rank->clock.offset_ns : SSC_UNKNOWN,
                .clock_error_ns = has_clock ? rank->clock.error_ns : SSC_UNKNOWN,
                .source = rank->digest->source,
                .clock_time_ns = has_clock ? clock_time_ns(rank) : SSC_UNKNOWN,
                .clock_drift_ppm = has_clock ? round(rank->clock.rate * 1e9) / 1e3 : NAN);
    }
    SSC_VEC(const ssc_group *) groups = {0};
    SSC_EACH(group, analysis->job->groups)
        *SSC_PUSH(analysis->arena, groups) = group;
    SSC_SORT(groups, compare_groups);
    SSC_EACH(group, groups)
        ssc_list_group(analysis, *group);
}
