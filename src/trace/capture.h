/* One rank's events from one file: all that a reader says, in terms that no format owns.
 *
 * A reader states facts, in any order, and leaves what it does not know at the default. Sorting,
 * classifying, setting bad times aside and finding steps come later, and alike for all formats. */
#ifndef SSC_TRACE_CAPTURE_H
#define SSC_TRACE_CAPTURE_H

#include "base/names.h"
#include "digest/digest.h"
#include "trace/memory/history.h"

typedef struct {
    ssc_interval time; /* after the capture's base_ns */
    int64_t link;      /* shared by a call and the work that it launched; or SSC_UNKNOWN */
    ssc_name name;
    uint32_t track;
    union {
        ssc_name launcher; /* of device work: its operator, if the format says; or SSC_NONE */
        uint32_t sequence; /* on the host: shared by an operator and its backward; or SSC_NONE */
    };
    uint32_t comm : 26;   /* from ssc_capture_comm(); or 0 */
    uint32_t is_fold : 1; /* stands for several pieces of work, which `folded` has by name */
    uint32_t role : 5;    /* ssc_role, as far as the format tells. A matching rule overrides it */
} ssc_span;
typedef SSC_VEC(ssc_span) ssc_spans;

/* A span that only says where in the program a thread is. These can be most of a file. */
typedef struct {
    ssc_interval time;
    ssc_name name;
    uint32_t track : 29;
    uint32_t kind : 3; /* ssc_frame_kind */
} ssc_stack_span;

/* An operator with one set of arguments. Its texts live as long as the capture. */
typedef struct {
    ssc_operation operation;
    double first_elements;  /* of a matrix operator: they grow with the batch and the sequence */
    double listed_elements; /* read or written in lists of tensors, whose type is not recorded */
} ssc_signature;

typedef struct {
    ssc_interval time;
    uint32_t track, signature;
} ssc_shaped_call;

/* What a compiler says of the device work that has one name and launcher. Programs repeat each
 * other's names, so the cost is a sum over all calls. */
typedef struct {
    ssc_operation operation; /* without a name if it says nothing of the cost */
    int64_t calls;
    ssc_name source; /* "file:line"; or SSC_NONE */
} ssc_instruction;

typedef struct {
    ssc_memory_event event; /* without an origin */
    uint32_t track;
    ssc_name site; /* where the format says; or SSC_NONE */
} ssc_allocation;

typedef struct {
    int64_t device; /* or SSC_HOST_MEMORY */
    int64_t capacity_bytes;
    /* Those of one instant are in their order. An `origin` is the allocation's `site` at first. */
    ssc_memory_events events;
} ssc_traced_allocator;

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

typedef struct {
    ssc_arena *arena; /* holds the capture; text that the reader sets must live as long */
    ssc_notes *notes;
    ssc_identity who;
    int64_t base_ns; /* Unix time of the spans' zero, or 0 */

    ssc_spans host;  /* operators and annotations */
    ssc_spans calls; /* into the device's runtime */
    ssc_spans work;  /* on the device */
    SSC_VEC(ssc_folded_work) folded;
    SSC_VEC(ssc_stack_span) stack_spans;
    SSC_VEC(ssc_signature) signatures;
    SSC_VEC(ssc_shaped_call) shaped_calls; /* those of the operators that have a formula */
    SSC_VEC(ssc_traced_allocator) allocators;
    SSC_VEC(ssc_instruction) instructions;
    ssc_map instruction_of_work; /* by ssc_instruction_key() */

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
    bool names_launchers;   /* device work says what it is part of, better than the host does */
    bool labels_operators;  /* a label directly inside an operator is the vendor's inner operator */
    bool expects_device;    /* the job is known to use one, whether or not work was recorded */
    bool waits_are_gaps;    /* communication holds only the transfer; waiting for peers is idle */

    /* Filled through the functions below. */
    ssc_names names, track_keys, group_names;
    SSC_VEC(ssc_track) tracks;
    ssc_comm_info_list comms;
    ssc_group_info_list groups; /* in the order in which the job made them, if known */
    int64_t unusable_times;
} ssc_capture;

/* An empty capture in a child of `parent`; free it by its arena. */
ssc_capture *ssc_capture_new(ssc_arena *parent, ssc_notes *notes, const char *format);

static inline ssc_name ssc_capture_name(ssc_capture *capture, ssc_str name)
{
    return ssc_intern(&capture->names, name);
}

static inline int64_t ssc_instruction_key(ssc_name name, ssc_name launcher)
{
    return (int64_t)((uint64_t)launcher << 32 | name);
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

/* Adds it to the device's allocator, and returns that. If its time is absurd it counts that and
 * returns NULL, as it does for devices past the limit. */
ssc_traced_allocator *ssc_capture_allocation(ssc_capture *capture, int64_t device,
                                             ssc_allocation allocation);

/* Stores `info` and returns the value for ssc_span.comm. */
uint32_t ssc_capture_comm(ssc_capture *capture, ssc_comm_info info);

/* The index in capture->groups of the group with that name, which is added if new. */
uint32_t ssc_capture_group(ssc_capture *capture, ssc_str name);

#endif
