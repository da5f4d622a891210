/* What plan, predict and calibrate share. */
#ifndef SSC_COMMAND_PLANNER_PREDICTIONS_H
#define SSC_COMMAND_PLANNER_PREDICTIONS_H

#include "command/command.h"
#include "planner/predictor.h"
#include "planner/runs/runs.h"
#include "planner/runs/sapp.h"

// clang-format off
#define SSC_MODELS_OPTION \
    {"models", "DIR", "holds each model's NAME.json or NAME/config.json; or one config", \
     SSC_REQUIRED}
#define SSC_EVERY_DEVICE_OPTION \
    {"device", "NAME", "a built-in device or a FILE.json, in place of each row's", SSC_OPTIONAL}
#define SSC_CALIBRATION_OPTION \
    {"calibration", "FILE", "constants that calibrate wrote", SSC_OPTIONAL}
#define SSC_DEBUG_CSV_OPTION {"debug-csv", "FILE", "also write SAPP-ND's debug.csv", SSC_OPTIONAL}
// clang-format on

/* Reads the operands as runs. Warns of each row that cannot be estimated, and fails if none can. */
SSC_CHECKED ssc_status ssc_read_cases(ssc_task *task, ssc_cases *cases, ssc_error *error);

/* Fills `predictions` and its chart, and writes --debug-csv. */
SSC_CHECKED ssc_status ssc_list_predictions(ssc_task *task, const ssc_cases *cases,
                                            ssc_error *error);

#endif
