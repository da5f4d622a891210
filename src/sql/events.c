/* The virtual table `events`. A cursor holds one recording, and bounds on `rank` spare it the
 * others' files. */
#include "sql/parts.h"

#define COLUMN(name) ((int)SSC_COLUMN(events, name))

typedef struct {
    sqlite3_vtab_cursor base;
    const ssc_recording *recording; /* NULL at the end */
    size_t number, end_number;      /* of recordings */
    size_t position;                /* among its events */
    int64_t link;                   /* that the events must have; or SSC_UNKNOWN */
    const uint32_t *next_linked;
} event_cursor;

static ssc_sql *sql_of(const event_cursor *cursor)
{
    return ((ssc_vtab *)cursor->base.pVtab)->sql;
}

/* ---- Which ranks ---- */

static bool bounds_rank(const struct sqlite3_index_constraint *constraint)
{
    int op = constraint->op;
    return constraint->usable && constraint->iColumn == COLUMN(rank) &&
           (op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_LT ||
            op == SQLITE_INDEX_CONSTRAINT_LE || op == SQLITE_INDEX_CONSTRAINT_GT ||
            op == SQLITE_INDEX_CONSTRAINT_GE);
}

/* This makes a join of calls with their work linear. Its value comes after the bounds. */
static void plan_link(sqlite3_index_info *info, int bound_count)
{
    for (int i = 0; i < info->nConstraint; i++) {
        if (info->aConstraint[i].usable && info->aConstraint[i].iColumn == COLUMN(correlation) &&
            info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ) {
            info->aConstraintUsage[i].argvIndex = bound_count + 1;
            info->estimatedCost = 2;
            return;
        }
    }
}

/* The plan is a string with the operator of each bound that start() will be given. */
static int plan(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    /* With spare ranks a scan looks dearer than one rank, even in a run that has no other. */
    enum { USUAL_EVENTS_OF_A_RANK = 1000000, SPARE_RANKS = 4 };
    char *operators = info->idxStr = sqlite3_malloc(info->nConstraint + 1);
    if (!operators)
        return SQLITE_NOMEM;
    info->needToFreeIdxStr = true;
    int count = 0;
    bool is_one_rank = false;
    double rank_count = (double)((ssc_vtab *)vtab)->sql->subject.job->ranks.count + SPARE_RANKS;
    for (int i = 0; i < info->nConstraint; i++) {
        if (!bounds_rank(&info->aConstraint[i]))
            continue;
        operators[count++] = (char)info->aConstraint[i].op;
        info->aConstraintUsage[i].argvIndex = count;
        is_one_rank |= info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ;
        rank_count = is_one_rank ? 1 : rank_count / 2;
    }
    operators[count] = '\0';
    info->estimatedCost = rank_count * USUAL_EVENTS_OF_A_RANK;
    if (is_one_rank)
        plan_link(info, count);
    info->estimatedRows = (sqlite3_int64)info->estimatedCost;
    /* COLUMN(group) BY rank then needs no sorting. */
    info->orderByConsumed =
        info->nOrderBy == 1 && info->aOrderBy[0].iColumn == COLUMN(rank) && !info->aOrderBy[0].desc;
    return SQLITE_OK;
}

typedef struct {
    double least, most;
} rank_range;

/* SQLite checks each row too, so a value that is no number can be left to it. */
static void narrow(rank_range *range, int op, sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);
    if (type == SQLITE_NULL)
        range->most = -1;
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return;
    double bound = sqlite3_value_double(value);
    if (op != SQLITE_INDEX_CONSTRAINT_LT && op != SQLITE_INDEX_CONSTRAINT_LE)
        range->least =
            fmax(range->least, op == SQLITE_INDEX_CONSTRAINT_GT ? floor(bound) + 1 : ceil(bound));
    if (op != SQLITE_INDEX_CONSTRAINT_GT && op != SQLITE_INDEX_CONSTRAINT_GE)
        range->most =
            fmin(range->most, op == SQLITE_INDEX_CONSTRAINT_LT ? ceil(bound) - 1 : floor(bound));
}

/* ---- Walking ---- */

static void let_go(event_cursor *cursor)
{
    if (cursor->recording)
        ssc_recording_close(sql_of(cursor)->cache, cursor->number);
    cursor->recording = NULL;
}

static ssc_status open_recording(void *context, ssc_error *error)
{
    event_cursor *cursor = context;
    cursor->position = 0;
    if (cursor->number >= cursor->end_number)
        return SSC_OK;
    ssc_event_cache *cache = sql_of(cursor)->cache;
    SSC_TRY(ssc_recording_open(cache, cursor->number, &cursor->recording, error));
    if (cursor->link != SSC_UNKNOWN)
        cursor->position =
            ssc_first_linked(cache, cursor->number, cursor->link, &cursor->next_linked);
    return SSC_OK;
}

/* Goes on to the next recording that has an event to give, if this one has no more. */
static int settle(event_cursor *cursor)
{
    int code = SQLITE_OK;
    while (cursor->recording && cursor->position >= cursor->recording->events.count) {
        let_go(cursor);
        cursor->number++;
        code = ssc_sql_guard(sql_of(cursor), open_recording, cursor);
    }
    return code;
}

static ssc_status open_cache(void *context, ssc_error *error)
{
    (void)error;
    ssc_sql *sql = context;
    sql->cache = ssc_event_cache_new(sql->arena, sql->subject.job, sql->subject.is_interrupted,
                                     sql->subject.notes);
    return SSC_OK;
}

