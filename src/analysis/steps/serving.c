/* A server's steps, with prefill and decode apart. */
#include "analysis/analysis.h"

static int64_t widened(uint32_t count)
{
    return count != SSC_NONE ? count : SSC_UNKNOWN;
}

void ssc_list_serving(ssc_analysis *analysis)
{
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    struct {
        ssc_sample lengths_ns;
        double sum_ns, requests, tokens;
    } kinds[SSC_BATCH_KIND_COUNT] = {0};
    double all_ns = 0;
    SSC_EACH(rank, analysis->job->ranks) {
        SSC_EACH(step, rank->steps) {
            if (!step->batch)
                continue;
            int64_t duration_ns = ssc_step_duration_ns(step);
            SSC_ADD(analysis->tables, serving_steps, .rank = rank->rank, .step = step->local_step,
                    .kind = ssc_batch_kinds[step->batch], .requests = widened(step->requests),
                    .tokens = widened(step->tokens), .duration_ns = duration_ns,
                    .status = ssc_step_statuses[step->status]);
            if (step->status != SSC_STEP_OK && rank->usual_step_count)
                continue;
            ssc_sample_add(scratch, &kinds[step->batch].lengths_ns, (double)duration_ns);
            kinds[step->batch].sum_ns += (double)duration_ns;
            kinds[step->batch].requests += ssc_number(widened(step->requests));
            kinds[step->batch].tokens += ssc_number(widened(step->tokens));
            all_ns += (double)duration_ns;
        }
    }
    for (ssc_batch_kind kind = SSC_PREFILL; kind < SSC_BATCH_KIND_COUNT; kind++) {
        ssc_sample *lengths_ns = &kinds[kind].lengths_ns;
        double count = (double)lengths_ns->count;
        if (count > 0)
            SSC_ADD(analysis->tables, serving, .kind = ssc_batch_kinds[kind],
                    .steps = (int64_t)count, .p50_ns = ssc_rounded(ssc_median(lengths_ns)),
                    .p99_ns = ssc_rounded(ssc_quantile(lengths_ns, 0.99)),
                    .requests = kinds[kind].requests / count, .tokens = kinds[kind].tokens / count,
                    .tokens_per_s =
                        round(10.0 * SSC_SECOND * kinds[kind].tokens / kinds[kind].sum_ns) / 10,
                    .share = kinds[kind].sum_ns / all_ns);
    }
    ssc_arena_free(scratch);
}
