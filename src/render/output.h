/* Buffered output, and what the renderers share. */
#ifndef SSC_RENDER_OUTPUT_H
#define SSC_RENDER_OUTPUT_H

#include "base/text.h"
#include "results/tables.h"

typedef struct {
    ssc_arena *arena;
    ssc_text buffer;
    ssc_write_fn *write;
    void *context;
    bool failed;
    size_t width; /* in terminal columns */
    bool color;
} ssc_output;

/* For a file: no colour, and no width. */
static inline ssc_output ssc_output_to(ssc_arena *arena, ssc_write_fn *write, void *context)
{
    return (ssc_output){
        .arena = arena, .buffer = {.arena = arena}, .write = write, .context = context};
}

void ssc_put(ssc_output *out, const char *text);
void ssc_put_bytes(ssc_output *out, const char *bytes, size_t size_bytes);
SSC_PRINTF(2) void ssc_putf(ssc_output *out, const char *format, ...);
void ssc_put_repeated(ssc_output *out, const char *text, size_t count);
void ssc_flush(ssc_output *out);

/* A number in full, as JSON and CSV give it, whatever the locale. The cell must not be null. */
void ssc_put_number(ssc_output *out, const ssc_table *table, size_t row, size_t column);

/* Text as a cell of CSV, quoted if need be. */
void ssc_put_csv_text(ssc_output *out, const char *text);
void ssc_put_csv_cell(ssc_output *out, const ssc_table *table, size_t row, size_t column);
/* Its header and its rows. */
void ssc_put_csv_table(ssc_output *out, const ssc_table *table);

/* For people: a cell in a readable unit, with control characters escaped; "-" if null. */
const char *ssc_readable_cell(ssc_arena *arena, const ssc_table *table, size_t row, size_t column);
/* For people: a column's name without its unit. */
const char *ssc_readable_heading(ssc_arena *arena, const ssc_column *column);
/* Where the character that holds byte `at` begins: a place at which text may be cut. */
size_t ssc_character_start(const char *text, size_t at);
/* Appends a character, or its escape if it is a control character. */
void ssc_text_add_printable(ssc_text *text, uint32_t code_point);
/* The text with its control characters written as escapes. */
const char *ssc_printable(ssc_arena *arena, const char *text);

/* So that nothing in it becomes markup. It must be printable. */
void ssc_put_markdown_text(ssc_output *out, const char *text);

enum { SSC_MOST_SHOWN = 24 };

typedef void ssc_screen_fn(ssc_output *out, const ssc_tables *tables);

/* What a command shows unless the user chooses tables. */
typedef struct {
    const char *shown[SSC_MOST_SHOWN]; /* the first is the one that CSV gives */
    const char *also_in_json[SSC_MOST_SHOWN];
    /* For people, in place of the grids of `shown`; findings and diagnostics follow. Or NULL. */
    ssc_screen_fn *put_text, *put_markdown;
    /* What people are told when there is no finding; if this is NULL, they are told nothing. */
    const char *(*say_no_findings)(ssc_arena *arena, const ssc_tables *tables);
    bool is_receipt; /* the answer is in a file, so nothing follows `put_text` */
} ssc_contents;

/* What to show. */
typedef struct {
    SSC_VEC(const ssc_table *) tables;
    const ssc_tables *all;
    const char *command;
    const ssc_contents *contents;
    bool is_chosen; /* by the user, who then gets every row */
} ssc_page;

/* For people: a finding that details another is told as part of that one. */
typedef SSC_VEC(ssc_findings_row) ssc_told_findings;
ssc_told_findings ssc_fold_details(ssc_arena *arena, const ssc_findings_rows *findings);

/* Whether it is `findings` or `diagnostics`, which come with every command. */
bool ssc_is_prose(const ssc_table *table);

void ssc_render_json(ssc_output *out, const ssc_page *page);
void ssc_render_csv(ssc_output *out, const ssc_page *page);
void ssc_render_markdown(ssc_output *out, const ssc_page *page);
void ssc_render_text(ssc_output *out, const ssc_page *page);
void ssc_render_html(ssc_output *out, const ssc_page *page);
void ssc_render_openmetrics(ssc_output *out, const ssc_page *page);

/* Checks the view and, if there is a `write`, renders it. `page` needs `all`, `command` and
 * `contents`. */
SSC_CHECKED ssc_status ssc_render_view(ssc_arena *arena, ssc_page page, const ssc_view *view,
                                       ssc_write_fn *write, void *context, ssc_error *error);

/* For those who write JSON of another shape than tables. */

/* Appends `text` as a string, in quotes. It is valid UTF-8 and safe on a terminal. */
void ssc_text_add_json(ssc_text *json, const char *text);

/* The rows of each worker's latest report, for the renderers that show only those. */

/* Rows from `first` up to `end`. */
typedef struct {
    size_t first, end;
} ssc_row_range;

typedef struct {
    const char *worker;    /* or NULL */
    ssc_row_range reports; /* all of the worker's, in metric_reports */
    size_t report_row;     /* the latest of them */
    ssc_row_range metrics, percentiles, counters;
} ssc_latest;
typedef SSC_VEC(ssc_latest) ssc_latest_list;

ssc_latest_list ssc_find_latest(ssc_arena *arena, const ssc_tables *tables);

/* The rows of metric_percentiles that belong to a row of metrics. `rest` starts as the worker's
 * percentiles, and is advanced; so ask for its metrics in order. */
ssc_row_range ssc_take_percentiles(const ssc_tables *tables, size_t metric_row,
                                   ssc_row_range *rest);

#endif
