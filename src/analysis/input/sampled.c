/* MindData's rules. Every comparison is strict, and one with an unknown figure is false. */
#include "analysis/input/input.h"

#include <inttypes.h>

/* A stage as the rules see it. */
typedef struct view {
    const ssc_input_stage *stage;
    const char *label;
    ssc_stage_figures its;
    const struct view *input; /* the emptiest of the nearest queues that feed it; or NULL */
    size_t depth;
} view;

typedef struct {
    const ssc_analysis *analysis;
    ssc_arena *arena;
    ssc_input_verdict *verdict;
    SSC_VEC(view) views; /* for each stage */
    const char *owner;   /* starts each message where the run has several pipelines */
} judge;

static void view_stage(judge *self, uint32_t index, size_t depth)
{
    const ssc_input_stage *stage = &self->verdict->pipeline->stages.at[index];
    const view *input = NULL;
    SSC_EACH(child, stage->children) {
        view_stage(self, *child, depth + 1);
        const view *below = &self->views.at[*child];
        const view *queued = isnan(below->its.full_pct) ? below->input : below;
        if (queued && (!input || queued->its.full_pct < input->its.full_pct))
            input = queued;
    }
    self->views.at[index] =
        (view){stage, self->verdict->labels[index], ssc_figures_of(stage), input, depth};
}

/* ---- Conditions ---- */

static double input_full_pct(const view *op)
{
    return op->input ? op->input->its.full_pct : NAN;
}

/* Rounded, or 70.04 - 20.04 would be more than 50. */
static double fuller_than_input_pct(const view *op)
{
    return ssc_round_exactly(op->its.full_pct - input_full_pct(op), 100);
}

static bool is_busy(const judge *self, const view *op)
{
    return op->stage->kind != SSC_STAGE_RELAY &&
           op->its.worker_cpu_pct > self->analysis->thresholds->cpu_high;
}

static bool is_idle(const judge *self, const view *op)
{
    return op->stage->kind != SSC_STAGE_RELAY &&
           op->its.worker_cpu_pct < self->analysis->thresholds->cpu_low;
}

static bool is_short_of_data(const judge *self, const view *op)
{
    return input_full_pct(op) < self->analysis->thresholds->input_queue_low ||
           fuller_than_input_pct(op) > self->analysis->thresholds->input_queue_gap;
}

/* ---- Words ---- */

static const char *say_pct(const judge *self, double pct)
{
    return ssc_say_share(self->arena, pct / 100);
}

static const char *say_cpu(const judge *self, const view *op)
{
    return ssc_format(
        self->arena, "%s of a core %s", say_pct(self, op->its.worker_cpu_pct),
        op->stage->workers == 1
            ? "in its one worker"
            : ssc_format(self->arena, "in each of its %" PRId64 " workers", op->stage->workers));
}

static const char *say_queues(const judge *self, const view *op)
{
    ssc_text text = {.arena = self->arena};
    if (op->input)
        ssc_text_printf(&text, "The queue before it is %s full on average.",
                        say_pct(self, input_full_pct(op)));
    if (!isnan(op->its.full_pct))
        ssc_text_printf(&text, "%sIts own queue is %s full.", text.count ? " " : "",
                        say_pct(self, op->its.full_pct));
    return text.count ? ssc_text_string(&text) : NULL;
}

static const char *say_more_workers(const judge *self, const view *op)
{
    if (op->stage->workers < 1)
        return ssc_format(self->arena, "Raise num_parallel_workers of %s", op->label);
    return ssc_format(self->arena, "Raise num_parallel_workers of %s from %" PRId64 " to %" PRId64,
                      op->label, op->stage->workers, 2 * op->stage->workers);
}

/* Returns the finding, for the caller to give its advice. `op` may be NULL. */
SSC_PRINTF(4)
static ssc_finding *report(judge *self, ssc_finding_id id, const view *op, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = ssc_vformat(self->arena, format, arguments);
    va_end(arguments);
    ssc_finding *finding = SSC_PUSH(self->arena, self->verdict->findings);
    *finding = (ssc_finding){.id = id,
                             .subject = op ? op->label : "the host queue",
                             .message = ssc_format(self->arena, "%s%s", self->owner, message),
                             .rank = self->verdict->rank,
                             .stage = SSC_UNKNOWN,
                             .cost_ns = NAN};
    return finding;
}

