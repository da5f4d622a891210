/* A stream's kernels fall into runs between matrix products. A run with a softmax, between two
 * batched products, works on attention's scores, which a fused kernel never stores. Any other run
 * falls into chains of eager operators in one module. */
#include "trace/code/waste.h"

/* A chain has this many operators. Fused, it takes as many times less, or as long as its longest
 * kernel: that one had to read and write the data too. */
enum { FEWEST_OPERATORS = 3 };

typedef enum { UNSEEN, OTHER, EAGER, EAGER_COPY, BATCHED_PRODUCT } operator_kind;

typedef struct {
    int64_t duration_ns;
    uint32_t path, module;
    uint32_t scope; /* the module, or else the frame around its operators */
    ssc_name launcher;
    uint8_t pass, kind;
} kernel;

typedef struct {
    SSC_VEC(kernel) run;
    bool follows_batched_product, has_softmax;
} stream;

struct ssc_waste_sweep {
    const ssc_frame_tree *tree;
    ssc_timeline *timeline;
    ssc_arena *arena;
    stream *streams;
    uint8_t *kind_of_name;
    ssc_names row_keys;
};

ssc_waste_sweep *ssc_waste_sweep_new(const ssc_frame_tree *tree, ssc_arena *arena)
{
    ssc_timeline *timeline = tree->timeline;
    const ssc_capture *capture = timeline->capture;
    ssc_waste_sweep self = {tree,
                            timeline,
                            arena,
                            SSC_NEW(arena, stream, capture->tracks.count),
                            SSC_NEW(arena, uint8_t, capture->names.entries.count),
                            .row_keys.arena = arena};
    return SSC_KEEP(arena, self);
}

static operator_kind kind_of(const ssc_waste_sweep *self, ssc_name launcher)
{
    if (launcher == SSC_NONE)
        return OTHER;
    const char *name = ssc_name_text(&self->timeline->capture->names, launcher);
    if (self->kind_of_name[launcher] == UNSEEN)
        self->kind_of_name[launcher] = ssc_glob("aten::*bmm", name)       ? BATCHED_PRODUCT
                                       : strcmp(name, "aten::copy_") == 0 ? EAGER_COPY
                                       : ssc_glob("aten::_fused_*", name) ||
                                               strstr(name, "index") || strstr(name, "scatter") ||
                                               strstr(name, "sort")
                                           ? OTHER
                                       : ssc_glob("aten::*", name) ? EAGER
                                                                   : OTHER;
    return (operator_kind)self->kind_of_name[launcher];
}

static void add(ssc_waste_sweep *self, const kernel *each, ssc_waste_kind kind, double share)
{
    ssc_path_waste_list *rows = &self->timeline->digest->code.waste;
    ssc_name index = SSC_INTERN_TUPLE(&self->row_keys,
                                      (int64_t)((uint64_t)each->path << 32 | each->module), kind);
    if (index == rows->count)
        *SSC_PUSH(self->timeline->arena, *rows) =
            (ssc_path_waste){each->path, each->module, .kind = kind};
    ssc_path_waste *row = &rows->at[index];
    row->kernels++;
    row->usual_ns = ssc_add_capped(row->usual_ns, each->duration_ns);
    row->needless_ns =
        ssc_add_capped(row->needless_ns, (int64_t)(share * (double)each->duration_ns));
}

static void judge_chain(ssc_waste_sweep *self, const kernel *first, const kernel *end)
{
    ssc_name seen[FEWEST_OPERATORS];
    size_t seen_count = 0;
    double sum_ns = 0, longest_ns = 0;
    for (const kernel *each = first; each < end; each++) {
        size_t i = 0;
        while (i < seen_count && seen[i] != each->launcher)
            i++;
        if (i == seen_count && i < FEWEST_OPERATORS)
            seen[seen_count++] = each->launcher;
        sum_ns += (double)each->duration_ns;
        longest_ns = fmax(longest_ns, (double)each->duration_ns);
    }
    double share = 1 - fmax(longest_ns / sum_ns, 1.0 / FEWEST_OPERATORS);
    for (const kernel *each = first; each < end; each++) {
        if (seen_count == FEWEST_OPERATORS)
            add(self, each,
                each->pass == SSC_PASS_OPTIMIZER ? SSC_WASTE_OPTIMIZER : SSC_WASTE_CHAIN, share);
        else if (each->kind == EAGER_COPY)
            add(self, each, SSC_WASTE_COPY, 1);
    }
}

static bool continues(const kernel *first, const kernel *next)
{
    return first->kind != OTHER && next->kind != OTHER && first->scope == next->scope &&
           first->pass == next->pass;
}

static void end_run(ssc_waste_sweep *self, stream *on, bool is_before_batched_product)
{
    bool holds_scores = on->has_softmax && on->follows_batched_product && is_before_batched_product;
    const kernel *first = on->run.at;
    SSC_EACH(each, on->run) {
        if (holds_scores) {
            add(self, each, SSC_WASTE_SCORES, 1);
        } else if (each == &SSC_LAST(on->run) || !continues(first, each + 1)) {
            judge_chain(self, first, each + 1);
            first = each + 1;
        }
    }
    on->run.count = 0;
    on->has_softmax = false;
    on->follows_batched_product = is_before_batched_product;
}

static uint32_t scope_of(const ssc_frame_tree *tree, ssc_code_position at)
{
    if (at.module != SSC_NONE)
        return at.module;
    while (at.path != SSC_NONE &&
           strncmp(tree->frames.at[at.path].name, "aten::", strlen("aten::")) == 0)
        at.path = tree->frames.at[at.path].parent;
    return at.path;
}

void ssc_sweep_waste(ssc_waste_sweep *self, const ssc_span *work, ssc_code_position at,
                     ssc_kernel_class class)
{
    stream *on = &self->streams[work->track];
    if (work->role == SSC_ROLE_COPY)
        return;
    operator_kind kind = kind_of(self, work->launcher);
    if (ssc_is_matrix_class(class) || work->role == SSC_ROLE_COMM || work->launcher == SSC_NONE ||
        ssc_usual_step_at(self->timeline, work->time.start_ns) == SSC_NONE) {
        end_run(self, on, kind == BATCHED_PRODUCT);
        return;
    }
    bool is_memory_bound = class == SSC_CLASS_ELEMENTWISE || class == SSC_CLASS_REDUCTION ||
                           class == SSC_CLASS_MOVEMENT || class == SSC_CLASS_SOFTMAX;
    on->has_softmax |= class == SSC_CLASS_SOFTMAX;
    *SSC_PUSH(self->arena, on->run) = (kernel){ssc_length_ns(work->time),
                                               at.path,
                                               at.module,
                                               scope_of(self->tree, at),
                                               work->launcher,
                                               (uint8_t)at.pass,
                                               (uint8_t)(is_memory_bound ? kind : OTHER)};
}

void ssc_finish_waste(ssc_waste_sweep *self)
{
    for (size_t i = 0; i < self->timeline->capture->tracks.count; i++)
        end_run(self, &self->streams[i], false);
}
