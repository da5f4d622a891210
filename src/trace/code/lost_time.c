/* Says what the host was doing while time was lost: in the gaps of the usual steps, and in steps
 * that took far longer than the rest. */
#include "trace/code/stacks.h"

#include "base/stats.h"

/* ---- Gaps. A long one is divided among all that the host did in it. A short one is put down to a
 * synchronisation that it follows, or else to the code at its middle ---- */

/* A gap after a synchronisation is its doing for this long, since the host would have been ahead.
 */
#define LONGEST_SYNC_GAP_NS SSC_MS

typedef struct {
    const ssc_timeline *timeline;
    ssc_stacks *stacks;
    ssc_map row_of_key;
    size_t next_part, next_input, next_call;
    SSC_VEC(int64_t) last_gap_ns; /* for each row: when the gap that it last counted began */
    uint32_t device_frame;        /* while the gap is not the host's doing; else SSC_NONE */
} gap_sweep;

static void charge(gap_sweep *self, uint32_t path, ssc_gap_kind kind, int64_t time_ns,
                   ssc_interval gap)
{
    ssc_path_idle_list *rows = &self->timeline->digest->code.idle;
    uint32_t *row = ssc_map_at(&self->row_of_key, (int64_t)path << 3 | kind);
    if (*row == SSC_NONE) {
        *row = (uint32_t)rows->count;
        *SSC_PUSH(self->timeline->arena, *rows) = (ssc_path_idle){path, .kind = kind};
        *SSC_PUSH(self->row_of_key.arena, self->last_gap_ns) = SSC_UNKNOWN;
    }
    rows->at[*row].gaps += self->last_gap_ns.at[*row] != gap.start_ns;
    self->last_gap_ns.at[*row] = gap.start_ns;
    rows->at[*row].usual_ns += time_ns;
}

/* The first instant of the gap at which the host waits for the device; or SSC_UNKNOWN. */
static int64_t find_sync(gap_sweep *self, ssc_interval gap)
{
    const ssc_spans *calls = &self->timeline->capture->calls;
    for (; self->next_call < calls->count && calls->at[self->next_call].time.start_ns < gap.end_ns;
         self->next_call++) {
        const ssc_span *call = &calls->at[self->next_call];
        if (call->role == SSC_ROLE_SYNC && call->time.end_ns > gap.start_ns)
            return ssc_max(gap.start_ns, call->time.start_ns);
    }
    return SSC_UNKNOWN;
}

static void explain_piece(gap_sweep *self, ssc_interval gap, uint32_t track, ssc_gap_kind kind)
{
    if (ssc_length_ns(gap) <= 0 || ssc_usual_step_at(self->timeline, gap.start_ns) == SSC_NONE)
        return;
    if (kind == SSC_GAP_LONG && self->device_frame != SSC_NONE) {
        charge(self, self->device_frame, SSC_GAP_DEVICE, ssc_length_ns(gap), gap);
        return;
    }
    int64_t sync_ns = kind == SSC_GAP_LONG && ssc_length_ns(gap) < LONGEST_SYNC_GAP_NS
                          ? find_sync(self, gap)
                          : SSC_UNKNOWN;
    if (sync_ns != SSC_UNKNOWN || (kind == SSC_GAP_LONG && ssc_length_ns(gap) < SSC_LONG_GAP_NS)) {
        uint32_t path = ssc_driving_path_at(
            self->stacks, track, ssc_known_or(sync_ns, gap.start_ns + ssc_length_ns(gap) / 2));
        charge(self, path, sync_ns != SSC_UNKNOWN ? SSC_GAP_SYNC : SSC_GAP_SHORT,
               ssc_length_ns(gap), gap);
        return;
    }
    for (ssc_interval rest = gap; rest.start_ns < rest.end_ns;) {
        int64_t start_ns = rest.start_ns;
        uint32_t path = ssc_take_stretch(self->stacks, track, &rest);
        charge(self, path, kind, rest.start_ns - start_ns, gap);
    }
}

static void explain_input(gap_sweep *self, ssc_interval time)
{
    const ssc_timeset *input = &self->timeline->input;
    for (;
         self->next_input < input->count && input->at[self->next_input].time.start_ns < time.end_ns;
         self->next_input++) {
        explain_piece(self, ssc_clip(input->at[self->next_input].time, time), SSC_NONE,
                      SSC_GAP_INPUT);
        if (input->at[self->next_input].time.end_ns > time.end_ns)
            break;
    }
}

