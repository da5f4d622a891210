/* The values of options. */
#include "base/number.h"
#include "command/options.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

ssc_status ssc_reject(ssc_setting asked, const char *expected, ssc_error *error)
{
    return ssc_fail(error, SSC_EUSAGE, "--%s '%s': expected %s", asked.name, asked.value, expected);
}

ssc_status ssc_read_whole(ssc_setting asked, int64_t least, int64_t most, int64_t *value,
                          ssc_error *error)
{
    if (!asked.value)
        return SSC_OK;
    int64_t number = ssc_parse_integer(ssc_str_of(asked.value));
    if (asked.value[strspn(asked.value, "0123456789")] || number < least || number > most) {
        char expected[80];
        snprintf(expected, sizeof expected, "a whole number from %" PRId64 " to %" PRId64, least,
                 most);
        return ssc_reject(asked, expected, error);
    }
    *value = number;
    return SSC_OK;
}

ssc_status ssc_read_real(ssc_setting asked, double *value, ssc_error *error)
{
    if (!asked.value)
        return SSC_OK;
    char *end;
    errno = 0;
    double number = strtod(asked.value, &end);
    bool is_all_read = end > asked.value && ssc_str_trim(ssc_str_of(end)).size == 0;
    if (!is_all_read || errno == ERANGE || !(number >= 0 && number <= SSC_LARGEST_REAL))
        return ssc_reject(asked, "a number such as 0.25", error);
    *value = fabs(number); /* not -0 */
    return SSC_OK;
}

ssc_status ssc_read_choice(ssc_setting asked, const char *const *words, size_t count, int *choice,
                           ssc_error *error)
{
    if (!asked.value)
        return SSC_OK;
    int position = ssc_word_index(asked.value, words, count);
    if (position >= 0) {
        *choice = position;
        return SSC_OK;
    }
    char list[sizeof error->message] = "";
    for (size_t i = 0, used = 0; i < count; i++, used = strlen(list))
        if (words[i])
            snprintf(list + used, sizeof list - used, "%s%s", used ? ", " : "one of ", words[i]);
    return ssc_reject(asked, list, error);
}
