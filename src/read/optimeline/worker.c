#include "read/optimeline/optimeline.h"

#include <inttypes.h>

/* Who takes part in an operation. */
typedef enum { DP_GROUP, PP_GROUP, TP_GROUP, END_STAGES, EVERYONE, GROUP_COUNT } group_kind;

typedef struct {
    const char *pattern;
    ssc_role role;
    group_kind group;
    ssc_op op;     /* where the name does not give it */
    int direction; /* of the peer along the pipeline */
} meaning;

static const meaning named_meanings[] = {
    {"*-compute", .role = SSC_ROLE_COMPUTE},
    {"optimizer", .role = SSC_ROLE_COMPUTE},
    {"optimizer-inner-step", .role = SSC_ROLE_COMPUTE},
    {"gc", .role = SSC_ROLE_LABEL},               /* a pause of the host */
    {"forward-backward", .role = SSC_ROLE_LABEL}, /* encloses the micro-batches */
    {"data-*", .role = SSC_ROLE_INPUT},
    {"forward-send", SSC_ROLE_COMM, PP_GROUP, SSC_OP_SEND, +1},
    {"forward-recv", SSC_ROLE_COMM, PP_GROUP, SSC_OP_RECV, -1},
    {"backward-send", SSC_ROLE_COMM, PP_GROUP, SSC_OP_SEND, -1},
    {"backward-recv", SSC_ROLE_COMM, PP_GROUP, SSC_OP_RECV, +1},
    {"forward-send-backward-recv", SSC_ROLE_COMM, PP_GROUP, SSC_OP_SEND_RECV, +1},
    {"backward-send-forward-recv", SSC_ROLE_COMM, PP_GROUP, SSC_OP_SEND_RECV, -1},
    /* These three lie on the dp-comm row without running on the DP group. */
    {"embedding-grads-all-reduce", SSC_ROLE_COMM, END_STAGES, SSC_OP_ALL_REDUCE, 0},
    {"layernorm-grads-all-reduce", SSC_ROLE_COMM, TP_GROUP, SSC_OP_ALL_REDUCE, 0},
    {"optimizer-clip-main-grad", SSC_ROLE_COMM, EVERYONE, SSC_OP_ALL_REDUCE, 0},
};

static const meaning row_meanings[SSC_ROW_COUNT] = {
    [SSC_ROW_COMPUTE] = {.role = SSC_ROLE_COMPUTE},
    [SSC_ROW_PP_COMM] = {.role = SSC_ROLE_COMM, .group = PP_GROUP},
    [SSC_ROW_TP_COMM] = {.role = SSC_ROLE_COMM, .group = TP_GROUP},
    [SSC_ROW_DP_COMM] = {.role = SSC_ROLE_COMM, .group = DP_GROUP},
    [SSC_ROW_MISC] = {.role = SSC_ROLE_LABEL},
};

static const meaning *meaning_of(const char *name, ssc_op_row row)
{
    for (size_t i = 0; i < SSC_COUNT(named_meanings); i++)
        if (ssc_glob(named_meanings[i].pattern, name))
            return &named_meanings[i];
    return &row_meanings[row];
}

typedef struct {
    ssc_op_timeline *timeline;
    ssc_capture *capture;
    const ssc_op_thread *place;
    uint32_t groups[GROUP_COUNT];
    ssc_map sequences; /* those given out so far */
} worker;

/* ---- Groups ---- */

/* Groups of one kind share no member, so the first member makes the name unique. */
static uint32_t declare_group(ssc_capture *capture, const char *kind, int64_t first, int64_t stride,
                              int64_t size)
{
    uint32_t index = ssc_capture_group(
        capture, ssc_str_of(ssc_format(capture->arena, "%s-%" PRId64, kind, first)));
    capture->groups.at[index].description = kind;
    capture->groups.at[index].members = ssc_members_regular(first, stride, size);
    return index;
}

static void declare_groups(worker *self)
{
    const ssc_op_layout *size = &self->timeline->layout;
    ssc_capture *capture = self->capture;
    int64_t dp = self->place->dp, pp = self->place->pp, tp = self->place->tp;
    int64_t stage_ranks = size->dp * size->tp, first_stage = ssc_op_rank(size, dp, 0, tp);
    self->groups[DP_GROUP] =
        declare_group(capture, "dp", ssc_op_rank(size, 0, pp, tp), size->tp, size->dp);
    self->groups[PP_GROUP] = declare_group(capture, "pp", first_stage, stage_ranks, size->pp);
    self->groups[TP_GROUP] =
        declare_group(capture, "tp", ssc_op_rank(size, dp, pp, 0), 1, size->tp);
    self->groups[END_STAGES] =
        pp == 0 || pp == size->pp - 1
            ? declare_group(capture, "embd", first_stage, (size->pp - 1) * stage_ranks,
                            ssc_min(size->pp, 2))
            : SSC_NONE;
    self->groups[EVERYONE] = declare_group(capture, "mp", 0, 1, size->pp * stage_ranks);
}

