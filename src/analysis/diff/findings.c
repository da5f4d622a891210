/* Findings that came and went, and the gate on step time. */
#include "analysis/diff/diff.h"

#include <inttypes.h>

static ssc_name identify(ssc_names *keys, const ssc_finding *finding)
{
    return ssc_intern(
        keys, ssc_str_of(ssc_format(keys->arena, "%d %" PRId64 " %" PRId64 " %s", (int)finding->id,
                                    finding->rank, finding->stage, finding->subject)));
}

static void list_finding(const ssc_diff *diff, const ssc_finding *finding, ssc_side side)
{
    bool is_new = side == SSC_AFTER;
    const char *name = ssc_format(diff->runs[side]->arena, "%s: %s", ssc_finding_names[finding->id],
                                  finding->subject);
    SSC_ADD(diff->tables, diff_items, .kind = "finding", .name = name,
            .before_ns = ssc_rounded(is_new ? NAN : finding->cost_ns),
            .after_ns = ssc_rounded(is_new ? finding->cost_ns : NAN),
            .change_ns = ssc_rounded(is_new ? finding->cost_ns : -finding->cost_ns),
            .verdict = is_new ? "new" : "vanished");
}

void ssc_compare_findings(const ssc_diff *diff)
{
    ssc_analysis *before = diff->runs[SSC_BEFORE], *after = diff->runs[SSC_AFTER];
    ssc_names keys = {.arena = ssc_arena_child(after->arena)};
    SSC_EACH(finding, before->findings)
        identify(&keys, finding);
    size_t old_count = keys.entries.count, new_count = 0;
    bool *remains = SSC_NEW(keys.arena, bool, old_count);
    SSC_EACH(finding, after->findings) {
        ssc_name key = identify(&keys, finding);
        if (key < old_count) {
            remains[key] = true;
        } else {
            list_finding(diff, finding, SSC_AFTER);
            after->findings.at[new_count++] = *finding;
        }
    }
    after->findings.count = new_count;
    SSC_EACH(finding, before->findings)
        if (!remains[identify(&keys, finding)])
            list_finding(diff, finding, SSC_BEFORE);
    ssc_arena_free(keys.arena);
}

static const char *explain_regression(ssc_arena *arena, const ssc_diff_rows *parts)
{
    size_t largest = 1;
    for (size_t row = 2; row < parts->count; row++)
        if (parts->at[row].change_ns > parts->at[largest].change_ns)
            largest = row;
    double change_ns = ssc_number(parts->at[largest].change_ns);
    ssc_text text = {.arena = arena};
    if (isnan(change_ns))
        ssc_text_printf(&text, "Which part grew is unknown.");
    else
        ssc_text_printf(&text, "The part that grew most is %s, by %s.", parts->at[largest].name,
                        ssc_say_time(arena, change_ns));
    if (ssc_same_text(SSC_AT(*parts, 0)->verdict, "noise"))
        ssc_text_printf(&text, " Step-to-step noise of %s could explain the change.",
                        ssc_say_time(arena, ssc_number(SSC_AT(*parts, 0)->noise_ns)));
    return ssc_text_string(&text);
}

ssc_status ssc_judge_regression(const ssc_diff *diff, double most_share, bool *is_found,
                                ssc_error *error)
{
    ssc_analysis *after = diff->runs[SSC_AFTER];
    const ssc_diff_rows *parts = &diff->tables->diff;
    double before_ns = ssc_number(SSC_AT(*parts, 0)->before_ns);
    double change_ns = ssc_number(SSC_AT(*parts, 0)->change_ns);
    if (ssc_both_serve(diff) && isnan(change_ns))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: no step has a batch comparable to one in the earlier run, so a "
                        "regression cannot be checked",
                        diff->paths[SSC_AFTER]);
    if (isnan(change_ns))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: no step is recorded, so a regression cannot be checked",
                        diff->paths[isnan(before_ns) ? SSC_BEFORE : SSC_AFTER]);
    bool before_marks = ssc_marks_steps(diff, SSC_BEFORE);
    if (before_marks != ssc_marks_steps(diff, SSC_AFTER))
        return ssc_fail(
            error, SSC_EINPUT,
            "%s: no steps are marked, so a regression cannot be checked; see --step-marker",
            diff->paths[before_marks ? SSC_AFTER : SSC_BEFORE]);
    *is_found = change_ns > round(most_share * before_ns);
    if (!*is_found)
        return SSC_OK;

    ssc_arena *arena = after->arena;
    ssc_finding *finding =
        SSC_ADD_FINDING(after, SSC_STEP_REGRESSION, change_ns, .subject = "the step");
    finding->message = ssc_format(
        arena, "A step takes %s longer (%s), and %s is allowed.", ssc_say_time(arena, change_ns),
        ssc_say_share(arena, change_ns / before_ns), ssc_say_share(arena, most_share));
    finding->evidence = explain_regression(arena, parts);
    finding->advice = "Start from the largest change in the table diff_items. If the change is "
                      "within noise, record more steps.";
    return SSC_OK;
}
