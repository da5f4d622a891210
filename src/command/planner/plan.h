/* What the planner's commands share. */
#ifndef SSC_COMMAND_PLANNER_PLAN_H
#define SSC_COMMAND_PLANNER_PLAN_H

#include "command/command.h"
#include "planner/predictor.h"
#include "planner/runs/runs.h"
#include "planner/search.h"

typedef struct {
    ssc_setup job; /* without a layout */
    ssc_limits limits;
    int64_t top, chosen_row;
    int recipe; /* 0 for the framework's current one, 1 for a plain run */
} ssc_plan_request;

extern const ssc_option ssc_plan_options[];
/* Fills all but the job's model, device and constants. */
SSC_CHECKED ssc_status ssc_read_plan_options(ssc_task *task, ssc_plan_request *request,
                                             ssc_error *error);

static inline ssc_search_budget ssc_whole_budget(const ssc_task *task)
{
    return (ssc_search_budget){SSC_MOST_SEARCH_STEPS, &task->options->is_interrupted};
}

/* Why the search found no valid layout, as a clause. */
const char *ssc_say_why_none_is_valid(ssc_arena *arena, const ssc_plan_request *request);
/* Makes the finding: what comes closest, and what would help. */
void ssc_find_nothing_fits(ssc_task *task, const ssc_plan_request *request,
                           const ssc_shortlist *found);

/* What plan, predict and calibrate share. */
// clang-format off
#define SSC_MODELS_OPTION \
    {"models", "DIR", "a folder of NAME.json or NAME/config.json files, or one config", \
     SSC_REQUIRED}
#define SSC_EVERY_DEVICE_OPTION \
    {"device", "NAME", "a built-in device or a FILE.json, overriding each row's", SSC_OPTIONAL}
#define SSC_CALIBRATION_OPTION \
    {"calibration", "FILE", "constants that calibrate wrote", SSC_OPTIONAL}
#define SSC_DEBUG_CSV_OPTION {"debug-csv", "FILE", "also write SAPP-ND's debug.csv", SSC_OPTIONAL}
// clang-format on

/* Reads the operands as runs. Warns of each row that cannot be estimated, and fails if none can. */
SSC_CHECKED ssc_status ssc_read_cases(ssc_task *task, ssc_cases *cases, ssc_error *error);

/* Fills `predictions` and its chart, and writes --debug-csv. */
SSC_CHECKED ssc_status ssc_list_predictions(ssc_task *task, const ssc_cases *cases,
                                            ssc_error *error);
/* Gives the rows of those cases their ranges and tiers, and marks those to measure next. */
void ssc_list_doubts(ssc_arena *arena, const ssc_cases *cases, ssc_predictions_rows *rows);

/* The CSV in which `measure` collects runs. */
extern const ssc_file_kind ssc_measured_file;

/* Adds the rows of the table `measured` that the file lacks. What it holds stays as it is. */
SSC_CHECKED ssc_status ssc_add_measured_rows(ssc_task *task, const char *path, ssc_error *error);

#endif
