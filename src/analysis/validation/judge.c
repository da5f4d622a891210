/* The measures of one file. */
#include "analysis/chart/chart.h"
#include "analysis/validation/validation.h"
#include "planner/fit/score.h"

#include <inttypes.h>

/* The total counts as one more part. */
enum { TOTAL = SSC_MEASURED_COUNT };
/* The order of fewer runs than this is too easily right by chance. */
enum { ENOUGH_TO_RANK = 5 };

typedef SSC_VEC(ssc_run_pair) pair_list;
typedef SSC_VEC(ssc_point) point_list;

typedef struct {
    ssc_arena *arena, *scratch;
    ssc_tables *tables;
    ssc_notes *notes;
    const char *file;
    bool shares_unit; /* for certain */
    pair_list pairs;  /* fastest first */
    SSC_VEC(pair_list) groups;
    size_t least_ranked; /* smaller groups are left out of the means */
} case_file;

/* ---- Pairs ---- */

static int by_time(const void *a, const void *b)
{
    const ssc_measured_run *x = ((const ssc_run_pair *)a)->measured,
                           *y = ((const ssc_run_pair *)b)->measured;
    int order = SSC_COMPARE(x->time_ns, y->time_ns);
    return order ? order : SSC_COMPARE(x->number, y->number);
}

static void collect_pairs(case_file *in, const ssc_trial *trial)
{
    for (size_t i = 0; i < trial->measured->rows.count; i++) {
        const ssc_measured_run *run = &trial->measured->rows.at[i];
        if (run->outcome != SSC_OUTCOME_OK)
            continue;
        ssc_warn(in->notes, "no_time", isnan(run->time_ns),
                 "Runs without a time are left out, first on line %" PRId64 ".", run->line);
        ssc_warn(in->notes, "negative_idle", ssc_idle_ns(run) < -1e-6 * run->time_ns,
                 "The parts on line %" PRId64
                 " add up to %s more than the time: idle is negative. Count only communication "
                 "that does not overlap with compute.",
                 run->line, ssc_say_share(in->scratch, -ssc_idle_ns(run) / run->time_ns));
        if (run->time_ns > 0 && trial->estimates[i].total_ns > 0)
            *SSC_PUSH(in->scratch, in->pairs) = (ssc_run_pair){run, &trial->estimates[i]};
    }
    SSC_SORT(in->pairs, by_time);
}

static void collect_groups(case_file *in)
{
    ssc_names names = {.arena = in->scratch};
    in->least_ranked = 2;
    SSC_EACH(pair, in->pairs) {
        const char *name = pair->measured->group;
        ssc_name group = ssc_intern(&names, ssc_str_of(name ? name : ""));
        if (group == in->groups.count)
            *SSC_PUSH(in->scratch, in->groups) = (pair_list){0};
        *SSC_PUSH(in->scratch, in->groups.at[group]) = *pair;
        if (in->groups.at[group].count == ENOUGH_TO_RANK)
            in->least_ranked = ENOUGH_TO_RANK;
    }
    int64_t small_count = 0;
    SSC_EACH(group, in->groups)
        small_count += group->count < in->least_ranked;
    if (in->groups.count > 1 && small_count)
        ssc_note(
            in->notes, "small_groups", 1,
            "%" PRId64
            " of %zu groups have fewer than %zu runs, and are left out of the ranking metrics.",
            small_count, in->groups.count, in->least_ranked);
}

/* Both are NAN unless both sides have the part. */
static ssc_point point_of(ssc_run_pair pair, size_t part)
{
    size_t row = (size_t)pair.measured->number;
    if (part == TOTAL)
        return (ssc_point){pair.measured->time_ns, pair.estimated->total_ns, row};
    double folded_ns[SSC_MEASURED_COUNT];
    ssc_fold_estimate(pair.estimated->estimated_ns, folded_ns);
    if (!ssc_is_classified(pair.measured) || isnan(folded_ns[part]))
        return (ssc_point){NAN, NAN, row};
    return (ssc_point){pair.measured->measured_ns[part], folded_ns[part], row};
}

static point_list points_of(ssc_arena *arena, const pair_list *pairs, size_t part)
{
    point_list points = {0};
    SSC_EACH(pair, *pairs)
        if (!isnan(point_of(*pair, part).measured))
            *SSC_PUSH(arena, points) = point_of(*pair, part);
    return points;
}

static double distance_of(ssc_run_pair pair, size_t part)
{
    if (part != TOTAL) {
        ssc_point point = point_of(pair, part);
        return fabs(point.measured / pair.measured->time_ns -
                    point.estimated / pair.estimated->total_ns);
    }
    double distance = 0;
    for (size_t each = 0; each < SSC_MEASURED_COUNT; each++)
        distance = hypot(distance, distance_of(pair, each));
    return distance;
}

/* ---- Tables ---- */

