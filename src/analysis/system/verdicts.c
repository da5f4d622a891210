/* From the rules' verdicts to the table of them, and to findings. */
#include "analysis/system/system.h"

/* More subjects than this share one finding, whose message names this many. */
enum { MOST_FINDINGS = 2 };

ssc_rule_verdict *ssc_add_verdict(ssc_system *system, ssc_rule_verdicts *verdicts,
                                  const char *subject, size_t sample_count, double threshold)
{
    ssc_rule_verdict *verdict = SSC_PUSH(system->scratch, *verdicts);
    *verdict = (ssc_rule_verdict){.subject = subject,
                                  .sample_count = (int64_t)sample_count,
                                  .value = NAN,
                                  .threshold = threshold,
                                  .rank = SSC_UNKNOWN,
                                  .cost_ns = NAN};
    return verdict;
}

bool ssc_outlasts_patience(const ssc_system *system, size_t sample_count)
{
    double patience = system->analysis->thresholds->patience;
    ssc_note(&system->analysis->job->notes, "too_few_samples", (double)sample_count <= patience,
             "rules on load were not applied to a GPU or node with too few samples: they need more "
             "than %.0f, and it has %zu; --set patience=N changes that",
             patience, sample_count);
    return (double)sample_count > patience;
}

static ssc_finding *add_finding(ssc_system *system, const ssc_system_rule *rule,
                                const ssc_rule_verdict *verdict)
{
    ssc_analysis *analysis = system->analysis;
    ssc_finding *finding = SSC_ADD_FINDING(
        analysis, rule->id, verdict->cost_ns, .sequence = analysis->findings.count,
        .subject = verdict->subject, .rank = verdict->rank, .cause = verdict->cause);
    finding->message =
        ssc_format(analysis->arena, "%s %s.",
                   strcmp(verdict->subject, "job") ? verdict->subject : "The job", rule->of_one);
    finding->evidence = verdict->evidence;
    finding->advice = rule->advice;
    return finding;
}

static const char *join_subjects(ssc_arena *arena, const ssc_rule_verdict *verdicts, size_t count)
{
    ssc_text text = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        ssc_text_printf(&text, "%s%s", i ? ", " : "", verdicts[i].subject);
    return ssc_text_string(&text);
}

static void add_shared_finding(ssc_system *system, const ssc_system_rule *rule,
                               const ssc_rule_verdicts *fired)
{
    ssc_arena *arena = system->analysis->arena;
    ssc_finding *finding = add_finding(system, rule, fired->at);
    finding->subject = join_subjects(arena, fired->at, fired->count);
    finding->rank = SSC_UNKNOWN;
    SSC_EACH(verdict, *fired) {
        finding->cost_ns = fmax(finding->cost_ns, verdict->cost_ns);
        finding->cause = ssc_same_text(finding->cause, verdict->cause) ? finding->cause : NULL;
    }
    finding->message =
        ssc_format(arena, "%zu %s: %s and %zu more.", fired->count, rule->of_many,
                   join_subjects(arena, fired->at, MOST_FINDINGS), fired->count - MOST_FINDINGS);
    finding->evidence =
        ssc_format(arena, "For example, %s. %s The table system_rules has the others.",
                   fired->at->subject, fired->at->evidence);
}

void ssc_report_verdicts(ssc_system *system, const ssc_system_rule *rule,
                         const ssc_rule_verdicts *verdicts)
{
    ssc_rule_verdicts fired = {0};
    SSC_EACH(verdict, *verdicts) {
        const char *word = verdict->evidence       ? "fires"
                           : isnan(verdict->value) ? "too_few_samples"
                                                   : "passes";
        SSC_ADD(system->analysis->tables, system_rules, .rule = ssc_finding_names[rule->id],
                .subject = verdict->subject, .verdict = word, .samples = verdict->sample_count,
                .value = verdict->value, .threshold = verdict->threshold);
        if (verdict->evidence)
            *SSC_PUSH(system->scratch, fired) = *verdict;
    }
    if (fired.count > MOST_FINDINGS)
        add_shared_finding(system, rule, &fired);
    else
        SSC_EACH(verdict, fired)
            add_finding(system, rule, verdict);
}
