/* Infers the axes of groups that nothing names, from their shape and their traffic. Groups of one
 * size, stride and kind of traffic are a family, and are judged together.
 *
 * Each group's traffic is summed first: what kinds of operation it has, their bytes, where in the
 * step they lie, and whether compute waits for them. Families are then ordered from the innermost
 * stride outwards, and named as frameworks lay jobs out. The innermost that reduces all through the
 * step is TP. The outermost that sends is the pipeline, all-to-alls that hold up compute are EP,
 * and the outermost that reduces is DP. What lies between is CP or a level of sharding. */
#include "base/stats.h"
#include "join/stages.h"

/* Below this share of the heaviest family's bytes, traffic is losses and norms, and says nothing.
 */
#define TRIVIAL_SHARE 0.001

typedef struct {
    double calls, messages, exchanges, gathers, reductions, early_reductions;
    double size_bytes, reduced_bytes, total_ns, hidden_ns;
    double step_count; /* over the ranks that use the group */
    double steps_with_messages, ring_steps;
    double steps_opened_by_batch; /* of messages whose way is not known */
} traffic;

typedef enum { MESSAGES, EXCHANGES, DENSE } traffic_kind;

typedef struct {
    int64_t stride, size;
    traffic sum;
    ssc_indices groups;
} family;
typedef SSC_VEC(family) families;

/* One rank's traffic in one group so far. */
typedef struct {
    const ssc_comm *latest;
    const ssc_comm *opener; /* the step's first message */
    bool is_answered;       /* by one the other way */
} group_watch;

static void count_comm(traffic *sum, const ssc_comm *latest, const ssc_comm *comm)
{
    ssc_op op = comm->info.op;
    bool reduces = op == SSC_OP_ALL_REDUCE || op == SSC_OP_REDUCE_SCATTER;
    sum->calls++;
    sum->messages += ssc_op_is_point_to_point(op);
    sum->exchanges += op == SSC_OP_ALL_TO_ALL;
    sum->gathers += op == SSC_OP_ALL_GATHER;
    sum->reductions += reduces;
    /* Gradients that are reduced one by one have no compute between them. */
    sum->early_reductions +=
        ssc_reduces_in_forward(comm) &&
        (!latest || latest->progress != comm->progress || latest->info.op != op);
    sum->reduced_bytes += reduces ? (double)ssc_known_or(comm->info.size_bytes, INT32_MAX) : 0;
    sum->step_count += !latest || latest->step != comm->step;
    sum->size_bytes += (double)ssc_known_or(comm->info.size_bytes, 0);
    sum->total_ns += (double)ssc_length_ns(comm->time);
    sum->hidden_ns += (double)comm->hidden_ns;
}

/* In a ring every rank opens a step by sending and receiving at once. In a pipeline some compute
 * lies between the two, on every stage. */
static void count_ring(traffic *sum, group_watch *watch, const ssc_comm *comm)
{
    const ssc_comm *opener = watch->opener;
    if (comm->info.op == SSC_OP_SEND_RECV && (!watch->latest || watch->latest->step != comm->step))
        sum->steps_opened_by_batch += ssc_opens_step(comm);
    if (!ssc_op_is_one_way(comm->info.op))
        return;
    if (!opener || opener->step != comm->step) {
        *watch = (group_watch){.opener = comm};
        sum->steps_with_messages++;
    } else if (opener->info.op != comm->info.op && !watch->is_answered) {
        watch->is_answered = true;
        sum->ring_steps += comm->progress == opener->progress ||
                           comm->time.start_ns <= opener->time.end_ns + 50 * SSC_US;
    }
}

static traffic *measure_traffic(const ssc_job *job, ssc_arena *scratch)
{
    traffic *sums = SSC_NEW(scratch, traffic, job->groups.count);
    group_watch *watches = SSC_NEW(scratch, group_watch, job->groups.count);
    SSC_EACH(rank, job->ranks) {
        const ssc_digest *digest = rank->digest;
        for (size_t i = 0; i < digest->endpoints.count; i++)
            watches[rank->group_of_endpoint[i]] = (group_watch){0};
        SSC_EACH_COMM(comm, scratch, job, rank) {
            if (comm->step == SSC_NONE)
                continue;
            uint32_t group = rank->group_of_endpoint[comm->endpoint];
            count_comm(&sums[group], watches[group].latest, comm);
            count_ring(&sums[group], &watches[group], comm);
            watches[group].latest = comm;
        }
    }
    return sums;
}

