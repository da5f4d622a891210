/* The kernels, operators, collectives and code behind a change, each for one step of one rank, so
 * that runs of different lengths and sizes can be compared. */
#include "analysis/code/code.h"
#include "analysis/diff/diff.h"

typedef struct {
    const char *name;
    ssc_series series[SSC_SIDE_COUNT];
    bool is_present[SSC_SIDE_COUNT];
    double change_ns;
} item;

/* The items of one kind. */
typedef struct {
    ssc_arena *arena;
    ssc_names names;
    SSC_VEC(item) items;
} catalogue;

static item *item_named(catalogue *known, const char *name)
{
    ssc_name place = ssc_intern(&known->names, ssc_str_of(name));
    if (place == known->items.count)
        *SSC_PUSH(known->arena, known->items) = (item){.name = name};
    return &known->items.at[place];
}

static void add_sums(item *each, ssc_side side, double step_count, ssc_step_sums sums)
{
    each->is_present[side] |= sums.calls > 0 || sums.sum_ns > 0;
    each->series[side].calls += sums.calls;
    ssc_series_add(&each->series[side], step_count, sums.sum_ns, sums.squares_ns2);
}

/* As they would be over `step_count` steps. A recording summed the steps that looked usual to it,
 * which may be a few more. Folded work is known only over the whole capture. */
static ssc_step_sums sums_of(const ssc_rank *rank, const ssc_total *total, double step_count)
{
    ssc_step_sums sums = total->in_steps;
    double share = step_count / (double)ssc_max(1, rank->digest->summed_step_count);
    if (isnan(sums.squares_ns2)) {
        sums = (ssc_step_sums){(double)total->calls, (double)total->total_ns, NAN};
        share = step_count / ssc_recorded_steps(rank);
    }
    return (ssc_step_sums){share * sums.calls, share * sums.sum_ns, share * sums.squares_ns2};
}

static void add_totals(catalogue *known, ssc_side side, const ssc_rank *rank, double step_count,
                       const ssc_total_list *totals)
{
    SSC_EACH(total, *totals)
        if (total->name)
            add_sums(item_named(known, total->name), side, step_count,
                     sums_of(rank, total, step_count));
}

static void add_kernels(catalogue *known, ssc_side side, const ssc_job *job, const ssc_rank *rank,
                        double step_count)
{
    (void)job;
    add_totals(known, side, rank, step_count, &rank->digest->kernels);
}

static void add_operators(catalogue *known, ssc_side side, const ssc_job *job, const ssc_rank *rank,
                          double step_count)
{
    (void)job;
    add_totals(known, side, rank, step_count, &rank->digest->operators);
}

/* Each kind of module by its own work, or each annotation with all under it. */
static void add_code(catalogue *known, ssc_side side, const ssc_digest *digest, double step_count,
                     ssc_frame_kind kind)
{
    ssc_arena *scratch = ssc_arena_child(known->arena);
    ssc_code code = ssc_unpack_code(scratch, digest);
    const ssc_frame_list *frames = &code.frames;
    double *own_ns = ssc_new_slots(scratch, frames),
           share = step_count / (double)ssc_max(1, digest->summed_step_count);
    SSC_EACH(work, code.work)
        own_ns[ssc_slot_of(kind == SSC_FRAME_MODULE ? work->module : work->path)] +=
            ssc_is_placed(work) ? (double)work->usual_ns : 0;
    const double *times_ns =
        kind == SSC_FRAME_MODULE ? own_ns : ssc_sum_upwards(scratch, frames, own_ns);
    for (uint32_t i = 0; i < frames->count; i++) {
        if (frames->at[i].kind != kind || times_ns[ssc_slot_of(i)] == 0)
            continue;
        ssc_name place = ssc_intern(&known->names, kind == SSC_FRAME_MODULE
                                                       ? ssc_stem_of(scratch, &frames->at[i])
                                                       : ssc_str_of(frames->at[i].name));
        add_sums(item_named(known, ssc_name_text(&known->names, place)), side, step_count,
                 (ssc_step_sums){NAN, share * times_ns[ssc_slot_of(i)], NAN});
    }
    ssc_arena_free(scratch);
}

static void add_modules(catalogue *known, ssc_side side, const ssc_job *job, const ssc_rank *rank,
                        double step_count)
{
    (void)job;
    add_code(known, side, rank->digest, step_count, SSC_FRAME_MODULE);
}

static void add_annotations(catalogue *known, ssc_side side, const ssc_job *job,
                            const ssc_rank *rank, double step_count)
{
    (void)job;
    add_code(known, side, rank->digest, step_count, SSC_FRAME_ANNOTATION);
}

static const char *name_collective(ssc_arena *arena, ssc_axis axis, ssc_op op)
{
    const char *name = op == SSC_OP_UNKNOWN ? "communication" : ssc_op_names[op];
    return axis == SSC_AXIS_UNKNOWN ? name : ssc_format(arena, "%s %s", ssc_axis_names[axis], name);
}

typedef struct {
    double calls;
    double *exposed_ns; /* for each step */
} traffic;

static ssc_step_sums sum_traffic(const traffic *seen, size_t step_count)
{
    ssc_step_sums sums = {.calls = seen->calls};
    for (size_t step = 0; step < step_count; step++) {
        sums.sum_ns += seen->exposed_ns[step];
        sums.squares_ns2 += seen->exposed_ns[step] * seen->exposed_ns[step];
    }
    return sums;
}

