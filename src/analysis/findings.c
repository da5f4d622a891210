/* What all analyses share: thresholds, and the lists of findings and diagnostics. */
#include "analysis/chart/chart.h"

#include <inttypes.h>

#define NAME(id, name, traits) #name,
#define TRAITS(id, name, traits) traits,
const char *const ssc_finding_names[] = {SSC_FINDING_KINDS(NAME)};
const unsigned ssc_finding_traits[] = {SSC_FINDING_KINDS(TRAITS)};

#define THRESHOLD_NAME(name, usual, meaning) #name,
#define USUAL(name, usual, meaning) usual,
#define MEANING(name, usual, meaning) meaning,
const char *const ssc_threshold_names[] = {SSC_THRESHOLDS(THRESHOLD_NAME)};
const ssc_thresholds ssc_usual_thresholds = {.all = {SSC_THRESHOLDS(USUAL)}};

ssc_finding *ssc_add_finding(ssc_analysis *analysis, ssc_finding finding)
{
    finding.cost_ns = finding.measured_ns;
    *SSC_PUSH(analysis->arena, analysis->findings) = finding;
    return &SSC_LAST(analysis->findings);
}

double ssc_trait_cost_ns(const ssc_analysis *analysis, unsigned traits)
{
    double cost_ns = 0;
    SSC_EACH(finding, analysis->findings)
        cost_ns += ssc_finding_traits[finding->id] & traits ? finding->cost_ns : 0;
    return cost_ns;
}

double ssc_finding_cost_ns(const ssc_analysis *analysis, ssc_finding_id id)
{
    double cost_ns = 0;
    SSC_EACH(finding, analysis->findings)
        cost_ns += finding->id == id ? finding->cost_ns : 0;
    return cost_ns;
}

const char *ssc_say_cost(const ssc_analysis *analysis, double cost_ns)
{
    return ssc_format(analysis->arena, "%s %s (%s)", ssc_say_time(analysis->arena, cost_ns),
                      analysis->job->has_steps ? "a step" : "of the capture",
                      ssc_say_share(analysis->arena, cost_ns / analysis->mean.duration_ns));
}

static const char *say_replay(const ssc_analysis *analysis, const ssc_finding *finding)
{
    bool lacks_ranks = ssc_lacks_ranks(analysis->job);
    if (!finding->replayed_with)
        return finding->undo && lacks_ranks ? " Ranks that were not recorded may hide part of it, "
                                              "so the gain is at most that."
                                            : "";
    return ssc_format(analysis->arena, " Replayed with %s, the job gains %s%s.",
                      finding->replayed_with, ssc_say_cost(analysis, finding->cost_ns),
                      finding->cost_ns < finding->measured_ns / 2
                          ? ": other delays then become the bottleneck"
                          : "");
}

void ssc_word_findings(ssc_analysis *analysis)
{
    SSC_EACH(finding, analysis->findings) {
        if (!finding->word)
            continue;
        ssc_finding *next = finding->next_in_line;
        finding->word(analysis, finding);
        if (next)
            next->word(analysis, next);
        finding->evidence = ssc_format(analysis->arena, "%s%s%s%s", finding->evidence,
                                       next ? " The next bottleneck: " : "",
                                       next ? next->message : "", say_replay(analysis, finding));
    }
}

static ssc_finding_id family_of(ssc_finding_id id)
{
    return ssc_finding_traits[id] & SSC_OF_INPUT_STAGE ? SSC_CPU_HIGH : id;
}

/* By cost, and those without one last. */
static int compare_findings(const void *a, const void *b)
{
    const ssc_finding *x = a, *y = b;
    int order = SSC_COMPARE(ssc_finding_traits[y->id] & SSC_ENDS_JOB,
                            ssc_finding_traits[x->id] & SSC_ENDS_JOB);
    order = order ? order : SSC_COMPARE(isnan(x->cost_ns) != 0, isnan(y->cost_ns) != 0);
    order = order ? order : SSC_COMPARE(y->cost_ns, x->cost_ns);
    order = order ? order : SSC_COMPARE(family_of(x->id), family_of(y->id));
    order = order ? order : SSC_COMPARE(x->sequence, y->sequence);
    return order ? order : strcmp(x->subject, y->subject);
}

static const char *join_numbers(ssc_arena *arena, const ssc_numbers *numbers)
{
    ssc_text text = {.arena = arena};
    SSC_EACH(number, *numbers)
        ssc_text_printf(&text, "%s%" PRId64, text.count ? "," : "", *number);
    return numbers->count ? ssc_text_string(&text) : NULL;
}

static void list_findings(ssc_analysis *analysis)
{
    SSC_SORT(analysis->findings, compare_findings);
    SSC_EACH(finding, analysis->findings)
        SSC_ADD(analysis->tables, findings, .id = ssc_finding_names[finding->id],
                .subject = finding->subject, .rank = finding->rank, .stage = finding->stage,
                .cause = finding->cause, .cost_ns = ssc_rounded(finding->cost_ns),
                .steps = join_numbers(analysis->arena, &finding->steps),
                .message = finding->message, .advice = finding->advice,
                .evidence = finding->evidence, .where = finding->where,
                .details = finding->details);
}

static void list_diagnostics(const ssc_analysis *analysis, ssc_level level)
{
    SSC_EACH(entry, analysis->job->notes.entries)
        if (entry->level == level)
            SSC_ADD(analysis->tables, diagnostics, .level = ssc_diagnostic_levels[level],
                    .id = entry->id, .source = entry->source, .count = entry->count,
                    .message = ssc_keep(analysis->arena, entry->message));
}

static void describe_product(const ssc_analysis *analysis)
{
    static const char *const meanings[] = {SSC_THRESHOLDS(MEANING)};
    for (size_t i = 0; i < SSC_THRESHOLD_COUNT; i++)
        SSC_ADD(analysis->tables, thresholds, .name = ssc_threshold_names[i],
                .value = analysis->thresholds->all[i], .meaning = meanings[i]);
    SSC_EACH_TABLE(table, analysis->tables)
        ssc_list_columns(&analysis->tables->columns.any, table->schema);
}

void ssc_conclude(ssc_analysis *analysis)
{
    list_findings(analysis);
    list_diagnostics(analysis, SSC_WARNING);
    list_diagnostics(analysis, SSC_NOTE);
    describe_product(analysis);
    ssc_list_colors(analysis->tables);
}
