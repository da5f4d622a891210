/* The tables of a hang: each rank's part, and the chain of waits with like calls folded. */
#include "analysis/hangs/hangs.h"

#include <inttypes.h>

typedef struct {
    int64_t depth; /* SSC_UNKNOWN until the chain reaches it */
    const ssc_hold *hold;
    ssc_waiter waiter;
} victim;
typedef SSC_VEC(victim) victims;

typedef struct {
    uint32_t hold, next;
} edge;

typedef struct {
    const ssc_hang *hang;
    ssc_map first_edge; /* by rank: the holds that wait for it */
    SSC_VEC(edge) edges;
    ssc_map depth_of; /* by rank */
    bool *is_reached; /* for each hold */
    victims all;      /* nearest first */
} search;

static void add_edges(search *self, const ssc_numbers *ranks, size_t hold)
{
    SSC_EACH(rank, *ranks) {
        uint32_t *first = ssc_map_at(&self->first_edge, *rank);
        *SSC_PUSH(self->hang->arena, self->edges) = (edge){(uint32_t)hold, *first};
        *first = (uint32_t)self->edges.count - 1;
    }
}

/* A rank is told where its device is, which is its oldest pending call. */
static void reach_hold(search *self, const ssc_hold *hold, int64_t depth, bool takes_any)
{
    SSC_EACH(waiter, hold->waiters) {
        int64_t rank = waiter->caller->rank;
        if ((!takes_any && waiter->call != waiter->caller->first_pending) ||
            ssc_map_find(&self->depth_of, rank))
            continue;
        *ssc_map_at(&self->depth_of, rank) = depth != SSC_UNKNOWN ? (uint32_t)depth : SSC_NONE;
        *SSC_PUSH(self->hang->arena, self->all) = (victim){depth, hold, *waiter};
    }
}

static void reach_from(search *self, int64_t rank, int64_t depth)
{
    for (uint32_t i = ssc_map_get(&self->first_edge, rank); i != SSC_NONE;
         i = self->edges.at[i].next) {
        uint32_t hold = self->edges.at[i].hold;
        if (!self->is_reached[hold])
            reach_hold(self, &self->hang->holds.at[hold], depth + 1, false);
        self->is_reached[hold] = true;
    }
}

static search find_victims(const ssc_hang *hang)
{
    search self = {hang, .first_edge.arena = hang->arena, .depth_of.arena = hang->arena,
                   .is_reached = SSC_NEW(hang->arena, bool, hang->holds.count)};
    for (size_t i = 0; i < hang->holds.count; i++) {
        add_edges(&self, &hang->holds.at[i].lacking, i);
        add_edges(&self, &hang->holds.at[i].behind, i);
        add_edges(&self, &hang->holds.at[i].absent, i);
    }
    SSC_EACH(culprit, hang->culprits)
        *ssc_map_at(&self.depth_of, culprit->rank) = 0;
    if (hang->stuck)
        reach_hold(&self, hang->stuck, 1, false);
    SSC_EACH(hold, hang->holds) {
        bool has_culprit = false;
        SSC_EACH(waiter, hold->waiters)
            has_culprit |= ssc_is_blamed(hang, waiter->caller->rank);
        if (has_culprit && hold->lacking.count + hold->behind.count == 0)
            reach_hold(&self, hold, 1, false);
    }
    SSC_EACH(culprit, hang->culprits)
        reach_from(&self, culprit->rank, 0);
    for (size_t i = 0; i < self.all.count; i++)
        reach_from(&self, self.all.at[i].waiter.caller->rank, self.all.at[i].depth);
    for (int takes_any = 0; takes_any < 2; takes_any++)
        SSC_EACH(hold, hang->holds)
            reach_hold(&self, hold, SSC_UNKNOWN, takes_any);
    return self;
}

static void add_rank(const ssc_hang *hang, const char **members, int64_t rank, const char *kind,
                     ssc_call_place place)
{
    const ssc_group *group = &hang->calls->groups.at[place.group];
    const ssc_caller *caller = ssc_find_caller(hang->calls, rank);
    if (!members[place.group]) {
        ssc_numbers ranks = ssc_group_ranks(hang->analysis->job, hang->arena, group);
        members[place.group] = ssc_say_ranges(hang->arena, &ranks);
    }
    SSC_ADD(hang->analysis->tables, hangs, .rank = rank, .role = kind ? "culprit" : "victim",
            .kind = kind, .group = group->info.name, .sequence = place.sequence,
            .op = place.kind->name, .axis = ssc_axis_names[group->axis],
            .members = members[place.group], .where = place.kind->where,
            .source = caller ? caller->record->source : NULL);
}

typedef struct {
    const victim *first;
    ssc_numbers ranks, awaited;
    bool has_many_groups;
} link;

static void add_link(const ssc_hang *hang, link *own)
{
    ssc_arena *arena = hang->arena;
    ssc_call_place place = ssc_place_of(own->first->waiter.caller, own->first->waiter.call);
    const char *call = own->has_many_groups
                           ? ssc_format(arena, "%s in their %ss", ssc_op_of_place(place),
                                        ssc_say_purpose(hang, place.group))
                           : ssc_say_call(hang, place);
    SSC_ADD(hang->analysis->tables, hang_chain, .depth = own->first->depth,
            .ranks = ssc_say_ranges(arena, &own->ranks), .count = (int64_t)own->ranks.count,
            .call = call, .waits_for = ssc_say_ranges(arena, &own->awaited),
            .where = place.kind->where);
}

/* Of those that a hold waits for, the ones nearer to the origin. */
static void add_awaited(const search *self, const victim *of, ssc_numbers *awaited)
{
    const ssc_numbers *lists[] = {&of->hold->lacking, &of->hold->behind, &of->hold->absent};
    for (size_t i = 0; i < SSC_COUNT(lists); i++)
        SSC_EACH(rank, *lists[i])
            if (of->depth == SSC_UNKNOWN || ssc_map_get(&self->depth_of, *rank) < of->depth)
                *SSC_PUSH(self->hang->arena, *awaited) = *rank;
}

void ssc_list_hang(const ssc_hang *hang)
{
    ssc_arena *arena = hang->arena;
    const char **members = SSC_NEW(arena, const char *, hang->calls->groups.count);
    SSC_EACH(culprit, hang->culprits)
        add_rank(hang, members, culprit->rank, ssc_kind_of_failing(culprit->failing),
                 culprit->place);
    search found = find_victims(hang);
    ssc_names keys = {.arena = arena};
    SSC_VEC(link) links = {0};
    SSC_EACH(each, found.all) {
        ssc_call_place place = ssc_place_of(each->waiter.caller, each->waiter.call);
        add_rank(hang, members, each->waiter.caller->rank, NULL, place);
        const char *key = ssc_format(arena, "%" PRId64 " %s %s", each->depth,
                                     ssc_op_of_place(place), ssc_say_purpose(hang, place.group));
        ssc_name index = ssc_intern(&keys, ssc_str_of(key));
        if (index == links.count)
            *SSC_PUSH(arena, links) = (link){.first = each};
        link *own = &links.at[index];
        *SSC_PUSH(arena, own->ranks) = each->waiter.caller->rank;
        own->has_many_groups |= place.group != own->first->hold->place.group;
        if (each == found.all.at || each[-1].hold != each->hold)
            add_awaited(&found, each, &own->awaited);
    }
    SSC_EACH(each, links)
        add_link(hang, each);
}
