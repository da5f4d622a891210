/* What all analyses share: thresholds, and the lists of findings and diagnostics. */
#include "analysis/chart/chart.h"

#include <assert.h>
#include <inttypes.h>

double ssc_threshold(const ssc_analysis *analysis, const char *name)
{
    SSC_EACH(entry, *analysis->thresholds)
        if (strcmp(entry->name, name) == 0)
            return entry->value;
    assert(!"a threshold that is not in the catalogue");
    return NAN;
}

ssc_finding *ssc_add_finding(ssc_analysis *analysis, ssc_finding_id id, double cost_ns)
{
    ssc_finding *finding = SSC_PUSH(analysis->arena, analysis->findings);
    *finding =
        (ssc_finding){.id = id, .rank = SSC_UNKNOWN, .stage = SSC_UNKNOWN, .cost_ns = cost_ns};
    return finding;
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
                      analysis->job->ranks.at[0].digest->has_steps ? "a step" : "of the capture",
                      ssc_say_share(analysis->arena, cost_ns / analysis->mean.duration_ns));
}

/* The rules about stages list their findings stage by stage, whichever rule made them. */
static ssc_finding_id family_of(ssc_finding_id id)
{
    return id >= SSC_CPU_HIGH && id <= SSC_SLOW_CONSUMER ? SSC_CPU_HIGH : id;
}

/* By cost, and those without one last. */
static int compare_findings(const void *a, const void *b)
{
    const ssc_finding *x = a, *y = b;
    int order = SSC_COMPARE(isnan(x->cost_ns) != 0, isnan(y->cost_ns) != 0);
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
                .evidence = finding->evidence);
}

static void list_diagnostics(const ssc_analysis *analysis, ssc_level level, const char *name)
{
    SSC_EACH(entry, analysis->job->notes.entries)
        if (entry->level == level)
            SSC_ADD(analysis->tables, diagnostics, .level = name, .id = entry->id,
                    .source = entry->source, .count = entry->count,
                    .message = ssc_keep(analysis->arena, entry->message));
}

static void describe_product(const ssc_analysis *analysis)
{
    SSC_EACH(entry, *analysis->thresholds)
        SSC_ADD(analysis->tables, thresholds, .name = entry->name, .value = entry->value,
                .meaning = entry->meaning);
    SSC_EACH_TABLE(table, analysis->tables)
        ssc_list_columns(&analysis->tables->columns.any, table->schema);
}

void ssc_conclude(ssc_analysis *analysis)
{
    list_findings(analysis);
    list_diagnostics(analysis, SSC_WARNING, "warning");
    list_diagnostics(analysis, SSC_NOTE, "note");
    describe_product(analysis);
    ssc_list_colors(analysis->tables);
}
