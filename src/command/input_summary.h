/* MindSpore's summary of a MindData pipeline, for the scripts and viewers that read it. */
#ifndef SSC_COMMAND_INPUT_SUMMARY_H
#define SSC_COMMAND_INPUT_SUMMARY_H

#include "command/command.h"

/* Writes minddata_pipeline_summary_N.json and .csv for each device, and makes `folder` first. */
SSC_CHECKED ssc_status ssc_write_minddata_summaries(ssc_task *task, const char *folder,
                                                    ssc_error *error);

#endif
