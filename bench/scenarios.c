/* For replay.py: reads a run, and prints the CPU seconds that each kind of scenario takes. Reading
 * takes many times as long, so timing the command would show only its noise. */
#include "analysis/replay/scenario.h"
#include "api/run.h"

#include <stdio.h>
#include <time.h>

static void fix_a_rank(ssc_scenario *scenario)
{
    ssc_slowdown first = {0, SSC_NONE};
    for (ssc_own own = 0; own < SSC_OWN_CAUSE_COUNT; own++)
        ssc_match_peers(scenario, &(ssc_slowdowns){&first, 1, 1}, own);
}

static double seconds_for(const ssc_replay *replay, void (*change)(ssc_scenario *))
{
    clock_t start = clock();
    ssc_scenario scenario = ssc_scenario_new(replay);
    change(&scenario);
    ssc_add_scenario(&scenario, "timed", "");
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

static ssc_status time_scenarios(void *context, ssc_error *error)
{
    const ssc_replay *replay = context;
    if (!replay || replay->withheld)
        return ssc_fail(error, SSC_EINPUT, "the run was not replayed");
    printf("%zu %.3f %.3f\n", replay->transfers.count, seconds_for(replay, fix_a_rank),
           seconds_for(replay, ssc_balance));
    return SSC_OK;
}

int main(int count, char **arguments)
{
    ssc_run *run;
    ssc_error error;
    ssc_status status =
        ssc_run_open((const char *const *)arguments + 1, (size_t)count - 1, NULL, &run, &error);
    if (status == SSC_OK)
        status = ssc_guard(run->task.arena, time_scenarios, run->task.result->replay, &error);
    if (status != SSC_OK)
        fprintf(stderr, "%s\n", error.message);
    ssc_run_close(run);
    return status != SSC_OK;
}