static int start(sqlite3_vtab_cursor *base, int unused, const char *operators, int count,
                 sqlite3_value **values)
{
    (void)unused;
    event_cursor *cursor = (event_cursor *)base;
    ssc_sql *sql = sql_of(cursor);
    let_go(cursor);
    if (!sql->cache && ssc_sql_guard(sql, open_cache, sql) != SQLITE_OK)
        return SQLITE_ERROR;
    rank_range range = {0, SSC_MOST_RANKS};
    int bound_count = (int)strlen(operators);
    for (int i = 0; i < bound_count; i++)
        narrow(&range, operators[i], values[i]);
    int link_type = count > bound_count ? sqlite3_value_type(values[bound_count]) : 0;
    if (range.least > range.most || link_type == SQLITE_NULL)
        return SQLITE_OK;
    cursor->link =
        link_type == SQLITE_INTEGER ? sqlite3_value_int64(values[bound_count]) : SSC_UNKNOWN;
    cursor->number = ssc_first_recording(sql->cache, (int64_t)range.least);
    cursor->end_number = ssc_first_recording(sql->cache, (int64_t)range.most + 1);
    int code = ssc_sql_guard(sql, open_recording, cursor);
    return code == SQLITE_OK ? settle(cursor) : code;
}

static int advance(sqlite3_vtab_cursor *base)
{
    event_cursor *cursor = (event_cursor *)base;
    cursor->position =
        cursor->link != SSC_UNKNOWN ? cursor->next_linked[cursor->position] : cursor->position + 1;
    return settle(cursor);
}

static int is_done(sqlite3_vtab_cursor *base)
{
    return !((event_cursor *)base)->recording;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
    (void)vtab;
    return ssc_vtab_new_cursor(cursor, sizeof(event_cursor));
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    let_go((event_cursor *)base);
    sqlite3_free(base);
    return SQLITE_OK;
}

/* ---- Cells ---- */

static ssc_cell cell_of_comm(const ssc_job *job, const ssc_rank *rank, const ssc_comm *comm,
                             int column)
{
    switch (column) {
    case COLUMN(op):
        return ssc_string(ssc_op_names[comm->info.op]);
    case COLUMN(group):
        return ssc_string(ssc_group_of_endpoint(job, rank, comm->endpoint)->info.name);
    case COLUMN(axis):
        return ssc_string(ssc_axis_names[ssc_axis_of_endpoint(job, rank, comm->endpoint)]);
    case COLUMN(bytes):
        return ssc_int(comm->info.size_bytes);
    default:
        return ssc_int(comm->transfer_ns);
    }
}

static ssc_cell cell_of(const ssc_job *job, const ssc_recording *recording, const ssc_event *event,
                        int column)
{
    const ssc_rank *rank = recording->rank;
    const ssc_step *step = event->step != SSC_NONE ? &rank->steps.at[event->step] : NULL;
    switch (column) {
    case COLUMN(rank):
        return ssc_int(rank->rank);
    case COLUMN(step):
        return ssc_int(step ? step->aligned : SSC_UNKNOWN);
    case COLUMN(local_step):
        return ssc_int(step ? step->local_step : SSC_UNKNOWN);
    case COLUMN(level):
        return ssc_string(ssc_level_names[event->level]);
    case COLUMN(track):
        return ssc_string(recording->tracks.at[event->track].name);
    case COLUMN(kind):
        return ssc_string(ssc_role_names[event->role]);
    case COLUMN(name):
        return ssc_string(recording->names.at[event->name]);
    case COLUMN(start_ns):
        return ssc_int(event->time.start_ns);
    case COLUMN(end_ns):
        return ssc_int(event->time.end_ns);
    case COLUMN(duration_ns):
        return ssc_int(ssc_length_ns(event->time));
    case COLUMN(operator):
        return ssc_string(event->launcher != SSC_NONE ? recording->names.at[event->launcher]
                                                      : NULL);
    case COLUMN(correlation):
        return ssc_int(event->link);
    default:
        return event->comm != SSC_NONE
                   ? cell_of_comm(job, rank, &recording->comms.at[event->comm], column)
                   : ssc_string(NULL);
    }
}

/* Text is copied, as an aggregate may keep it after its recording has gone. */
static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const event_cursor *cursor = (event_cursor *)base;
    const ssc_event *event = &cursor->recording->events.at[cursor->position];
    ssc_vtab_give(context, cell_of(sql_of(cursor)->subject.job, cursor->recording, event, column),
                  false);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const event_cursor *cursor = (event_cursor *)base;
    *id = (sqlite3_int64)(cursor->number << 32 | cursor->position);
    return SQLITE_OK;
}

ssc_status ssc_sql_add_events(ssc_sql *sql, ssc_error *error)
{
    static const sqlite3_module module = {
        SSC_VTAB_METHODS,       .xBestIndex = plan,   .xOpen = open_cursor,
        .xClose = close_cursor, .xFilter = start,     .xNext = advance,
        .xEof = is_done,        .xColumn = give_cell, .xRowid = give_row_id};
    ssc_vtab *vtab = SSC_NEW(sql->arena, ssc_vtab, 1);
    sql->events = *ssc_events_schema();
    sql->events.title = "Individual events, read on demand";
    *vtab = (ssc_vtab){.sql = sql, .schema = &sql->events};
    return ssc_sql_add_vtab(vtab, &module, error);
}