/* ---- Rules ---- */

static void check_cpu(judge *self, const view *op)
{
    if (is_busy(self, op))
        report(self, SSC_CPU_HIGH, op, "%s uses %s.", op->label, say_cpu(self, op))->advice =
            ssc_format(self->arena, "%s.", say_more_workers(self, op));
    if (is_idle(self, op) && op->stage->workers > 1)
        report(self, SSC_CPU_LOW, op, "%s uses only %s.", op->label, say_cpu(self, op))->advice =
            "Unless they wait for storage, fewer num_parallel_workers would do as well.";
}

static void check_sink(judge *self, const view *op)
{
    if (op->input && op->input->its.empty_pct > self->analysis->thresholds->device_starved)
        report(self, SSC_DEVICE_STARVED, op,
               "The device waits for data: the queue before %s is empty %s of the time.", op->label,
               say_pct(self, op->input->its.empty_pct))
            ->advice = "Speed up the slowest stage, since the host cannot keep up.";
}

static void check_leaf(judge *self, const view *op)
{
    if (op->its.full_pct < self->analysis->thresholds->leaf_queue_low)
        report(self, SSC_LEAF_QUEUE_LOW, op, "The reader %s keeps its queue %s full on average.",
               op->label, say_pct(self, op->its.full_pct))
            ->advice = ssc_format(self->arena, "%s.", say_more_workers(self, op));
}

static void check_consumer(judge *self, const view *op)
{
    if (-fuller_than_input_pct(op) > self->analysis->thresholds->slow_consumer)
        report(self, SSC_SLOW_CONSUMER, op,
               "%s is slower than %s, which feeds it: their queues are %s and %s full.", op->label,
               op->input->label, say_pct(self, op->its.full_pct), say_pct(self, input_full_pct(op)))
            ->advice =
            ssc_format(self->arena, "%s, or raise prefetch_size.", say_more_workers(self, op));
}

static void check_queue(judge *self, const view *op)
{
    ssc_stage_kind kind = op->stage->kind;
    if (kind == SSC_STAGE_RELAY || kind == SSC_STAGE_BATCH)
        return;
    if (kind == SSC_STAGE_SINK)
        check_sink(self, op);
    else if (op->stage->children.count == 0)
        check_leaf(self, op);
    else
        check_consumer(self, op);
}

static void check_host_queue(judge *self)
{
    const ssc_input_pipeline *pipeline = self->verdict->pipeline;
    if (pipeline->host_queue_empty_pct > self->analysis->thresholds->host_queue_empty)
        report(self, SSC_HOST_QUEUE_EMPTY, NULL,
               "The pipeline is slower than training: no batch was ready for %s of %s.",
               say_pct(self, pipeline->host_queue_empty_pct),
               pipeline->batch_count == SSC_UNKNOWN
                   ? "the requests"
                   : ssc_say_count(self->arena, pipeline->batch_count, "request"))
            ->advice = "Speed up the slowest stage, or cache its output.";
}

/* ---- The bottleneck ---- */

static ssc_finding *blame(judge *self, const view *op, const view *slow, const char *cause,
                          const char *why)
{
    self->verdict->bottleneck = op->stage;
    self->verdict->slow_stage = slow->stage;
    self->verdict->cause = cause;
    ssc_finding *finding = report(self, SSC_INPUT_BOTTLENECK, op,
                                  "%s is the pipeline's bottleneck: %s.", op->label, why);
    finding->cause = cause;
    finding->evidence = say_queues(self, op);
    return finding;
}

static void blame_busy(judge *self, const view *op)
{
    const char *why = ssc_format(self->arena, "it uses %s", say_cpu(self, op));
    bool may_run_python =
        op->stage->kind == SSC_STAGE_MAP || strcmp(op->stage->name, "Generator") == 0;
    blame(self, op, op, "high_cpu", why)->advice =
        ssc_format(self->arena, "%s%s.", say_more_workers(self, op),
                   may_run_python ? ", with python_multiprocessing=True if it runs Python" : "");
}

