/* Device time: in all, by kernel, by operator, and at launch. */
#include "analysis/analysis.h"

typedef struct {
    ssc_arena *arena;
    ssc_map places; /* by the name's address, which ranks share */
    ssc_totals totals;
    double sum_ns;
} tally;

static void add_totals(tally *sums, const ssc_totals *totals)
{
    SSC_EACH(total, *totals) {
        uint32_t *place = ssc_map_at(&sums->places, (int64_t)(intptr_t)total->name);
        if (*place == SSC_NONE) {
            *place = (uint32_t)sums->totals.count;
            *SSC_PUSH(sums->arena, sums->totals) =
                (ssc_total){.name = total->name, .role = total->role};
        }
        ssc_total *sum = &sums->totals.at[*place];
        sum->calls += total->calls;
        sum->total_ns = ssc_add_capped(sum->total_ns, total->total_ns);
        sum->hidden_ns = ssc_add_capped(sum->hidden_ns, total->hidden_ns);
        sums->sum_ns += (double)total->total_ns;
    }
}

static int compare_totals(const void *a, const void *b)
{
    const ssc_total *x = a, *y = b;
    int order = SSC_COMPARE(y->total_ns, x->total_ns);
    return order ? order : strcmp(x->name ? x->name : "", y->name ? y->name : "");
}

static tally add_up(const ssc_analysis *analysis, bool by_operator, bool on_device)
{
    tally sums = {.arena = analysis->arena, .places = {.arena = analysis->arena}};
    SSC_EACH(rank, analysis->job->ranks)
        if (rank->digest->has_device_work == on_device)
            add_totals(&sums, by_operator ? &rank->digest->operators : &rank->digest->kernels);
    SSC_SORT(sums.totals, compare_totals);
    return sums;
}

static void list_operators(ssc_analysis *analysis, bool on_device)
{
    tally sums = add_up(analysis, true, on_device);
    if (sums.totals.count == 1 && !sums.totals.at[0].name)
        return;
    SSC_EACH(total, sums.totals)
        SSC_ROW(ssc_table_in(analysis->tables, "operators"), ssc_string(total->name),
                ssc_string(on_device ? "device" : "host"), ssc_int(total->calls),
                ssc_int(total->total_ns), ssc_real((double)total->total_ns / sums.sum_ns));
}

static ssc_cell if_recorded(const ssc_rank *rank, int64_t time_ns)
{
    return ssc_int(rank->digest->has_device_work ? time_ns : SSC_UNKNOWN);
}

static void describe_device(ssc_analysis *analysis, const ssc_rank *rank)
{
    const ssc_device_time *time = &rank->digest->device_time;
    SSC_ROW(ssc_table_in(analysis->tables, "device_time"), ssc_int(rank->rank),
            if_recorded(rank, time->span_ns), if_recorded(rank, time->compute_ns),
            if_recorded(rank, time->exposed_comm_ns), if_recorded(rank, time->exposed_copy_ns),
            if_recorded(rank, time->idle_ns), if_recorded(rank, time->comm_ns),
            ssc_real((double)(time->comm_ns - time->exposed_comm_ns) / (double)time->comm_ns));

    const ssc_launch_totals *launches = &rank->digest->launches;
    double count = (double)launches->count;
    if (launches->count)
        SSC_ROW(ssc_table_in(analysis->tables, "launches"), ssc_int(rank->rank),
                ssc_int(launches->count), ssc_rounded((double)launches->call_ns / count),
                ssc_rounded((double)launches->delay_ns / count),
                ssc_int(launches->longest_delay_ns),
                ssc_real((double)launches->shorter_than_call / count));
}

void ssc_list_kernels(ssc_analysis *analysis)
{
    SSC_EACH(rank, analysis->job->ranks)
        describe_device(analysis, rank);
    tally sums = add_up(analysis, false, true);
    SSC_EACH(total, sums.totals)
        SSC_ROW(ssc_table_in(analysis->tables, "kernels"), ssc_string(total->name),
                ssc_string(ssc_role_names[total->role]), ssc_int(total->calls),
                ssc_int(total->total_ns),
                ssc_rounded((double)total->total_ns / (double)total->calls),
                ssc_real((double)total->total_ns / sums.sum_ns),
                ssc_int(total->role == SSC_ROLE_COMM ? total->hidden_ns : SSC_UNKNOWN));
    list_operators(analysis, true);
    list_operators(analysis, false);
}