static void add_traffic(traffic *to, const traffic *from)
{
    to->calls += from->calls;
    to->gathers += from->gathers;
    to->reductions += from->reductions;
    to->early_reductions += from->early_reductions;
    to->size_bytes += from->size_bytes;
    to->total_ns += from->total_ns;
    to->hidden_ns += from->hidden_ns;
    to->steps_with_messages += from->steps_with_messages;
    to->step_count += from->step_count;
    to->ring_steps += from->ring_steps;
    to->steps_opened_by_batch += from->steps_opened_by_batch;
}

static traffic_kind kind_of(const traffic *sum)
{
    return 2 * sum->messages > sum->calls    ? MESSAGES
           : 2 * sum->exchanges > sum->calls ? EXCHANGES
                                             : DENSE;
}

static bool is_open(const ssc_group *group)
{
    return group->info.name && !group->axis && !group->is_auxiliary &&
           group->info.members.size != 1;
}

static int compare_families(const void *a, const void *b)
{
    const family *x = a, *y = b;
    int order = SSC_COMPARE(x->stride, y->stride);
    order = order ? order : SSC_COMPARE(x->size, y->size);
    return order ? order : SSC_COMPARE(x->groups.at[0], y->groups.at[0]);
}

/* Innermost first. */
static families gather_families(const ssc_job *job, ssc_arena *scratch, const traffic *sums,
                                traffic_kind kind)
{
    families list = {0};
    ssc_names keys = {.arena = scratch};
    for (uint32_t i = 0; i < job->groups.count; i++) {
        const ssc_members *members = &job->groups.at[i].info.members;
        if (!is_open(&job->groups.at[i]) || sums[i].calls == 0 || kind_of(&sums[i]) != kind)
            continue;
        uint32_t index =
            SSC_INTERN_TUPLE(&keys, members->stride, members->size, members->size ? 0 : i);
        if (index == list.count)
            *SSC_PUSH(scratch, list) = (family){.stride = members->stride, .size = members->size};
        add_traffic(&list.at[index].sum, &sums[i]);
        *SSC_PUSH(scratch, list.at[index].groups) = i;
    }
    SSC_SORT(list, compare_families);
    return list;
}

/* For each axis, the size of the largest group that the profile declares for it; or 0. */
static const uint32_t *find_declared(const ssc_job *job, ssc_arena *scratch)
{
    uint32_t *sizes = SSC_NEW(scratch, uint32_t, SSC_AXIS_COUNT);
    SSC_EACH(group, job->groups) {
        uint32_t size = group->info.members.size ? group->info.members.size : UINT32_MAX;
        if (group->basis == SSC_BASIS_DECLARED && !group->is_auxiliary && size > sizes[group->axis])
            sizes[group->axis] = size;
    }
    return sizes;
}

static void infer(ssc_group *group, ssc_axis axis, bool is_auxiliary)
{
    group->axis = axis;
    group->basis = axis ? SSC_BASIS_INFERRED : SSC_BASIS_UNKNOWN;
    group->is_auxiliary = is_auxiliary;
}

static void infer_family(ssc_job *job, const uint32_t *declared, const family *kin, ssc_axis axis)
{
    /* Sharding and experts have data-parallel groups of their own, even where DP's size is 1. */
    bool is_absent = declared[axis] == 1 && axis != SSC_AXIS_DP;
    SSC_EACH(index, kin->groups)
        infer(&job->groups.at[*index], is_absent ? SSC_AXIS_UNKNOWN : axis, declared[axis] > 0);
}

static bool is_blocking(const traffic *sum)
{
    return sum->hidden_ns < 0.3 * sum->total_ns;
}

