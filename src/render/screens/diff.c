/* The comparison is worded once, as a headline and a few short lists, and then set for the terminal
 * or for a pull request. */
#include "base/words.h"
#include "render/screens/screens.h"
#include "render/short_names.h"

enum { MOST_LINES = 5, LONGEST_MARKDOWN_NAME = 70 };
/* Items that change by less than this share of the step are left to the table. */
#define LEAST_SHARE 0.001
#define LEAST_METRIC_SHARE 0.05

enum { BEFORE, AFTER, CHANGE, VERDICT, NAME, CELL_COUNT };

typedef struct {
    const char *cells[CELL_COUNT];
} line;

typedef struct {
    const char *title, *noun;
    SSC_VEC(line) lines;
    const char *footnote; /* or NULL */
} section;

typedef SSC_VEC(section) sections;

static const char *say_signed(ssc_arena *arena, double value, const char *text)
{
    return value > 0 ? ssc_format(arena, "+%s", text) : text;
}

static const char *say_known_time(ssc_arena *arena, double ns)
{
    return isnan(ns) ? "-" : ssc_say_time(arena, ns);
}

static const char *say_known_bytes(ssc_arena *arena, int64_t bytes)
{
    return bytes == SSC_UNKNOWN ? "-" : ssc_say_bytes(arena, (double)bytes);
}

static const char *say_peak(ssc_arena *arena, const ssc_diff_memory_row *peak)
{
    double share = (double)peak->change_bytes / (double)peak->before_bytes;
    if (peak->change_bytes == 0)
        return ssc_format(arena, "No change: peak memory is %s in both runs",
                          say_known_bytes(arena, peak->after_bytes));
    return ssc_format(
        arena, "Peak memory is %s %s (%s): from %s to %s",
        say_known_bytes(arena, ssc_abs(peak->change_bytes)), share > 0 ? "higher" : "lower",
        say_signed(arena, share, ssc_say_share(arena, share)),
        say_known_bytes(arena, peak->before_bytes), say_known_bytes(arena, peak->after_bytes));
}

static const char *say_headline(ssc_arena *arena, const ssc_tables *tables)
{
    const ssc_diff_row *step = SSC_AT(tables->diff, 0);
    if (!step->verdict && tables->diff_memory.count)
        return say_peak(arena, tables->diff_memory.at);
    const char *verdict = step->verdict;
    double before_ns = ssc_number(step->before_ns);
    double change_ns = ssc_number(step->change_ns);
    const char *before = say_known_time(arena, before_ns);
    const char *after = say_known_time(arena, ssc_number(step->after_ns));
    if (!verdict)
        return "Step times cannot be compared: the profiles have no comparable steps";
    if (strcmp(verdict, "same") == 0)
        return ssc_format(arena, "No change: a step takes %s in both runs", after);
    if (strcmp(verdict, "noise") == 0)
        return ssc_format(arena, "No clear change: a step went from %s to %s, within noise of %s",
                          before, after, ssc_say_time(arena, ssc_number(step->noise_ns)));
    return ssc_format(
        arena, "A step is %s %s (%s): from %s to %s", ssc_say_time(arena, fabs(change_ns)), verdict,
        say_signed(arena, change_ns, ssc_say_share(arena, change_ns / before_ns)), before, after);
}

static const char *say_run(ssc_arena *arena, const ssc_diff_runs_row *row)
{
    double ranks = ssc_number(row->ranks), steps = ssc_number(row->steps);
    ssc_text text = {.arena = arena};
    ssc_text_printf(&text, "%s: %s", row->path, row->format);
    if (ranks > 0)
        ssc_text_printf(&text, ", %s", ssc_say_count(arena, (int64_t)ranks, "rank"));
    if (row->layout)
        ssc_text_printf(&text, " (%s)", row->layout);
    if (row->device)
        ssc_text_printf(&text, " on %s", row->device);
    if (!isnan(steps))
        ssc_text_printf(&text, ", %s", ssc_say_count(arena, (int64_t)steps, "step"));
    return ssc_text_string(&text);
}

static line line_of_times(ssc_arena *arena, const char *name, const int64_t *times_ns,
                          const char *verdict)
{
    double change_ns = ssc_number(times_ns[CHANGE]);
    return (line){{say_known_time(arena, ssc_number(times_ns[BEFORE])),
                   say_known_time(arena, ssc_number(times_ns[AFTER])),
                   say_signed(arena, change_ns, say_known_time(arena, change_ns)), verdict,
                   ssc_printable(arena, name)}};
}
#define LINE_OF(arena, row)                                                         \
    line_of_times(arena, (row)->name,                                               \
                  (int64_t[]){(row)->before_ns, (row)->after_ns, (row)->change_ns}, \
                  (row)->verdict)