/* ---- Operations ---- */

/* With several model chunks on a stage, the last stage sends on to the first. */
static int64_t peer_of(const worker *self, int direction)
{
    const ssc_op_layout *size = &self->timeline->layout;
    int64_t stage = self->place->pp + direction;
    if (size->vpp > 1)
        stage = (stage + size->pp) % size->pp;
    return stage >= 0 && stage < size->pp
               ? ssc_op_rank(size, self->place->dp, stage, self->place->tp)
               : SSC_UNKNOWN;
}

/* Members agree on step, name and seq_id. Numbering those over the whole file keeps that so. */
static int64_t sequence_of(worker *self, const ssc_op_record *operation)
{
    if (operation->step == SSC_UNKNOWN || operation->seq_id < 0)
        return SSC_UNKNOWN;
    int64_t sequence = SSC_INTERN_TUPLE(&self->timeline->collective_keys, operation->step,
                                        operation->name, operation->seq_id);
    if (ssc_map_find(&self->sequences, sequence))
        return SSC_UNKNOWN;
    ssc_map_at(&self->sequences, sequence);
    return sequence;
}

static uint32_t describe_comm(worker *self, const ssc_op_record *operation, const meaning *means)
{
    ssc_comm_info info = SSC_BLANK_COMM;
    info.op = means->op;
    info.group = self->groups[means->group];
    if (means->direction)
        info.peer = peer_of(self, means->direction);
    else if (means->group != PP_GROUP)
        info.sequence = sequence_of(self, operation);
    return ssc_capture_comm(self->capture, info);
}

static void add_operation(worker *self, const ssc_op_record *operation)
{
    ssc_capture *capture = self->capture;
    const char *name = ssc_name_text(&self->timeline->names, operation->name);
    ssc_op_row row = self->timeline->threads.at[operation->thread].row;
    const meaning *means = meaning_of(name, row);
    ssc_warn(capture->notes, "operation_unknown", means == &row_meanings[SSC_ROW_MISC],
             "operations of an unknown kind were not counted as work (first: %s)", name);

    /* A transfer runs from the last member's start to this one's end, and clocks differ. */
    int64_t duration_ns = operation->duration_ns;
    if (means->role == SSC_ROLE_COMM && duration_ns < 0 && duration_ns > -SSC_SECOND) {
        ssc_note(capture->notes, "transfer_negative", 1,
                 "transfers that end just before they start were given no length");
        duration_ns = 0;
    }
    ssc_span *span = ssc_capture_span(
        capture, means->role < SSC_ROLE_LABEL ? &capture->work : &capture->host,
        ssc_capture_name(capture, ssc_str_of(name)), ssc_capture_track(capture, 0, row),
        means->role, operation->start_ns, duration_ns);
    if (span && means->role == SSC_ROLE_COMM)
        span->comm = describe_comm(self, operation, means);
}

void ssc_op_add_worker(ssc_op_timeline *timeline, const ssc_op_record *operations, size_t count)
{
    ssc_capture *capture = ssc_reading_begin(timeline->reading, "Operation-level");
    capture->who.rank = operations->rank;
    capture->who.world_size = ssc_op_layout_world(&timeline->layout);
    capture->who.process_id = timeline->run_id;
    capture->marker_origin = "the step numbers of the operations";
    capture->markers_are_windows = capture->markers_are_samples = true;
    capture->waits_are_gaps = true;
    capture->expects_device = true;
    capture->is_cut = timeline->is_cut;

    worker self = {.timeline = timeline,
                   .capture = capture,
                   .place = &timeline->threads.at[operations->thread],
                   .sequences = {.arena = capture->arena}};
    declare_groups(&self);
    for (const ssc_op_record *each = operations; each < operations + count; each++) {
        if ((each == operations || each->step != each[-1].step) && ssc_has_time(each->window))
            ssc_capture_marker(capture, each->step, SSC_PHASE_TRAIN, each->window.start_ns,
                               ssc_length_ns(each->window));
        add_operation(&self, each);
    }
    ssc_reading_finish(timeline->reading, capture);
}
