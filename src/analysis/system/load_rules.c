/* The rules that look at one node or one GPU. */
#include "analysis/system/system.h"

typedef enum { LOW_USE, SMALL_BATCH, CPU_BOUND, IO_BOUND, MEMORY_JUMP, RULE_COUNT } rule_index;

static const ssc_system_rule rules[RULE_COUNT] = {
    [LOW_USE] = {SSC_LOW_GPU_UTILIZATION, "is underutilised", "GPUs are underutilised",
                 "Find what it waits for: input, synchronous calls or other ranks. A trace of a "
                 "few steps shows which."},
    [SMALL_BATCH] = {SSC_BATCH_SIZE, "has room for a larger batch",
                     "GPUs have room for a larger batch",
                     "Raise the batch size, or use a smaller instance."},
    [CPU_BOUND] = {SSC_CPU_BOTTLENECK, "leaves a GPU idle while a core is at its limit",
                   "nodes leave a GPU idle while a core is at its limit",
                   "Spread preprocessing over more loader workers, do it ahead of time, or move "
                   "it to the GPU."},
    [IO_BOUND] = {SSC_IO_BOTTLENECK, "leaves a GPU idle while a core waits for I/O",
                  "nodes leave a GPU idle while a core waits for I/O",
                  "Prefetch, pack small files into large ones, or put the data on local storage."},
    [MEMORY_JUMP] = {SSC_GPU_MEMORY_INCREASE, "has a sudden rise in its use of memory",
                     "GPUs have a sudden rise in their use of memory",
                     "See what the job starts at that moment, such as evaluation or a longer "
                     "batch, and whether it keeps tensors that it no longer needs."},
};

typedef struct {
    ssc_system *system;
    ssc_arena *arena; /* for what findings keep */
    ssc_sample recent;
    ssc_rule_verdicts verdicts[RULE_COUNT];
} judge;

static const ssc_thresholds *limits(const judge *self)
{
    return self->system->analysis->thresholds;
}

static ssc_rule_verdict *add_verdict(judge *self, rule_index rule, const char *subject,
                                     size_t count, double threshold)
{
    return ssc_add_verdict(self->system, &self->verdicts[rule], subject, count, threshold);
}

static const char *say_percent(const judge *self, double percent)
{
    return ssc_say_share(self->arena, percent / 100);
}

/* ---- Recent values. Each call replaces the last one's ---- */

static ssc_sample *recent_values(judge *self, const ssc_load_series *series)
{
    const ssc_load_sample_list *samples = ssc_samples_of(self->system, series);
    size_t count = (size_t)fmin(limits(self)->window, (double)samples->count);
    self->recent.count = 0;
    for (size_t i = samples->count - count; i < samples->count; i++)
        ssc_sample_add(self->system->scratch, &self->recent, samples->at[i].value);
    return &self->recent;
}

static ssc_sample *recent_core_means(judge *self, const ssc_snapshots *snapshots)
{
    size_t count = (size_t)fmin(limits(self)->window, (double)snapshots->count);
    self->recent.count = 0;
    for (size_t i = snapshots->count; i-- > 0 && self->recent.count < count;)
        if (snapshots->at[i].core_count)
            ssc_sample_add(self->system->scratch, &self->recent,
                           snapshots->at[i].cpu_sum / snapshots->at[i].core_count);
    return &self->recent;
}

/* ---- One GPU ---- */

static void judge_use(judge *self, const ssc_load_series *use)
{
    ssc_rule_verdict *verdict = add_verdict(self, LOW_USE, ssc_say_device(self->system, use),
                                            use->sample_count, limits(self)->low_gpu_utilization);
    if (!ssc_outlasts_patience(self->system, use->sample_count))
        return;
    ssc_sample *recent = recent_values(self, use);
    double p5 = ssc_quantile(recent, 0.05), p95 = ssc_quantile(recent, 0.95);
    verdict->value = p95;
    if (p95 < verdict->threshold) {
        verdict->cause = "low";
        verdict->evidence =
            ssc_format(self->arena, "In 95%% of its last %zu samples it is at most %s busy.",
                       recent->count, say_percent(self, p95));
    } else if (p95 > verdict->threshold && p5 < limits(self)->gpu_dips) {
        verdict->cause = "fluctuating";
        verdict->value = p5;
        verdict->threshold = limits(self)->gpu_dips;
        verdict->evidence =
            ssc_format(self->arena, "Over its last %zu samples it swings between %s and %s busy.",
                       recent->count, say_percent(self, p5), say_percent(self, p95));
    }
}

static void judge_batch(judge *self, const ssc_load_series *use, const ssc_load_series *memory,
                        double cpu_p95)
{
    ssc_rule_verdict *verdict = add_verdict(self, SMALL_BATCH, ssc_say_device(self->system, use),
                                            use->sample_count, limits(self)->small_batch_gpu);
    if (!ssc_outlasts_patience(self->system, use->sample_count))
        return;
    double memory_p95 = ssc_quantile(recent_values(self, memory), 0.95);
    verdict->value = ssc_quantile(recent_values(self, use), 0.95);
    if (verdict->value < verdict->threshold && cpu_p95 < limits(self)->small_batch_cpu &&
        memory_p95 < limits(self)->small_batch_gpu_memory)
        verdict->evidence = ssc_format(
            self->arena,
            "The 95th percentile of recent use is %s; of its memory, %s; of the cores, %s.",
            say_percent(self, verdict->value), say_percent(self, memory_p95),
            say_percent(self, cpu_p95));
}

