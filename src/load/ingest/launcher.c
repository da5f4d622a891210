#include "load/ingest/ingest.h"

#include "base/number.h"
#include "digest/record.h"

#include <stdlib.h>

typedef struct {
    const char *index, *count, *index_on_node, *count_on_node;
} launcher_variables;

/* MPI first: inside a Slurm job, mpirun's processes inherit the variables of its daemons. */
static const launcher_variables launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"}, /* MPICH, Intel MPI */
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", NULL},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID", NULL},
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL; // NOLINT(concurrency-mt-unsafe): only read
    return value && *value ? value : NULL;
}

static int64_t number_in(const char *name)
{
    return variable(name) ? ssc_parse_integer(ssc_str_of(variable(name))) : SSC_UNKNOWN;
}

/* A batch script, or the shell of salloc, is told that it is task 0 of many, and is the only one.
 */
static bool is_slurm_script(void)
{
    const int64_t first_special_step = 0xFFFFFFF0;
    int64_t step = ssc_known_or(number_in("SLURM_STEP_ID"), number_in("SLURM_STEPID"));
    bool is_in_step = step >= 0 && step < first_special_step;
    return variable("SLURM_JOB_ID") && !is_in_step && number_in("SLURM_PROCID") == 0;
}

/* "2(x3),1" is three nodes of two tasks, then a node of one. */
static int64_t slurm_tasks_on_node(void)
{
    const char *counts = variable("SLURM_STEP_TASKS_PER_NODE");
    counts = counts ? counts : variable("SLURM_TASKS_PER_NODE");
    ssc_str rest = ssc_str_of(counts ? counts : "");
    for (int64_t node = number_in("SLURM_NODEID"); node >= 0 && rest.size;) {
        int64_t task_count = ssc_take_digits(&rest);
        int64_t node_count = ssc_str_starts(rest, "(x") ? ssc_take_digits(&rest) : 1;
        if (task_count < 1 || node_count < 1)
            break;
        if (node < node_count)
            return task_count;
        node -= node_count;
    }
    return SSC_UNKNOWN;
}

bool ssc_is_place(ssc_place place)
{
    return place.index >= 0 && place.index < place.count && place.count <= SSC_MOST_PARTS;
}

/* srun may set PMI_RANK as well, but only its own variables tell the place on the node. */
static ssc_place place_on_node(const launcher_variables *names, ssc_place in_job)
{
    ssc_place place = {number_in(names->index_on_node), number_in(names->count_on_node)};
    if (!ssc_is_place(place) && number_in("SLURM_PROCID") == in_job.index)
        place = (ssc_place){number_in("SLURM_LOCALID"), slurm_tasks_on_node()};
    return ssc_is_place(place) ? place : (ssc_place){0, 0};
}

ssc_status ssc_find_launch(ssc_launch *launch, ssc_error *error)
{
    *launch = (ssc_launch){{0, 1}, {0, 1}};
    for (const launcher_variables *names = launchers; names < launchers + SSC_COUNT(launchers);
         names++) {
        if (!variable(names->index) || !variable(names->count) ||
            (ssc_str_starts(ssc_str_of(names->index), "SLURM") && is_slurm_script()))
            continue;
        launch->in_job = (ssc_place){number_in(names->index), number_in(names->count)};
        if (!ssc_is_place(launch->in_job))
            return ssc_fail(
                error, SSC_EUSAGE, "%s=%s and %s=%s name no part of the work; give --part I/N",
                names->index, variable(names->index), names->count, variable(names->count));
        launch->on_node = place_on_node(names, launch->in_job);
        break;
    }
    return SSC_OK;
}
