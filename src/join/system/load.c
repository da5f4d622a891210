/* Orders the files' pieces of samples into series, and those into nodes. */
#include "base/stats.h"
#include "join/stages.h"

static int compare_gauges(const ssc_gauge *x, const ssc_gauge *y)
{
    int order = ssc_natural_compare(x->node, y->node);
    order = order ? order : ssc_natural_compare(x->type, y->type);
    order = order ? order : ssc_natural_compare(x->dimension, y->dimension);
    return order ? order : ssc_natural_compare(x->name, y->name);
}

/* Of pieces that start together, the longer comes first. */
static int compare_pieces(const void *a, const void *b)
{
    const ssc_load_piece *x = a, *y = b;
    int order = compare_gauges(&x->gauge, &y->gauge);
    order = order ? order : SSC_COMPARE(x->time.start_ns, y->time.start_ns);
    order = order ? order : SSC_COMPARE(y->samples.count, x->samples.count);
    return order ? order : ssc_natural_compare(x->source, y->source);
}

/* A copy may have been made while the file still grew. */
static bool is_copy_of(const ssc_load_piece *piece, const ssc_load_piece *original)
{
    return piece->samples.count <= original->samples.count &&
           piece->time.start_ns == original->time.start_ns &&
           compare_gauges(&piece->gauge, &original->gauge) == 0 &&
           memcmp(piece->samples.at, original->samples.at,
                  piece->samples.count * sizeof *piece->samples.at) == 0;
}

static void drop_copies(ssc_job *job)
{
    ssc_system_facts *facts = &job->facts.system;
    size_t kept = 0;
    SSC_EACH(piece, facts->pieces) {
        const ssc_load_piece *previous = kept ? &facts->pieces.at[kept - 1] : NULL;
        if (previous && is_copy_of(piece, previous))
            ssc_warn(&job->notes, "duplicate_file", (int64_t)piece->samples.count,
                     "%s repeats the samples of %s; such samples were counted once", piece->source,
                     previous->source);
        else
            facts->pieces.at[kept++] = *piece;
    }
    facts->pieces.count = kept;
}

static void list_series(ssc_arena *arena, ssc_system_facts *facts)
{
    SSC_EACH(piece, facts->pieces) {
        if (!facts->series.count || compare_gauges(SSC_LAST(facts->series).gauge, &piece->gauge))
            *SSC_PUSH(arena, facts->series) =
                (ssc_load_series){.gauge = &piece->gauge, .at = piece};
        SSC_LAST(facts->series).count++;
        SSC_LAST(facts->series).sample_count += piece->samples.count;
        facts->sampled = ssc_hull(facts->sampled, piece->time);
    }
}

static void list_nodes(ssc_arena *arena, ssc_system_facts *facts)
{
    SSC_EACH(series, facts->series) {
        if (!facts->nodes.count || strcmp(series[-1].gauge->node, series->gauge->node) != 0)
            *SSC_PUSH(arena, facts->nodes) = (ssc_series_range){.at = series};
        SSC_LAST(facts->nodes).count++;
    }
}

void ssc_join_load(ssc_job *job)
{
    ssc_system_facts *facts = &job->facts.system;
    facts->sampled = SSC_NO_TIME;
    SSC_EACH(piece, facts->pieces) {
        piece->time = SSC_NO_TIME;
        SSC_EACH(sample, piece->samples)
            piece->time = ssc_hull(piece->time, (ssc_interval){sample->time_ns, sample->time_ns});
    }
    SSC_SORT(facts->pieces, compare_pieces);
    drop_copies(job);
    list_series(job->arena, facts);
    list_nodes(job->arena, facts);
}