static void add_known(ssc_arena *arena, ssc_sample *sample, double value)
{
    if (!isnan(value))
        ssc_sample_add(arena, sample, value);
}

typedef struct {
    ssc_sample spearman, kendall, topk, pick_rank, regret;
} rankings;

static rankings rank_groups(const case_file *in, size_t part)
{
    rankings all = {0};
    SSC_EACH(group, in->groups) {
        if (group->count < in->least_ranked)
            continue;
        point_list points = points_of(in->scratch, group, part);
        ssc_ranking order = ssc_score_ranking(in->scratch, points.at, points.count);
        add_known(in->scratch, &all.spearman, order.spearman);
        add_known(in->scratch, &all.kendall, order.kendall);
        add_known(in->scratch, &all.topk, order.topk);
        add_known(in->scratch, &all.pick_rank, order.pick_rank);
        add_known(in->scratch, &all.regret, order.regret);
    }
    return all;
}

static bool is_in_use(const point_list *points)
{
    SSC_EACH(point, *points)
        if (point->measured > 0 || point->estimated > 0)
            return true;
    return false;
}

static void remark_on_total(const case_file *in, ssc_accuracy accuracy, const rankings *order)
{
    ssc_warn(in->notes, "undefined_correlation", isnan(accuracy.pearson),
             "Correlation is undefined, for %s.",
             in->pairs.count == 1 ? "there is one run" : "all times or all estimates are equal");
    if (!isnan(accuracy.pearson))
        ssc_warn(in->notes, "undefined_correlation",
                 (int64_t)(order->pick_rank.count - order->spearman.count),
                 "Groups whose estimates are all equal are left out of the rank correlation.");
    ssc_note(in->notes, "different_units",
             !in->shares_unit && (accuracy.scale > 4 || accuracy.scale < 0.25),
             "Times are about %.3g times the estimates, so their units seem to differ: use the "
             "scaled error.",
             accuracy.scale);
}

/* Returns whether the part is in use, but has no correlation. */
static bool list_part(const case_file *in, size_t part)
{
    point_list points = points_of(in->scratch, &in->pairs, part);
    if (points.count == 0)
        return false;
    ssc_sample distances = {0}, idle_shares = {0};
    SSC_EACH(pair, in->pairs) {
        add_known(in->scratch, &distances, distance_of(*pair, part));
        if (part == TOTAL)
            add_known(in->scratch, &idle_shares,
                      ssc_idle_ns(pair->measured) / pair->measured->time_ns);
    }
    ssc_accuracy accuracy = ssc_score_accuracy(points.at, points.count);
    rankings order = rank_groups(in, part);
    SSC_ADD(in->tables, validation, .file = in->file,
            .part = part == TOTAL ? "total" : ssc_measured_headers[part],
            .rows = (int64_t)points.count, .groups = (int64_t)order.pick_rank.count,
            .pearson = accuracy.pearson, .spearman = ssc_mean(&order.spearman),
            .kendall = ssc_mean(&order.kendall), .distance = ssc_mean(&distances),
            .mape = accuracy.mape, .scale = accuracy.scale, .mape_scaled = accuracy.mape_scaled,
            .topk = ssc_mean(&order.topk), .pick_rank = ssc_mean(&order.pick_rank),
            .regret = ssc_mean(&order.regret), .idle = ssc_mean(&idle_shares));
    if (part == TOTAL)
        remark_on_total(in, accuracy, &order);
    return isnan(accuracy.pearson) && points.count > 1 && is_in_use(&points);
}

static void list_parts(const case_file *in)
{
    list_part(in, TOTAL);
    ssc_text constant = {.arena = in->scratch};
    for (size_t part = 0; part < SSC_MEASURED_COUNT; part++)
        if (list_part(in, part))
            ssc_text_printf(&constant, "%s%s", constant.count ? ", " : "",
                            ssc_measured_headers[part]);
    ssc_warn(in->notes, "constant_part", constant.count > 0,
             "No correlation for %s: one side is the same in every run.",
             ssc_text_string(&constant));
}

static void list_groups(const case_file *in)
{
    SSC_EACH(group, in->groups) {
        point_list points = points_of(in->scratch, group, TOTAL);
        ssc_ranking order = ssc_score_ranking(in->scratch, points.at, points.count);
        bool has_pick = !isnan(order.pick_rank);
        SSC_ADD(in->tables, validation_groups, .file = in->file,
                .group = group->at[0].measured->group, .rows = (int64_t)group->count,
                .spearman = order.spearman, .kendall = order.kendall,
                .mape = ssc_score_accuracy(points.at, points.count).mape,
                .topk = ssc_rounded(order.topk), .pick_rank = ssc_rounded(order.pick_rank),
                .regret = order.regret, .best_row = has_pick ? (int64_t)order.best : SSC_UNKNOWN,
                .picked_row = has_pick ? (int64_t)order.pick : SSC_UNKNOWN);
    }
}

