/* Device time: in all, by kernel, by operator, and at launch. */
#include "analysis/analysis.h"
#include "table/merge.h"

#define ssc_tally_columns(X) X(LIST(total), totals, "")
SSC_TABLE_WITH(tally, double sum_ns;);

static int compare_totals(const void *a, const void *b)
{
    const ssc_total *x = a, *y = b;
    int order = SSC_COMPARE(y->total_ns, x->total_ns);
    return order ? order : strcmp(x->name ? x->name : "", y->name ? y->name : "");
}

static ssc_tally add_up(const ssc_analysis *analysis, bool by_operator, bool on_device)
{
    ssc_row_pointers parts = {0};
    SSC_EACH(rank, analysis->job->ranks) {
        ssc_tally part = {.totals = by_operator ? rank->digest->operators : rank->digest->kernels};
        if (rank->digest->has_device_work == on_device)
            *SSC_PUSH(analysis->arena, parts) = SSC_KEEP(analysis->arena, part);
    }
    ssc_tally sums = {0};
    ssc_merge_rows(analysis->arena, ssc_tally_schema(), &parts, &sums);
    SSC_EACH(total, sums.totals)
        sums.sum_ns += (double)total->total_ns;
    SSC_SORT(sums.totals, compare_totals);
    return sums;
}

static void list_operators(ssc_analysis *analysis, bool on_device)
{
    ssc_tally sums = add_up(analysis, true, on_device);
    if (sums.totals.count == 1 && !sums.totals.at[0].name)
        return;
    SSC_EACH(total, sums.totals)
        SSC_ADD(analysis->tables, operators, .name = total->name,
                .runs_on = on_device ? "device" : "host", .calls = total->calls,
                .total_ns = total->total_ns, .share = (double)total->total_ns / sums.sum_ns);
}

static int64_t if_recorded(const ssc_rank *rank, int64_t time_ns)
{
    return rank->digest->has_device_work ? time_ns : SSC_UNKNOWN;
}

static void describe_device(ssc_analysis *analysis, const ssc_rank *rank)
{
    const ssc_device_totals *time = &rank->digest->device_time;
    SSC_ADD(
        analysis->tables, device_time, .rank = rank->rank,
        .span_ns = if_recorded(rank, time->span_ns),
        .compute_ns = if_recorded(rank, time->compute_ns),
        .exposed_comm_ns = if_recorded(rank, time->exposed_comm_ns),
        .exposed_copy_ns = if_recorded(rank, time->exposed_copy_ns),
        .idle_ns = if_recorded(rank, time->idle_ns), .comm_ns = if_recorded(rank, time->comm_ns),
        .comm_overlap = (double)(time->comm_ns - time->exposed_comm_ns) / (double)time->comm_ns);

    const ssc_launch_totals *launches = &rank->digest->launches;
    double count = (double)launches->count;
    if (launches->count)
        SSC_ADD(analysis->tables, launches, .rank = rank->rank, .launches = launches->count,
                .mean_call_ns = ssc_rounded((double)launches->call_ns / count),
                .mean_delay_ns = ssc_rounded((double)launches->delay_ns / count),
                .max_delay_ns = launches->longest_delay_ns,
                .shorter_than_call = (double)launches->shorter_than_call / count);
}

void ssc_list_kernels(ssc_analysis *analysis)
{
    SSC_EACH(rank, analysis->job->ranks)
        describe_device(analysis, rank);
    ssc_tally sums = add_up(analysis, false, true);
    SSC_EACH(total, sums.totals)
        SSC_ADD(analysis->tables, kernels, .name = total->name, .kind = ssc_role_names[total->role],
                .calls = total->calls, .total_ns = total->total_ns,
                .mean_ns = ssc_rounded((double)total->total_ns / (double)total->calls),
                .share = (double)total->total_ns / sums.sum_ns,
                .hidden_ns = total->role == SSC_ROLE_COMM ? total->hidden_ns : SSC_UNKNOWN);
    list_operators(analysis, true);
    list_operators(analysis, false);
}
