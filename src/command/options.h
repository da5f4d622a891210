/* Options, from the text that users give. */
#ifndef SSC_COMMAND_OPTIONS_H
#define SSC_COMMAND_OPTIONS_H

#include "analysis/analysis.h"

typedef struct {
    const char *name;
    const char *value; /* NULL where it was not given */
} ssc_setting;

typedef SSC_VEC(const char *) ssc_option_values;

struct ssc_options {
    ssc_arena *arena;
    SSC_VEC(ssc_setting) given;
    atomic_bool is_interrupted;

    /* From the options about profiles, which are checked as they are set. */
    ssc_settings settings;
    ssc_by by;
    ssc_thresholds thresholds;
    bool fails_on[SSC_FINDING_COUNT];
};

/* They have no arena, so nothing can be set on them. */
#define SSC_DEFAULT_OPTIONS \
    ((ssc_options){.settings.max_steps = UINT32_MAX, .thresholds = ssc_usual_thresholds})

/* How often an option is given. The same value may always be given again. */
typedef enum {
    SSC_OPTIONAL,
    SSC_REQUIRED,
    SSC_REPEATABLE,
    SSC_PER_NAME,    /* NAME=VALUE, once for each NAME */
    SSC_PER_OPERAND, /* once for all operands, or once for each in their order */
} ssc_occurrence;

/* An option of every command that reads profiles. */
typedef struct {
    const char *name, *value, *purpose;
    ssc_status (*set)(ssc_options *options, ssc_setting asked, ssc_error *error);
    ssc_occurrence occurs;
    bool is_about_reading; /* and not about the analysis of what was read */
} ssc_profile_option;

/* Ended by one without a name. */
extern const ssc_profile_option ssc_profile_options[];
const ssc_profile_option *ssc_find_profile_option(const char *name);

/* ---- Values. These leave the result as it is if the setting has no value ---- */

/* Fails with "--NAME 'VALUE': expected ...". */
ssc_status ssc_reject(ssc_setting asked, const char *expected, ssc_error *error);
SSC_CHECKED ssc_status ssc_read_whole(ssc_setting asked, int64_t least, int64_t most,
                                      int64_t *value, ssc_error *error);
/* From 0 to SSC_LARGEST_REAL, so that it may stand for a count too. */
#define SSC_LARGEST_REAL 1e13
SSC_CHECKED ssc_status ssc_read_real(ssc_setting asked, double *value, ssc_error *error);
/* The position of the value among `words`, which may have NULLs. */
SSC_CHECKED ssc_status ssc_read_choice(ssc_setting asked, const char *const *words, size_t count,
                                       int *choice, ssc_error *error);

#endif