/* The outermost family that is no ring is the pipeline. Where kernels do not say which way they
 * send, only its later stages open each step with one. Other such kernels are the experts'
 * all-to-all if they hold up compute, and otherwise a ring. */
static void infer_from_messages(ssc_job *job, const uint32_t *declared, families *list)
{
    bool has_pipeline = declared[SSC_AXIS_PP];
    for (size_t i = list->count; i-- > 0;) {
        const traffic *sum = &list->at[i].sum;
        bool is_blind = sum->steps_with_messages == 0;
        bool is_symmetric =
            is_blind ? list->at[i].size > 0 && (sum->steps_opened_by_batch == 0 ||
                                                sum->steps_opened_by_batch == sum->step_count)
                     : sum->ring_steps > 0.9 * sum->steps_with_messages;
        /* Groups of unknown members form no families, so one may be the pipeline's sibling. */
        bool is_inner = has_pipeline && list->at[i].size > 0;
        infer_family(job, declared, &list->at[i],
                     !is_symmetric && !is_inner     ? SSC_AXIS_PP
                     : is_blind && is_blocking(sum) ? SSC_AXIS_EP
                                                    : SSC_AXIS_CP);
        has_pipeline |= !is_symmetric;
    }
}

/* A group with one rank from each of several stages ties weights along the pipeline. One that takes
 * several from a stage as well spans more than one axis. */
static void infer_across_stages(ssc_job *job, ssc_arena *scratch)
{
    ssc_find_coordinates(job, SSC_AXIS_PP);
    SSC_EACH(group, job->groups) {
        ssc_map stages = {.arena = scratch};
        for (size_t i = 0; i < group->present.count && is_open(group); i++)
            ssc_map_at(&stages, job->ranks.at[group->present.at[i]].coordinate[SSC_AXIS_PP]);
        if (stages.count > 1)
            infer(group, stages.count == group->info.members.size ? SSC_AXIS_PP : SSC_AXIS_UNKNOWN,
                  true);
    }
}

/* Sharded DP gathers twice for each reduction. */
static bool reduces_like_tp(const traffic *sum)
{
    return sum->early_reductions > 0.1 * sum->reductions && is_blocking(sum) &&
           sum->gathers < 1.75 * sum->reductions;
}

static void drop_uninformative(const ssc_job *job, families *list)
{
    double heaviest_bytes = 0;
    bool has_inner_group = false;
    SSC_EACH(kin, *list)
        heaviest_bytes = fmax(heaviest_bytes, kin->sum.size_bytes);
    SSC_EACH(group, job->groups)
        has_inner_group |= (group->axis == SSC_AXIS_TP || group->axis == SSC_AXIS_PP) &&
                           group->info.members.size > 1;
    size_t kept = 0;
    SSC_EACH(kin, *list) {
        bool holds_scalars = kin->sum.size_bytes > 0 && kin->sum.size_bytes <= 64 * kin->sum.calls;
        if (kin->sum.size_bytes >= TRIVIAL_SHARE * heaviest_bytes &&
            kin->sum.reductions + kin->sum.gathers > 0 && !holds_scalars &&
            !(kin->size == job->world_size && has_inner_group))
            list->at[kept++] = *kin;
    }
    /* Gathering alone says something only inside a group that reduces. */
    while (kept && list->at[kept - 1].sum.reductions == 0)
        kept--;
    list->count = kept;
}

/* TP is innermost and reduces all through the step. DP is outermost. Between them, gathering that
 * holds up compute is CP; otherwise it is a level of sharding. */
static void infer_from_reductions(ssc_job *job, const uint32_t *declared, families *list)
{
    drop_uninformative(job, list);
    bool has_tp = declared[SSC_AXIS_TP], has_dp = declared[SSC_AXIS_DP];
    SSC_EACH(kin, *list) {
        bool is_outermost = kin == &SSC_LAST(*list) && !has_dp;
        if (kin == list->at && kin->stride <= 1 && !has_tp && reduces_like_tp(&kin->sum)) {
            infer_family(job, declared, kin, SSC_AXIS_TP);
            has_tp = kin->size != job->world_size;
        } else if (!is_outermost && kin->sum.gathers > 0 && is_blocking(&kin->sum)) {
            infer_family(job, declared, kin, SSC_AXIS_CP);
        } else if (job->has_steps && kin->sum.reductions > 0 &&
                   !(kin->size == job->world_size && has_tp && !has_dp)) {
            infer_family(job, declared, kin, SSC_AXIS_DP);
        }
    }
}

