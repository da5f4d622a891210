/* Operations, segments and call paths are most of a large job's memory. So they are packed as soon
 * as a digest is loaded, and unpacked a rank or a lane at a time. */
#ifndef SSC_DIGEST_PACKING_H
#define SSC_DIGEST_PACKING_H

#include "digest/digest.h"

/* Frees their lists, which must have grown in this arena. */
void ssc_pack_digest(ssc_arena *arena, ssc_digest *digest);
/* A copy that has them again. */
ssc_digest *ssc_unpack_digest(ssc_arena *arena, const ssc_digest *digest);
ssc_code ssc_unpack_code(ssc_arena *arena, const ssc_digest *digest);

/* The columns of a step's segments, after one for each kind of work. The last is there only if the
 * speedups that were asked for save something. */
enum { SSC_SEGMENT_MIX = SSC_WORK_COUNT, SSC_SEGMENT_FASTER_COMPUTE, SSC_SEGMENT_COLUMN_COUNT };

/* Some lanes of one rank. */
typedef SSC_VEC(ssc_lane *) ssc_lane_set;

/* The operations of those lanes, in order of start. `meeting` is as the lane has it. */
ssc_comm_list ssc_unpack_lanes(ssc_arena *arena, const ssc_lane_set *lanes);
ssc_lane_set ssc_all_lanes(ssc_arena *arena, ssc_lanes lanes);

static inline ssc_comm_list ssc_unpack_comms(ssc_arena *arena, const ssc_digest *digest)
{
    ssc_lane_set all = ssc_all_lanes(arena, digest->lanes);
    return ssc_unpack_lanes(arena, &all);
}

static inline size_t ssc_count_comms(const ssc_lane_set *lanes)
{
    size_t count = 0;
    SSC_EACH(lane, *lanes)
        count += (*lane)->rows.count;
    return count;
}

#endif