static const char *say_layout(const case_file *in, const ssc_measured_run *run, const bool *varies)
{
    ssc_text text = {.arena = in->scratch};
    for (ssc_dimension each = 0; each < SSC_DIMENSION_COUNT; each++)
        if (varies[each] && ssc_dimension_of(run, each) != SSC_UNKNOWN)
            ssc_text_printf(&text, "%s%s %s", text.count ? ", " : "", ssc_dimension_name(each),
                            ssc_say_dimension(in->scratch, run, each));
    return text.count ? ssc_keep(in->arena, ssc_text_string(&text)) : NULL;
}

static void list_rows(const case_file *in)
{
    bool varies[SSC_DIMENSION_COUNT] = {0}, model_varies = false;
    SSC_EACH(pair, in->pairs) {
        const ssc_measured_run *run = pair->measured, *first = in->pairs.at[0].measured;
        model_varies |= !ssc_same_text(run->model, first->model);
        for (ssc_dimension each = 0; each < SSC_DIMENSION_COUNT; each++)
            varies[each] |= ssc_dimension_of(run, each) != ssc_dimension_of(first, each);
    }
    ssc_note(in->notes, "mixed_jobs",
             in->groups.count == 1 && !in->pairs.at[0].measured->group &&
                 (model_varies || varies[SSC_DIMENSION_GPUS] ||
                  varies[SSC_DIMENSION_GLOBAL_BATCH] || varies[SSC_DIMENSION_SEQ_LEN]),
             "Runs of different jobs are ranked together, which is easier than ranking one job's "
             "layouts. Distinguish them in a column named group.");
    SSC_EACH(pair, in->pairs) {
        const ssc_measured_run *run = pair->measured;
        SSC_ADD(in->tables, validation_rows, .file = in->file, .row = run->number,
                .layout = say_layout(in, run, varies), .measured_ns = run->time_ns,
                .estimated_ns = pair->estimated->total_ns,
                .error = pair->estimated->total_ns / run->time_ns - 1,
                .distance = distance_of(*pair, TOTAL), .idle_ns = ssc_idle_ns(run),
                .group = run->group);
    }
}

/* Returns whether there was anything to judge. */
static bool list_memory(const case_file *in, const ssc_trial *trial)
{
    point_list peaks = {0};
    int64_t outcomes = 0, missed = 0, false_alarms = 0;
    for (size_t i = 0; i < trial->measured->rows.count; i++) {
        const ssc_measured_run *run = &trial->measured->rows.at[i],
                               *estimate = &trial->estimates[i];
        if (run->outcome == SSC_OUTCOME_OK && run->memory_bytes > 0 && estimate->memory_bytes > 0)
            *SSC_PUSH(in->scratch, peaks) =
                (ssc_point){run->memory_bytes, estimate->memory_bytes, i};
        if (!trial->is_own || isnan(estimate->total_ns) || run->outcome == SSC_OUTCOME_FAILED)
            continue;
        outcomes++;
        missed += run->outcome == SSC_OUTCOME_OOM && estimate->outcome == SSC_OUTCOME_OK;
        false_alarms += run->outcome == SSC_OUTCOME_OK && estimate->outcome == SSC_OUTCOME_OOM;
    }
    if (peaks.count == 0 && outcomes == 0)
        return false;
    SSC_ADD(in->tables, validation_memory, .file = in->file, .rows = (int64_t)peaks.count,
            .mape = ssc_score_accuracy(peaks.at, peaks.count).mape, .outcomes = outcomes,
            .outcomes_right =
                outcomes ? 1 - (double)(missed + false_alarms) / (double)outcomes : NAN,
            .missed_oom = outcomes ? missed : SSC_UNKNOWN,
            .false_oom = outcomes ? false_alarms : SSC_UNKNOWN);
    return true;
}

ssc_status ssc_judge(ssc_analysis *analysis, const ssc_trial *trial, ssc_error *error)
{
    case_file in = {.arena = analysis->arena,
                    .scratch = ssc_arena_child(analysis->arena),
                    .tables = analysis->tables,
                    .notes = &analysis->job->notes,
                    .file = trial->measured->path,
                    .shares_unit = trial->is_own};
    in.notes->source = in.file;
    collect_pairs(&in, trial);
    bool has_memory = list_memory(&in, trial);
    if (in.pairs.count == 0 && !has_memory)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: no run has both a time above 0 and an estimate for its layout",
                        in.file);
    if (in.pairs.count) {
        collect_groups(&in);
        list_parts(&in);
        list_groups(&in);
        list_rows(&in);
        ssc_chart_comparison(in.tables, ssc_base_name(in.file), in.pairs.at, in.pairs.count,
                             in.shares_unit);
    }
    ssc_arena_free(in.scratch);
    return SSC_OK;
}
