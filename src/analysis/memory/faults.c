/* Leaks, fragmentation, and why a request failed. Ranks run the same code, so each fault is told
 * once, of the device or host that has it worst. */
#include "analysis/memory/memory.h"

#include <inttypes.h>

/* Less than this is the granularity of segments. */
#define LEAST_STUCK_BYTES (INT64_C(256) << 20)
enum { MOST_NAMED = 3 };

typedef struct {
    ssc_analysis *analysis;
    const ssc_device_memory *own;
    const ssc_allocator *from;
    const char *whose;
} story;

static const char *say(const story *self, int64_t bytes)
{
    return ssc_say_bytes(self->analysis->arena, ssc_number(bytes));
}

static const char *say_origin(ssc_arena *arena, ssc_memory_origin origin)
{
    if (!origin.detail && !origin.module)
        return origin.site;
    return ssc_format(arena, "%s (%s%s%s)", origin.site, origin.detail ? origin.detail : "",
                      origin.detail && origin.module ? ", in " : "",
                      origin.module ? origin.module : "");
}

/* ---- Leaks ---- */

static double measure_leak(const ssc_analysis *analysis, const ssc_device_memory *own)
{
    (void)analysis;
    return (double)own->leak_bytes;
}

static int64_t leaked_bytes(const story *self)
{
    int64_t sum_bytes = 0;
    SSC_EACH(leak, self->from->leaks)
        sum_bytes = ssc_add_capped(sum_bytes, leak->held_bytes);
    return self->own->leak_bytes ? sum_bytes : 0;
}

static const char leak_advice[] =
    "Find what holds references to those tensors: a list of outputs or losses, a cache, or a hook. "
    "Keep tensor.item() or tensor.detach().cpu(), and evaluate under torch.no_grad().";

static const char *say_steps_left(const story *self)
{
    ssc_arena *arena = self->analysis->arena;
    int64_t capacity_bytes = self->own->capacity_bytes;
    if (self->from->failure || self->from->device == SSC_HOST_MEMORY)
        return "";
    if (capacity_bytes == SSC_UNKNOWN)
        return " Give `stepscope memory --capacity` to know how many steps are left.";
    return ssc_format(
        arena, " At that rate the %s are full in at most %s more.", say(self, capacity_bytes),
        ssc_say_count(arena,
                      ssc_max(0, capacity_bytes - self->from->peak_bytes) / self->own->leak_bytes,
                      "step"));
}

static void tell_leak(const story *self, ssc_finding *finding)
{
    ssc_arena *arena = self->analysis->arena;
    const ssc_leak_list *leaks = &self->from->leaks;
    ssc_text others = {.arena = arena};
    for (size_t i = 1; i < leaks->count && i <= MOST_NAMED &&
                       leaks->at[i].step_bytes > self->own->leak_bytes / 50;
         i++)
        ssc_text_add_item(&others, ", ", "%s a step in %s", say(self, leaks->at[i].step_bytes),
                          say_origin(arena, leaks->at[i].origin));
    finding->subject = leaks->at->origin.site;
    finding->where = say_origin(arena, leaks->at->origin);
    finding->cause = "leak";
    finding->message = ssc_format(arena, "Memory of %s grows by %s a step%s in %s.", self->whose,
                                  say(self, self->own->leak_bytes), others.count ? ", mostly" : "",
                                  finding->where);
    finding->evidence =
        ssc_format(arena, "It grew in %s of the history, and has taken %s in all.%s%s%s%s",
                   ssc_say_count(arena, leaks->at->steps, "step"), say(self, leaked_bytes(self)),
                   others.count ? " It also grows by " : "", ssc_text_string(&others),
                   others.count ? "." : "", say_steps_left(self));
    finding->advice = leak_advice;
}

/* ---- Fragmentation ---- */

