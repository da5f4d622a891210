/* Of operators inside each other one counts, and gets all work below it: the outermost whose cost
 * is known, or a matrix operator. A call that did no work does not count. */
#include "trace/code/costs.h"

/* What only the names of a call's kernels tell. */
typedef struct {
    uint8_t width_bytes;
    bool is_tf32, is_transfer;
} clues;

typedef struct {
    ssc_shaped_call call;
    clues clues;
    bool has_inner, is_counted;
} owner;

typedef struct {
    SSC_VEC(owner) owners;
    size_t next;
} thread;

struct ssc_costs {
    ssc_timeline *timeline;
    ssc_arena *arena;
    thread *threads; /* NULL without shapes */
    owner **owner_of_call;
    ssc_map operation_of_key;
    uint32_t *operation_of_instruction; /* plus one */
};

static const ssc_operation *operation_of(const ssc_costs *self, const ssc_shaped_call *call)
{
    return &self->timeline->capture->signatures.at[call->signature].operation;
}

static bool encloses(ssc_interval outer, ssc_interval inner)
{
    return outer.start_ns <= inner.start_ns && inner.end_ns <= outer.end_ns;
}

static void choose_owners(ssc_costs *self)
{
    SSC_EACH(call, self->timeline->capture->shaped_calls) {
        const ssc_operation *own = operation_of(self, call);
        thread *on = &self->threads[call->track];
        owner *last = on->owners.count ? &SSC_LAST(on->owners) : NULL;
        if (!own->is_matrix && isnan(own->bytes))
            continue;
        if (!last || !encloses(last->call.time, call->time))
            *SSC_PUSH(self->arena, on->owners) = (owner){.call = *call};
        else if (own->is_matrix && !operation_of(self, &last->call)->is_matrix)
            last->call = *call;
    }
}

/* Spans must come in order. NULL if it has none. */
static owner *owner_of(const ssc_costs *self, uint32_t track, ssc_interval time)
{
    thread *on = &self->threads[track];
    while (on->next < on->owners.count &&
           on->owners.at[on->next].call.time.end_ns < time.start_ns + (ssc_length_ns(time) > 0))
        on->next++;
    owner *found = on->next < on->owners.count ? &on->owners.at[on->next] : NULL;
    return found && encloses(found->call.time, time) ? found : NULL;
}

static clues clues_in(const char *kernel)
{
    static const struct {
        const char *name;
        uint8_t width_bytes;
    } types[] = {{"OpaqueType<1u>", 1}, {"OpaqueType<2u>", 2}, {"OpaqueType<4u>", 4},
                 {"OpaqueType<8u>", 8}, {"<c10::BFloat16", 2}, {"<c10::Half", 2},
                 {"<float", 4},         {"<double", 8},        {"<long", 8}};
    clues found = {
        .is_tf32 = strstr(kernel, "tf32") || strstr(kernel, "s1688") || strstr(kernel, "tensorop"),
        .is_transfer = strstr(kernel, "HtoD") || strstr(kernel, "DtoH") || strstr(kernel, "PtoP")};
    for (size_t i = 0; i < SSC_COUNT(types) && !found.width_bytes; i++)
        found.width_bytes = strstr(kernel, types[i].name) ? types[i].width_bytes : 0;
    return found;
}

static void follow_launches(ssc_costs *self)
{
    const ssc_timeline *timeline = self->timeline;
    const ssc_capture *capture = timeline->capture;
    self->owner_of_call = SSC_NEW(self->arena, owner *, capture->calls.count);
    for (size_t i = 0; i < capture->calls.count; i++)
        if (timeline->call_facts[i].has_work)
            self->owner_of_call[i] =
                owner_of(self, capture->calls.at[i].track, capture->calls.at[i].time);
    const clues **of_name = SSC_NEW(self->arena, const clues *, capture->names.entries.count);
    SSC_EACH(work, capture->work) {
        uint32_t call = timeline->call_of_work[work - capture->work.at];
        if (call == SSC_NONE || !self->owner_of_call[call])
            continue;
        if (!of_name[work->name]) {
            clues found = clues_in(ssc_span_name(timeline, work));
            of_name[work->name] = SSC_KEEP(self->arena, found);
        }
        clues *all = &self->owner_of_call[call]->clues, own = *of_name[work->name];
        *all = (clues){all->width_bytes ? all->width_bytes : own.width_bytes,
                       all->is_tf32 || own.is_tf32, all->is_transfer || own.is_transfer};
    }
}

