/* What people are told when nothing is found. */
#include "base/words.h"
#include "render/screens/screens.h"

double ssc_sum_over_ranks(const ssc_tables *tables, size_t column)
{
    const ssc_table *times = &tables->rank_time.any;
    double sum = 0;
    for (size_t row = 0; row < times->count; row++)
        sum += fmax(0, ssc_table_number(times, row, column));
    return sum;
}

static bool was_anything_judged(const ssc_tables *tables)
{
    return tables->memory.count || SSC_AT(tables->flight_records, 0)->calls > 0 ||
           tables->input_stages.count || tables->metrics.count || tables->counters.count ||
           ssc_sum_over_ranks(tables, SSC_COLUMN(rank_time, duration_ns)) > 0 ||
           SSC_COUNT_ROWS(tables->system_rules, verdict, "passes") > 0;
}

bool ssc_has_unusual_steps(const ssc_tables *tables)
{
    return ssc_sum_over_ranks(tables, SSC_COLUMN(rank_time, steps)) <
           (double)SSC_COUNT_ROWS(tables->steps, status, "ok");
}

const char *ssc_say_nothing_found(ssc_arena *arena, const ssc_tables *tables)
{
    if (!was_anything_judged(tables))
        return "These records do not support any finding.";
    int64_t unjudged_count = SSC_COUNT_ROWS(tables->system_rules, verdict, "too_few_samples");
    if (unjudged_count == 0)
        return "Nothing exceeds a threshold.";
    return ssc_format(arena,
                      "Nothing exceeds a threshold, but %s of the system had too few samples.",
                      ssc_say_count(arena, unjudged_count, "check"));
}

const char *ssc_say_where_to_look(ssc_arena *arena, const ssc_tables *tables)
{
    double duration_ns = ssc_sum_over_ranks(tables, SSC_COLUMN(rank_time, duration_ns));
    if (duration_ns == 0)
        return ssc_say_nothing_found(arena, tables);
    static const struct {
        size_t column;
        const char *place;
    } losses[] = {
        {SSC_COLUMN(rank_time, idle_ns), "idle: see `stepscope code`"},
        {SSC_COLUMN(rank_time, wait_ns), "in communication: see `stepscope comm`"},
        {SSC_COLUMN(rank_time, copy_ns), "in copies: see `stepscope kernels`"},
        {SSC_COLUMN(rank_time, input_wait_ns), "waiting for input: see `stepscope input`"}};
    const char *place = NULL;
    double share = 0.1;
    for (size_t i = 0; i < SSC_COUNT(losses); i++) {
        double its_share = ssc_sum_over_ranks(tables, losses[i].column) / duration_ns;
        place = its_share >= share ? losses[i].place : place;
        share = fmax(share, its_share);
    }
    /* Much of a lone step's time may be the wait for a rank that began to record late. */
    if (SSC_COUNT_ROWS(tables->diagnostics, id, "single_step"))
        return "Nothing exceeds a threshold in the one step that the ranks share.";
    if (!place)
        return ssc_format(
            arena, "Nothing stands out%s. `stepscope code` shows what the compute is made of.",
            ssc_has_unusual_steps(tables) ? " in the typical step" : "");
    return ssc_format(arena,
                      "Nothing exceeds a threshold. The largest possible gain is the %s spent %s.",
                      ssc_say_share(arena, share), place);
}
