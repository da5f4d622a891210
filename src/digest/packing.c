#include "digest/packing.h"

#include "base/names.h"
#include "table/packed_rows.h"

/* A lane's columns. Each is what is likeliest to be steady. */
enum {
    PLACE,
    START,
    LENGTH,
    OVERLAPPED, /* neither exposed nor hidden */
    LESSER,     /* of those two */
    IS_HIDDEN,  /* mostly */
    SIZE,
    SEQUENCE,
    STEP,
    PROGRESS,
    QUEUE,
    FOLLOWS, /* less the place */
    HOLDS,   /* less the former */
    COLUMN_COUNT
};

typedef union {
    float real;
    uint32_t bits;
} float_bits;

/* Null is -1, since a value far from the rest would be costly. Nothing else is negative. */
static int64_t near_null(int64_t value)
{
    return (int64_t)((uint64_t)value ^ (value < 0 ? INT64_MAX : 0));
}

/* ---- Operations ---- */

static void spell_comm(const ssc_comm *comm, size_t place, int64_t *row)
{
    row[PLACE] = (int64_t)place;
    row[START] = comm->time.start_ns;
    row[LENGTH] = comm->time.end_ns - comm->time.start_ns;
    row[OVERLAPPED] = row[LENGTH] - comm->exposed_ns - comm->hidden_ns;
    row[LESSER] = ssc_min(comm->exposed_ns, comm->hidden_ns);
    row[IS_HIDDEN] = comm->hidden_ns > comm->exposed_ns;
    row[SIZE] = near_null(comm->info.size_bytes);
    row[SEQUENCE] = near_null(comm->info.sequence);
    row[STEP] = (int32_t)comm->step;
    row[PROGRESS] = (float_bits){comm->progress}.bits;
    row[QUEUE] = (int32_t)comm->queue;
    row[FOLLOWS] = (int32_t)(comm->follows - (uint32_t)place);
    row[HOLDS] = (int32_t)(comm->holds - comm->follows);
}

typedef struct {
    const ssc_comm *first;
    SSC_VEC(int64_t) cells;
} lane_draft;

static ssc_lanes pack_comms(ssc_arena *arena, ssc_arena *scratch, const ssc_comm_list *comms)
{
    ssc_names keys = {.arena = scratch};
    SSC_VEC(lane_draft) drafts = {0};
    SSC_EACH(comm, *comms) {
        const ssc_comm_info *info = &comm->info;
        uint32_t index =
            SSC_INTERN_TUPLE(&keys, comm->endpoint, info->op, info->peer, info->peer_in_group,
                             info->size_is_shard, comm->step != SSC_NONE);
        if (index == drafts.count)
            *SSC_PUSH(scratch, drafts) = (lane_draft){.first = comm};
        lane_draft *draft = &drafts.at[index];
        SSC_RESERVE(scratch, draft->cells, draft->cells.count + COLUMN_COUNT);
        spell_comm(comm, (size_t)(comm - comms->at), &draft->cells.at[draft->cells.count]);
        draft->cells.count += COLUMN_COUNT;
    }
    ssc_lanes lanes = {SSC_NEW(arena, ssc_lane, drafts.count), 0};
    SSC_EACH(draft, drafts) {
        const ssc_comm *first = draft->first;
        lanes.at[lanes.count++] = (ssc_lane){
            ssc_pack(arena, draft->cells.at, draft->cells.count / COLUMN_COUNT, COLUMN_COUNT),
            first->endpoint,
            first->info.op,
            first->info.peer,
            first->info.peer_in_group,
            first->info.size_is_shard,
            .is_in_steps = first->step != SSC_NONE,
            .shard_count = 1};
    }
    return lanes;
}

static int64_t whole_bytes(const ssc_lane *lane, int64_t size_bytes)
{
    if (lane->shard_count == 1 || size_bytes == SSC_UNKNOWN)
        return size_bytes;
    return lane->shard_count ? ssc_multiply_capped(size_bytes, lane->shard_count) : SSC_UNKNOWN;
}

