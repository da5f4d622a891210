/* Pages as files. */
#ifndef SSC_COMMAND_REPORT_H
#define SSC_COMMAND_REPORT_H

#include "command/command.h"

extern const ssc_file_kind ssc_page_file;

/* Concludes the task and writes its result as an HTML page, so a command calls this last. Adds a
 * row to the table `report`. */
SSC_CHECKED ssc_status ssc_write_page(ssc_task *task, const char *path, ssc_error *error);

#endif
