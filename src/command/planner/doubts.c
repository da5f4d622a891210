/* How far predictions can be trusted, and which runs would settle most. */
#include "command/planner/plan.h"

#include "base/stats.h"

/* Mean errors without a calibration, as on the published runs: of a time, and of one beside its
 * job's others. */
static const double USUAL_TIME_ERROR = 0.15, USUAL_ORDER_ERROR = 0.05;
/* Nine normal errors in ten are within this many times their mean size. */
static const double NINE_IN_TEN = 2.06;
/* Layouts whose parts differ by less than this share of the step teach the same. */
static const double LEAST_NOVELTY = 0.03;
enum { MOST_TO_MEASURE = 3, CONTENDING_TIERS = 3, MOST_CONTENDERS = 1000 };

typedef SSC_VEC(ssc_predictions_row *) job_rows;

static int fastest_first(const void *a, const void *b)
{
    const ssc_predictions_row *x = *(ssc_predictions_row *const *)a,
                              *y = *(ssc_predictions_row *const *)b;
    return x->time_ns != y->time_ns ? SSC_COMPARE(x->time_ns, y->time_ns) : SSC_COMPARE(x, y);
}

/* The share of the step that two layouts spend differently. */
static double distance(const ssc_predictions_row *a, const ssc_predictions_row *b)
{
    const int64_t apart_ns[] = {a->forward_ns + a->backward_ns - b->forward_ns - b->backward_ns,
                                a->recompute_ns - b->recompute_ns,
                                a->dp_comm_ns - b->dp_comm_ns,
                                a->tp_comm_ns - b->tp_comm_ns,
                                a->ep_comm_ns - b->ep_comm_ns,
                                a->cp_comm_ns - b->cp_comm_ns,
                                a->pp_comm_ns - b->pp_comm_ns,
                                a->bubble_ns - b->bubble_ns};
    double sum_ns = 0;
    for (size_t i = 0; i < SSC_COUNT(apart_ns); i++)
        sum_ns += fabs((double)apart_ns[i]);
    return sum_ns / (double)a->time_ns;
}

/* The best, and then each time the contender that leans on the most different terms, for its
 * chance. */
static void choose_runs(const job_rows *rows)
{
    ssc_predictions_row *chosen[MOST_TO_MEASURE] = {rows->at[0]};
    for (int count = 1; chosen[count - 1]; count++) {
        chosen[count - 1]->measure_next = count;
        if (count == MOST_TO_MEASURE)
            return;
        double most = LEAST_NOVELTY / CONTENDING_TIERS;
        for (size_t i = 1;
             i < rows->count && i < MOST_CONTENDERS && rows->at[i]->tier <= CONTENDING_TIERS; i++) {
            double novelty = INFINITY;
            for (int j = 0; j < count; j++)
                novelty = fmin(novelty, distance(chosen[j], rows->at[i]));
            double worth = novelty < LEAST_NOVELTY
                               ? 0
                               : novelty / (double)(rows->at[i]->tier * rows->at[i]->tier);
            chosen[count] = worth > most ? rows->at[i] : chosen[count];
            most = fmax(most, worth);
        }
    }
}

static double known_or(double error, double usual)
{
    return isnan(error) ? usual : error;
}

void ssc_list_doubts(ssc_arena *arena, const ssc_cases *cases, ssc_predictions_rows *rows)
{
    ssc_names keys = {.arena = arena};
    SSC_VEC(job_rows) jobs = {0};
    for (size_t i = 0; i < cases->count; i++) {
        const ssc_case *each = &cases->at[i];
        ssc_predictions_row *row = &rows->at[i];
        if (each->problem || row->time_ns <= 0)
            continue;
        double factor = 1 + NINE_IN_TEN * known_or(each->calibration->time_error, USUAL_TIME_ERROR);
        row->time_low_ns = ssc_rounded((double)row->time_ns / factor);
        row->time_high_ns = ssc_rounded((double)row->time_ns * factor);
        ssc_name job = ssc_job_of(&keys, &each->run, &each->setup);
        if (job == jobs.count)
            *SSC_PUSH(arena, jobs) = (job_rows){0};
        if (!ssc_same_text(row->fit, "no"))
            *SSC_PUSH(arena, jobs.at[job]) = row;
    }
    SSC_EACH(job, jobs) {
        /* The difference of two estimates has the errors of both. */
        double factor =
                   1 + sqrt(2) * known_or(cases->at->calibration->order_error, USUAL_ORDER_ERROR),
               until_ns = 0;
        int64_t tier = 0;
        SSC_SORT(*job, fastest_first);
        SSC_EACH(row, *job) {
            bool opens = (double)(*row)->time_ns > until_ns;
            until_ns = opens ? factor * (double)(*row)->time_ns : until_ns;
            (*row)->tier = tier += opens;
        }
        if (job->count > 1)
            choose_runs(job);
    }
}
