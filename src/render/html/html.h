/* The HTML page: the sources in web/, which the build inlines, around the tables as JSON. All that
 * is seen is made in the browser; web/src/data/ reads what is written here. */
#ifndef SSC_RENDER_HTML_H
#define SSC_RENDER_HTML_H

#include "render/output.h"

/* From cmake/embed_page.cmake: what comes before the data, and after it. */
extern const char ssc_html_head[], ssc_html_tail[];

/* As much of a table as a page has room for. */
typedef struct {
    const ssc_table *table;
    SSC_VEC(size_t) rows;
    bool is_rounded; /* reals, and integers that have a unit, keep four significant digits */
    size_t size_bytes;
} ssc_table_excerpt;

/* One for each table, which together take about `room_bytes` at most. Small tables stay whole. */
ssc_table_excerpt *ssc_fit_tables(ssc_arena *arena, const ssc_table *const *tables, size_t count,
                                  size_t room_bytes);

/* These write JSON that cannot end the element that it is in. NULL is null. */
void ssc_put_html_string(ssc_output *out, const char *text);
void ssc_put_excerpt(ssc_output *out, const ssc_table_excerpt *excerpt);

#endif
