/* The tables of where in the user's program the time goes. */
#ifndef SSC_RESULTS_CODE_H
#define SSC_RESULTS_CODE_H

#include "table/table.h"

// clang-format off
#define ssc_attribution_columns(X) \
    X(TEXT, runs_on, "device, or host if no rank has a device") \
    X(TIME, total_ns, "time of all work, over the whole capture and all ranks") \
    X(TIME, comm_ns, "the part of total_ns that is communication with a recorded launch") \
    X(TIME, no_launch_ns, "the part of total_ns that cannot be attributed to any code") \
    X(TIME, work_ns, "the rest, which passes, modules, annotations and functions divide") \
    X(TIME, no_module_ns, "the part of work_ns outside any module") \
    X(TIME, no_operator_ns, "the part of work_ns outside any operator, such as graph replays") \
    X(TEXT, basis, "what code_tree is made of: module, annotation or operator") \
    X(TEXT, hint, "the profiler setting that would give more detail")
SSC_RESULT(attribution);

#define ssc_passes_columns(X) \
    X(TEXT, pass, "forward, backward, recompute or optimizer") \
    X(TIME, total_ns, "total time over the whole capture and all ranks") \
    X(TIME, step_ns, "time in a typical step of one rank") \
    X(SHARE, share, "share of work_ns in the table attribution") \
    X(FLOPS, flops, "FLOPs of matrix operators with known shapes, over the whole capture and all ranks") \
    X(SHARE, counted_share, "share of the matrix operators' time that flops covers")
SSC_RESULT(passes);

#define ssc_modules_columns(X) \
    X(TEXT, path, "module path, such as Decoder_0/Block_0; times include submodules") \
    X(TEXT, pass, "backward work has the module of its forward") \
    X(TIME, total_ns, "total time over the whole capture and all ranks") \
    X(TIME, step_ns, "time in a typical step of one rank") \
    X(FLOPS, flops, "FLOPs, as in the table passes")
SSC_RESULT(modules);

#define ssc_annotations_columns(X) \
    X(TEXT, name, "the name without its step number; times include the backward thread's work") \
    X(TIME, total_ns, "total time over the whole capture and all ranks") \
    X(TIME, step_ns, "time in a typical step of one rank") \
    X(TIME, comm_ns, "communication launched under it, which total_ns leaves out")
SSC_RESULT(annotations);

#define ssc_functions_columns(X) \
    X(TEXT, name, "the innermost Python function outside PyTorch") \
    X(TEXT, file, "source file, as the profile gives it") \
    X(INTEGER, line, "first line of the function, or the line of an XLA statement") \
    X(TIME, total_ns, "total time over the whole capture and all ranks") \
    X(TIME, step_ns, "time in a typical step of one rank")
SSC_RESULT(functions);

#define ssc_kernel_classes_columns(X) \
    X(TEXT, class, "gemm, convolution, attention, norm, softmax, elementwise, reduction, " \
      "embedding, movement, compiled, communication or other") \
    X(INTEGER, calls, "pieces of device work; without a device, operators") \
    X(TIME, total_ns, "total time over the whole capture and all ranks") \
    X(TIME, step_ns, "time in a typical step of one rank") \
    X(SHARE, share, "share of all work")
SSC_RESULT(kernel_classes);

#define ssc_code_tree_columns(X) \
    X(INTEGER, depth, "0 for an outermost row; a row belongs to the last shallower one") \
    X(TEXT, name, "the name without its number; null for work outside all others") \
    X(INTEGER, count, "repeated layers that are merged into this row") \
    X(TIME, forward_ns, "forward time in a typical step of one rank, including child rows") \
    X(TIME, backward_ns, "backward time, counted in the same way") \
    X(TIME, recompute_ns, "recomputation time, counted in the same way") \
    X(TIME, optimizer_ns, "optimizer time, counted in the same way") \
    X(TIME, step_ns, "sum of the four passes") \
    X(TIME, self_ns, "the part of step_ns outside child rows") \
    X(SHARE, share, "step_ns as a share of all work") \
    X(TEXT, path, "its name, prefixed with those of its parents")
SSC_RESULT(code_tree);

#define ssc_call_paths_columns(X) \
    X(INTEGER, id, "id of the call path") \
    X(INTEGER, parent_id, "the path without its last frame, in an earlier row") \
    X(INTEGER, depth, "how many frames are around it") \
    X(TEXT, kind, "step, annotation, function, module or operator; null for an unknown location") \
    X(TEXT, name, "name of its last frame") \
    X(TEXT, file, "source file, for a function") \
    X(INTEGER, line, "first line of the function") \
    X(INTEGER, calls, "pieces of device work that came from here; without a device, operators") \
    X(TIME, self_ns, "their time, over the whole capture and all ranks") \
    X(TIME, total_ns, "self_ns plus the time of all paths under it")
SSC_RESULT(call_paths);

#define ssc_idle_places_columns(X) \
    X(TEXT, where, "the code that the host was in") \
    X(TEXT, kind, "host: long gaps; sync: short ones at a synchronisation; launch: other short ones; " \
      "input: in the loader; device: long gaps after a launch, or with none recorded") \
    X(REAL, gaps, "idle gaps in a typical step of one rank") \
    X(TIME, step_ns, "total time of those gaps") \
    X(SHARE, share, "share of the step") \
    X(TEXT, detail, "the innermost frame there that has most of that time")
SSC_RESULT(idle_places);
// clang-format on

#endif