/* The slow stage is the nearest one upstream that has data and does not pass it on. */
static void blame_starved(judge *self, const view *op)
{
    const view *slow = op->input;
    while (input_full_pct(slow) < self->analysis->thresholds->input_queue_low)
        slow = slow->input;
    const char *why = ssc_format(
        self->arena, "it is starved of data by %s%s", op->input->label,
        slow == op->input ? "" : ssc_format(self->arena, ", which waits for %s", slow->label));
    blame(self, op, slow, "low_cpu_queue", why)->advice =
        ssc_format(self->arena,
                   "%s. If its data comes in bursts, raise prefetch_size with "
                   "mindspore.dataset.config.set_prefetch_size().",
                   slow->stage->kind == SSC_STAGE_RELAY
                       ? ssc_format(self->arena, "Speed up %s, or do without it", slow->label)
                       : say_more_workers(self, slow));
}

static void find_bottleneck(judge *self)
{
    const view *busiest = NULL, *starved = NULL;
    SSC_EACH(op, self->views) {
        if (op->stage->kind == SSC_STAGE_SINK)
            continue;
        if (is_busy(self, op) && (!busiest || op->its.worker_cpu_pct > busiest->its.worker_cpu_pct))
            busiest = op;
        if (is_idle(self, op) && is_short_of_data(self, op) &&
            (!starved || op->depth > starved->depth))
            starved = op;
    }
    if (busiest)
        blame_busy(self, busiest);
    else if (starved)
        blame_starved(self, starved);
}

/* ---- Pipelines ---- */

static void apply_rules(const ssc_analysis *analysis, ssc_input_verdict *verdict, const char *owner)
{
    size_t count = verdict->pipeline->stages.count;
    judge self = {analysis,
                  analysis->arena,
                  verdict,
                  {SSC_NEW(analysis->arena, view, count), count, count},
                  owner};
    for (uint32_t i = 0; i < count; i++)
        if (verdict->pipeline->stages.at[i].parent == SSC_NONE)
            view_stage(&self, i, 0);
    SSC_EACH(op, self.views)
        check_cpu(&self, op);
    SSC_EACH(op, self.views)
        check_queue(&self, op);
    check_host_queue(&self);
    find_bottleneck(&self);
}

static int compare_pipelines(const void *a, const void *b)
{
    const ssc_input_pipeline *x = *(const ssc_input_pipeline *const *)a;
    const ssc_input_pipeline *y = *(const ssc_input_pipeline *const *)b;
    int order = SSC_COMPARE(x->device, y->device);
    order = order ? order : strcmp(x->real_path, y->real_path);
    return order ? order : strcmp(x->source, y->source);
}

static ssc_input_verdicts list_once(const ssc_analysis *analysis)
{
    SSC_VEC(const ssc_input_pipeline *) all = {0};
    SSC_EACH(pipeline, analysis->job->facts.input.pipelines)
        *SSC_PUSH(analysis->arena, all) = pipeline;
    SSC_SORT(all, compare_pipelines);
    ssc_input_verdicts verdicts = {0};
    SSC_EACH(each, all)
        if (each == all.at || strcmp(each[0]->real_path, each[-1]->real_path) != 0)
            *SSC_PUSH(analysis->arena, verdicts) =
                ssc_begin_verdict(analysis->arena, *each, (*each)->device, (*each)->source);
    return verdicts;
}

static const char *say_owner(ssc_arena *arena, const ssc_input_verdicts *verdicts, size_t index)
{
    const ssc_input_verdict *own = &verdicts->at[index];
    if (verdicts->count == 1)
        return "";
    bool shares_number = (index > 0 && own[-1].rank == own->rank) ||
                         (index + 1 < verdicts->count && own[1].rank == own->rank);
    return shares_number ? ssc_format(arena, "%s: ", own->source)
                         : ssc_format(arena, "Device %" PRId64 ": ", own->rank);
}

ssc_input_verdicts ssc_judge_sampled(const ssc_analysis *analysis)
{
    ssc_input_verdicts verdicts = list_once(analysis);
    for (size_t i = 0; i < verdicts.count; i++)
        apply_rules(analysis, &verdicts.at[i], say_owner(analysis->arena, &verdicts, i));
    return verdicts;
}
