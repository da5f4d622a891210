/* The critical path: from the end of the replay back through whatever each transfer waited for
 * last. */
#include "analysis/replay/replay.h"
#include "digest/packing.h"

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
    double **mixes_ns;        /* for each rank that is on it, for each of its mixes */
    double total_ns;
} path;

static void add_time(path *self, uint32_t rank, uint32_t part, double time_ns)
{
    self->parts.at[(size_t)rank * PART_COUNT + part].time_ns += time_ns;
    self->total_ns += time_ns;
}

/* Reads a rank's segments in one series. */
typedef struct {
    const ssc_rank_step *next_step;
    uint32_t done, left_in_step;
    ssc_column_reader columns[SSC_SEGMENT_MIX + 1];
} cursor;

static void add_stretch(path *self, cursor *at, ssc_stretch stretch)
{
    const ssc_digest *digest = self->replay->analysis->job->ranks.at[stretch.rank].digest;
    double **mixes_ns = &self->mixes_ns[stretch.rank];
    *mixes_ns = *mixes_ns ? *mixes_ns : SSC_NEW(self->scratch, double, digest->mixes.count);
    for (; at->done < stretch.end; at->done++, at->left_in_step--) {
        for (; at->left_in_step == 0; at->next_step++) {
            at->left_in_step = at->next_step->segments.count;
            ssc_open_columns(at->next_step->segments, at->columns, SSC_COUNT(at->columns));
        }
        int64_t row[SSC_COUNT(at->columns)];
        for (size_t i = 0; i < SSC_COUNT(row); i++)
            row[i] = ssc_next_value(&at->columns[i]);
        if (at->done < stretch.first)
            continue;
        for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++)
            add_time(self, stretch.rank, work, (double)row[work]);
        (*mixes_ns)[row[SSC_SEGMENT_MIX]] += (double)row[SSC_WORK_COMPUTE];
    }
}

static int compare_stretches(const void *a, const void *b)
{
    const ssc_stretch *x = a, *y = b;
    int order = SSC_COMPARE(x->rank, y->rank);
    return order ? order : SSC_COMPARE(x->first, y->first);
}

static void walk_back(path *self, ssc_trail trail, size_t series)
{
    const ssc_replay *replay = self->replay;
    SSC_VEC(ssc_stretch) stretches = {0};
    for (ssc_stretch at = trail.of_series[series];;) {
        if (at.first < at.end)
            *SSC_PUSH(self->scratch, stretches) = at;
        if (at.earlier == SSC_NONE)
            break;
        const ssc_transfer *transfer = &replay->transfers.at[at.earlier];
        at = trail.of_transfer[at.earlier];
        add_time(self,
                 at.first < at.end ? at.rank : replay->rank_steps.at[transfer->rank_step].rank,
                 SSC_WORK_COUNT + replay->kinds.at[transfer->kind].axis, transfer->time_ns);
    }
    SSC_SORT(stretches, compare_stretches);
    cursor at = {0};
    SSC_EACH(each, stretches) {
        if (each == stretches.at || each->rank != each[-1].rank)
            at = (cursor){.next_step = ssc_first_rank_step(replay, series, each->rank)};
        add_stretch(self, &at, *each);
    }
    SSC_RELEASE(self->scratch, stretches);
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
        for (size_t mix = 0; self->mixes_ns[rank] && mix < digest->mixes.count; mix++)
            if (self->mixes_ns[rank][mix] > 0)
                add_mix(&sums, &digest->mixes.at[mix], self->mixes_ns[rank][mix]);
    }
    SSC_SORT(sums.kernels, compare_kernels);
    SSC_EACH(kernel, sums.kernels)
        SSC_ADD(analysis->tables, critical_kernels, .name = kernel->name,
                .time_ns = ssc_rounded(kernel->time_ns / (double)self->replay->steps.count),
                .share = kernel->time_ns / self->total_ns);
}

void ssc_list_critical_path(const ssc_replay *replay, ssc_trail trail)
{
    const ssc_job *job = replay->analysis->job;
    path self = {.replay = replay, .scratch = ssc_arena_child(replay->analysis->arena)};
    self.mixes_ns = SSC_NEW(self.scratch, double *, job->ranks.count);
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        for (uint32_t part = 0; part < PART_COUNT; part++)
            *SSC_PUSH(self.scratch, self.parts) = (part_time){rank, part, 0};
    for (size_t series = 0; series < replay->series.count; series++)
        walk_back(&self, trail, series);
    list_parts(&self);
    list_kernels(&self);
    ssc_arena_free(self.scratch);
}
