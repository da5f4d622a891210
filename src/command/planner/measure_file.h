/* The CSV in which `measure` collects runs. */
#ifndef SSC_COMMAND_PLANNER_MEASURE_FILE_H
#define SSC_COMMAND_PLANNER_MEASURE_FILE_H

#include "command/command.h"

extern const ssc_file_kind ssc_measured_file;

/* Adds the rows of the table `measured` that the file lacks. What it holds stays as it is. */
SSC_CHECKED ssc_status ssc_add_measured_rows(ssc_task *task, const char *path, ssc_error *error);

#endif