/* Leaves out what is another part of the step, and cuts the rest where steps end. */
static void explain_gap(gap_sweep *self, ssc_interval gap, uint32_t track)
{
    const ssc_timeset *others = &self->timeline->other_parts;
    const ssc_step_list *steps = &self->timeline->digest->steps;
    while (gap.start_ns < gap.end_ns) {
        while (self->next_part < others->count &&
               others->at[self->next_part].time.end_ns <= gap.start_ns)
            self->next_part++;
        ssc_interval other =
            self->next_part < others->count ? others->at[self->next_part].time : SSC_NO_TIME;
        uint32_t index = ssc_first_step_after(self->timeline, gap.start_ns);
        if (index == steps->count)
            return;
        ssc_interval window = steps->at[index].window;
        int64_t edge_ns =
            ssc_min(gap.end_ns, window.start_ns > gap.start_ns ? window.start_ns : window.end_ns);
        explain_piece(self, (ssc_interval){gap.start_ns, ssc_min(edge_ns, other.start_ns)}, track,
                      SSC_GAP_LONG);
        if (other.start_ns < edge_ns)
            explain_input(self, ssc_clip(other, gap));
        gap.start_ns = other.start_ns < edge_ns ? other.end_ns : edge_ns;
    }
}

static const char *short_name(const ssc_timeline *timeline, const ssc_span *work)
{
    return !work ? "the start"
                 : ssc_name_text(&timeline->capture->names,
                                 work->launcher != SSC_NONE ? work->launcher : work->name);
}

/* The host has done its part, or left no record of it, so only the work on either side tells. */
static void explain_device_gap(gap_sweep *self, ssc_frame_tree *tree, ssc_interval gap,
                               const ssc_span *last, const ssc_span *next)
{
    if (ssc_length_ns(gap) < SSC_LONG_GAP_NS)
        return;
    const char *name =
        ssc_format(self->row_of_key.arena, "between %.80s and %.80s",
                   short_name(self->timeline, last), short_name(self->timeline, next));
    self->device_frame = ssc_frame_of(tree, SSC_NONE, SSC_FRAME_UNRECORDED,
                                      ssc_capture_name(tree->timeline->capture, ssc_str_of(name)));
    explain_gap(self, gap, SSC_NONE);
    self->device_frame = SSC_NONE;
}

void ssc_attribute_idle(ssc_frame_tree *tree)
{
    const ssc_timeline *timeline = tree->timeline;
    const ssc_capture *capture = timeline->capture;
    if (capture->waits_are_gaps)
        return;
    ssc_arena *scratch = ssc_arena_child(tree->arena);
    gap_sweep self = {timeline, ssc_stacks_new(tree, scratch, true), .row_of_key.arena = scratch,
                      .device_frame = SSC_NONE};
    const ssc_span *last = NULL; /* to end */
    int64_t reached_ns = timeline->extent.start_ns;
    SSC_EACH(next, timeline->host_work) {
        explain_gap(&self, (ssc_interval){reached_ns, next->time.start_ns}, SSC_NONE);
        reached_ns = ssc_max(reached_ns, next->time.end_ns);
    }
    SSC_EACH(next, capture->work) {
        uint32_t call = timeline->call_of_work[next - capture->work.at];
        int64_t start_ns = next->time.start_ns;
        int64_t ready_ns = call != SSC_NONE ? ssc_ready_ns(timeline, call) : reached_ns;
        explain_gap(&self, (ssc_interval){reached_ns, ssc_min(start_ns, ready_ns)},
                    call != SSC_NONE ? capture->calls.at[call].track : SSC_NONE);
        if (start_ns > ssc_max(reached_ns, ready_ns))
            explain_device_gap(&self, tree, (ssc_interval){ssc_max(reached_ns, ready_ns), start_ns},
                               last, next);
        last = next->time.end_ns > reached_ns ? next : last;
        reached_ns = ssc_max(reached_ns, next->time.end_ns);
    }
    if (timeline->runs_on_host || timeline->digest->has_launches)
        explain_gap(&self, (ssc_interval){reached_ns, timeline->extent.end_ns}, SSC_NONE);
    ssc_arena_free(scratch);
}

