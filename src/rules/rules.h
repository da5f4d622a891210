/* The one table that gives names their meaning. Users' rules come before the built-in ones, and
 * the first rule that matches decides. */
#ifndef SSC_RULES_RULES_H
#define SSC_RULES_RULES_H

#include "base/names.h"
#include "base/schema.h"
#include "rules/vocabulary.h"

typedef enum { SSC_ON_DEVICE, SSC_ON_HOST, SSC_ON_GROUP, SSC_SCOPE_COUNT } ssc_rule_scope;
static const char *const ssc_scope_names[SSC_SCOPE_COUNT] = {"device", "host", "group"};

// clang-format off
#define ssc_rule_columns(X) \
    X(TEXT, pattern, "as for ssc_glob()", SSC_NEVER_NULL) \
    X(WORD(ssc_rule_scope, ssc_scope_names), scope, "what kind of name it is for") \
    X(WORD(ssc_role, ssc_role_names), role, "") \
    X(WORD(ssc_op, ssc_op_names), op, "where the name does not spell it") \
    X(WORD(ssc_axis, ssc_axis_names), axis, "of a group, or of communication that has none") \
    X(FLAG, is_auxiliary, "the group's traffic counts towards the axis, but a rank's place in it " \
      "is not the rank's coordinate; without an axis, the group spans several") \
    X(WORD(ssc_phase, ssc_phase_names), phase, "of the steps that it marks")
SSC_TABLE(rule);
// clang-format on

/* NULL if no rule matches. */
const ssc_rule *ssc_find_rule(const ssc_rule_list *user_rules, ssc_rule_scope scope,
                              const char *name);

/* Appends the rules of a file, whose format is in docs/rules.md. */
SSC_CHECKED ssc_status ssc_load_rules(ssc_arena *arena, const char *path, ssc_rule_list *rules,
                                      ssc_error *error);

/* The patterns with which users pick events by name. */

/* Compiling a regular expression takes stack for each bracket, and a copy for each repetition. */
enum { SSC_LONGEST_PATTERN_BYTES = 1024, SSC_MOST_PATTERN_COPIES = 1024 };

bool ssc_is_pattern_within_limits(const char *pattern);

/* Which of the eligible names the pattern selects: those that it matches whole, with wildcards, or
 * if none, anywhere, as text or as a regular expression. */
bool *ssc_select_names(ssc_arena *arena, const ssc_names *names, const bool *is_eligible,
                       const char *pattern);

#endif
