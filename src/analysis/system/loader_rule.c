/* Whether a node runs a fitting number of data-loader processes for its cores. */
#include "analysis/system/system.h"

#include <inttypes.h>

static const ssc_system_rule rule = {
    SSC_DATALOADER, "has a number of loader processes that does not suit its cores",
    "nodes have a number of loader processes that does not suit their cores",
    "If steps wait for input, set num_workers so that all ranks of a node together have about one "
    "process for each core."};

typedef struct {
    bool is_recorded;
    int64_t stated_count;           /* the sum of its workers' num_workers */
    ssc_numbers starts_ns, ends_ns; /* of the processes' lives */
} node_loaders;

/* For each of the facts' nodes. */
static node_loaders *gather_loaders(ssc_system *system)
{
    const ssc_system_facts *facts = system->facts;
    ssc_arena *scratch = system->scratch;
    ssc_names hosts = {.arena = scratch};
    SSC_EACH(node, facts->nodes)
        ssc_intern(&hosts, ssc_str_of(node->at->gauge->node));
    node_loaders *nodes = SSC_NEW(scratch, node_loaders, facts->nodes.count + facts->workers.count);
    int64_t *most_stated = SSC_NEW(scratch, int64_t, facts->workers.count);
    SSC_EACH(event, facts->events) {
        const char *host = facts->workers.at[event->worker].host;
        bool is_life = event->role == SSC_EVENT_LOADER_WORKER;
        bool is_setting =
            event->role == SSC_EVENT_LOADER_START && event->loader->worker_count != SSC_UNKNOWN;
        if (!host || !(is_life || is_setting))
            continue;
        node_loaders *node = &nodes[ssc_intern(&hosts, ssc_str_of(host))];
        node->is_recorded = true;
        if (is_life) {
            *SSC_PUSH(scratch, node->starts_ns) = event->time.start_ns;
            *SSC_PUSH(scratch, node->ends_ns) = event->time.end_ns;
        } else {
            int64_t more = ssc_max(0, event->loader->worker_count - most_stated[event->worker]);
            most_stated[event->worker] += more;
            node->stated_count = ssc_add_capped(node->stated_count, more);
        }
    }
    return nodes;
}

/* The starts are in order already. */
static int64_t most_alive(node_loaders *node)
{
    SSC_SORT(node->ends_ns, ssc_compare_int64);
    int64_t most = 0;
    for (size_t started = 0, ended = 0; started < node->starts_ns.count; started++) {
        while (ended < started && node->ends_ns.at[ended] <= node->starts_ns.at[started])
            ended++;
        most = ssc_max(most, (int64_t)(started + 1 - ended));
    }
    return most;
}

static void judge_node(ssc_system *system, ssc_rule_verdict *verdict, node_loaders *loaders)
{
    /* A life is recorded only when it ends, so the settings may know of more. */
    int64_t count = ssc_max(loaders->stated_count, most_alive(loaders));
    double most = system->analysis->thresholds->dataloader_max;
    verdict->value = (double)count / (double)verdict->sample_count;
    if (verdict->value > most)
        verdict->threshold = most;
    else if (verdict->value >= verdict->threshold)
        return;
    ssc_arena *arena = system->analysis->arena;
    verdict->cause = verdict->value > most ? "too_many" : "too_few";
    verdict->evidence = ssc_format(arena, "It runs %" PRId64 " on %s.", count,
                                   ssc_say_count(arena, verdict->sample_count, "core"));
}

void ssc_judge_loader_processes(ssc_system *system)
{
    node_loaders *loaders = gather_loaders(system);
    double least = system->analysis->thresholds->dataloader_min;
    ssc_rule_verdicts verdicts = {0};
    for (size_t i = 0; i < system->facts->nodes.count; i++) {
        const ssc_series_range *node = &system->facts->nodes.at[i];
        int64_t core_count = ssc_count_devices(node, SSC_MEASURE_CPU);
        if (core_count > 0 && loaders[i].is_recorded)
            judge_node(system,
                       ssc_add_verdict(system, &verdicts, node->at->gauge->node, (size_t)core_count,
                                       least),
                       &loaders[i]);
    }
    ssc_report_verdicts(system, &rule, &verdicts);
}
