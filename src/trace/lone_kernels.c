/* Warns of kernels that count as compute but run as communication does: on a stream of their own,
 * while the main stream stands still. */
#include "trace/timeline.h"

/* Of the capture: less than this cannot hide a fault worth a finding. */
#define LEAST_SHARE 0.04
/* A communicator runs few kinds of kernel, and a model many. */
enum { MOST_NAMES = 3 };

typedef struct {
    size_t count, name_count;
    ssc_name names[MOST_NAMES];
    int64_t total_ns;
} stream;

static void add_kernel(stream *its, const ssc_span *kernel)
{
    size_t known = 0;
    while (known < its->name_count && known < MOST_NAMES && its->names[known] != kernel->name)
        known++;
    if (known == its->name_count && its->name_count++ < MOST_NAMES)
        its->names[known] = kernel->name;
    its->count++;
    its->total_ns = ssc_add_capped(its->total_ns, ssc_length_ns(kernel->time));
}

/* Models overlap these on streams of their own. */
static bool says_what_it_computes(const char *name)
{
    static const char *const signs[] = {"*gemm*",      "*matmul*",      "*conv*",
                                        "*attn*",      "*attention*",   "*flash*",
                                        "*embedding*", "*elementwise*", "*multi_tensor*"};
    for (size_t i = 0; i < SSC_COUNT(signs); i++)
        if (ssc_glob(signs[i], name))
            return true;
    return false;
}

/* How long the stream's kernels run, and no others. */
static int64_t alone_ns(const ssc_timeline *timeline, uint32_t track)
{
    ssc_arena *scratch = ssc_arena_child(timeline->scratch);
    ssc_timeset others = {0};
    SSC_EACH(work, timeline->capture->work)
        if (work->track != track && work->role == SSC_ROLE_COMPUTE)
            ssc_timeset_add(scratch, &others, work->time);
    int64_t time_ns = ssc_timeset_within_ns(&timeline->compute, timeline->extent) -
                      ssc_timeset_within_ns(&others, timeline->extent);
    ssc_arena_free(scratch);
    return time_ns;
}

void ssc_warn_of_lone_kernels(ssc_timeline *timeline)
{
    const ssc_capture *capture = timeline->capture;
    if (capture->who.world_size < 2 || capture->work.count == 0)
        return;
    stream *streams = SSC_NEW(timeline->scratch, stream, capture->tracks.count);
    const stream *busiest = streams, *suspect = NULL;
    SSC_EACH(work, capture->work) {
        if (work->role == SSC_ROLE_COMPUTE)
            add_kernel(&streams[work->track], work);
        busiest = streams[work->track].count > busiest->count ? &streams[work->track] : busiest;
    }
    for (const stream *each = streams; each < streams + capture->tracks.count; each++)
        if (each != busiest && each->count && each->name_count <= MOST_NAMES &&
            !says_what_it_computes(ssc_name_text(&capture->names, each->names[0])) &&
            (!suspect || each->total_ns > suspect->total_ns))
            suspect = each;
    double least_ns = LEAST_SHARE * (double)ssc_length_ns(timeline->extent);
    if (suspect && (double)suspect->total_ns > least_ns &&
        (double)alone_ns(timeline, (uint32_t)(suspect - streams)) > least_ns)
        ssc_warn(timeline->notes, "kernel_waits", 1,
                 "the kernel %s counts as compute, but has a stream of its own while the others "
                 "stall, as a collective does. If it communicates, give it the role comm "
                 "with --rules",
                 ssc_name_text(&capture->names, suspect->names[0]));
}
