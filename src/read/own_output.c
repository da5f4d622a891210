/* Passes over what `timeline` and `sql` wrote, which would otherwise be taken for a profile. */
#include "io/sink.h"
#include "read/reader.h"

static int sniff_own_output(const char *path, ssc_str head)
{
    (void)path;
    bool is_own =
        ssc_timeline_file.is_start_of_one(head) || ssc_database_file.is_start_of_one(head);
    return is_own ? 100 : 0;
}

static ssc_status pass_over(ssc_reading *reading, ssc_error *error)
{
    reading->passed_over = !reading->is_named;
    if (reading->passed_over)
        return SSC_OK;
    return ssc_fail(error, SSC_EINPUT,
                    "%s: byte 0: Stepscope wrote this; give it the profiles that it was made from",
                    reading->path);
}

const ssc_reader ssc_own_output_reader = {sniff_own_output, pass_over};
