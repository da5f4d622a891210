/* One rank's events from one file: all that a reader says, in terms that no format owns.
 *
 * A reader states facts, in any order, and leaves what it does not know at the default. Sorting,
 * classifying, setting bad times aside and finding steps come later, and alike for all formats. */
#ifndef SSC_TRACE_CAPTURE_H
#define SSC_TRACE_CAPTURE_H

#include "base/intervals.h"
#include "base/names.h"
#include "base/notes.h"
#include "digest/input.h"
#include "rules/vocabulary.h"

/* Beyond any real rank, and small enough to index with. */
enum { SSC_MOST_RANKS = 1 << 24 };

static inline bool ssc_is_rank(int64_t rank)
{
    return rank >= 0 && rank < SSC_MOST_RANKS;
}

typedef struct {
    ssc_interval time; /* after the capture's base_ns */
    int64_t link;      /* shared by a call and the work that it launched; or SSC_UNKNOWN */
    ssc_name name;
    uint32_t track;
    ssc_name launcher;    /* of device work: its operator, if the format says; or SSC_NONE */
    uint32_t comm : 26;   /* from ssc_capture_comm(); or 0 */
    uint32_t is_fold : 1; /* stands for several pieces of work, which `folded` has by name */
    uint32_t role : 5;    /* ssc_role, as far as the format tells. A matching rule overrides it */
} ssc_span;
typedef SSC_VEC(ssc_span) ssc_spans;

/* The total of work that has no spans of its own: see fold.h. */
typedef struct {
    ssc_name name, launcher;
    ssc_role role;
    int64_t calls, total_ns;
} ssc_folded_work;

/* A thread or a stream. */
typedef struct {
    int64_t id;       /* threads that were started together have neighbouring ids */
    bool feeds_input; /* a thread of the input pipeline: nothing on it is compute or a wait */
    const char *name; /* for people, where it says more than the id; or NULL */
} ssc_track;

/* What is known of one communication operation. Start from SSC_BLANK_COMM. */
typedef struct {
    ssc_op op;
    uint32_t group;     /* from ssc_capture_group(); or SSC_NONE */
    int64_t size_bytes; /* as nccl-tests counts it: the larger of input and output */
    bool size_is_shard; /* the size is still to be multiplied by the number of members */
    bool peer_in_group; /* the peer is a position in the group, not a global rank */
    /* These three say how a capture's spans make operations, and mean nothing in a digest. */
    bool is_in_pieces;       /* all spans with this very entry are one operation */
    bool waits_before_start; /* for its peers, with nothing running, as copy engines do */
    uint32_t next_in_batch;  /* a further message of the same kernel, as in ssc_span.comm */
    int64_t peer;            /* of a send or receive */
    int64_t sequence;        /* the same on all members, and not repeated within the group */
} ssc_comm_info;

#define SSC_BLANK_COMM                          \
    ((ssc_comm_info){.group = SSC_NONE,         \
                     .size_bytes = SSC_UNKNOWN, \
                     .peer = SSC_UNKNOWN,       \
                     .sequence = SSC_UNKNOWN})

/* Global ranks in group order. Regular groups, which nearly all are, store no list. */
typedef struct {
    uint32_t size; /* 0 if unknown */
    int32_t first, stride;
    const int32_t *listed;
    bool known;
    bool passes_limit; /* its size or a member is past SSC_MOST_RANKS, and so unknown */
} ssc_members;

/* A communicator that this rank belongs to. Ranks mean the same one if name and members agree. */
typedef struct {
    const char *name;
    const char *description; /* the framework's word for its purpose, which rules map to an axis */
    ssc_members members;
    int64_t own_position; /* needed only where members are not given as ranks; or SSC_UNKNOWN */
    bool is_default;      /* the group of all ranks that every job has */
} ssc_group_info;

typedef struct {
    ssc_interval time;
    int64_t number; /* or SSC_UNKNOWN */
    ssc_phase phase;
} ssc_marker;
typedef SSC_VEC(ssc_marker) ssc_markers;

/* A step's totals from a profile that has no timeline. Its duration is the sum of the first four.
 */
typedef struct {
    int64_t number;
    int64_t compute_ns, wait_ns[SSC_AXIS_COUNT], copy_ns, idle_ns;
    int64_t hidden_comm_ns;
} ssc_reported_step;

/* A stage of an input pipeline whose calls were traced. Its place in the tree is given here, and
 * not in `stage`. */
