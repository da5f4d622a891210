/* In a command line, FIRST stands for the bundle's first file. */
#include "targets.h"

#include "compare.h"

#include <stdio.h>
#include <stdlib.h>

#define OF_DIGESTED_RANKS                                                                         \
    "summary bundle", "summary FIRST", "comm bundle --layout tp=2",                               \
        "stragglers bundle --layout pp=2 --align overlap", "input bundle --by phase",             \
        "what-if bundle", "diff FIRST bundle", "measure bundle", "roofline bundle --device H100", \
        "memory bundle"

#define OF_RANKS                                                                       \
    OF_DIGESTED_RANKS, "steps bundle --by op --align number",                          \
        "kernels bundle --step-marker *step*",                                         \
        "what-if bundle --fix-rank 0 --no-input-wait --faster-network all=2",          \
        "what-if bundle --fix-rank 0 --faster-kernels *m*=30",                         \
        "timeline bundle --output timeline.json", "sql 'SELECT * FROM events' bundle", \
        COMPARE_DIGESTS

static const char *const of_ranks[] = {OF_RANKS, NULL};

static const char *const of_traces[] = {OF_RANKS, COMPARE_PARSERS, COMPARE_PARSERS, NULL};

static const char *const of_digests[] = {
    OF_DIGESTED_RANKS,
    "steps bundle --align number",
    "kernels bundle",
    "what-if bundle --fix-rank 0 --no-input-wait --faster-network all=2",
    "timeline bundle --output timeline.json",
    "metrics bundle --baseline FIRST",
    "system bundle --set patience=2 --set window=2",
    NULL,
};

static const char *const of_metrics[] = {
    "summary bundle",
    "metrics bundle",
    "metrics FIRST",
    "metrics bundle --baseline FIRST",
    "diff FIRST bundle",
    COMPARE_DIGESTS,
    NULL,
};

static const char *const of_pipelines[] = {
    "summary bundle", "input FIRST", "input bundle --minddata-summary summaries",
    COMPARE_DIGESTS,  NULL,
};

static const char *const of_systems[] = {
    "summary bundle",
    "system FIRST",
    "system bundle --set patience=2 --set window=2",
    "steps bundle --by process",
    COMPARE_DIGESTS,
    "timeline bundle --output timeline.json",
    NULL,
};

static const char *const of_runs[] = {
    "predict FIRST --models bundle",
    "validate FIRST --models bundle",
    "validate FIRST --estimates bundle/estimates.csv",
    "validate FIRST --estimates bundle/estimates.csv --against bundle/before.json",
    "calibrate FIRST --models bundle --output constants.json",
    NULL,
};

#define PLAN "plan --model bundle/model.json --gpus 8 --global-batch 8 --seq-len 512 --mbs 1 "

static const char *const of_settings[] = {
    PLAN "--device H100 --zero 1 --recompute none --top 3 --framework torchtitan",
    PLAN "--device bundle/device.json --tp 2 --zero 3 --top 3 --debug-csv debug.csv",
    "predict bundle/runs.csv --models bundle/model.json --device bundle/device.json",
    "predict bundle/runs.csv --models bundle/model.json --calibration bundle/calibration.json",
    NULL,
};

static const char *const of_hangs[] = {"summary bundle", "hangs FIRST", COMPARE_DIGESTS, NULL};

static const char *const of_snapshots[] = {
    "summary bundle", "memory FIRST --capacity 1",
    "memory bundle",  "diff FIRST bundle --max-memory-growth 1",
    COMPARE_DIGESTS,  NULL,
};

static const char *const of_rules[] = {"kernels bundle/trace.json --rules FIRST", NULL};

static const char *const of_any[] = {"summary bundle", "summary FIRST", COMPARE_DIGESTS, NULL};

static const target targets[] = {
    {"trace", of_traces},        {"xplane", of_ranks},       {"tables", of_ranks},
    {"sqlite", of_ranks},        {"optimeline", of_ranks},   {"xrt", of_metrics},
    {"metrics", of_metrics},     {"minddata", of_pipelines}, {"smdebug", of_systems},
    {"runs", of_runs},           {"settings", of_settings},  {"rules", of_rules},
    {"wrappers", of_any},        {"vendors", of_ranks},      {"digests", of_digests},
    {"snapshots", of_snapshots}, {"hangs", of_hangs},
};

const target *find_target(const char *name)
{
    for (size_t i = 0; i < SSC_COUNT(targets); i++)
        if (ssc_same_text(targets[i].name, name))
            return &targets[i];
    fprintf(stderr, "There is no target '%s'. There are:", name);
    for (size_t i = 0; i < SSC_COUNT(targets); i++)
        fprintf(stderr, " %s", targets[i].name);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}
