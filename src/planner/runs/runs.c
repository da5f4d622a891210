#include "planner/runs/runs.h"

#include "io/text/sheet.h"
#include "planner/runs/header.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    ssc_arena *arena;
    ssc_notes *notes;
    ssc_sheet sheet;
    ssc_run_header *headers; /* for each column */
} reader;

/* ---- Columns ---- */

static bool is_known_header(ssc_str text)
{
    const ssc_run_field *field = ssc_parse_run_header(text).field;
    return field && field->kind != SSC_CELL_UNUSED;
}

static bool is_of_kind(const ssc_run_header *header, ssc_cell_kind kind)
{
    return header->field && header->field->kind == kind;
}

static bool has_kind(const reader *in, ssc_cell_kind kind)
{
    for (size_t column = 0; column < in->sheet.column_count; column++)
        if (is_of_kind(&in->headers[column], kind))
            return true;
    return false;
}

/* Beside other parts, a `recompute` that holds numbers is a time, not the layout's mode. */
static bool is_recompute_time(const reader *in, size_t column)
{
    if (!has_kind(in, SSC_CELL_MEASURED_PART) && !has_kind(in, SSC_CELL_ESTIMATED_PART))
        return false;
    SSC_EACH(row, in->sheet.rows)
        if (!ssc_sheet_is_blank(row->cells[column]))
            return ssc_sheet_is_number(row->cells[column]);
    return false;
}

/* Times without a unit share that of the others. SAPP-ND's MEMORY is in MiB; any other could be in
 * anything. */
static void settle_unit(reader *in, size_t column, double time_unit_ns)
{
    ssc_run_header *header = &in->headers[column];
    if (header->unit != 0)
        return;
    header->unit = is_of_kind(header, SSC_CELL_MEMORY) ? 1 << 20 : time_unit_ns;
    if (is_of_kind(header, SSC_CELL_MEMORY) && !has_kind(in, SSC_CELL_TOTAL)) {
        ssc_warn(in->notes, "memory_without_unit", 1,
                 "Column %zu (%s) states no unit and was skipped. Call it peak_mem_gib.",
                 column + 1, in->sheet.header.cells[column]);
        header->field = NULL;
    }
}

static ssc_status check_is_first(const reader *in, size_t column, ssc_error *error)
{
    const ssc_run_field *field = in->headers[column].field;
    if (!field || field->kind == SSC_CELL_UNUSED)
        return SSC_OK;
    for (size_t earlier = 0; earlier < column; earlier++)
        if (in->headers[earlier].field == field)
            return ssc_sheet_reject(&in->sheet, &in->sheet.header, column,
                                    ssc_format(in->arena, "means the same as column %zu (%s)",
                                               earlier + 1, in->sheet.header.cells[earlier]),
                                    error);
    return SSC_OK;
}

static void note_unknown_columns(const reader *in)
{
    ssc_text list = {.arena = in->arena};
    int64_t count = 0;
    for (size_t column = 0; column < in->sheet.column_count; column++)
        if (!in->headers[column].field && *in->sheet.header.cells[column])
            ssc_text_printf(&list, "%s%zu (%s)", count++ ? ", " : "", column + 1,
                            in->sheet.header.cells[column]);
    ssc_note(in->notes, "unknown_columns", count,
             "Columns whose header on line %" PRId64 " is unknown were skipped: %s.",
             in->sheet.header.line, ssc_text_string(&list));
}

/* Beside `row`, a lone column such as calculon_time is that tool's estimate of the row. */
static void adopt_named_total(reader *in)
{
    size_t found = 0, count = 0;
    bool has_row = false;
    for (size_t column = 0; column < in->sheet.column_count; column++) {
        has_row |= ssc_glob("row", in->sheet.header.cells[column]);
        if (ssc_glob("*_time", in->sheet.header.cells[column])) {
            found = column;
            count++;
        }
    }
    if (has_row && count == 1 && !has_kind(in, SSC_CELL_TIME) && !has_kind(in, SSC_CELL_TOTAL))
        in->headers[found] = ssc_parse_run_header(ssc_str_of("total"));
}

static ssc_status read_headers(reader *in, ssc_error *error)
{
    double time_unit_ns = SSC_MS;
    in->headers = SSC_NEW(in->arena, ssc_run_header, in->sheet.column_count);
    for (size_t column = in->sheet.column_count; column-- > 0;) {
        ssc_run_header header = ssc_parse_run_header(ssc_str_of(in->sheet.header.cells[column]));
        if (header.unit != 0 && header.field->kind >= SSC_CELL_TIME)
            time_unit_ns = header.unit;
        in->headers[column] = header;
    }
    adopt_named_total(in);
    note_unknown_columns(in);
    for (size_t column = 0; column < in->sheet.column_count; column++) {
        ssc_run_header *header = &in->headers[column];
        if (is_of_kind(header, SSC_CELL_RECOMPUTE) && is_recompute_time(in, column))
            header->field = &ssc_recompute_time_field;
        settle_unit(in, column, time_unit_ns);
        SSC_TRY(check_is_first(in, column, error));
        bool is_whole = is_of_kind(header, SSC_CELL_COUNT);
        if (is_whole || (header->field && header->field->kind >= SSC_CELL_MEMORY))
            ssc_sheet_study(&in->sheet, column, is_whole);
    }
    return SSC_OK;
}