/* A moving mean changes by what enters it less what leaves it, over its length. */
static void judge_memory(judge *self, const ssc_load_series *memory)
{
    ssc_rule_verdict *verdict =
        add_verdict(self, MEMORY_JUMP, ssc_say_device(self->system, memory), memory->sample_count,
                    limits(self)->gpu_memory_increase);
    double length = fmax(1, floor(limits(self)->gpu_memory_window));
    if (!ssc_outlasts_patience(self->system, memory->sample_count) ||
        length >= (double)memory->sample_count)
        return;
    const ssc_load_sample *samples = ssc_samples_of(self->system, memory)->at;
    size_t lag = (size_t)length, steepest = (size_t)fmax(length, limits(self)->patience);
    for (size_t i = steepest; i < memory->sample_count; i++) {
        double rise = (samples[i].value - samples[i - lag].value) / length;
        if (isnan(verdict->value) || rise > verdict->value) {
            verdict->value = rise;
            steepest = i;
        }
    }
    if (verdict->value > verdict->threshold)
        verdict->evidence =
            ssc_format(self->arena, "It goes from %s to %s within %s, %s into the job.",
                       say_percent(self, samples[steepest - lag].value),
                       say_percent(self, samples[steepest].value),
                       ssc_say_count(self->arena, (int64_t)lag, "sample"),
                       ssc_say_time(self->arena,
                                    (double)(samples[steepest].time_ns - self->system->origin_ns)));
}

/* ---- One node ---- */

static void judge_bottleneck(judge *self, rule_index rule, const char *node,
                             const ssc_snapshots *snapshots)
{
    bool is_cpu = rule == CPU_BOUND;
    ssc_rule_verdict *verdict =
        add_verdict(self, rule, node, snapshots->count,
                    is_cpu ? limits(self)->cpu_bottleneck : limits(self)->io_bottleneck);
    if (!ssc_outlasts_patience(self->system, snapshots->count))
        return;
    size_t count = 0;
    SSC_EACH(each, *snapshots)
        count += each->has_idle_gpu && (is_cpu ? each->has_busy_core : each->has_waiting_core);
    verdict->value = (double)count / (double)snapshots->count;
    if (verdict->value > verdict->threshold)
        verdict->evidence = ssc_format(
            self->arena, "In %s of %zu snapshots a GPU is under %s busy and a core is over %s %s.",
            ssc_say_share(self->arena, verdict->value), snapshots->count,
            say_percent(self, limits(self)->idle_gpu),
            say_percent(self, is_cpu ? limits(self)->busy_core : limits(self)->waiting_core),
            is_cpu ? "busy" : "in I/O wait");
}

/* Both lists are in order of name. */
static void judge_batches(judge *self, ssc_series_range uses, ssc_series_range memories,
                          double cpu_p95)
{
    for (size_t u = 0, m = 0; u < uses.count && m < memories.count;) {
        int order = ssc_natural_compare(uses.at[u].gauge->name, memories.at[m].gauge->name);
        if (order == 0)
            judge_batch(self, &uses.at[u], &memories.at[m], cpu_p95);
        u += order <= 0;
        m += order >= 0;
    }
}

/* A rule says nothing where a gauge that it needs is missing. */
static void judge_node(judge *self, const ssc_series_range *node)
{
    ssc_series_range uses = ssc_series_measuring(node, SSC_MEASURE_GPU);
    ssc_series_range memories = ssc_series_measuring(node, SSC_MEASURE_GPU_MEMORY);
    SSC_EACH(use, uses)
        judge_use(self, use);
    SSC_EACH(memory, memories)
        judge_memory(self, memory);
    if (uses.count == 0)
        return;
    ssc_arena *scratch = ssc_arena_child(self->system->scratch);
    ssc_snapshots snapshots = ssc_take_snapshots(self->system, scratch, node);
    if (ssc_series_measuring(node, SSC_MEASURE_CPU).count) {
        judge_batches(self, uses, memories,
                      ssc_quantile(recent_core_means(self, &snapshots), 0.95));
        judge_bottleneck(self, CPU_BOUND, node->at->gauge->node, &snapshots);
    }
    if (ssc_series_measuring(node, SSC_MEASURE_IO_WAIT).count)
        judge_bottleneck(self, IO_BOUND, node->at->gauge->node, &snapshots);
    ssc_arena_free(scratch);
}

void ssc_judge_load(ssc_system *system)
{
    judge self = {.system = system, .arena = system->analysis->arena};
    SSC_EACH(node, system->facts->nodes)
        judge_node(&self, node);
    for (int rule = 0; rule < RULE_COUNT; rule++)
        ssc_report_verdicts(system, &rules[rule], &self.verdicts[rule]);
}