/* What is stuck between steps does no harm if the next peak fills it again. */
static double measure_fragmentation(const ssc_analysis *analysis, const ssc_device_memory *own)
{
    const ssc_allocator *from = own->allocator;
    double least_bytes = fmax(LEAST_STUCK_BYTES, analysis->thresholds->memory_fragmented *
                                                     ssc_number(from->end_reserved_bytes));
    bool hurts = from->failure ? from->end_bytes >= from->failure->live_bytes
                               : ssc_number(from->peak_reserved_bytes) - (double)from->peak_bytes >
                                     least_bytes;
    return hurts && ssc_number(from->stuck_bytes) > least_bytes ? (double)from->stuck_bytes : 0;
}

static const char fragmentation_advice[] =
    "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True. Allocate long-lived tensors before the "
    "large temporaries, and keep shapes the same from step to step.";

static const char *say_pins(const story *self)
{
    return self->from->pinning_site
               ? ssc_format(self->analysis->arena, " The segments are held by %s from %s.",
                            say(self, self->from->pinning_bytes), self->from->pinning_site)
               : "";
}

static void tell_fragmentation(const story *self, ssc_finding *finding)
{
    ssc_arena *arena = self->analysis->arena;
    const ssc_allocator *from = self->from;
    finding->subject = from->pinning_site ? from->pinning_site : self->whose;
    finding->where = from->pinning_site;
    finding->cause = "fragmentation";
    finding->message = ssc_format(
        arena,
        "%s of the %s reserved on %s are free, but fragmented across segments that are in use.",
        say(self, from->stuck_bytes), say(self, from->end_reserved_bytes), self->whose);
    finding->evidence = ssc_format(arena, "The largest free block has %s.%s",
                                   say(self, from->largest_free_bytes), say_pins(self));
    finding->advice = fragmentation_advice;
}

/* ---- Failures ---- */

static double measure_failure(const ssc_analysis *analysis, const ssc_device_memory *own)
{
    (void)analysis;
    const ssc_memory_failure *failure = own->allocator->failure;
    return failure ? 1 + !failure->later_steps : 0;
}

static const char *say_holders(const story *self)
{
    ssc_text text = {.arena = self->analysis->arena};
    ssc_holdings sites = ssc_sum_holders(text.arena, &self->from->failure->holders, SSC_BY_SITE);
    for (size_t i = 0; i < sites.count && i < MOST_NAMED; i++)
        ssc_text_printf(&text, "%s%s (%s)", i ? ", " : " The largest holders were ",
                        sites.at[i].name, ssc_say_bytes(text.arena, sites.at[i].bytes));
    return sites.count ? ssc_format(text.arena, "%s.", ssc_text_string(&text)) : "";
}

/* Only the user can know how large the device is. */
static const char *say_outsiders(const story *self)
{
    int64_t device_bytes = self->analysis->stated.capacity_bytes,
            own_bytes = self->from->capacity_bytes;
    if (own_bytes == SSC_UNKNOWN || device_bytes - own_bytes < device_bytes / 10 ||
        device_bytes == 0)
        return "";
    return ssc_format(self->analysis->arena,
                      " %s of the device were outside this allocator: other processes, NCCL, or "
                      "the CUDA context.",
                      say(self, device_bytes - own_bytes));
}

