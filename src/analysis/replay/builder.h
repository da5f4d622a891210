/* What build.c and transfers.c share while the graph is built. */
#ifndef SSC_ANALYSIS_REPLAY_BUILDER_H
#define SSC_ANALYSIS_REPLAY_BUILDER_H

#include "analysis/replay/replay.h"

/* Where a segment of a digest is in the replay. No rank step means that it is not. */
typedef struct {
    ssc_rank_step *rank_step;
    uint32_t index; /* among the rank's segments in that series */
    uint32_t slot;
} ssc_segment_place;

/* One rank, unpacked. */
typedef struct {
    ssc_arena *scratch;
    const ssc_rank *rank;
    ssc_comm_list comms;
    ssc_segment_place *places; /* from ssc_slot_of() a segment */
} ssc_open_rank;

/* Until its scratch is freed. The slots are still to be numbered. */
ssc_open_rank ssc_open_in_replay(const ssc_replay *replay, uint32_t index);
void ssc_number_slots(const ssc_replay *replay, const ssc_open_rank *open);

/* Adds the transfers and the programs, and finds the teams. */
void ssc_add_transfers(ssc_replay *replay);

#endif