typedef struct ssc_traced_stage ssc_traced_stage;
typedef SSC_VEC(const ssc_traced_stage *) ssc_traced_stages;
struct ssc_traced_stage {
    ssc_input_stage stage;
    ssc_timeset busy; /* with a call open */
    ssc_traced_stages inputs;
};

/* Whose events these are. Unknown is SSC_UNKNOWN or NULL. */
typedef struct {
    const char *format; /* a literal, as users know it: "PyTorch" */
    const char *host, *device;
    int64_t rank, world_size;
    int64_t process_id;   /* tells another window of one process from another run */
    int64_t device_index; /* orders the ranks of one host where they have no number */
    /* A host without one, in a job that has them, only coordinates and is no rank. */
    bool lacks_accelerator;
    /* An export is left out if the file that it was made from, with the same `recording`, is read.
     */
    bool is_export;
    const char *recording;
} ssc_identity;

typedef struct {
    ssc_arena *arena; /* holds the capture; text that the reader sets must live as long */
    ssc_notes *notes;
    ssc_identity who;
    int64_t base_ns; /* Unix time of the spans' zero, or 0 */

    ssc_spans host;  /* operators and annotations */
    ssc_spans calls; /* into the device's runtime */
    ssc_spans work;  /* on the device */
    SSC_VEC(ssc_folded_work) folded;

    /* Steps that the format marks in a way that no rule on names could find. */
    ssc_markers markers;
    const char *marker_origin; /* completes "steps come from ..." */
    bool markers_are_windows;  /* they bound device time, so launches do not move them */
    bool markers_are_samples;  /* of a longer run, so the time between them is not the job's */
    bool markers_are_guessed;  /* the program did not mark them; an annotation is preferred */

    SSC_VEC(ssc_reported_step) reported_steps;
    ssc_traced_stages tf_data_roots; /* borrowed: the devices of a host share them */

    ssc_interval recording; /* when the profiler was on; or SSC_NO_TIME */
    bool is_cut;            /* the file stops among its events */
    bool span_omits_copies; /* device_time runs from first kernel to last, as the vendor's does */
    bool expects_device;    /* the job is known to use one, whether or not work was recorded */
    bool waits_are_gaps;    /* communication holds only the transfer; waiting for peers is idle */

    /* Filled through the functions below. */
    ssc_names names, track_keys, group_names;
    SSC_VEC(ssc_track) tracks;
    SSC_VEC(ssc_comm_info) comms;
    SSC_VEC(ssc_group_info) groups; /* in the order in which the job made them, if known */
    int64_t unusable_times;
} ssc_capture;

/* An empty capture in a child of `parent`; free it by its arena. */
ssc_capture *ssc_capture_new(ssc_arena *parent, ssc_notes *notes, const char *format);

static inline ssc_name ssc_capture_name(ssc_capture *capture, ssc_str name)
{
    return ssc_intern(&capture->names, name);
}

/* Numbers a track. `owner` is any number that tells its process or device from others. */
uint32_t ssc_capture_track(ssc_capture *capture, int64_t owner, int64_t id);

/* Appends to `spans`, one of the capture's three lists, and returns the span for the reader to add
 * to. If the times are unknown, negative or absurd it counts that and returns NULL. */
ssc_span *ssc_capture_span(ssc_capture *capture, ssc_spans *spans, ssc_name name, uint32_t track,
                           ssc_role role, int64_t start_ns, int64_t duration_ns);

/* Likewise for a step marker. */
void ssc_capture_marker(ssc_capture *capture, int64_t number, ssc_phase phase, int64_t start_ns,
                        int64_t duration_ns);

/* The interval, or SSC_NO_TIME if a span could not have it. */
ssc_interval ssc_checked_interval(int64_t start_ns, int64_t duration_ns);

/* Stores `info` and returns the value for ssc_span.comm. */
uint32_t ssc_capture_comm(ssc_capture *capture, ssc_comm_info info);

/* The index in capture->groups of the group with that name, which is added if new. */
uint32_t ssc_capture_group(ssc_capture *capture, ssc_str name);

/* From a list of global ranks, which is copied if need be. Unknown if one is out of range. */
ssc_members ssc_members_of(ssc_arena *arena, const int64_t *ranks, size_t count);
/* first, first + stride, ...; only the size is known if those are not valid ranks. */
ssc_members ssc_members_regular(int64_t first, int64_t stride, int64_t size);
/* SSC_UNKNOWN if the members are not known or there is no such position or rank. */
int64_t ssc_member_at(const ssc_members *members, int64_t position);
int64_t ssc_member_position(const ssc_members *members, int64_t rank);

#endif