/* ---- Cells ---- */

typedef struct {
    const reader *in;
    const ssc_sheet_row *row;
    size_t column;
    const char *text;
    ssc_error *error;
} cell;

/* Patterns, each with its value; the last has no pattern. */
typedef struct {
    const char *pattern;
    int64_t value;
} word;

static const word switch_words[] = {{"1", 1},     {"1.0", 1}, {"1,0", 1}, {"true", 1}, {"yes", 1},
                                    {"y", 1},     {"on", 1},  {"0", 0},   {"0.0", 0},  {"0,0", 0},
                                    {"false", 0}, {"no", 0},  {"n", 0},   {"off", 0},  {0}};
static const word recompute_words[] = {{"none", SSC_RECOMPUTE_NONE},
                                       {"selective", SSC_RECOMPUTE_SELECTIVE},
                                       {"full", SSC_RECOMPUTE_FULL},
                                       {0}};
static const word outcome_words[] = {{"ok", SSC_OUTCOME_OK},
                                     {"success", SSC_OUTCOME_OK},
                                     {"oom", SSC_OUTCOME_OOM},
                                     {"out?of?memory", SSC_OUTCOME_OOM},
                                     {"failed", SSC_OUTCOME_FAILED},
                                     {"error", SSC_OUTCOME_FAILED},
                                     {0}};

static int64_t look_up(const word *words, const char *text)
{
    while (words->pattern && !ssc_glob(words->pattern, text))
        words++;
    return words->pattern ? words->value : SSC_UNKNOWN;
}

static ssc_status reject(const cell *at, const char *fault)
{
    return ssc_sheet_reject(&at->in->sheet, at->row, at->column, fault, at->error);
}

static ssc_status read_number(const cell *at, double *value)
{
    return ssc_sheet_number(&at->in->sheet, at->row, at->column, value, at->error);
}

static ssc_status read_whole(const cell *at, int least, int most, int64_t *whole)
{
    double value;
    SSC_TRY(read_number(at, &value));
    if (value != floor(value) || value < least || value > most)
        return reject(
            at, ssc_format(at->in->arena, "is not a whole number from %d to %d", least, most));
    *whole = (int64_t)value;
    return SSC_OK;
}

static ssc_status read_word(const cell *at, const word *words, const char *fault, int64_t *value)
{
    *value = look_up(words, at->text);
    return *value == SSC_UNKNOWN ? reject(at, fault) : SSC_OK;
}

static ssc_status read_recompute(const cell *at, int64_t *mode)
{
    int64_t is_on = look_up(switch_words, at->text);
    if (is_on == SSC_UNKNOWN)
        return read_word(at, recompute_words, "is not none, selective or full", mode);
    *mode = is_on ? SSC_RECOMPUTE_FULL : SSC_RECOMPUTE_NONE;
    return SSC_OK;
}

static ssc_status read_outcome(const cell *at, ssc_measured_run *run)
{
    int64_t outcome;
    SSC_TRY(read_word(at, outcome_words, "is not ok, oom or failed", &outcome));
    run->states_outcome = true;
    if (outcome != SSC_OUTCOME_OK)
        run->outcome = (ssc_outcome)outcome;
    return SSC_OK;
}

static ssc_status read_precision(const cell *at, int64_t *precision)
{
    *precision = ssc_precision_named(at->text);
    ssc_warn(at->in->notes, "unknown_precision", *precision == SSC_UNKNOWN,
             "Line %" PRId64
             ", column %zu: '%s' is not bf16, fp16, fp8 or fp4, and counts as blank.",
             at->row->line, at->column + 1, at->text);
    return SSC_OK;
}

/* A time or a size. People write "OOM" where they have none. */
static ssc_status read_amount(const cell *at, ssc_measured_run *run, double *amount)
{
    if (look_up(outcome_words, at->text) > SSC_OUTCOME_OK)
        return read_outcome(at, run);
    double value;
    SSC_TRY(read_number(at, &value));
    if (value > 0)
        *amount = value * at->in->headers[at->column].unit;
    else
        ssc_warn(at->in->notes, "not_positive", 1,
                 "Line %" PRId64 ", column %zu (%s): %s is not above 0, and counts as blank.",
                 at->row->line, at->column + 1, at->in->sheet.header.cells[at->column], at->text);
    return SSC_OK;
}

