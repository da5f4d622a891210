#include "rules/vocabulary.h"

#include <strings.h>

const char *const ssc_role_names[SSC_ROLE_COUNT] = {
    "compute", "comm", "copy",   "label",       "backward", "input",     "compile",
    "wait",    "sync", "launch", "comm_launch", "step",     "optimizer",
};

const char *const ssc_axis_names[SSC_AXIS_COUNT] = {NULL, "dp", "tp", "pp", "cp", "ep"};
const char *const ssc_axis_titles[SSC_AXIS_COUNT] = {
    "a group of unknown axis", "DP", "TP", "PP", "CP", "EP"};

const char *const ssc_op_names[SSC_OP_COUNT] = {
    NULL,     "all_reduce", "all_gather", "reduce_scatter", "all_to_all", "barrier", "broadcast",
    "reduce", "gather",     "scatter",    "send_recv",      "send",       "recv",
};

const char *const ssc_phase_names[SSC_PHASE_COUNT] = {NULL, "train", "eval", "predict", "global"};

ssc_op ssc_op_in_name(ssc_str name)
{
    /* A word comes before those that it contains. */
    static const struct {
        const char *word;
        ssc_op op;
    } words[] = {
        {"allreduce", SSC_OP_ALL_REDUCE},
        {"allgather", SSC_OP_ALL_GATHER},
        {"reducescatter", SSC_OP_REDUCE_SCATTER},
        {"alltoall", SSC_OP_ALL_TO_ALL},
        {"barrier", SSC_OP_BARRIER},
        {"broadcast", SSC_OP_BROADCAST},
        {"sendrecv", SSC_OP_SEND_RECV},
        {"collectivepermute", SSC_OP_SEND_RECV},
        {"reduce", SSC_OP_REDUCE},
        {"gather", SSC_OP_GATHER},
        {"scatter", SSC_OP_SCATTER},
        {"send", SSC_OP_SEND},
        {"recv", SSC_OP_RECV},
        {"receive", SSC_OP_RECV},
    };
    char letters[128];
    size_t count = 0;
    for (size_t i = 0; i < name.size && count + 1 < sizeof letters; i++)
        if (name.at[i] != '_' && name.at[i] != '-')
            letters[count++] = ssc_lower(name.at[i]);
    letters[count] = '\0';
    for (size_t i = 0; i < SSC_COUNT(words); i++)
        if (strstr(letters, words[i].word))
            return words[i].op;
    return SSC_OP_UNKNOWN;
}

ssc_str ssc_take_name_part(ssc_str *name)
{
    while (name->size && !ssc_is_letter(name->at[0]))
        *name = ssc_str_skip(*name, 1);
    ssc_str word = ssc_str_first(*name, 1);
    while (word.size < name->size && ssc_is_letter(word.at[word.size]) &&
           (!ssc_is_upper(word.at[word.size]) || ssc_is_upper(word.at[word.size - 1])))
        word.size++;
    *name = ssc_str_skip(*name, word.size);
    return word;
}

bool ssc_is_word(ssc_str word, const char *lower_case)
{
    return word.size == strlen(lower_case) && strncasecmp(word.at, lower_case, word.size) == 0;
}

ssc_phase ssc_phase_of_word(ssc_str word)
{
    static const struct {
        const char *word;
        ssc_phase phase;
    } words[] = {
        {"train", SSC_PHASE_TRAIN},     {"training", SSC_PHASE_TRAIN},
        {"eval", SSC_PHASE_EVAL},       {"evaluate", SSC_PHASE_EVAL},
        {"evaluation", SSC_PHASE_EVAL}, {"val", SSC_PHASE_EVAL},
        {"valid", SSC_PHASE_EVAL},      {"validate", SSC_PHASE_EVAL},
        {"validation", SSC_PHASE_EVAL}, {"test", SSC_PHASE_EVAL},
        {"predict", SSC_PHASE_PREDICT}, {"prediction", SSC_PHASE_PREDICT},
        {"infer", SSC_PHASE_PREDICT},   {"inference", SSC_PHASE_PREDICT},
    };
    for (size_t i = 0; i < SSC_COUNT(words); i++)
        if (ssc_is_word(word, words[i].word))
            return words[i].phase;
    return SSC_PHASE_UNSTATED;
}

/* The last such word is the nearest to what runs, as in "train.py: validation_step". */
ssc_phase ssc_phase_in_name(const char *name)
{
    ssc_phase phase = SSC_PHASE_UNSTATED;
    for (ssc_str rest = ssc_str_of(name), word; (word = ssc_take_name_part(&rest)).size;)
        phase = ssc_phase_of_word(word) ? ssc_phase_of_word(word) : phase;
    return phase;
}
