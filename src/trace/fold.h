/* Folds runs of device work into a few spans, for formats whose records are smaller than a span. A
 * fold keeps its start, its end and the time of each role, and totals by name are kept beside it.
 * So no step's time on the track changes; only the short gaps within a fold move to its end. */
#ifndef SSC_TRACE_FOLD_H
#define SSC_TRACE_FOLD_H

#include "trace/reduce.h"

typedef struct {
    ssc_capture *capture;
    const ssc_digest_options *options;
    ssc_map total_of_key; /* in capture->folded; SSC_NONE for work that a rule may reclassify */
    SSC_VEC(int64_t) edges_ns; /* which no fold may cross; rising */
    size_t next_edge;
    int64_t most_gaps_ns;
    ssc_span first, latest;
    size_t count;
    int64_t compute_ns, copy_ns; /* of all but the latest */
} ssc_folding;

/* Whether the digest can do without the single events. */
bool ssc_may_fold(const ssc_digest_options *options);

/* No work moves by more than `most_gaps_ns`. */
ssc_folding ssc_folding_new(ssc_capture *capture, const ssc_digest_options *options,
                            int64_t most_gaps_ns);
/* Keeps folds within steps. Call it before any work, with whatever may come to mark them. */
void ssc_fold_within(ssc_folding *folding, const ssc_markers *markers);
/* Takes work in place of capture->work, track by track and in order of time. */
void ssc_fold(ssc_folding *folding, ssc_span work);
/* Ends the current fold. Call it at the end, and wherever else no gap should move past. */
void ssc_fold_break(ssc_folding *folding);

#endif
