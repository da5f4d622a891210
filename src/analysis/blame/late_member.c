/* Recorded ranks that wait for a member of their group that was not recorded.
 *
 * Without that member, a collective's time cannot be split by who came last. But its transfer takes
 * no longer than the quickest of its kind that was at least as large, nor than a very slow network
 * would need. What even the last recorded member spends far beyond that is waiting for another. */
#include "analysis/analysis.h"

/* A transfer may take this many times the quickest of its like, for it shares links and SMs. */
#define SPREAD_FACTOR 3
/* Slower than any network that accelerators are given; hosts alone may have ten times worse. */
#define SLOWEST_BYTES_PER_NS 0.5
#define LONGEST_LATENCY_NS (2.0 * SSC_MS)
#define HOST_FACTOR 10

typedef struct {
    uint32_t group;
    ssc_op op;
    int64_t size_bytes, length_ns; /* the latter on the recorded member that came last */
    double exposed_ns;             /* its part of the mean step */
} operation;
typedef SSC_VEC(operation) operations;

typedef struct {
    const ssc_group *group;
    operation worst;
    double transfer_ns; /* the most that it should take */
} lateness;

static bool lacks_members(const ssc_group *group)
{
    return group->info.members.known && group->present.count < group->info.members.size;
}

static operations gather(const ssc_analysis *analysis, ssc_arena *scratch)
{
    const ssc_job *job = analysis->job;
    operations all = {0};
    ssc_map places = {.arena = scratch};
    SSC_EACH(rank, job->ranks) {
        SSC_EACH(lane, rank->lanes) {
            const ssc_group *group = ssc_group_of_endpoint(job, rank, lane->endpoint);
            if (!lacks_members(group) || !ssc_op_synchronises(lane->op) ||
                ssc_op_is_point_to_point(lane->op))
                continue;
            SSC_EACH_IN_LANE(comm, scratch, job, lane) {
                bool is_matched = comm->meeting != SSC_NONE;
                if (comm->info.size_bytes == SSC_UNKNOWN ||
                    (!is_matched && group->present.count > 1))
                    continue;
                /* The members of a meeting share its entry. */
                uint32_t *place =
                    is_matched ? ssc_map_at(&places, comm->meeting) : &(uint32_t){SSC_NONE};
                if (*place == SSC_NONE || all.at[*place].size_bytes != comm->info.size_bytes) {
                    *place = (uint32_t)all.count;
                    *SSC_PUSH(scratch, all) = (operation){
                        (uint32_t)(group - job->groups.at), lane->op, comm->info.size_bytes,
                        .length_ns = is_matched ? job->meetings.at[comm->meeting].transfer_ns
                                                : ssc_length_ns(comm->time)};
                }
                if (ssc_is_in_usual_step(rank, comm))
                    all.at[*place].exposed_ns +=
                        (double)comm->exposed_ns / (double)analysis->mean.step_count;
            }
        }
    }
    return all;
}

static int compare_operations(const void *a, const void *b)
{
    const operation *x = a, *y = b;
    int order = x->group != y->group ? SSC_COMPARE(x->group, y->group) : SSC_COMPARE(x->op, y->op);
    order = order ? order : SSC_COMPARE(y->size_bytes, x->size_bytes);
    return order ? order : SSC_COMPARE(x->length_ns, y->length_ns);
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    const lateness *seen = finding->figures;
    bool is_one = seen->group->info.members.size - seen->group->present.count == 1;
    finding->message = ssc_format(
        arena, "The recorded %s %s for a rank that was not recorded: %s%s.",
        analysis->job->ranks.count > 1 ? "ranks wait" : "rank waits",
        ssc_say_cost(analysis, finding->cost_ns), is_one ? "" : "one of ", finding->subject);
    finding->evidence = ssc_format(
        arena,
        "In group %s, one %s of %s takes %s even on the last recorded member to arrive, though its "
        "transfer should need at most %s. So that rank is waiting too, and sending less data would "
        "not help. The true wait may be longer still.",
        seen->group->info.name ? seen->group->info.name : "(unnamed)", ssc_op_names[seen->worst.op],
        ssc_say_bytes(arena, (double)seen->worst.size_bytes),
        ssc_say_time(arena, (double)seen->worst.length_ns), ssc_say_time(arena, seen->transfer_ns));
    finding->advice =
        is_one ? "Record that rank too, to see what delays it."
               : "Record those ranks too, at least one on each host, to see which is late and why.";
}

static const char *say_missing(const ssc_analysis *analysis, const ssc_group *group)
{
    ssc_numbers ranks = ssc_group_ranks(analysis->job, analysis->arena, group), missing = {0};
    SSC_EACH(rank, ranks)
        if (ssc_job_find_rank(analysis->job, *rank) == SSC_NONE)
            *SSC_PUSH(analysis->arena, missing) = *rank;
    return ssc_say_list(analysis->arena, "rank", &missing);
}

void ssc_find_late_member(ssc_analysis *analysis)
{
    const ssc_job *job = analysis->job;
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    operations all = analysis->mean.step_count ? gather(analysis, scratch) : (operations){0};
    SSC_SORT(all, compare_operations);
    lateness seen = {0};
    double quickest_ns = INFINITY, cost_ns = 0, worst_ns = 0;
    SSC_EACH(each, all) {
        bool is_first = each == all.at || each[-1].group != each->group || each[-1].op != each->op;
        quickest_ns = fmin(is_first ? INFINITY : quickest_ns, (double)each->length_ns);
        double slowest_ns = (LONGEST_LATENCY_NS + (double)each->size_bytes / SLOWEST_BYTES_PER_NS) *
                            (job->has_device_work ? 1 : HOST_FACTOR);
        /* The shares of an all-to-all differ, and one member's size tells little of the others'. */
        double transfer_ns = each->op == SSC_OP_ALL_TO_ALL
                                 ? slowest_ns
                                 : fmin(SPREAD_FACTOR * quickest_ns, slowest_ns);
        double late_ns = each->length_ns
                             ? each->exposed_ns * fmax(0, 1 - transfer_ns / (double)each->length_ns)
                             : 0;
        cost_ns += late_ns;
        if (late_ns > worst_ns)
            seen = (lateness){&job->groups.at[each->group], *each, transfer_ns};
        worst_ns = fmax(worst_ns, late_ns);
    }
    /* Some of it may be waiting for a recorded rank that is slow. */
    cost_ns -= ssc_trait_cost_ns(analysis, SSC_STRAGGLES);
    if (seen.group && cost_ns > analysis->thresholds->late_member * analysis->mean.duration_ns)
        SSC_ADD_FINDING(analysis, SSC_LATE_MEMBER, cost_ns,
                        .subject = say_missing(analysis, seen.group), .cause = "unknown",
                        .figures = SSC_KEEP(analysis->arena, seen), .word = word);
    ssc_arena_free(scratch);
}