/* Row i goes to comms[slots[i]]. */
static void unpack_lane(const ssc_lane *lane, uint32_t index, const uint32_t *slots,
                        ssc_comm *comms)
{
    ssc_column_reader columns[COLUMN_COUNT], meetings = ssc_open_column(lane->meetings, 0);
    ssc_open_columns(lane->rows, columns, COLUMN_COUNT);
    for (uint32_t i = 0; i < lane->rows.count; i++) {
        int64_t row[COLUMN_COUNT];
        for (int column = 0; column < COLUMN_COUNT; column++)
            row[column] = ssc_next_value(&columns[column]);
        int64_t greater_ns = row[LENGTH] - row[OVERLAPPED] - row[LESSER];
        comms[slots ? slots[i] : i] = (ssc_comm){
            .time = {row[START], row[START] + row[LENGTH]},
            .info = {lane->op, lane->size_is_shard, lane->peer_in_group,
                     whole_bytes(lane, near_null(row[SIZE])), lane->peer,
                     .sequence = near_null(row[SEQUENCE])},
            .hidden_ns = row[IS_HIDDEN] ? greater_ns : row[LESSER],
            .exposed_ns = row[IS_HIDDEN] ? row[LESSER] : greater_ns,
            .endpoint = lane->endpoint,
            .step = (uint32_t)row[STEP],
            .progress = (float_bits){.bits = (uint32_t)row[PROGRESS]}.real,
            .queue = (uint32_t)row[QUEUE],
            .follows = (uint32_t)(row[PLACE] + row[FOLLOWS]),
            .holds = (uint32_t)(row[PLACE] + row[FOLLOWS] + row[HOLDS]),
            .place = (uint32_t)row[PLACE],
            .lane = index,
            .row = i,
            .meeting = lane->meetings.count ? (uint32_t)ssc_next_value(&meetings) : SSC_NONE,
            .transfer_ns = SSC_UNKNOWN};
    }
}

/* For the rows of one lane after another, where each stands in the order of their places. */
static uint32_t *interleave(ssc_arena *scratch, const ssc_lane_set *lanes, size_t count)
{
    uint32_t *slots = SSC_NEW(scratch, uint32_t, count), *next = slots, last = 0;
    SSC_EACH(lane, *lanes) {
        ssc_column_reader places = ssc_open_column((*lane)->rows, PLACE);
        for (uint32_t i = 0; i < (*lane)->rows.count; i++)
            *next++ = (uint32_t)ssc_next_value(&places);
        last = next[-1] > last ? next[-1] : last;
    }
    if (last + 1 == count)
        return slots;
    /* A place's slot is how many before it are taken, which a bitmap counts 64 at a time. */
    struct {
        uint64_t taken;
        uint32_t before;
    } *blocks = ssc_alloc(scratch, last / 64 + 1, sizeof *blocks);
    for (size_t i = 0; i < count; i++)
        blocks[slots[i] / 64].taken |= UINT64_C(1) << slots[i] % 64;
    for (size_t i = 0; i < last / 64; i++)
        blocks[i + 1].before = blocks[i].before + (uint32_t)__builtin_popcountll(blocks[i].taken);
    for (size_t i = 0; i < count; i++)
        slots[i] = blocks[slots[i] / 64].before + (uint32_t)__builtin_popcountll(ssc_low_bits(
                                                      blocks[slots[i] / 64].taken, slots[i] % 64));
    return slots;
}

ssc_comm_list ssc_unpack_lanes(ssc_arena *arena, const ssc_lane_set *lanes)
{
    ssc_comm_list comms = {0};
    size_t count = ssc_count_comms(lanes);
    SSC_RESERVE(arena, comms, count);
    const uint32_t *slots = lanes->count > 1 ? interleave(arena, lanes, count) : NULL;
    for (uint32_t i = 0; i < lanes->count; i++) {
        unpack_lane(lanes->at[i], i, slots ? slots + comms.count : NULL, comms.at);
        comms.count += lanes->at[i]->rows.count;
    }
    return comms;
}