static void tell_failure(const story *self, ssc_finding *finding)
{
    ssc_arena *arena = self->analysis->arena;
    const ssc_memory_failure *failure = self->from->failure;
    int64_t lacking_bytes = failure->request_bytes - ssc_known_or(failure->free_bytes, 0);
    int64_t unused_bytes =
        ssc_max(0, ssc_known_or(failure->reserved_bytes, 0) - failure->live_bytes);
    const char *because;
    /* A tensor that grows asks for all that it has once more. */
    bool has_leak = leaked_bytes(self) > 0,
         asks_itself =
             has_leak && strcmp(failure->origin.site, self->from->leaks.at->origin.site) == 0;
    if (has_leak && leaked_bytes(self) >= lacking_bytes / (1 + asks_itself)) {
        finding->cause = "leak";
        finding->where = self->from->leaks.at->origin.site;
        finding->advice = leak_advice;
        because = ssc_format(arena, "a leak in %s had taken %s",
                             say_origin(arena, self->from->leaks.at->origin),
                             say(self, leaked_bytes(self)));
    } else if (unused_bytes > 0 && unused_bytes >= lacking_bytes) {
        finding->cause = "fragmentation";
        finding->where = self->from->pinning_site ? self->from->pinning_site : failure->origin.site;
        finding->advice = unused_bytes < failure->live_bytes / 20
                              ? "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True. That gains "
                                "little here, so also use less memory."
                              : fragmentation_advice;
        because = ssc_format(arena, "the %s that were free were split into smaller blocks",
                             say(self, unused_bytes + ssc_known_or(failure->free_bytes, 0)));
    } else {
        finding->cause = "capacity";
        finding->where = failure->origin.site;
        finding->advice = "Use a smaller micro-batch or shorter sequences, compute that tensor in "
                          "chunks, recompute "
                          "activations, or shard the weights and the optimizer's state.";
        because = ssc_format(arena, "it needed %s more than was available",
                             say(self, lacking_bytes - unused_bytes));
    }
    finding->subject = finding->where;
    finding->message = ssc_format(arena, "A request for %s in %s failed on %s: %s.",
                                  say(self, failure->request_bytes),
                                  say_origin(arena, failure->origin), self->whose, because);
    finding->evidence = ssc_format(
        arena, "%s were live%s%s.%s%s%s%s%s", say(self, failure->live_bytes),
        failure->reserved_bytes != SSC_UNKNOWN
            ? ssc_format(arena, " of %s reserved", say(self, failure->reserved_bytes))
            : "",
        failure->free_bytes != SSC_UNKNOWN
            ? ssc_format(arena, ", and the device had %s free", say(self, failure->free_bytes))
            : "",
        strcmp(finding->cause, "fragmentation") == 0 ? say_pins(self) : "", say_holders(self),
        self->from->steps < SSC_STEPS_OF_A_LEAK && !has_leak
            ? " The history has too few steps to show a leak."
            : "",
        say_outsiders(self),
        failure->later_steps
            ? ssc_format(arena, " The job went on for %s, so the error was caught.",
                         ssc_say_count(arena, failure->later_steps, "step"))
            : "");
}

typedef struct {
    ssc_finding_id id;
    double (*measure)(const ssc_analysis *, const ssc_device_memory *); /* 0 if it is not there */
    void (*tell)(const story *, ssc_finding *);
} fault;

static void find_fault(ssc_analysis *analysis, const ssc_device_memories *all, const fault *kind,
                       bool is_of_hosts)
{
    ssc_arena *arena = analysis->arena;
    const ssc_device_memory *worst = NULL;
    ssc_numbers ranks = {0};
    SSC_EACH(each, *all) {
        if ((each->allocator->device == SSC_HOST_MEMORY) != is_of_hosts)
            continue;
        double size = kind->measure(analysis, each);
        if (size > 0)
            *SSC_PUSH(arena, ranks) = each->rank;
        worst = size > (worst ? kind->measure(analysis, worst) : 0) ? each : worst;
    }
    if (!worst)
        return;
    ssc_finding *finding =
        SSC_ADD_FINDING(analysis, kind->id, NAN, .rank = worst->rank, .sequence = is_of_hosts);
    kind->tell(&(story){analysis, worst, worst->allocator, ssc_say_whose(arena, all, worst)},
               finding);
    const char *listed = ssc_say_list(arena, "rank", &ranks);
    if (ranks.at[0] != SSC_LAST(ranks))
        finding->evidence =
            ssc_format(arena, "%s The same holds on %s.", finding->evidence, listed);
}

void ssc_find_memory_faults(ssc_analysis *analysis, const ssc_device_memories *all)
{
    static const fault faults[] = {
        {SSC_OUT_OF_MEMORY, measure_failure, tell_failure},
        {SSC_MEMORY_LEAK, measure_leak, tell_leak},
        {SSC_MEMORY_FRAGMENTED, measure_fragmentation, tell_fragmentation}};
    for (size_t i = 0; i < SSC_COUNT(faults); i++) {
        find_fault(analysis, all, &faults[i], false);
        find_fault(analysis, all, &faults[i], true);
    }
}
