/* A program repeats itself, so the calls that followed the longest like stretch of earlier ones
 * foretell the next. */
#include "analysis/hangs/hangs.h"

/* How many calls before the first pending one are examined, and how many more give them their
 * context. */
enum { EXAMINED_CALLS = 64, CONTEXT_CALLS = 128, MOST_PENDING_CALLS = 256 };

typedef struct {
    const ssc_caller *caller;
    uint32_t *tokens;  /* calls at one place in the program have the same */
    uint32_t *lengths; /* for each earlier call: how many before it are like those before `at` */
    size_t at;
} reader;

static reader start_reading(ssc_arena *arena, const ssc_caller *caller, size_t from)
{
    const ssc_recorder *record = caller->record;
    reader self = {caller, SSC_NEW(arena, uint32_t, record->calls.count),
                   SSC_NEW(arena, uint32_t, record->calls.count + 1),
                   from > CONTEXT_CALLS ? from - CONTEXT_CALLS : 0};
    ssc_names keys = {.arena = arena};
    uint32_t *of_kind = SSC_NEW(arena, uint32_t, record->kinds.count);
    /* Sizes may follow the input, so they stand in only for a stack. */
    SSC_EACH(kind, record->kinds)
        of_kind[kind - record->kinds.at] = SSC_INTERN_TUPLE(
            &keys, kind->group, kind->op, kind->peer, ssc_known_or(kind->stack, kind->elements));
    for (size_t i = 0; i < record->calls.count; i++)
        self.tokens[i] = of_kind[record->calls.at[i].kind];
    return self;
}

static void advance(reader *self)
{
    uint32_t token = self->tokens[self->at];
    for (size_t i = self->at; i > 0; i--)
        self->lengths[i] = self->tokens[i - 1] == token ? self->lengths[i - 1] + 1 : 0;
    self->at++;
}

/* An earlier call that is due again; one like the call that came, if that does as well. Or
 * SSC_NONE. */