static void look_inside(const ssc_costs *self)
{
    const ssc_timeline *timeline = self->timeline;
    for (size_t i = 0; timeline->is_host_operator && i < timeline->capture->host.count; i++) {
        const ssc_span *span = &timeline->capture->host.at[i];
        owner *around =
            timeline->is_host_operator[i] ? owner_of(self, span->track, span->time) : NULL;
        if (around && !around->has_inner && !encloses(span->time, around->call.time))
            around->has_inner = !strstr(ssc_span_name(timeline, span), "detach");
    }
    for (size_t i = 0; i < timeline->capture->tracks.count; i++)
        self->threads[i].next = 0;
}

ssc_costs *ssc_costs_new(ssc_timeline *timeline, ssc_arena *arena)
{
    const ssc_capture *capture = timeline->capture;
    ssc_costs self = {timeline, arena, .operation_of_key.arena = arena,
                      .operation_of_instruction =
                          SSC_NEW(arena, uint32_t, capture->instructions.count)};
    if (capture->shaped_calls.count) {
        self.threads = SSC_NEW(arena, thread, capture->tracks.count);
        choose_owners(&self);
        if (timeline->runs_on_host)
            look_inside(&self);
        else
            follow_launches(&self);
    }
    return SSC_KEEP(arena, self);
}

static uint32_t keep(const ssc_costs *self, ssc_operation operation)
{
    const ssc_timeline *timeline = self->timeline;
    ssc_operation_list *kept = &timeline->digest->code.operations;
    operation.name = ssc_share_name(timeline->arena, timeline->options->names, operation.name);
    if (operation.shapes)
        operation.shapes =
            ssc_share_name(timeline->arena, timeline->options->names, operation.shapes);
    *SSC_PUSH(timeline->arena, *kept) = operation;
    return (uint32_t)kept->count - 1;
}

static ssc_share share_of(ssc_costs *self, owner *whole)
{
    clues told = whole->clues;
    uint32_t *number = ssc_map_at(&self->operation_of_key,
                                  (int64_t)whole->call.signature << 16 | told.width_bytes << 2 |
                                      told.is_tf32 << 1 | told.is_transfer);
    if (*number == SSC_NONE) {
        const ssc_signature *signature =
            &self->timeline->capture->signatures.at[whole->call.signature];
        ssc_operation operation = signature->operation;
        if (signature->listed_elements > 0)
            operation.bytes =
                told.width_bytes
                    ? fmin(SSC_MOST_COST,
                           operation.bytes + signature->listed_elements * told.width_bytes)
                    : NAN;
        if (operation.is_matrix && operation.dtype == SSC_DTYPE_FP32 && told.is_tf32)
            operation.dtype = SSC_DTYPE_TF32;
        operation.is_transfer = told.is_transfer && !operation.is_matrix;
        *number = keep(self, operation);
    }
    bool is_first = !whole->is_counted;
    whole->is_counted = true;
    return (ssc_share){*number, is_first};
}

uint32_t ssc_operation_of_instruction(ssc_costs *self, ssc_name name, ssc_name launcher)
{
    const ssc_capture *capture = self->timeline->capture;
    uint32_t index =
        ssc_map_get(&capture->instruction_of_work, ssc_instruction_key(name, launcher));
    if (index == SSC_NONE || !capture->instructions.at[index].operation.name)
        return SSC_NONE;
    if (!self->operation_of_instruction[index]) {
        const ssc_instruction *told = &capture->instructions.at[index];
        ssc_operation mean = told->operation;
        mean.flops /= (double)told->calls;
        mean.bytes /= (double)told->calls;
        self->operation_of_instruction[index] = keep(self, mean) + 1;
    }
    return self->operation_of_instruction[index] - 1;
}

ssc_share ssc_share_of_work(ssc_costs *self, const ssc_span *work)
{
    const ssc_timeline *timeline = self->timeline;
    uint32_t call = timeline->call_of_work[work - timeline->capture->work.at];
    if (work->role == SSC_ROLE_COMM)
        return (ssc_share){SSC_NONE, false};
    if (self->threads && call != SSC_NONE && self->owner_of_call[call])
        return share_of(self, self->owner_of_call[call]);
    uint32_t operation = ssc_operation_of_instruction(self, work->name, work->launcher);
    return (ssc_share){operation, operation != SSC_NONE};
}

/* A checkpoint stops its recomputation as soon as it has the last operator's inputs. That call is
 * recorded all the same, with nothing in it. Only products of tiny matrices are so by themselves.
 */
ssc_share ssc_share_of_host_work(ssc_costs *self, const ssc_host_part *part, ssc_pass pass)
{
    owner *whole = self->threads ? owner_of(self, part->track, part->time) : NULL;
    const ssc_operation *own = whole ? operation_of(self, &whole->call) : NULL;
    if (!own || (pass == SSC_PASS_RECOMPUTE && own->is_matrix && !whole->has_inner &&
                 own->flops > 2 * own->bytes))
        return (ssc_share){SSC_NONE, false};
    return share_of(self, whole);
}
