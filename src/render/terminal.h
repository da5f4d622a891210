/* Text for a terminal of known width. */
#ifndef SSC_RENDER_TERMINAL_H
#define SSC_RENDER_TERMINAL_H

#include "render/output.h"

/* SGR parameters. */
#define SSC_PLAIN NULL
#define SSC_BOLD "1"
#define SSC_DIM "2"
#define SSC_RED "31"
#define SSC_GREEN "32"
#define SSC_YELLOW "33"

/* Of what stands under a heading, in columns. */
enum { SSC_INDENT = 2 };

void ssc_style_on(ssc_output *out, const char *style);
void ssc_style_off(ssc_output *out, const char *style);

/* In terminal columns. */
size_t ssc_text_width(const char *text);
/* The text itself if it fits, and else its start with an ellipsis. */
const char *ssc_cut_text(ssc_arena *arena, const char *text, size_t most_width);
/* Pads to `width`, or cuts to it with an ellipsis. */
void ssc_put_fitted(ssc_output *out, const char *text, size_t width, bool to_the_right);
/* The same without padding. */
void ssc_put_cut(ssc_output *out, const char *text, size_t most_width);
/* Continues a line that has reached column `indent`, wraps under that column, and ends the line. */
void ssc_put_wrapped(ssc_output *out, const char *style, size_t indent, const char *text);
SSC_PRINTF(2) void ssc_put_heading(ssc_output *out, const char *format, ...);
/* A blank line, then a heading. */
SSC_PRINTF(2) void ssc_put_section(ssc_output *out, const char *format, ...);
/* Indented and wrapped, as text under a heading is. */
SSC_PRINTF(3) void ssc_put_paragraph(ssc_output *out, const char *style, const char *format, ...);

/* Shows at most `most_rows`, and no column that is all unknown or all zero time. */
void ssc_put_grid(ssc_output *out, const ssc_table *table, size_t most_rows);
/* Whether its grid would show nothing beyond the first column. */
bool ssc_has_only_keys(const ssc_table *table);

#endif
