#include "trace/fold.h"

#include "base/stats.h"

bool ssc_may_fold(const ssc_digest_options *options)
{
    return options->extents == SSC_EXTENTS_NONE && !options->on_timeline &&
           !options->speedups.count;
}

ssc_folding ssc_folding_new(ssc_capture *capture, const ssc_digest_options *options,
                            int64_t most_gaps_ns)
{
    return (ssc_folding){capture, options, .total_of_key = {.arena = capture->arena},
                         .most_gaps_ns = most_gaps_ns};
}

void ssc_fold_within(ssc_folding *folding, const ssc_markers *markers)
{
    SSC_EACH(marker, *markers) {
        *SSC_PUSH(folding->capture->arena, folding->edges_ns) = marker->time.start_ns;
        *SSC_PUSH(folding->capture->arena, folding->edges_ns) = marker->time.end_ns;
    }
    SSC_SORT(folding->edges_ns, ssc_compare_int64);
}

/* Whether the fold, if it took this work as well, would reach over an edge. */
static bool would_cross_edge(ssc_folding *folding, const ssc_span *work)
{
    if (folding->next_edge &&
        folding->edges_ns.at[folding->next_edge - 1] > folding->first.time.start_ns)
        folding->next_edge = 0; /* a new track */
    while (folding->next_edge < folding->edges_ns.count &&
           folding->edges_ns.at[folding->next_edge] <= folding->first.time.start_ns)
        folding->next_edge++;
    return folding->next_edge < folding->edges_ns.count &&
           folding->edges_ns.at[folding->next_edge] < work->time.end_ns;
}

static bool can_extend(ssc_folding *folding, const ssc_span *work)
{
    const ssc_span *first = &folding->first, *latest = &folding->latest;
    int64_t busy_ns = folding->compute_ns + folding->copy_ns + ssc_length_ns(latest->time);
    return work->track == first->track && work->link == first->link &&
           work->time.start_ns >= latest->time.end_ns &&
           work->time.start_ns - first->time.start_ns - busy_ns <= folding->most_gaps_ns &&
           !would_cross_edge(folding, work);
}

/* NULL if the work must stay as it is. */
static ssc_folded_work *total_for(ssc_folding *folding, const ssc_span *work)
{
    ssc_capture *capture = folding->capture;
    if (work->role == SSC_ROLE_COMM)
        return NULL;
    size_t known_count = folding->total_of_key.count;
    uint64_t key =
        ((uint64_t)work->launcher << 32 | work->name) << 1 | (work->role == SSC_ROLE_COPY);
    uint32_t *total = ssc_map_at(&folding->total_of_key, (int64_t)key);
    if (folding->total_of_key.count > known_count &&
        !ssc_find_rule(folding->options->rules, SSC_ON_DEVICE,
                       ssc_name_text(&capture->names, work->name))) {
        *total = (uint32_t)capture->folded.count;
        *SSC_PUSH(capture->arena, capture->folded) =
            (ssc_folded_work){work->name, work->launcher, (ssc_role)work->role, 0, 0};
    }
    return *total != SSC_NONE ? &capture->folded.at[*total] : NULL;
}

static void add_piece(ssc_folding *folding, ssc_role role, int64_t start_ns, int64_t duration_ns)
{
    ssc_span piece = folding->first;
    piece.time = (ssc_interval){start_ns, start_ns + duration_ns};
    piece.role = role;
    piece.is_fold = true;
    *SSC_PUSH(folding->capture->arena, folding->capture->work) = piece;
}

void ssc_fold_break(ssc_folding *folding)
{
    int64_t start_ns = folding->first.time.start_ns;
    if (folding->compute_ns)
        add_piece(folding, SSC_ROLE_COMPUTE, start_ns, folding->compute_ns);
    if (folding->copy_ns)
        add_piece(folding, SSC_ROLE_COPY, start_ns + folding->compute_ns, folding->copy_ns);
    if (folding->count)
        add_piece(folding, (ssc_role)folding->latest.role, folding->latest.time.start_ns,
                  ssc_length_ns(folding->latest.time));
    folding->count = 0;
    folding->compute_ns = folding->copy_ns = 0;
}

void ssc_fold(ssc_folding *folding, ssc_span work)
{
    ssc_folded_work *total = total_for(folding, &work);
    if (folding->count && !(total && can_extend(folding, &work)))
        ssc_fold_break(folding);
    if (!total) {
        *SSC_PUSH(folding->capture->arena, folding->capture->work) = work;
        return;
    }
    total->calls++;
    total->total_ns = ssc_add_capped(total->total_ns, ssc_length_ns(work.time));
    if (folding->count++ == 0)
        folding->first = work;
    else if (folding->latest.role == SSC_ROLE_COPY)
        folding->copy_ns += ssc_length_ns(folding->latest.time);
    else
        folding->compute_ns += ssc_length_ns(folding->latest.time);
    folding->latest = work;
}
