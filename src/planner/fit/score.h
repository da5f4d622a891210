/* How well estimates agree with measurements. Whatever is undefined is NAN. */
#ifndef SSC_PLANNER_FIT_SCORE_H
#define SSC_PLANNER_FIT_SCORE_H

#include "base/arena.h"

typedef struct {
    double measured, estimated; /* from 0 */
    size_t index;               /* the caller's, to tell which point is picked */
} ssc_point;

typedef struct {
    double pearson;
    double mape;               /* mean |estimated / measured - 1|, where measured is above 0 */
    double scale, mape_scaled; /* the least-squares factor, and the error once it is applied */
} ssc_accuracy;

/* The pick is the point with the lowest estimate; among ties, the slowest. */
typedef struct {
    double spearman, kendall; /* with average ranks for ties; tau-b */
    double topk;              /* leading points whose estimate is below that of every slower one */
    double pick_rank, regret;
    size_t best, pick; /* their `index`, if `pick_rank` is known */
} ssc_ranking;

ssc_accuracy ssc_score_accuracy(const ssc_point *points, size_t count);
/* Takes n log n time. */
ssc_ranking ssc_score_ranking(ssc_arena *arena, const ssc_point *points, size_t count);

#endif
