/* The peaks of the two runs' fullest devices, site by site. */
#include "analysis/chart/chart.h"
#include "analysis/diff/diff.h"

typedef struct {
    const ssc_memory_holders_row *at[SSC_SIDE_COUNT];
} pair;
typedef SSC_VEC(pair) pairs;

static void add_row(const ssc_diff *diff, ssc_diff_memory_row row)
{
    row.change_bytes = ssc_known_or(row.after_bytes, 0) - ssc_known_or(row.before_bytes, 0);
    row.verdict = row.before_bytes == SSC_UNKNOWN  ? "new"
                  : row.after_bytes == SSC_UNKNOWN ? "vanished"
                  : row.change_bytes > 0           ? "more"
                  : row.change_bytes < 0           ? "less"
                                                   : "same";
    ssc_table_add(&diff->tables->diff_memory.any, &row);
}

/* An edit moves lines. So what is left over is matched by its function and size, then by its
 * function, and then by its size. */
static const char *key_of(ssc_arena *arena, const ssc_memory_holders_row *row, int round)
{
    const char *site = row->site, *function = strchr(site, ' ');
    const char *place =
        function ? ssc_format(arena, "%.*s%s", (int)strcspn(site, ":"), site, function) : site;
    return round == 0 ? site
                      : ssc_format(arena, "%s %.0f", round < 3 ? place : "",
                                   round == 2 ? 0 : (double)row->bytes);
}

static pairs match_sites(const ssc_diff *diff, ssc_arena *arena)
{
    pairs all = {0};
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++) {
        const ssc_tables *tables = diff->runs[side]->tables;
        SSC_EACH(row, tables->memory_holders) {
            if (row->rank == tables->memory.at->rank && row->device == tables->memory.at->device) {
                *SSC_PUSH(arena, all) = (pair){0};
                SSC_LAST(all).at[side] = row;
            }
        }
    }
    for (int round = 0; round < 4; round++) {
        ssc_names keys = {.arena = arena};
        pair **waiting = SSC_NEW(arena, pair *, all.count);
        SSC_EACH(each, all) {
            const ssc_memory_holders_row *before = each->at[SSC_BEFORE],
                                         *after = each->at[SSC_AFTER];
            if (!before == !after)
                continue;
            pair **like = &waiting[ssc_intern(
                &keys, ssc_str_of(key_of(arena, before ? before : after, round)))];
            if (before && !*like) {
                *like = each;
            } else if (after && *like) {
                (*like)->at[SSC_AFTER] = after;
                each->at[SSC_AFTER] = NULL;
                *like = NULL;
            }
        }
    }
    return all;
}

static int compare_changes(const void *a, const void *b)
{
    const ssc_diff_memory_row *x = a, *y = b;
    int order = SSC_COMPARE(ssc_abs(y->change_bytes), ssc_abs(x->change_bytes));
    order = order ? order : SSC_COMPARE(y->after_bytes, x->after_bytes);
    return order ? order : strcmp(x->name, y->name);
}

static void chart_both(const ssc_diff *diff)
{
    const ssc_allocator *runs[] = {diff->runs[SSC_BEFORE]->fullest, diff->runs[SSC_AFTER]->fullest};
    if (runs[SSC_BEFORE]->samples.count < 2 || runs[SSC_AFTER]->samples.count < 2)
        return;
    ssc_arena *arena = diff->runs[SSC_AFTER]->arena;
    bool is_large =
        ssc_max(runs[SSC_BEFORE]->peak_bytes, runs[SSC_AFTER]->peak_bytes) >= 1000000000;
    ssc_chart chart = ssc_chart_begin(
        diff->tables,
        (ssc_chart_labels){
            .kind = "memory",
            .title = "Live memory before and after",
            .subtitle = ssc_format(arena, "The peak went from %s to %s",
                                   ssc_say_bytes(arena, (double)runs[SSC_BEFORE]->peak_bytes),
                                   ssc_say_bytes(arena, (double)runs[SSC_AFTER]->peak_bytes)),
            .axis = is_large ? "GB" : "MB",
            .slot = "% of each run's allocations and frees",
            .scale = "linear"});
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++) {
        const ssc_memory_sample_list *samples = &runs[side]->samples;
        double first = samples->at->event, length = fmax(1, SSC_LAST(*samples).event - first);
        ssc_chart_series series = {side == SSC_BEFORE ? "Before" : "After", "line",
                                   ssc_series_color(side)};
        SSC_EACH(sample, *samples)
            ssc_chart_point(&chart, series, 100 * (sample->event - first) / length,
                            sample->live_bytes / (is_large ? 1e9 : 1e6), NAN, NULL);
    }
}

