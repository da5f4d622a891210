/* The critical path: from the end of the replay back through whatever each task waited for last. */
#include "analysis/replay/replay.h"

/* The parts of a rank's time: its kinds of work, and then transfers by axis. */
enum { PART_COUNT = SSC_WORK_COUNT + SSC_AXIS_COUNT };

typedef struct {
    uint32_t rank, part;
    double time_ns;
} part_time;

typedef struct {
    const char *name;
    double time_ns;
} kernel_time;

typedef struct {
    const ssc_replay *replay;
    ssc_arena *scratch;
    SSC_VEC(part_time) parts; /* for each rank, for each part */
    double **mixes_ns;        /* for each rank, for each of its mixes */
    double total_ns;
} path;

static const ssc_rank_step *rank_step_of(const ssc_replay *replay, uint32_t task)
{
    size_t low = 0, high = replay->rank_steps.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (replay->rank_steps.at[middle].first_task <= task)
            low = middle;
        else
            high = middle;
    }
    return &replay->rank_steps.at[low];
}

static void add_time(path *self, uint32_t rank, uint32_t part, double time_ns)
{
    self->parts.at[(size_t)rank * PART_COUNT + part].time_ns += time_ns;
    self->total_ns += time_ns;
}

static void add_segment(path *self, uint32_t task)
{
    const ssc_rank_step *rank_step = rank_step_of(self->replay, task);
    const ssc_segment *segment = &rank_step->segments[task - rank_step->first_task];
    for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++)
        add_time(self, rank_step->rank, work, (double)segment->work_ns[work]);
    self->mixes_ns[rank_step->rank][segment->mix] += (double)segment->work_ns[SSC_WORK_COMPUTE];
}

static void add_transfer(path *self, uint32_t task, uint32_t earlier)
{
    const ssc_replay *replay = self->replay;
    const ssc_transfer *transfer = &replay->transfers.at[task - replay->first_transfer];
    const ssc_rank_step *late =
        earlier < replay->segment_count ? rank_step_of(replay, earlier) : transfer->rank_step;
    add_time(self, late->rank, SSC_WORK_COUNT + transfer->axis, transfer->time_ns);
}

static uint32_t latest_end(const ssc_replay *replay, const double *ends_ns, size_t series)
{
    uint32_t latest = ssc_end_task(replay, series, 0);
    for (size_t rank = 1; rank < replay->analysis->job->ranks.count; rank++)
        if (ends_ns[ssc_end_task(replay, series, rank)] > ends_ns[latest])
            latest = ssc_end_task(replay, series, rank);
    return latest;
}

static void walk_back(path *self, const double *ends_ns, uint32_t task)
{
    const ssc_replay *replay = self->replay;
    while (task != SSC_NONE) {
        uint32_t earlier = ssc_graph_last_before(&replay->graph, ends_ns, task);
        if (task < replay->segment_count)
            add_segment(self, task);
        else if (task >= replay->first_transfer)
            add_transfer(self, task, earlier);
        task = earlier;
    }
}

static int compare_parts(const void *a, const void *b)
{
    const part_time *x = a, *y = b;
    int order = SSC_COMPARE(y->time_ns, x->time_ns);
    order = order ? order : SSC_COMPARE(x->rank, y->rank);
    return order ? order : SSC_COMPARE(x->part, y->part);
}

static void list_parts(path *self)
{
    const ssc_analysis *analysis = self->replay->analysis;
    SSC_SORT(self->parts, compare_parts);
    SSC_EACH(each, self->parts) {
        const ssc_rank *rank = &analysis->job->ranks.at[each->rank];
        bool is_work = each->part < SSC_WORK_COUNT;
        if (each->time_ns > 0)
            SSC_ADD(analysis->tables, critical_path, .rank = rank->rank,
                    .stage = ssc_stage_of(rank),
                    .part = is_work ? ssc_work_names[each->part] : "transfer",
                    .axis = is_work ? NULL : ssc_axis_names[each->part - SSC_WORK_COUNT],
                    .time_ns = ssc_rounded(each->time_ns / (double)self->replay->steps.count),
                    .share = each->time_ns / self->total_ns);
    }
}

static int compare_kernels(const void *a, const void *b)
{
    const kernel_time *x = a, *y = b;
    int order = SSC_COMPARE(y->time_ns, x->time_ns);
    return order ? order : strcmp(x->name, y->name);
}

typedef struct {
    ssc_map place_of_name; /* by its pointer, which ranks share */
    SSC_VEC(kernel_time) kernels;
} kernel_sums;

static void add_mix(kernel_sums *sums, const ssc_mix *mix, double time_ns)
{
    SSC_EACH(ingredient, *mix) {
        uint32_t *place = ssc_map_at(&sums->place_of_name, (intptr_t)ingredient->name);
        if (*place == SSC_NONE) {
            *place = (uint32_t)sums->kernels.count;
            *SSC_PUSH(sums->place_of_name.arena, sums->kernels) =
                (kernel_time){ingredient->name, 0};
        }
        sums->kernels.at[*place].time_ns += ingredient->share * time_ns;
    }
}

static void list_kernels(const path *self)
{
    const ssc_analysis *analysis = self->replay->analysis;
    kernel_sums sums = {.place_of_name = {.arena = self->scratch}};
    for (size_t rank = 0; rank < analysis->job->ranks.count; rank++) {
        const ssc_digest *digest = analysis->job->ranks.at[rank].digest;
        for (size_t mix = 0; mix < digest->mixes.count; mix++)
            if (self->mixes_ns[rank][mix] > 0)
                add_mix(&sums, &digest->mixes.at[mix], self->mixes_ns[rank][mix]);
    }
    SSC_SORT(sums.kernels, compare_kernels);
    SSC_EACH(kernel, sums.kernels)
        SSC_ADD(analysis->tables, critical_kernels, .name = kernel->name,
                .time_ns = ssc_rounded(kernel->time_ns / (double)self->replay->steps.count),
                .share = kernel->time_ns / self->total_ns);
}

void ssc_list_critical_path(const ssc_replay *replay, const double *ends_ns)
{
    const ssc_job *job = replay->analysis->job;
    path self = {.replay = replay, .scratch = ssc_arena_child(replay->analysis->arena)};
    self.mixes_ns = SSC_NEW(self.scratch, double *, job->ranks.count);
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        self.mixes_ns[rank] =
            SSC_NEW(self.scratch, double, job->ranks.at[rank].digest->mixes.count);
        for (uint32_t part = 0; part < PART_COUNT; part++)
            *SSC_PUSH(self.scratch, self.parts) = (part_time){rank, part, 0};
    }
    for (size_t series = 0; series < replay->series.count; series++)
        walk_back(&self, ends_ns, latest_end(replay, ends_ns, series));
    list_parts(&self);
    list_kernels(&self);
    ssc_arena_free(self.scratch);
}
