/* Gives each piece of work its call path, module, pass, class and operation, and adds them up.
 * Device work has the position of the thread that launched it; a host operator has its own. */
#include "trace/code/costs.h"
#include "trace/code/waste.h"

typedef struct {
    ssc_frame_tree *tree;
    ssc_arena *scratch;
    ssc_path_work_list *rows;
    ssc_costs *costs;
    ssc_names row_keys;
    ssc_map class_of_names, position_of_launcher;
    SSC_VEC(ssc_code_position) positions;
} tally;

/* `op` may be SSC_NONE. */
static ssc_kernel_class class_of(tally *self, ssc_role role, ssc_name op, ssc_name kernel)
{
    if (role == SSC_ROLE_COMM || role == SSC_ROLE_COPY)
        return ssc_class_of(self->scratch, role, NULL, NULL);
    const ssc_names *names = &self->tree->timeline->capture->names;
    uint32_t *class = ssc_map_at(&self->class_of_names, (int64_t)((uint64_t)op << 32 | kernel));
    if (*class == SSC_NONE)
        *class = ssc_class_of(self->scratch, role, op != SSC_NONE ? ssc_name_text(names, op) : NULL,
                              ssc_name_text(names, kernel));
    return (ssc_kernel_class) * class;
}

static ssc_path_work *row_of(tally *self, ssc_code_position at, ssc_kernel_class class,
                             uint32_t operation)
{
    ssc_name row = SSC_INTERN_TUPLE(&self->row_keys, (int64_t)((uint64_t)at.path << 32 | at.module),
                                    (int64_t)operation << 16 | at.pass << 8 | class);
    if (row == self->rows->count)
        *SSC_PUSH(self->tree->timeline->arena, *self->rows) =
            (ssc_path_work){at.path, at.module, at.pass, class, .operation = operation};
    return &self->rows->at[row];
}

static void add_piece(tally *self, ssc_code_position at, ssc_kernel_class class, ssc_share share,
                      ssc_interval time, bool is_call)
{
    ssc_path_work *row = row_of(self, at, class, share.operation);
    row->calls += is_call;
    row->operation_calls += share.is_first;
    row->total_ns = ssc_add_capped(row->total_ns, ssc_length_ns(time));
    if (ssc_usual_step_at(self->tree->timeline, time.start_ns) != SSC_NONE) {
        row->usual_calls += is_call;
        row->usual_operation_calls += share.is_first;
        row->usual_ns = ssc_add_capped(row->usual_ns, ssc_length_ns(time));
    }
}

/* ---- Operators that the device's records name ---- */

/* JAX wraps a scope in the transformations that apply to it: "transpose(jvp(Dense_0))". */
static ssc_str unwrap_scope(ssc_str scope, ssc_pass *pass)
{
    if (ssc_str_starts(scope, "transpose(") || ssc_str_starts(scope, "gradient") ||
        ssc_str_is(scope, "Gradients"))
        *pass = SSC_PASS_BACKWARD;
    else if (ssc_str_is(scope, "rematted_computation") || ssc_str_starts(scope, "recompute_"))
        *pass = SSC_PASS_RECOMPUTE;
    else if (ssc_str_starts(scope, "Adam") || ssc_str_starts(scope, "SGD") ||
             ssc_str_starts(scope, "optimizer"))
        *pass = SSC_PASS_OPTIMIZER;
    while (ssc_str_starts(scope, "transpose(") || ssc_str_starts(scope, "jvp(") ||
           ssc_str_starts(scope, "vmap(")) {
        scope = ssc_str_from(scope, ssc_str_find(scope, "(") + 1);
        ssc_str_drop_end(&scope, ")");
    }
    static const char *const plumbing[] = {
        "jit(main)",  "gradient_tape",        "gradients", "Gradients", "Default",
        "checkpoint", "rematted_computation", "while",     "body",      "closed_call"};
    for (size_t i = 0; i < SSC_COUNT(plumbing); i++)
        scope.size = ssc_str_is(scope, plumbing[i]) ? 0 : scope.size;
    return scope;
}

ssc_code_position ssc_parse_launcher(ssc_frame_tree *tree, ssc_name launcher, ssc_name source)
{
    enum { DEEPEST_SCOPE = 64 };
    ssc_capture *capture = tree->timeline->capture;
    ssc_str rest = ssc_str_of(ssc_name_text(&capture->names, launcher));
    ssc_code_position at = {SSC_NONE, SSC_NONE, .pass = SSC_PASS_FORWARD};
    const char *slash;
    for (int depth = 0; depth < DEEPEST_SCOPE && (slash = memchr(rest.at, '/', rest.size));
         depth++) {
        ssc_str scope = unwrap_scope(ssc_str_before(rest, slash), &at.pass);
        if (scope.size)
            at.module =
                ssc_frame_of(tree, at.module, SSC_FRAME_MODULE, ssc_capture_name(capture, scope));
        rest = ssc_str_from(rest, slash + 1);
    }
    at.path = at.module;
    if (source != SSC_NONE) {
        const char *as_jax_would =
            ssc_format(tree->arena, "$%s statement", ssc_name_text(&capture->names, source));
        at.path = ssc_frame_of(tree, at.path, SSC_FRAME_FUNCTION,
                               ssc_capture_name(capture, ssc_str_of(as_jax_would)));
    }
    ssc_str_drop_end(&rest, ":"); /* before the operator's type, which JAX leaves out */
    at.path = ssc_frame_of(tree, at.path, SSC_FRAME_OPERATOR, ssc_capture_name(capture, rest));
    return at;
}

