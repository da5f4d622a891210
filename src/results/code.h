/* The tables of where in the user's program the time goes. */
#ifndef SSC_RESULTS_CODE_H
#define SSC_RESULTS_CODE_H

#include "table/table.h"

// clang-format off
#define ssc_attribution_columns(X) \
    X(TEXT, runs_on, "device, or host if no rank has a device") \
    X(TIME, total_ns, "of all work, over the whole capture and all ranks") \
    X(TIME, comm_ns, "of that: communication with a recorded launch") \
    X(TIME, no_launch_ns, "of that: work that nothing places in the program") \
    X(TIME, work_ns, "the rest, which passes, modules, annotations and functions divide") \
    X(TIME, no_module_ns, "of work_ns") \
    X(TIME, no_operator_ns, "of work_ns, such as the replays of graphs") \
    X(TEXT, basis, "what code_tree is made of: module, annotation or operator") \
    X(TEXT, hint, "the profiler's setting that would tell more")
SSC_RESULT(attribution);

#define ssc_passes_columns(X) \
    X(TEXT, pass, "forward, backward, recompute or optimizer") \
    X(TIME, total_ns, "over the whole capture and all ranks") \
    X(TIME, step_ns, "in a usual step of one rank") \
    X(SHARE, share, "of work_ns") \
    X(FLOPS, flops, "of the matrix operators whose shapes are known, over the whole capture and all ranks") \
    X(SHARE, counted_share, "of the matrix operators' time, that which flops covers")
SSC_RESULT(passes);

#define ssc_modules_columns(X) \
    X(TEXT, path, "as in Decoder_0/Block_0; times include the modules inside it") \
    X(TEXT, pass, "backward work has the module of its forward") \
    X(TIME, total_ns, "over the whole capture and all ranks") \
    X(TIME, step_ns, "in a usual step of one rank") \
    X(FLOPS, flops, "as in passes")
SSC_RESULT(modules);

#define ssc_annotations_columns(X) \
    X(TEXT, name, "without a counter of steps; times include the backward thread's work") \
    X(TIME, total_ns, "over the whole capture and all ranks") \
    X(TIME, step_ns, "in a usual step of one rank") \
    X(TIME, comm_ns, "communication launched under it, which total_ns leaves out")
SSC_RESULT(annotations);

#define ssc_functions_columns(X) \
    X(TEXT, name, "of the innermost Python function outside PyTorch") \
    X(TEXT, file, "as the profile gives it") \
    X(INTEGER, line, "on which the function begins; of an XLA statement, its own") \
    X(TIME, total_ns, "over the whole capture and all ranks") \
    X(TIME, step_ns, "in a usual step of one rank")
SSC_RESULT(functions);

#define ssc_kernel_classes_columns(X) \
    X(TEXT, class, "gemm, convolution, attention, norm, softmax, elementwise, reduction, " \
      "embedding, movement, compiled, communication or other") \
    X(INTEGER, calls, "pieces of device work; without a device, operators") \
    X(TIME, total_ns, "over the whole capture and all ranks") \
    X(TIME, step_ns, "in a usual step of one rank") \
    X(SHARE, share, "of all work")
SSC_RESULT(kernel_classes);

#define ssc_code_tree_columns(X) \
    X(INTEGER, depth, "0 for an outermost row; a row belongs to the last shallower one") \
    X(TEXT, name, "without its number; null for work outside all others") \
    X(INTEGER, count, "like layers that are folded into this row") \
    X(TIME, forward_ns, "in a usual step of one rank, with the rows under it") \
    X(TIME, backward_ns, "likewise") \
    X(TIME, recompute_ns, "likewise") \
    X(TIME, optimizer_ns, "likewise") \
    X(TIME, step_ns, "their sum") \
    X(TIME, self_ns, "of that, outside the rows under it") \
    X(SHARE, share, "of step_ns in all work") \
    X(TEXT, path, "its name after those above it")
SSC_RESULT(code_tree);

#define ssc_call_paths_columns(X) \
    X(INTEGER, id, "of the path") \
    X(INTEGER, parent_id, "the path without its last frame, in an earlier row") \
    X(INTEGER, depth, "how many frames are around it") \
    X(TEXT, kind, "step, annotation, function, module or operator; null for no known place") \
    X(TEXT, name, "of its last frame") \
    X(TEXT, file, "of a function") \
    X(INTEGER, line, "on which it begins") \
    X(INTEGER, calls, "pieces of device work that came from here; without a device, operators") \
    X(TIME, self_ns, "their time, over the whole capture and all ranks") \
    X(TIME, total_ns, "the same with the paths under it")
SSC_RESULT(call_paths);

#define ssc_idle_places_columns(X) \
    X(TEXT, where, "the code that the host was in") \
    X(TEXT, kind, "host: long gaps; sync: short ones at a synchronisation; launch: other short ones; " \
      "input: in the loader; device: long gaps after a launch, or with none recorded") \
    X(REAL, gaps, "in a usual step of one rank") \
    X(TIME, step_ns, "their time") \
    X(SHARE, share, "of the step") \
    X(TEXT, detail, "the innermost frame there that has most of that time")
SSC_RESULT(idle_places);
// clang-format on

#endif
