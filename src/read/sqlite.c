/* SQLite files. The list of tables may lie anywhere in one, so it is opened to see whose it is. */
#include "read/ascend/ascend.h"
#include "read/nsight/nsight.h"
#include "read/rocprof/rocprof.h"

static ssc_status read_sqlite(ssc_reading *reading, ssc_error *error)
{
    ssc_database *database;
    ssc_status status = ssc_database_open(reading->scratch, reading->path, &database, error);
    ssc_warn(reading->notes, "database_unfinished", ssc_database_has_journal(database),
             "a journal file is next to the database and was not read: its writer had not "
             "finished, and events may be missing");
    if (status == SSC_OK && ssc_is_nsight_export(database))
        return ssc_read_nsight_export(reading, database, error);
    if (status == SSC_OK && ssc_is_rocpd(database))
        return ssc_read_rocpd(reading, database, error);
    ssc_ascend_form form =
        ssc_ascend_database_form(reading->path, status == SSC_OK ? database : NULL);
    if (form != SSC_ASCEND_NO_FORM)
        return ssc_read_ascend(reading, form, error);
    reading->passed_over = true;
    return status;
}

static int sniff_sqlite(const char *path, ssc_str head)
{
    (void)path;
    return ssc_is_database(head) ? 50 : 0;
}

const ssc_reader ssc_sqlite_reader = {sniff_sqlite, read_sqlite};
