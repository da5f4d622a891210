#ifndef FUZZ_TARGETS_H
#define FUZZ_TARGETS_H

/* A kind of input. Its seeds decide which parser is reached, and its commands what follows. */
typedef struct {
    const char *name;
    const char *const *command_lines; /* ended by NULL */
} target;

/* Lists the targets and ends the process if there is no such one. */
const target *find_target(const char *name);

#endif
