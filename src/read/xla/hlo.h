/* What XLA's instructions mean for the parts of a step. TPU profiles name each op by its
 * instruction's text; the others give a short name, and the instruction is in the compiled program,
 * an HloProto. */
#ifndef SSC_READ_XLA_HLO_H
#define SSC_READ_XLA_HLO_H

#include "io/protobuf.h"
#include "trace/capture.h"

typedef enum {
    SSC_HLO_COMPUTE,
    SSC_HLO_CONTAINER, /* a loop, branch or call: its time is that of the ops inside it */
    SSC_HLO_COLLECTIVE,
    SSC_HLO_COPY,   /* starts, or waits for, a transfer that the core does not do itself */
    SSC_HLO_INFEED, /* waits for the host's input */
} ssc_hlo_kind;

typedef enum { SSC_HLO_WHOLE, SSC_HLO_START, SSC_HLO_DONE } ssc_hlo_stage;

typedef struct {
    ssc_hlo_kind kind;
    ssc_hlo_stage stage;
    /* The rest is of collectives. */
    ssc_op op;
    int64_t size_bytes; /* or SSC_UNKNOWN */
    bool size_is_shard;
    ssc_str groups;     /* as HLO text writes them; empty if unknown */
    bool are_pairs;     /* `groups` lists sources and targets */
    const char *axis;   /* "mesh_" and the name of the one mesh axis that it runs along; or NULL */
    ssc_str start_name; /* of the instruction that a SSC_HLO_DONE finishes; may be empty */
} ssc_hlo_op;

/* `text` and `category` may be empty. The result points into `text`. */
ssc_hlo_op ssc_hlo_describe(ssc_str name, ssc_str text, ssc_str category);
/* From an opcode such as "all-gather-start". */
ssc_hlo_op ssc_hlo_from_opcode(ssc_str opcode);
/* The "fusion.3" of "%fusion.3 = f32[8] fusion(...)"; any other text as it is. */
ssc_str ssc_hlo_short_name(ssc_str text);

/* ---- Replica groups ---- */

/* A few bytes can name many devices, so a file has a limit on how many are spelled out. */
enum { SSC_HLO_MOST_DEVICES = 1 << 18, SSC_HLO_MOST_LISTED = 1 << 27 };

typedef struct {
    int64_t listed_count;
    bool has_refused; /* groups, for either limit */
} ssc_hlo_tally;

/* The members, in order, of the group that holds `device`; none if that cannot be told. With one
 * group the device may be SSC_UNKNOWN. */
typedef struct {
    ssc_numbers members;
    int64_t size;         /* of each group; 0 if unknown */
    int64_t device_count; /* in all groups together */
} ssc_hlo_group;
ssc_hlo_group ssc_hlo_group_of(ssc_arena *arena, ssc_hlo_tally *tally, const ssc_hlo_op *op,
                               int64_t device);

/* 0, 1, ... laid out as `sizes`, transposed by `order`, and read out. None if that is invalid or
 * too much. */
ssc_numbers ssc_hlo_iota(ssc_arena *arena, ssc_hlo_tally *tally, ssc_numbers sizes,
                         ssc_numbers order);

/* ---- Compiled programs ---- */

/* Start it with ssc_hlo_programs_new(). */
typedef struct {
    ssc_arena *arena;
    ssc_names texts; /* instructions' names and groups, each once */
    ssc_names keys;  /* numbers the collectives by program and name */
    SSC_VEC(ssc_hlo_op) collectives;
    ssc_map assignment_of_program;
    /* The job-wide id of each device, by the number that replica groups give it. */
    SSC_VEC(ssc_numbers) assignments;
    ssc_names mesh_lists;              /* as written; many instructions share each */
    SSC_VEC(ssc_hlo_op) mesh_meanings; /* the groups and the axis of each */
    ssc_hlo_tally tally;
} ssc_hlo_programs;

ssc_hlo_programs ssc_hlo_programs_new(ssc_arena *arena);
/* Keeps the collectives and the devices. Reads as far as the bytes are sound. */
void ssc_hlo_add_program(ssc_hlo_programs *programs, int64_t program_id, ssc_str hlo_proto);
/* NULL unless it is a collective of a known program. */
const ssc_hlo_op *ssc_hlo_find(ssc_hlo_programs *programs, int64_t program_id, ssc_str name);
/* Empty if unknown. */
ssc_numbers ssc_hlo_assignment(const ssc_hlo_programs *programs, int64_t program_id);

#endif