static section list_parts(ssc_arena *arena, const ssc_diff_rows *parts)
{
    section list = {"Where the change is", "part", {0}, NULL};
    for (size_t row = 1; row < parts->count; row++) {
        const char *verdict = parts->at[row].verdict;
        if (verdict && strcmp(verdict, "same") != 0)
            *SSC_PUSH(arena, list.lines) = LINE_OF(arena, &parts->at[row]);
    }
    return list;
}

static void add_footnote(ssc_arena *arena, section *list, size_t left_out, const char *table)
{
    if (left_out)
        list->footnote = ssc_format(arena, "%zu more in --table %s", left_out, table);
}

static void shorten_names(ssc_arena *arena, section *list, size_t width)
{
    const char **names = SSC_NEW(arena, const char *, list->lines.count);
    for (size_t i = 0; i < list->lines.count; i++)
        names[i] = list->lines.at[i].cells[NAME];
    ssc_shorten_names(arena, names, list->lines.count, width);
    for (size_t i = 0; i < list->lines.count; i++)
        list->lines.at[i].cells[NAME] = names[i];
}

static section list_items(ssc_arena *arena, const ssc_tables *tables, const char *title,
                          const char *kind)
{
    const ssc_diff_items_rows *items = &tables->diff_items;
    double least_ns = LEAST_SHARE * ssc_number(SSC_AT(tables->diff, 0)->before_ns);
    section list = {title, kind, {0}, NULL};
    size_t count = 0;
    for (size_t row = 0; row < items->count; row++) {
        if (!ssc_same_text(items->at[row].kind, kind))
            continue;
        count++;
        bool matters = !ssc_same_text(items->at[row].verdict, "noise") &&
                       !(fabs(ssc_number(items->at[row].change_ns)) < least_ns);
        if (matters && list.lines.count < MOST_LINES)
            *SSC_PUSH(arena, list.lines) = LINE_OF(arena, &items->at[row]);
    }
    add_footnote(arena, &list, count - list.lines.count, "diff_items");
    return list;
}

static section list_metrics(ssc_arena *arena, const ssc_diff_metrics_rows *metrics)
{
    bool is_per_step = ssc_same_text(SSC_AT(*metrics, 0)->per, "step");
    section list = {
        is_per_step ? "Runtime metrics, for one step" : "Runtime metrics", "metric", {0}, NULL};
    for (size_t row = 0; row < metrics->count && list.lines.count < (size_t)2 * MOST_LINES; row++) {
        double share = metrics->at[row].change;
        if (!(fabs(share) < LEAST_METRIC_SHARE))
            *SSC_PUSH(arena, list.lines) =
                (line){{ssc_say_in_unit(arena, metrics->at[row].before, metrics->at[row].unit),
                        ssc_say_in_unit(arena, metrics->at[row].after, metrics->at[row].unit),
                        isnan(share) ? "-" : say_signed(arena, share, ssc_say_share(arena, share)),
                        metrics->at[row].verdict, ssc_printable(arena, metrics->at[row].name)}};
    }
    add_footnote(arena, &list, metrics->count - list.lines.count, "diff_metrics");
    return list;
}

static section list_memory(ssc_arena *arena, const ssc_diff_memory_rows *sites)
{
    section list = {"Memory at the peak", "site", {0}, NULL};
    for (size_t i = 0; i < sites->count && list.lines.count <= MOST_LINES; i++) {
        const ssc_diff_memory_row *row = &sites->at[i];
        if (i && (double)ssc_max(row->before_bytes, row->after_bytes) <
                     LEAST_SHARE * (double)sites->at->before_bytes)
            continue;
        const char *name =
            row->detail ? ssc_format(arena, "%s: %s", row->name, row->detail) : row->name;
        *SSC_PUSH(arena, list.lines) = (line){
            {say_known_bytes(arena, row->before_bytes), say_known_bytes(arena, row->after_bytes),
             say_signed(arena, (double)row->change_bytes,
                        say_known_bytes(arena, row->change_bytes)),
             row->verdict, ssc_printable(arena, name)}};
    }
    add_footnote(arena, &list, sites->count - list.lines.count, "diff_memory");
    return list;
}