/* By axis and operation, since groups have other names in another run. */
static void add_collectives(catalogue *known, ssc_side side, const ssc_job *job,
                            const ssc_rank *rank, double step_count)
{
    ssc_arena *scratch = ssc_arena_child(known->arena);
    traffic seen[SSC_AXIS_COUNT][SSC_OP_COUNT] = {0};
    SSC_EACH_COMM(comm, scratch, job, rank) {
        if (!ssc_is_in_usual_step(rank, comm))
            continue;
        traffic *kind = &seen[ssc_axis_of_endpoint(job, rank, comm->endpoint)][comm->info.op];
        if (kind->calls++ == 0)
            kind->exposed_ns = SSC_NEW(scratch, double, rank->steps.count);
        kind->exposed_ns[comm->step] += (double)comm->exposed_ns;
    }
    for (ssc_axis axis = 0; axis < SSC_AXIS_COUNT; axis++)
        for (ssc_op op = 0; op < SSC_OP_COUNT; op++)
            if (seen[axis][op].calls > 0)
                add_sums(item_named(known, name_collective(known->arena, axis, op)), side,
                         step_count, sum_traffic(&seen[axis][op], rank->steps.count));
    ssc_arena_free(scratch);
}

typedef struct {
    const char *name;
    void (*add_rank)(catalogue *, ssc_side, const ssc_job *, const ssc_rank *, double step_count);
    bool may_be_absent; /* a run that has none is known to have none */
    bool lacks_steps;   /* so the noise of all compute stands in for its own */
} item_kind;

static const item_kind kinds[] = {
    {"kernel", add_kernels, .may_be_absent = false},
    {"operator", add_operators, .may_be_absent = false},
    {"collective", add_collectives, .may_be_absent = true},
    {"module", add_modules, .lacks_steps = true},
    {"annotation", add_annotations, .lacks_steps = true},
};

static ssc_census add_run(catalogue *known, const item_kind *kind, const ssc_analysis *run,
                          ssc_side side)
{
    ssc_census census = {0};
    SSC_EACH(rank, run->job->ranks) {
        double step_count = (double)run->means[ssc_rank_index(run->job, rank)].step_count;
        if (step_count == 0 || !rank->digest->has_timeline)
            continue;
        census.step_count += step_count;
        census.rank_count++;
        kind->add_rank(known, side, run->job, rank, step_count);
    }
    return census;
}

static bool has_side(const catalogue *known, ssc_side side)
{
    SSC_EACH(each, known->items)
        if (each->is_present[side])
            return true;
    return false;
}

static int compare_changes(const void *a, const void *b)
{
    const item *x = a, *y = b;
    int order = SSC_COMPARE(fabs(y->change_ns), fabs(x->change_ns));
    return order ? order : strcmp(x->name, y->name);
}

static void list_item(const ssc_diff *diff, const item_kind *kind, const item *each,
                      const ssc_census *census)
{
    double mean_ns[SSC_SIDE_COUNT], calls[SSC_SIDE_COUNT];
    for (int side = 0; side < SSC_SIDE_COUNT; side++) {
        double step_count = each->is_present[side] ? census[side].step_count : NAN;
        mean_ns[side] = each->series[side].sum_ns / step_count;
        calls[side] = each->series[side].calls / step_count;
    }
    double noise_ns = kind->lacks_steps
                          ? ssc_number(SSC_FIND(diff->tables->diff, name, "compute")->noise_ns)
                          : ssc_noise_ns(diff, each->series, census);
    const char *verdict = !each->is_present[SSC_BEFORE]  ? "new"
                          : !each->is_present[SSC_AFTER] ? "vanished"
                                                         : ssc_verdict(each->change_ns, noise_ns);
    if (strcmp(verdict, "same") != 0)
        SSC_ADD(diff->tables, diff_items, .kind = kind->name, .name = each->name,
                .before_ns = ssc_rounded(mean_ns[SSC_BEFORE]),
                .after_ns = ssc_rounded(mean_ns[SSC_AFTER]),
                .change_ns = ssc_rounded(each->change_ns), .noise_ns = ssc_rounded(noise_ns),
                .verdict = verdict, .calls_before = calls[SSC_BEFORE],
                .calls_after = calls[SSC_AFTER]);
}

static void compare_kind(const ssc_diff *diff, const item_kind *kind)
{
    ssc_analysis *after = diff->runs[SSC_AFTER];
    catalogue known = {.arena = after->arena, .names = {.arena = after->arena}};
    ssc_census census[SSC_SIDE_COUNT];
    bool is_recorded = true;
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++) {
        census[side] = add_run(&known, kind, diff->runs[side], side);
        is_recorded &=
            census[side].step_count > 0 && (kind->may_be_absent || has_side(&known, side));
    }
    if (!is_recorded) {
        ssc_note(&after->job->notes, "diff_one_sided", known.items.count > 0,
                 "only one of the runs records %ss in complete steps, so they are not compared",
                 kind->name);
        return;
    }
    SSC_EACH(each, known.items)
        each->change_ns = round(each->series[SSC_AFTER].sum_ns / census[SSC_AFTER].step_count) -
                          round(each->series[SSC_BEFORE].sum_ns / census[SSC_BEFORE].step_count);
    SSC_SORT(known.items, compare_changes);
    SSC_EACH(each, known.items)
        if (each->is_present[SSC_BEFORE] || each->is_present[SSC_AFTER])
            list_item(diff, kind, each, census);
}

void ssc_compare_items(const ssc_diff *diff)
{
    for (size_t i = 0; i < SSC_COUNT(kinds); i++)
        compare_kind(diff, &kinds[i]);
}