ssc_lane_set ssc_all_lanes(ssc_arena *arena, ssc_lanes lanes)
{
    ssc_lane_set all = {0};
    SSC_RESERVE(arena, all, lanes.count);
    SSC_EACH(lane, lanes)
        *SSC_PUSH(arena, all) = lane;
    return all;
}

/* ---- Segments ---- */

static ssc_packed pack_step(ssc_arena *arena, const ssc_segment *first, size_t count,
                            int64_t *cells)
{
    size_t width = SSC_SEGMENT_FASTER_COMPUTE;
    for (size_t i = 0; i < count; i++)
        width = first[i].saved_ns ? SSC_SEGMENT_COLUMN_COUNT : width;
    for (size_t i = 0; i < count; i++) {
        int64_t row[SSC_SEGMENT_COLUMN_COUNT];
        memcpy(row, first[i].work_ns, sizeof first[i].work_ns);
        row[SSC_SEGMENT_MIX] = first[i].mix;
        row[SSC_SEGMENT_FASTER_COMPUTE] = row[SSC_WORK_COMPUTE] - first[i].saved_ns;
        memcpy(cells + i * width, row, width * sizeof *row);
    }
    return ssc_pack(arena, cells, count, width);
}

static const ssc_packed *pack_segments(ssc_arena *arena, ssc_arena *scratch,
                                       const ssc_digest *digest)
{
    const ssc_segment_list *segments = &digest->segments;
    if (!digest->has_timeline)
        return NULL;
    ssc_packed *steps = SSC_NEW(arena, ssc_packed, digest->steps.count);
    int64_t *cells = SSC_NEW(scratch, int64_t, segments->count * SSC_SEGMENT_COLUMN_COUNT);
    for (size_t first = 0, end = 0; first < segments->count; first = end) {
        while (end < segments->count && segments->at[end].step == segments->at[first].step)
            end++;
        steps[segments->at[first].step] =
            pack_step(arena, segments->at + first, end - first, cells);
    }
    return steps;
}

static void unpack_step(ssc_arena *arena, ssc_digest *digest, uint32_t step)
{
    ssc_packed packed = digest->segments_of_step[step];
    ssc_column_reader columns[SSC_SEGMENT_COLUMN_COUNT];
    ssc_open_columns(packed, columns, packed.column_count);
    for (uint32_t i = 0; i < packed.count; i++) {
        ssc_segment segment = {.step = step};
        for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++)
            segment.work_ns[work] = ssc_next_value(&columns[work]);
        segment.mix = (uint32_t)ssc_next_value(&columns[SSC_SEGMENT_MIX]);
        if (packed.column_count > SSC_SEGMENT_FASTER_COMPUTE)
            segment.saved_ns = segment.work_ns[SSC_WORK_COMPUTE] -
                               ssc_next_value(&columns[SSC_SEGMENT_FASTER_COMPUTE]);
        *SSC_PUSH(arena, digest->segments) = segment;
    }
}

/* ---- Digests ---- */

void ssc_pack_digest(ssc_arena *arena, ssc_digest *digest)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    digest->lanes = pack_comms(arena, scratch, &digest->comms);
    digest->segments_of_step = pack_segments(arena, scratch, digest);
    ssc_arena_free(scratch);
    SSC_RELEASE(arena, digest->comms);
    SSC_RELEASE(arena, digest->segments);
    digest->packed_code = ssc_pack_lists(arena, ssc_code_schema(), &digest->code);
}

ssc_code ssc_unpack_code(ssc_arena *arena, const ssc_digest *digest)
{
    ssc_code code = {0};
    if (digest->packed_code)
        ssc_unpack_lists(arena, ssc_code_schema(), digest->packed_code, &code);
    return code;
}

ssc_digest *ssc_unpack_digest(ssc_arena *arena, const ssc_digest *digest)
{
    ssc_digest *copy = SSC_KEEP(arena, *digest);
    copy->comms = ssc_unpack_comms(arena, digest);
    copy->code = ssc_unpack_code(arena, digest);
    for (uint32_t step = 0; digest->segments_of_step && step < digest->steps.count; step++)
        unpack_step(arena, copy, step);
    return copy;
}