/* ---- Odd steps. The host's time in each is compared, path by path, with that in the median step
 * ---- */

/* The join decides what is a stall, with all ranks in view, so these are somewhat more. */
#define ODD_FACTOR 1.5
enum { MOST_ODD_STEPS = 32 };

typedef struct {
    uint32_t step;
    int64_t length_ns;
    SSC_VEC(double) host_ns; /* by slot */
} step_profile;
typedef SSC_VEC(step_profile) step_profiles;

static int longest_first(const void *a, const void *b)
{
    const step_profile *x = a, *y = b;
    return x->length_ns != y->length_ns ? SSC_COMPARE(y->length_ns, x->length_ns)
                                        : SSC_COMPARE(x->step, y->step);
}

static int earliest_first(const void *a, const void *b)
{
    return SSC_COMPARE(((const step_profile *)a)->step, ((const step_profile *)b)->step);
}

/* Those and the median step, in order of time. */
static step_profiles choose_steps(ssc_arena *scratch, const ssc_step_list *steps, uint32_t *median)
{
    step_profiles all = {0};
    for (uint32_t i = 0; i < steps->count; i++)
        if (steps->at[i].status == SSC_STEP_OK)
            *SSC_PUSH(scratch, all) =
                (step_profile){i, .length_ns = ssc_step_duration_ns(&steps->at[i])};
    if (all.count == 0)
        return all;
    SSC_SORT(all, longest_first);
    step_profile usual = all.at[all.count / 2];
    *median = usual.step;
    size_t count = 0;
    while (count < MOST_ODD_STEPS &&
           (double)all.at[count].length_ns > ODD_FACTOR * (double)usual.length_ns)
        count++;
    all.at[count] = usual;
    all.count = count ? count + 1 : 0;
    SSC_SORT(all, earliest_first);
    return all;
}

static void widen(ssc_arena *scratch, step_profile *profile, const ssc_frame_list *frames)
{
    while (profile->host_ns.count <= frames->count)
        *SSC_PUSH(scratch, profile->host_ns) = 0;
}

static ssc_odd_step compare_steps(ssc_arena *scratch, const ssc_frame_tree *tree, step_profile *odd,
                                  step_profile *usual)
{
    widen(scratch, odd, &tree->frames);
    widen(scratch, usual, &tree->frames);
    for (size_t i = 0; i < odd->host_ns.count; i++)
        odd->host_ns.at[i] -= usual->host_ns.at[i];
    ssc_place_cost place =
        ssc_main_place(scratch, &tree->frames, odd->host_ns.at, usual->host_ns.at);
    double usual_ns =
        ssc_sum_upwards(scratch, &tree->frames, usual->host_ns.at)[ssc_slot_of(place.frame)];
    return (ssc_odd_step){tree->timeline->digest->steps.at[odd->step].window.end_ns, place.frame,
                          place.detail, (int64_t)place.ns, (int64_t)usual_ns};
}

void ssc_explain_odd_steps(ssc_frame_tree *tree)
{
    const ssc_timeline *timeline = tree->timeline;
    ssc_arena *scratch = ssc_arena_child(tree->arena);
    uint32_t median = 0;
    step_profiles profiles = choose_steps(scratch, &timeline->digest->steps, &median);
    ssc_stacks *stacks = ssc_stacks_new(tree, scratch, true);
    step_profile *usual = NULL;
    int64_t reached_ns = INT64_MIN;
    SSC_EACH(profile, profiles) {
        usual = profile->step == median ? profile : usual;
        ssc_interval rest =
            ssc_clip(timeline->periods.at[profile->step], (ssc_interval){reached_ns, INT64_MAX});
        while ((reached_ns = rest.start_ns) < rest.end_ns) {
            uint32_t path = ssc_take_stretch(stacks, SSC_NONE, &rest);
            widen(scratch, profile, &tree->frames);
            profile->host_ns.at[ssc_slot_of(path)] += (double)(rest.start_ns - reached_ns);
        }
    }
    SSC_EACH(profile, profiles)
        if (usual && profile != usual)
            *SSC_PUSH(timeline->arena, timeline->digest->code.odd_steps) =
                compare_steps(scratch, tree, profile, usual);
    ssc_arena_free(scratch);
}
