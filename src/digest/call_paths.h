/* The places in the user's program from which work came. They form a tree, in which each path is
 * stored once and is known by the number of its innermost frame. */
#ifndef SSC_DIGEST_CALL_PATHS_H
#define SSC_DIGEST_CALL_PATHS_H

#include "base/schema.h"

typedef enum { SSC_FRAME_ANNOTATION, SSC_FRAME_OPERATOR } ssc_frame_kind;
static const char *const ssc_frame_kinds[] = {"annotation", "operator"};

// clang-format off
#define ssc_frame_columns(X) \
    X(REF(frames), parent, "an earlier row; null for an outermost frame", SSC_KEY) \
    X(WORD(ssc_frame_kind, ssc_frame_kinds), kind, "", SSC_KEY) \
    X(NAME, name, "", SSC_NEVER_NULL, SSC_KEY)
SSC_TABLE(frame);

/* What a path did itself, over the whole capture. */
#define ssc_path_work_columns(X) \
    X(REF(frames), path, "null for work from no known place", SSC_KEY) \
    X(COUNT, calls, "pieces of device work, or else host operators", SSC_SUM) \
    X(DURATION, total_ns, "", SSC_SUM)
SSC_TABLE(path_work);

#define ssc_code_columns(X) \
    X(LIST(frame), frames, "") \
    X(LIST(path_work), work, "empty if unknown")
SSC_TABLE(code);
// clang-format on

#endif
