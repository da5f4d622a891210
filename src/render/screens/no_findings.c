/* What people are told when nothing is found. */
#include "base/words.h"
#include "render/screens/screens.h"

static double sum_over_ranks_ns(const ssc_tables *tables, const char *column)
{
    const ssc_table *times = ssc_table_in(tables, "rank_time");
    double sum_ns = 0;
    for (size_t row = 0; row < times->row_count; row++)
        sum_ns += fmax(0, ssc_number_at(times, row, column));
    return sum_ns;
}

static int64_t count_verdicts(const ssc_tables *tables, const char *verdict)
{
    return ssc_count_rows(ssc_table_in(tables, "system_rules"), "verdict", verdict);
}

static bool was_anything_judged(const ssc_tables *tables)
{
    static const char *const judged[] = {"input_stages", "metrics", "counters"};
    for (size_t i = 0; i < SSC_COUNT(judged); i++)
        if (ssc_table_in(tables, judged[i])->row_count)
            return true;
    return sum_over_ranks_ns(tables, "duration_ns") > 0 || count_verdicts(tables, "passes") > 0;
}

const char *ssc_say_nothing_found(ssc_arena *arena, const ssc_tables *tables)
{
    if (!was_anything_judged(tables))
        return "None can be made from these records.";
    int64_t unjudged_count = count_verdicts(tables, "too_few_samples");
    if (unjudged_count == 0)
        return "Nothing passes a threshold.";
    return ssc_format(arena,
                      "Nothing passes a threshold, but %s of the system had too few samples.",
                      ssc_say_count(arena, unjudged_count, "check"));
}

const char *ssc_say_where_to_look(ssc_arena *arena, const ssc_tables *tables)
{
    double duration_ns = sum_over_ranks_ns(tables, "duration_ns");
    if (duration_ns == 0)
        return ssc_say_nothing_found(arena, tables);
    double idle_ns = sum_over_ranks_ns(tables, "idle_ns"),
           wait_ns = sum_over_ranks_ns(tables, "wait_ns");
    double share = fmax(idle_ns, wait_ns) / duration_ns;
    if (share < 0.1)
        return "Nothing stands out. `stepscope kernels` shows what the compute is made of.";
    return ssc_format(arena, "Nothing passes a threshold. The most to gain is the %s spent %s.",
                      ssc_say_share(arena, share),
                      idle_ns > wait_ns ? "idle: see `stepscope kernels`"
                                        : "in communication: see `stepscope comm`");
}