static ssc_status add_part(const cell *at, double *part_ns)
{
    double value;
    SSC_TRY(read_number(at, &value));
    if (value < 0)
        return reject(at, "is a negative time");
    *part_ns = (isnan(*part_ns) ? 0 : *part_ns) + value * at->in->headers[at->column].unit;
    return SSC_OK;
}

static ssc_status read_setting(const cell *at, ssc_tuning *tuning, int64_t *value)
{
    ssc_tuning_setting setting = (ssc_tuning_setting)(value - tuning->all);
    *value = ssc_parse_setting(setting, at->text);
    return *value != SSC_UNKNOWN
               ? SSC_OK
               : reject(at, ssc_format(at->in->arena, "is not %s",
                                       ssc_say_setting_values(at->in->arena, setting)));
}

static ssc_status read_cell(const cell *at, const ssc_run_field *field, ssc_measured_run *run)
{
    void *target = (char *)run + field->offset;
    switch (field->kind) {
    case SSC_CELL_UNUSED:
        return SSC_OK;
    case SSC_CELL_NAME:
        *(const char **)target = at->text;
        return SSC_OK;
    case SSC_CELL_COUNT:
        return read_whole(at, 1, SSC_MOST_TOKENS, target);
    case SSC_CELL_ZERO_STAGE:
        return read_whole(at, 0, 3, target);
    case SSC_CELL_SWITCH:
        return read_word(at, switch_words, "is not true, false, 1 or 0", target);
    case SSC_CELL_RECOMPUTE:
        return read_recompute(at, target);
    case SSC_CELL_PRECISION:
        return read_precision(at, target);
    case SSC_CELL_SETTING:
        return read_setting(at, &run->tuning, target);
    case SSC_CELL_CUT:
        run->tuning.cut = ssc_parse_cut(at->in->arena, at->text);
        return run->tuning.cut ? SSC_OK
                               : reject(at, "is not each chunk's layers joined by +, as in 4+4+3");
    case SSC_CELL_OUTCOME:
        return read_outcome(at, run);
    case SSC_CELL_MEASURED_PART:
    case SSC_CELL_ESTIMATED_PART:
        return add_part(at, target);
    default:
        return read_amount(at, run, target);
    }
}

/* ---- Rows ---- */

/* A missing part is 0, but without the first, which is compute, the rest are no split. Returns
 * whether that lost any. */
static bool complete_parts(double *parts_ns, size_t count)
{
    bool is_lost = false;
    for (size_t part = 1; part < count; part++) {
        is_lost |= isnan(parts_ns[0]) && !isnan(parts_ns[part]);
        if (isnan(parts_ns[0]) || isnan(parts_ns[part]))
            parts_ns[part] = isnan(parts_ns[0]) ? NAN : 0;
    }
    return is_lost;
}

static ssc_status read_row(const reader *in, const ssc_sheet_row *row, ssc_measured_run *run,
                           ssc_error *error)
{
    run->line = row->line;
    for (size_t column = 0; column < in->sheet.column_count; column++) {
        cell at = {in, row, column, row->cells[column], error};
        if (in->headers[column].field && !ssc_sheet_is_blank(at.text))
            SSC_TRY(read_cell(&at, in->headers[column].field, run));
    }
    bool lost_measured = complete_parts(run->measured_ns, SSC_MEASURED_COUNT);
    bool lost_estimated = complete_parts(run->estimated_ns, SSC_COST_COUNT);
    ssc_warn(in->notes, "parts_without_compute", lost_measured || lost_estimated,
             "Line %" PRId64 " has parts of a%s step but no %s, so those parts were skipped.",
             row->line, lost_measured ? " measured" : "n estimated",
             lost_measured ? "comp" : "FW_COMPUTE");
    return SSC_OK;
}

ssc_status ssc_read_runs(ssc_arena *arena, const char *path, ssc_notes *notes, ssc_runs *runs,
                         ssc_error *error)
{
    *runs = (ssc_runs){.path = ssc_keep(arena, path)};
    notes->source = runs->path;
    reader in = {.arena = arena, .notes = notes};
    ssc_sheet_headers headers = {is_known_header, "DP, TP, PP and time"};
    SSC_TRY(ssc_sheet_read(arena, path, headers, notes, &in.sheet, error));
    SSC_TRY(read_headers(&in, error));
    runs->has_time = has_kind(&in, SSC_CELL_TIME);
    runs->has_total = has_kind(&in, SSC_CELL_TOTAL);
    SSC_EACH(row, in.sheet.rows) {
        ssc_measured_run *run = SSC_PUSH(arena, runs->rows);
        *run = ssc_unknown_run();
        run->number = (int64_t)runs->rows.count;
        SSC_TRY(read_row(&in, row, run, error));
    }
    return SSC_OK;
}
