/* Estimates for rows that name their model and device. */
#ifndef SSC_PLANNER_PREDICTOR_H
#define SSC_PLANNER_PREDICTOR_H

#include "base/names.h"
#include "base/notes.h"
#include "planner/cost/cost.h"
#include "planner/runs/runs.h"

typedef struct ssc_predictor ssc_predictor;

/* `models` is a folder of NAME.json or NAME/config.json, or one config for every row.
 * `calibration` is a file, or NULL. What is assumed later goes to `notes`. */
SSC_CHECKED ssc_status ssc_predictor_open(ssc_arena *arena, const char *models,
                                          const char *calibration, ssc_notes *notes,
                                          ssc_predictor **predictor, ssc_error *error);

/* Finds the model, the device and the constants. `setup` needs its workload. `model` and `device`
 * may be NULL if none is named. */
SSC_CHECKED ssc_status ssc_set_up_job(ssc_predictor *predictor, const char *model,
                                      const char *device, ssc_setup *setup, ssc_error *error);

/* A run, and either its setup or why it has none. */
typedef struct {
    ssc_measured_run run;
    ssc_setup setup;
    const ssc_calibration *calibration;
    const char *problem; /* a clause, such as "EP is 2, but the model has no experts" */
} ssc_case;

typedef SSC_VEC(ssc_case) ssc_cases;

/* Adds a case for each run, with its layout completed and checked. `device`, unless NULL, replaces
 * each run's. Warns if some have a problem, and fails if all do. */
SSC_CHECKED ssc_status ssc_set_up_cases(ssc_predictor *predictor, const ssc_runs *runs,
                                        const char *device, ssc_cases *cases, ssc_error *error);

/* Equal for the runs that are alternatives for one job. */
ssc_name ssc_job_of(ssc_names *jobs, const ssc_measured_run *run, const ssc_setup *setup);

const ssc_calibration *ssc_predictor_calibration(const ssc_predictor *predictor);

#endif
