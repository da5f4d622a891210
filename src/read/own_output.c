/* Passes over what `timeline` and `sql` wrote, so that they may write it again. */
#include "io/database.h"
#include "io/signature.h"
#include "read/reader.h"

static bool is_own_database(ssc_str head)
{
    size_t at = SSC_DATABASE_SIGNATURE_AT;
    return ssc_is_database(head) && head.size > at &&
           ssc_str_starts(ssc_str_skip(head, at), SSC_DATABASE_SIGNATURE);
}

static int sniff_own_output(const char *path, ssc_str head)
{
    (void)path;
    return ssc_str_starts(head, SSC_TRACE_SIGNATURE) || is_own_database(head) ? 100 : 0;
}

static ssc_status pass_over(ssc_reading *reading, ssc_error *error)
{
    reading->passed_over = reading->is_foreign = !reading->is_named;
    if (reading->passed_over)
        return SSC_OK;
    return ssc_fail(error, SSC_EINPUT,
                    "%s: byte 0: Stepscope wrote this; give it the profiles that it was made from",
                    reading->path);
}

const ssc_reader ssc_own_output_reader = {sniff_own_output, pass_over};
