/* What plan says when no layout fits. Each remedy has been searched, and works. */
#include "command/planner/plan.h"

#include <inttypes.h>

typedef struct {
    const ssc_plan_request *request;
    ssc_search_budget budget; /* for all remedies together; those that it cannot try go unsaid */
    ssc_text advice;
} adviser;

static ssc_shortlist try_search(adviser *self, const ssc_setup *job, const ssc_limits *limits)
{
    return ssc_search(self->advice.arena, job, limits, 1, &self->budget);
}

static bool would_fit(adviser *self, const ssc_setup *job)
{
    return try_search(self, job, &self->request->limits).best.count > 0;
}

SSC_PRINTF(2) static void add_remedy(adviser *self, const char *format, ...)
{
    ssc_text_printf(&self->advice, "%s", self->advice.count ? "; or " : "");
    va_list arguments;
    va_start(arguments, format);
    ssc_text_vprintf(&self->advice, format, arguments);
    va_end(arguments);
}

static void try_without_limits(adviser *self)
{
    const ssc_limits *limits = &self->request->limits;
    ssc_shortlist found = try_search(
        self, &self->request->job,
        &(ssc_limits){.framework = limits->framework, .cuts_by_cost = limits->cuts_by_cost});
    if (found.best.count)
        add_remedy(self, "remove the search restrictions, for %s",
                   ssc_say_layout(self->advice.arena, &found.best.at->layout));
}

static void try_more_devices(adviser *self)
{
    ssc_setup job = self->request->job;
    while ((job.workload.gpus *= 2) <= SSC_MOST_DEGREE)
        if (would_fit(self, &job)) {
            add_remedy(self, "--gpus %" PRId64, job.workload.gpus);
            return;
        }
}

static void try_shorter_sequences(adviser *self)
{
    enum { SHORTEST_TOKENS = 512 };
    ssc_setup job = self->request->job;
    while ((job.workload.seq_len /= 2) >= SHORTEST_TOKENS)
        if (would_fit(self, &job)) {
            add_remedy(self, "--seq-len %" PRId64, job.workload.seq_len);
            return;
        }
}

static void try_settings(adviser *self)
{
    const ssc_setup *given = &self->request->job;
    const struct {
        ssc_tuning_setting setting;
        int64_t value;
    } savings[] = {{SSC_SETTING_grad_bytes, 2},
                   {SSC_SETTING_moment_bytes, 2},
                   {SSC_SETTING_offload_layers, given->model->layers - 1}};
    for (size_t i = 0; i < SSC_COUNT(savings); i++) {
        ssc_setup job = *given;
        job.tuning.all[savings[i].setting] = savings[i].value;
        if (given->tuning.all[savings[i].setting] == savings[i].value)
            continue;
        const ssc_limits *limits = &self->request->limits;
        ssc_shortlist found = try_search(self, &job, limits);
        job.layout = found.best.count ? found.best.at->layout : job.layout;
        /* It is no remedy if the framework cannot do it. */
        if (found.best.count && !ssc_flags_for(self->advice.arena, &job, limits->framework).caveat)
            add_remedy(self, "--%s %" PRId64, ssc_setting_entries[savings[i].setting].option,
                       savings[i].value);
    }
}

static void try_flash(adviser *self)
{
    ssc_setup job = self->request->job;
    job.workload.flash = 1;
    if (!self->request->job.workload.flash && would_fit(self, &job))
        add_remedy(self, "flash attention");
}

void ssc_find_nothing_fits(ssc_task *task, const ssc_plan_request *request,
                           const ssc_shortlist *found)
{
    ssc_arena *arena = task->arena;
    ssc_setup closest = request->job;
    closest.layout = found->smallest.layout;
    closest.tuning = found->smallest.tuning;
    ssc_estimate estimate = ssc_estimate_of(&closest);

    adviser self = {request, ssc_whole_budget(task), {.arena = arena}};
    try_without_limits(&self);
    try_flash(&self);
    try_settings(&self);
    try_more_devices(&self);
    try_shorter_sequences(&self);
    double needed_gib = closest.device->memory_gib * estimate.memory_bytes / estimate.limit_bytes;
    add_remedy(&self, "a device with %.0f GiB.", ceil(needed_gib));

    ssc_finding *finding =
        SSC_ADD_FINDING(task->result, SSC_NOTHING_FITS, NAN,
                        .subject = ssc_say_layout(arena, &closest.layout), .cause = "memory");
    finding->message = ssc_format(
        arena, "No layout fits: the closest needs %.0f GiB a device, and the limit is %.0f GiB.",
        ceil(estimate.memory_bytes / SSC_GIB), floor(estimate.limit_bytes / SSC_GIB));
    finding->evidence = ssc_format(arena,
                                   "It is %s, with %.0f GiB of weights, gradients and optimizer "
                                   "state and %.0f GiB of activations.",
                                   finding->subject, estimate.state_bytes / SSC_GIB,
                                   estimate.activation_bytes / SSC_GIB);
    finding->advice = ssc_text_string(&self.advice);
}