void ssc_compare_memory(const ssc_diff *diff)
{
    const ssc_memory_row *before = SSC_AT(diff->runs[SSC_BEFORE]->tables->memory, 0),
                         *after = SSC_AT(diff->tables->memory, 0);
    bool is_comparable = before->basis && ssc_same_text(before->basis, after->basis) &&
                         (before->device == SSC_HOST_MEMORY) == (after->device == SSC_HOST_MEMORY);
    ssc_note(&diff->runs[SSC_AFTER]->job->notes, "diff_one_sided",
             !is_comparable && (before->basis || after->basis),
             "the runs record memory differently, so their peaks are not compared");
    if (!is_comparable)
        return;
    chart_both(diff);
    add_row(diff, SSC_ROW(diff_memory, .name = "peak", .before_bytes = before->peak_bytes,
                          .after_bytes = after->peak_bytes));
    ssc_arena *scratch = ssc_arena_child(diff->runs[SSC_AFTER]->arena);
    pairs all = match_sites(diff, scratch);
    SSC_EACH(each, all) {
        const ssc_memory_holders_row *old = each->at[SSC_BEFORE], *new = each->at[SSC_AFTER],
                                     *named = new ? new : old;
        if (named)
            add_row(diff,
                    SSC_ROW(diff_memory, .name = named->site,
                            .before_bytes = old ? old->bytes : SSC_UNKNOWN,
                            .after_bytes = new ? new->bytes : SSC_UNKNOWN, .detail = named->detail,
                            .earlier_name =
                                old && strcmp(old->site, named->site) != 0 ? old->site : NULL));
    }
    ssc_arena_free(scratch);
    ssc_diff_memory_rows *rows = &diff->tables->diff_memory;
    ssc_sort(rows->at + 1, rows->count - 1, sizeof *rows->at, compare_changes);
}

ssc_status ssc_judge_memory_growth(const ssc_diff *diff, double most_share, bool *is_found,
                                   ssc_error *error)
{
    ssc_analysis *after = diff->runs[SSC_AFTER];
    const ssc_diff_memory_rows *rows = &diff->tables->diff_memory;
    if (rows->count == 0)
        return ssc_fail(
            error, SSC_EINPUT,
            "%s: its memory is not recorded as the other run's is, so growth cannot be checked",
            diff->paths[after->tables->memory.count ? SSC_BEFORE : SSC_AFTER]);
    double before_bytes = (double)rows->at->before_bytes,
           change_bytes = (double)rows->at->change_bytes;
    /* A run that is new to failing never reached its peak. */
    SSC_EACH(finding, after->findings)
        *is_found |= finding->id == SSC_OUT_OF_MEMORY;
    if (change_bytes <= round(most_share * before_bytes))
        return SSC_OK;
    *is_found = true;
    const ssc_diff_memory_row *most = NULL;
    for (size_t i = 1; i < rows->count && !most; i++)
        most = rows->at[i].change_bytes > 0 ? &rows->at[i] : NULL;
    ssc_arena *arena = after->arena;
    ssc_finding *finding = SSC_ADD_FINDING(after, SSC_MEMORY_REGRESSION, NAN, .subject = "the peak",
                                           .where = most ? most->name : NULL);
    finding->message = ssc_format(arena, "Peak memory is %s higher (%s), and %s is allowed.",
                                  ssc_say_bytes(arena, change_bytes),
                                  ssc_say_share(arena, change_bytes / before_bytes),
                                  ssc_say_share(arena, most_share));
    finding->evidence =
        most ? ssc_format(arena, "The allocation site that grew most is %s, by %s.", most->name,
                          ssc_say_bytes(arena, (double)most->change_bytes))
             : "Which allocation site grew is unknown.";
    finding->advice = "Start from the largest change in the table diff_memory.";
    return SSC_OK;
}
