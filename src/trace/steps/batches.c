/* The batch of each step of a server, from the names that vLLM and SGLang give them. */
#include "base/number.h"
#include "trace/timeline.h"

typedef struct {
    ssc_batch_kind kind;
    int64_t requests, tokens;
} batch;

/* The first two numbers after `word`. */
static batch part_after(const char *name, const char *word, ssc_batch_kind kind)
{
    const char *at = strstr(name, word);
    ssc_str rest = ssc_str_of(at ? at : "");
    int64_t requests = ssc_take_digits(&rest);
    return requests > 0 ? (batch){kind, requests, ssc_take_digits(&rest)} : (batch){0};
}

static batch join(batch a, batch b)
{
    bool is_known = a.tokens != SSC_UNKNOWN && b.tokens != SSC_UNKNOWN;
    return (batch){a.kind | b.kind, ssc_add_capped(a.requests, b.requests),
                   is_known ? ssc_add_capped(a.tokens, b.tokens) : SSC_UNKNOWN};
}

static batch batch_named(const char *name)
{
    /* "execute_context_1(888)_generation_3(3)" */
    if (strstr(name, "_generation_"))
        return join(part_after(name, "context_", SSC_PREFILL),
                    part_after(name, "_generation_", SSC_DECODE));
    /* "execute_new_1_cached_3" */
    if (strstr(name, "_cached_")) {
        batch both =
            join(part_after(name, "_new_", SSC_PREFILL), part_after(name, "_cached_", SSC_DECODE));
        return (batch){both.kind, both.requests, SSC_UNKNOWN};
    }
    /* "step[EXTEND bs=2 toks=900]". The other modes are steps of speculative decoding. */
    batch whole = part_after(name, " bs=",
                             strstr(name, "[MIXED")                               ? SSC_MIXED
                             : strstr(name, "[EXTEND") || strstr(name, "PREFILL") ? SSC_PREFILL
                                                                                  : SSC_DECODE);
    if (!strstr(name, " toks=") && whole.kind)
        whole.tokens = strstr(name, "[DECODE") ? whole.requests : SSC_UNKNOWN;
    return whole;
}

static uint32_t narrowed(int64_t count)
{
    return count >= 0 && count < SSC_NONE ? (uint32_t)count : SSC_NONE;
}

void ssc_read_batches(ssc_timeline *timeline)
{
    const ssc_step_list *steps = &timeline->digest->steps;
    batch *batches = SSC_NEW(timeline->scratch, batch, steps->count);
    int64_t reached_ns = INT64_MIN;
    SSC_EACH(span, timeline->capture->host) {
        if (!ssc_serves(timeline, span) || span->time.end_ns <= reached_ns)
            continue;
        reached_ns = span->time.end_ns;
        uint32_t step = ssc_step_marked_at(timeline, span->time.start_ns);
        if (step == SSC_NONE)
            continue;
        batches[step] = join(batches[step], batch_named(ssc_span_name(timeline, span)));
        steps->at[step].phase = SSC_PHASE_PREDICT;
    }
    for (size_t i = 0; i < steps->count; i++) {
        steps->at[i].batch = batches[i].kind;
        steps->at[i].requests = narrowed(batches[i].requests);
        steps->at[i].tokens = narrowed(batches[i].tokens);
    }
}