static uint32_t foretell(const reader *self)
{
    bool has_come = self->at < self->caller->record->calls.count;
    uint32_t best = SSC_NONE, best_score = 1;
    for (uint32_t i = 1; i < self->at; i++) {
        uint32_t score =
            2 * self->lengths[i] + (has_come && self->tokens[i] == self->tokens[self->at]);
        best = score > 1 && score >= best_score ? i : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

const ssc_call_kind *ssc_foretell_call(ssc_arena *arena, const ssc_caller *caller)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    size_t count = caller->record->calls.count;
    reader self = start_reading(scratch, caller, count);
    while (self.at < count)
        advance(&self);
    uint32_t like = foretell(&self);
    ssc_arena_free(scratch);
    return like != SSC_NONE ? ssc_kind_of(caller, like) : NULL;
}

/* ---- Departures ---- */

typedef struct {
    const ssc_caller *caller;
    uint32_t made, due; /* the latter is an earlier call like it */
    ssc_name sorts[3];  /* by both calls and the stage; by the call made; by the call due */
} departure;
typedef SSC_VEC(departure) departures;

static int64_t mark_of(const ssc_call_kind *kind)
{
    return ssc_known_or(kind->stack, kind->elements) ^ kind->op;
}

static void find_own(const ssc_hang *hang, const ssc_caller *caller, ssc_names *sorts,
                     departures *all)
{
    ssc_arena *scratch = ssc_arena_child(hang->arena);
    size_t first =
        caller->first_pending > EXAMINED_CALLS ? caller->first_pending - EXAMINED_CALLS : 0;
    /* The first half of a short record only teaches the pattern. */
    first = first > caller->first_pending / 2 ? first : caller->first_pending / 2;
    reader self = start_reading(scratch, caller, first);
    for (; self.at < caller->record->calls.count &&
           self.at < (size_t)caller->first_pending + MOST_PENDING_CALLS;
         advance(&self)) {
        uint32_t due = self.at >= first ? foretell(&self) : SSC_NONE;
        /* Until the whole of a step has come again, there is no pattern. */
        if (due == SSC_NONE || self.tokens[due] == self.tokens[self.at] ||
            self.lengths[due] < ssc_min((int64_t)(self.at - due), EXAMINED_CALLS) * 3 / 4)
            continue;
        int64_t made_mark = mark_of(ssc_kind_of(caller, self.at)),
                due_mark = mark_of(ssc_kind_of(caller, due));
        *SSC_PUSH(hang->arena, *all) = (departure){
            caller,
            (uint32_t)self.at,
            due,
            {SSC_INTERN_TUPLE(sorts, caller->stage, made_mark, due_mark),
             SSC_INTERN_TUPLE(sorts, 0, made_mark), SSC_INTERN_TUPLE(sorts, 1, due_mark)}};
    }
    ssc_arena_free(scratch);
}

/* The number that the call which was due would have had. */
static int64_t number_due(const departure *own)
{
    const ssc_call_kind *due = ssc_kind_of(own->caller, own->due);
    size_t last = own->made - 1;
    while (ssc_kind_of(own->caller, last)->group != due->group ||
           ssc_op_is_point_to_point(ssc_kind_of(own->caller, last)->op) !=
               ssc_op_is_point_to_point(due->op))
        last--;
    return ssc_max(0, ssc_call_of(own->caller, last)->sequence) + 1;
}

/* A departure is to blame if few ranks made it, and if it left others waiting for the call that was
 * due, or itself alone in the one that it made. */
void ssc_find_departures(ssc_hang *hang)
{
    ssc_names sorts = {.arena = hang->arena}, seen = {.arena = hang->arena};
    departures all = {0};
    SSC_EACH(caller, hang->calls->callers)
        if (caller->first_pending != SSC_NONE && !caller->record->lacks_finished)
            find_own(hang, caller, &sorts, &all);
    int64_t *rank_counts = SSC_NEW(hang->arena, int64_t, sorts.entries.count);
    SSC_EACH(each, all) {
        for (size_t i = 0; i < SSC_COUNT(each->sorts); i++) {
            size_t count = seen.entries.count;
            rank_counts[each->sorts[i]] +=
                SSC_INTERN_TUPLE(&seen, each->sorts[i], each->caller->rank) == count;
        }
    }
    ssc_map is_at_odds = {.arena = hang->arena};
    SSC_EACH(hold, hang->holds) {
        int64_t base = (int64_t)hold->place.group * SSC_MOST_RANKS;
        SSC_EACH(rank, hold->lacking)
            ssc_map_at(&is_at_odds, base + *rank);
        SSC_EACH(rank, hold->behind)
            ssc_map_at(&is_at_odds, base + *rank);
        if (hold->waiters.count == 1 && hold->lacking.count > 1)
            ssc_map_at(&is_at_odds, -1 - (base + hold->waiters.at->caller->rank));
    }
    SSC_EACH(each, all) {
        ssc_call_place due = ssc_place_of(each->caller, each->due),
                       made = ssc_place_of(each->caller, each->made);
        int64_t rank = each->caller->rank;
        due.sequence = number_due(each);
        bool is_rare = 2 * rank_counts[each->sorts[0]] <=
                           ssc_max(2, hang->calls->callers.at[each->caller->stage].stage_size) &&
                       2 * ssc_max(rank_counts[each->sorts[1]], rank_counts[each->sorts[2]]) <=
                           (int64_t)hang->calls->callers.count;
        if (is_rare &&
            (ssc_map_find(&is_at_odds, (int64_t)due.group * SSC_MOST_RANKS + rank) ||
             (ssc_is_pending(each->caller, each->made) &&
              ssc_map_find(&is_at_odds, -1 - ((int64_t)made.group * SSC_MOST_RANKS + rank)))))
            ssc_blame(hang, (ssc_hang_culprit){rank, SSC_LEFT_PATTERN, due, .own = made});
    }
}