static bool have_same_members(const ssc_group *a, const ssc_group *b)
{
    const ssc_members *x = &a->info.members, *y = &b->info.members;
    return x->known && y->known && !x->listed.count && x->first == y->first &&
           x->stride == y->stride && x->size == y->size;
}

/* A capture without steps may hold many, and then DP's reductions come early in it too. */
static bool shows_training(const ssc_digest *digest)
{
    static const char *const signs[] = {"*backward*",     "*bwd*",          "*grad*",
                                        "*adam*",         "*optimizer*",    "*train*",
                                        "*multi_tensor*", "*transpose(jvp*"};
    const ssc_total_list *lists[] = {&digest->kernels, &digest->operators};
    for (size_t list = 0; list < SSC_COUNT(lists); list++)
        SSC_EACH(total, *lists[list])
            for (size_t i = 0; total->name && i < SSC_COUNT(signs); i++)
                if (ssc_glob(signs[i], total->name))
                    return true;
    return false;
}

/* A job with one group is data-parallel, unless that group is plainly busy with something else. */
static ssc_axis axis_of_only_group(const ssc_job *job, const traffic *sum)
{
    enum { FEWEST_EARLY = 2 }; /* in a step */
    const ssc_digest *digest = job->ranks.at[0].digest;
    if (kind_of(sum) == EXCHANGES &&
        sum->reduced_bytes <= TRIVIAL_SHARE * sum->size_bytes + 64 * sum->reductions)
        return SSC_AXIS_EP;
    bool is_tp = reduces_like_tp(sum) && sum->early_reductions >= FEWEST_EARLY * sum->step_count &&
                 (digest->has_steps || !shows_training(digest));
    return is_tp ? SSC_AXIS_TP : SSC_AXIS_DP;
}

/* The default group of a job that is all DP is DP too, whatever little it carries. */
static void infer_default(ssc_job *job, const traffic *sums)
{
    size_t named = 0;
    SSC_EACH(group, job->groups)
        named += group->info.name != NULL;
    SSC_EACH(group, job->groups) {
        if (!group->info.is_default || group->axis)
            continue;
        if (named == 1 && kind_of(&sums[group - job->groups.at]) != MESSAGES)
            infer(group, axis_of_only_group(job, &sums[group - job->groups.at]), false);
        SSC_EACH(twin, job->groups)
            if (twin->axis && twin->axis != SSC_AXIS_EP && !group->axis &&
                have_same_members(group, twin))
                infer(group, twin->axis, true);
    }
}

void ssc_infer_axes(ssc_job *job)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    const traffic *sums = measure_traffic(job, scratch);
    const uint32_t *declared = find_declared(job, scratch);
    infer_default(job, sums);
    families messages = gather_families(job, scratch, sums, MESSAGES);
    infer_from_messages(job, declared, &messages);
    infer_across_stages(job, scratch);
    families exchanges = gather_families(job, scratch, sums, EXCHANGES);
    SSC_EACH(kin, exchanges)
        infer_family(job, declared, kin, SSC_AXIS_EP);
    families dense = gather_families(job, scratch, sums, DENSE);
    infer_from_reductions(job, declared, &dense);
    infer_default(job, sums);

    int64_t inferred = 0;
    SSC_EACH(group, job->groups)
        inferred +=
            group->basis == SSC_BASIS_INFERRED && group->info.name && !group->info.is_default;
    ssc_note(&job->notes, "axes_inferred", inferred,
             "the axes of unnamed groups were inferred from their members and traffic; --layout "
             "overrides that");
    ssc_arena_free(scratch);
}
