/* Runs the analyses of analysis.h. One runs when nothing that it needs or uses is
 * still to come, and is skipped if what it needs is missing. Otherwise they run in the order of the
 * list. */
#include "analysis/chart/chart.h"

typedef enum {
    RANKS = 1 << 0,
    MEANS = 1 << 1,        /* analysis->means and mean */
    STEP_TABLE = 1 << 2,   /* the table `steps` */
    KERNEL_TABLE = 1 << 3, /* the table `kernels` */
    PEERS = 1 << 4,        /* analysis->peers, and the means' excess */
    CULPRITS = 1 << 5,     /* among the peers */
    INPUT_BOUND = 1 << 6,  /* the finding, if there is one */
    UNEVEN_DATA = 1 << 7,  /* likewise */
    STEADY = 1 << 8,       /* the findings on ranks, stages and links that are slow throughout */
    PAUSES = 1 << 9,
    SYMPTOMS = 1 << 10, /* the findings on whatever time those do not explain */
    PRICES = 1 << 11,
    WORDS = 1 << 12,
    CODE = 1 << 13,       /* analysis->code */
    HOST_BOUND = 1 << 14, /* the findings, if there are any */
    STALLS = 1 << 15,
    WORK_TABLES = 1 << 16, /* passes, modules, annotations, functions and kernel_classes */
    LATE_MEMBER = 1 << 17,
    PEAKS = 1 << 18, /* analysis->device */
    CAUSES = LATE_MEMBER | INPUT_BOUND | UNEVEN_DATA | STEADY | PAUSES,
} product;

#define ROW(name, needs, uses, gives) {ssc_##name, needs, uses, gives},
static const struct {
    void (*run)(ssc_analysis *analysis);
    unsigned needs, uses, gives;
} analyses[] = {SSC_ANALYSES(ROW)};

/* The count of analyses when all are done. */
static size_t find_next(const bool *is_done)
{
    size_t next = 0;
    for (; next < SSC_COUNT(analyses); next++) {
        unsigned to_come = 0;
        for (size_t i = 0; i < SSC_COUNT(analyses); i++)
            to_come |= is_done[i] || i == next ? 0 : analyses[i].gives;
        if (!is_done[next] && !(to_come & (analyses[next].needs | analyses[next].uses)))
            break;
    }
    return next;
}

void ssc_analyse(ssc_analysis *analysis)
{
    const atomic_bool *is_interrupted = analysis->job->settings->is_interrupted;
    bool is_done[SSC_COUNT(analyses)] = {0};
    unsigned there = analysis->job->ranks.count ? RANKS : 0;
    for (size_t i; (i = find_next(is_done)) < SSC_COUNT(analyses); is_done[i] = true) {
        if (analyses[i].needs & ~there || (is_interrupted && *is_interrupted))
            continue;
        analyses[i].run(analysis);
        there |= analyses[i].gives & (analysis->peers ? ~0U : ~(unsigned)PEERS);
    }
}

ssc_analysis *ssc_analysis_new(ssc_arena *arena, const ssc_settings *settings,
                               const ssc_thresholds *thresholds, ssc_by by)
{
    ssc_job job = {arena, settings, .notes.arena = arena};
    ssc_analysis analysis = {arena, SSC_KEEP(arena, job), by, thresholds,
                             .tables = ssc_tables_new(arena)};
    return SSC_KEEP(arena, analysis);
}
