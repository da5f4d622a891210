/* Where in the program each host thread is, as time goes on. */
#ifndef SSC_TRACE_CODE_STACKS_H
#define SSC_TRACE_CODE_STACKS_H

#include "trace/timeline.h"

/* The frames that any sweep of one capture has needed. The digest keeps those that rows refer to.
 */
typedef struct {
    ssc_timeline *timeline;
    ssc_arena *arena;
    ssc_frame_list frames;
    ssc_map frame_of_key, name_of_stretch;
    uint32_t *uses;      /* of each name, among the annotations */
    uint32_t main_track; /* which marks the steps, or else launches most */
    bool has_modules, has_backward;
} ssc_frame_tree;

ssc_frame_tree ssc_frame_tree_of(ssc_timeline *timeline, ssc_arena *arena);
uint32_t ssc_frame_of(ssc_frame_tree *tree, uint32_t parent, ssc_frame_kind kind, ssc_name name);

/* A sweep. Each question must be about an instant no earlier than the last one's. */
typedef struct ssc_stacks ssc_stacks;
/* With `has_calls`, long calls into the device's runtime are frames too. */
ssc_stacks *ssc_stacks_new(ssc_frame_tree *tree, ssc_arena *arena, bool has_calls);

typedef struct {
    uint32_t path, module; /* either may be SSC_NONE */
    ssc_pass pass;
    int64_t since_ns; /* when the innermost span began */
} ssc_code_position;

ssc_code_position ssc_position_at(ssc_stacks *self, uint32_t track, int64_t time_ns);

/* The path of the thread that drives the step: `track` if that is in any span, else that of the
 * backward pass while it runs, else the main one. `track` may be SSC_NONE. */
uint32_t ssc_driving_path_at(ssc_stacks *self, uint32_t track, int64_t time_ns);
/* Takes from the start of `time` the stretch in which that path stays the same, and returns the
 * path. A long stretch with no event in it gets a frame of its own. */
uint32_t ssc_take_stretch(ssc_stacks *self, uint32_t track, ssc_interval *time);

/* XLA and MindSpore name an operator by its scopes: "jit(step)/Block_0/Dense_1/dot_general".
 * `source` may be SSC_NONE. */
ssc_code_position ssc_parse_launcher(ssc_frame_tree *tree, ssc_name launcher, ssc_name source);

/* Each fills a table of the digest's code, with the tree's numbers for the frames. */
void ssc_attribute_work(ssc_frame_tree *tree);
void ssc_attribute_idle(ssc_frame_tree *tree);
void ssc_explain_odd_steps(ssc_frame_tree *tree);

/* Fills the digest's allocators. */
void ssc_attribute_allocations(ssc_frame_tree *tree);

#endif
