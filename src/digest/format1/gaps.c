/* Stepscope 0.1 left the time between two markers out of both steps. It did store that time, and
 * the work in it, so it can be given to the later step. */
#include "digest/format1/contents.h"

static void add_work(ssc_step *step, const ssc_segment *segment, int64_t *left_ns)
{
    int64_t *parts_ns[SSC_WORK_COUNT] = {&step->compute_ns, &step->copy_ns, &step->input_ns,
                                         &step->idle_ns};
    for (ssc_work_kind kind = 0; kind < SSC_WORK_COUNT; kind++) {
        int64_t work_ns = ssc_min(segment->work_ns[kind], *left_ns);
        *parts_ns[kind] += work_ns;
        step->idle_by_cause_ns[SSC_IDLE_UNKNOWN] += kind == SSC_WORK_HOST ? work_ns : 0;
        *left_ns -= work_ns;
    }
}

static int64_t jump_to(const ssc_step *step)
{
    return ssc_add_capped(step->local_step, -step[-1].local_step);
}

static bool joins_last(const ssc_digest *digest, const ssc_step *step, int64_t gap_ns)
{
    /* Operation-level timelines sample their steps. */
    if (step == digest->steps.at || digest->waits_are_gaps)
        return false;
    ssc_interval gap = {step[-1].window.end_ns, step->window.start_ns};
    int64_t stride = digest->steps.count > 2
                         ? ssc_min(jump_to(&digest->steps.at[1]), jump_to(&SSC_LAST(digest->steps)))
                         : 1;
    return gap_ns == ssc_length_ns(gap) &&
           !ssc_skips_steps(jump_to(step), ssc_max(1, stride), step[-1].window, gap);
}

void ssc_close_stored_gaps(ssc_digest *digest, const ssc_stored_gaps *gaps)
{
    size_t segment = 0;
    for (size_t i = 0; i < digest->steps.count; i++) {
        ssc_step *step = &digest->steps.at[i];
        int64_t left_ns =
            joins_last(digest, step, gaps->before_ns.at[i]) ? gaps->before_ns.at[i] : 0;
        bool is_joined = left_ns > 0;
        step->window.start_ns -= left_ns;
        for (; segment < digest->segments.count && digest->segments.at[segment].step <= i;
             segment++) {
            ssc_segment *each = &digest->segments.at[segment];
            if (gaps->holds_segment.at[segment] && is_joined)
                add_work(step, each, &left_ns);
            else if (gaps->holds_segment.at[segment])
                memset(each->work_ns, 0, sizeof each->work_ns);
        }
        step->wait_ns[SSC_AXIS_UNKNOWN] += left_ns;
    }
}