static ssc_code_position position_of_launcher(tally *self, ssc_name launcher, ssc_name kernel)
{
    if (launcher == SSC_NONE)
        return (ssc_code_position){SSC_NONE, SSC_NONE, .pass = SSC_PASS_UNKNOWN};
    const ssc_capture *capture = self->tree->timeline->capture;
    uint32_t told =
        ssc_map_get(&capture->instruction_of_work, ssc_instruction_key(kernel, launcher));
    ssc_name source = told != SSC_NONE ? capture->instructions.at[told].source : SSC_NONE;
    uint32_t *index =
        ssc_map_at(&self->position_of_launcher, (int64_t)((uint64_t)source << 32 | launcher));
    if (*index == SSC_NONE) {
        *index = (uint32_t)self->positions.count;
        *SSC_PUSH(self->scratch, self->positions) =
            ssc_parse_launcher(self->tree, launcher, source);
    }
    return self->positions.at[*index];
}

/* ---- The sweeps ---- */

/* Folded work has no times, so its share in the usual steps is taken to be theirs of all steps. */
static void add_folded_work(tally *self)
{
    const ssc_timeline *timeline = self->tree->timeline;
    double share =
        (double)timeline->digest->summed_step_count / (double)timeline->digest->steps.count;
    SSC_EACH(folded, timeline->capture->folded) {
        ssc_path_work *row =
            row_of(self, position_of_launcher(self, folded->launcher, folded->name),
                   class_of(self, folded->role, folded->launcher, folded->name),
                   ssc_operation_of_instruction(self->costs, folded->name, folded->launcher));
        row->calls += folded->calls;
        row->total_ns = ssc_add_capped(row->total_ns, folded->total_ns);
        row->usual_calls += (int64_t)(share * (double)folded->calls);
        row->operation_calls = row->calls;
        row->usual_operation_calls = row->usual_calls;
        row->usual_ns = ssc_min(
            row->total_ns,
            ssc_add_capped(row->usual_ns, (int64_t)fmin(share * (double)folded->total_ns, 9e18)));
    }
}

static void add_device_work(tally *self, ssc_stacks *stacks)
{
    const ssc_timeline *timeline = self->tree->timeline;
    const ssc_capture *capture = timeline->capture;
    uint32_t *launch_of_call = SSC_NEW(self->scratch, uint32_t, capture->calls.count);
    SSC_VEC(ssc_code_position) launches = {0};
    ssc_names launch_keys = {.arena = self->scratch};
    for (size_t i = 0; i < capture->calls.count; i++) {
        if (!timeline->call_facts[i].has_work)
            continue;
        ssc_code_position at =
            ssc_position_at(stacks, capture->calls.at[i].track, capture->calls.at[i].time.start_ns);
        launch_of_call[i] =
            SSC_INTERN_TUPLE(&launch_keys, (int64_t)((uint64_t)at.path << 32 | at.module), at.pass);
        if (launch_of_call[i] == launches.count)
            *SSC_PUSH(self->scratch, launches) = at;
    }
    ssc_waste_sweep *waste = ssc_waste_sweep_new(self->tree, self->scratch);
    SSC_EACH(work, capture->work) {
        if (work->is_fold)
            continue;
        uint32_t call = timeline->call_of_work[work - capture->work.at];
        bool is_named =
            call == SSC_NONE || (capture->names_launchers && work->launcher != SSC_NONE);
        ssc_code_position at = is_named ? position_of_launcher(self, work->launcher, work->name)
                                        : launches.at[launch_of_call[call]];
        ssc_kernel_class class = class_of(self, work->role, work->launcher, work->name);
        add_piece(self, at, class, ssc_share_of_work(self->costs, work), work->time, true);
        if (!capture->names_launchers)
            ssc_sweep_waste(waste, work, at, class);
    }
    ssc_finish_waste(waste);
    add_folded_work(self);
}

static void add_host_work(tally *self, ssc_stacks *stacks)
{
    SSC_EACH(part, self->tree->timeline->host_work) {
        ssc_code_position at = ssc_position_at(stacks, part->track, part->time.start_ns);
        add_piece(self, at, class_of(self, SSC_ROLE_COMPUTE, part->name, part->name),
                  ssc_share_of_host_work(self->costs, part, at.pass), part->time,
                  at.since_ns == part->time.start_ns);
    }
}

void ssc_attribute_work(ssc_frame_tree *tree)
{
    ssc_arena *scratch = ssc_arena_child(tree->arena);
    tally self = {tree,
                  scratch,
                  &tree->timeline->digest->code.work,
                  ssc_costs_new(tree->timeline, scratch),
                  .row_keys.arena = scratch,
                  .class_of_names.arena = scratch,
                  .position_of_launcher.arena = scratch};
    /* This row is there even if empty, which shows that the paths are known. */
    row_of(&self, position_of_launcher(&self, SSC_NONE, SSC_NONE), SSC_CLASS_OTHER, SSC_NONE);
    (tree->timeline->runs_on_host ? add_host_work
                                  : add_device_work)(&self, ssc_stacks_new(tree, scratch, false));
    ssc_arena_free(scratch);
}
