/* The one table that gives names their meaning. Users' rules come before the built-in ones, and
 * the first rule that matches decides. */
#ifndef SSC_RULES_H
#define SSC_RULES_H

#include "rules/vocabulary.h"

typedef enum { SSC_ON_DEVICE, SSC_ON_HOST, SSC_ON_GROUP, SSC_SCOPE_COUNT } ssc_rule_scope;

typedef struct {
    const char *pattern; /* as for ssc_glob() */
    ssc_rule_scope scope;
    ssc_role role;
    ssc_op op;     /* where the name does not spell it */
    ssc_axis axis; /* of a group, or of communication that has none */
    /* The group's traffic counts towards the axis, but a rank's place in it is not the rank's
     * coordinate. A group that has this flag and no axis spans several axes. */
    bool is_auxiliary;
    ssc_phase phase; /* of the steps that it marks */
} ssc_rule;

typedef SSC_VEC(ssc_rule) ssc_rules;

/* NULL if no rule matches. */
const ssc_rule *ssc_find_rule(const ssc_rules *user_rules, ssc_rule_scope scope, const char *name);

/* Appends the rules of a file, whose format is in docs/rules.md. */
SSC_CHECKED ssc_status ssc_load_rules(ssc_arena *arena, const char *path, ssc_rules *rules,
                                      ssc_error *error);

#endif