static sections list_changes(ssc_arena *arena, const ssc_tables *tables, size_t name_width)
{
    section all[] = {
        list_parts(arena, &tables->diff),
        list_items(arena, tables, "Steps with comparable batches", "batch"),
        list_items(arena, tables, "Kernels", "kernel"),
        list_items(arena, tables, "Operators", "operator"),
        list_items(arena, tables, "Modules", "module"),
        list_items(arena, tables, "Annotations", "annotation"),
        list_items(arena, tables, "Exposed communication", "collective"),
        list_memory(arena, &tables->diff_memory),
        list_metrics(arena, &tables->diff_metrics),
        list_items(arena, tables, "New and resolved findings, and their cost", "finding"),
    };
    sections filled = {0};
    for (size_t i = 0; i < SSC_COUNT(all); i++)
        if (all[i].lines.count)
            *SSC_PUSH(arena, filled) = all[i];
    SSC_EACH(list, filled)
        shorten_names(arena, list, name_width);
    return filled;
}

static line headings_of(const section *list)
{
    return (line){{"before", "after", "change", "", list->noun}};
}

/* ---- The terminal ---- */

enum {
    NUMBER_WIDTH = 9,
    VERDICT_WIDTH = 9,
    NAME_COLUMN = 3 * (NUMBER_WIDTH + 1) + 2 + VERDICT_WIDTH
};

static void put_text_line(ssc_output *out, const char *style, const line *shown)
{
    ssc_style_on(out, style);
    for (int cell = BEFORE; cell <= CHANGE; cell++)
        ssc_put_fitted(out, shown->cells[cell], NUMBER_WIDTH + 1, true);
    ssc_put(out, "  ");
    ssc_put_fitted(out, shown->cells[VERDICT], VERDICT_WIDTH, false);
    ssc_put(out, shown->cells[NAME]);
    ssc_style_off(out, style);
    ssc_put(out, "\n");
}

static void put_text_section(ssc_output *out, const section *list)
{
    line headings = headings_of(list);
    ssc_put_section(out, "%s", list->title);
    put_text_line(out, SSC_DIM, &headings);
    SSC_EACH(shown, list->lines)
        put_text_line(out, strcmp(shown->cells[VERDICT], "noise") == 0 ? SSC_DIM : SSC_PLAIN,
                      shown);
    if (list->footnote)
        ssc_put_paragraph(out, SSC_DIM, "%s", list->footnote);
}

void ssc_put_diff_text(ssc_output *out, const ssc_tables *tables)
{
    const ssc_diff_runs_rows *runs = &tables->diff_runs;
    ssc_put_heading(out, "%s", say_headline(out->arena, tables));
    SSC_EACH(row, *runs) {
        ssc_putf(out, "  %-8s", row->side);
        ssc_put_wrapped(out, SSC_PLAIN, 10, say_run(out->arena, row));
    }
    size_t room = out->width > NAME_COLUMN + 16 ? out->width - NAME_COLUMN : 16;
    sections changes = list_changes(out->arena, tables, room);
    SSC_EACH(list, changes)
        put_text_section(out, list);
}

/* ---- Markdown ---- */

static void put_markdown_line(ssc_output *out, const line *shown)
{
    ssc_put(out, "| ");
    ssc_put_markdown_text(out, shown->cells[NAME]);
    for (int cell = BEFORE; cell <= VERDICT; cell++)
        ssc_putf(out, " | %s", shown->cells[cell]);
    ssc_put(out, " |\n");
}

void ssc_put_diff_markdown(ssc_output *out, const ssc_tables *tables)
{
    const ssc_diff_runs_rows *runs = &tables->diff_runs;
    ssc_putf(out, "## %s\n\n", say_headline(out->arena, tables));
    SSC_EACH(row, *runs) {
        ssc_putf(out, "- **%s** ", row->side);
        ssc_put_markdown_text(out, ssc_printable(out->arena, say_run(out->arena, row)));
        ssc_put(out, "\n");
    }
    sections changes = list_changes(out->arena, tables, LONGEST_MARKDOWN_NAME);
    SSC_EACH(list, changes) {
        line headings = headings_of(list);
        ssc_putf(out, "\n### %s\n\n", list->title);
        put_markdown_line(out, &headings);
        ssc_put(out, "|---|--:|--:|--:|---|\n");
        SSC_EACH(shown, list->lines)
            put_markdown_line(out, shown);
        if (list->footnote)
            ssc_putf(out, "\n%s\n", list->footnote);
    }
}
