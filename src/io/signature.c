#include "io/signature.h"

#include "io/database.h"

static bool starts_a_timeline(ssc_str head)
{
    return ssc_str_starts(head, SSC_TRACE_SIGNATURE);
}

static bool starts_a_database(ssc_str head)
{
    enum { ID_AT = 68 };
    return ssc_is_database(head) && head.size > ID_AT &&
           ssc_str_starts(ssc_str_skip(head, ID_AT), "SSCP"); /* SSC_DATABASE_ID, as bytes */
}

const ssc_file_kind ssc_timeline_file = {"a timeline that Stepscope wrote", starts_a_timeline};
const ssc_file_kind ssc_database_file = {"a database that Stepscope wrote", starts_a_database};
