/* The screen of calibrate: the errors, the constants that the runs settled, the rest by name. */
#include "render/screens/screens.h"
#include "table/declare.h"

static const ssc_column constants[] = {
    TEXT("name", NULL), REAL("value", NULL), REAL("low", NULL),
    REAL("high", NULL), REAL("usual", NULL),
};
static const ssc_schema shown = SCHEMA(constants, "Constants that the runs determine");

static ssc_cell to_three_digits(const ssc_table *table, size_t row, const char *column)
{
    double value = ssc_number_at(table, row, column);
    double scale = value > 0 ? pow(10, 2 - floor(log10(value))) : 1;
    return ssc_real(round(value * scale) / scale);
}

void ssc_put_calibration(ssc_output *out, const ssc_tables *tables)
{
    const ssc_table *errors = ssc_table_in(tables, "calibration"),
                    *table = ssc_table_in(tables, "constants");
    ssc_put_heading(out, "%s", errors->schema->title);
    ssc_put_grid(out, errors, SIZE_MAX);

    ssc_table grid = ssc_table_of(out->arena, &shown);
    ssc_text others = {.arena = out->arena};
    bool has_variants = false;
    for (size_t row = 0; row < table->row_count; row++) {
        const char *name = ssc_text_at(table, row, "name");
        if (ssc_text_at(table, row, "variant"))
            has_variants = true;
        else if (ssc_number_at(table, row, "determined") == 0)
            ssc_text_add_item(&others, ", ", "%s", name);
        else
            SSC_ROW(&grid, ssc_string(name), to_three_digits(table, row, "value"),
                    to_three_digits(table, row, "low"), to_three_digits(table, row, "high"),
                    to_three_digits(table, row, "usual"));
    }
    ssc_put_section(out, "%s", shown.title);
    if (grid.row_count)
        ssc_put_grid(out, &grid, SIZE_MAX);
    else
        ssc_put_paragraph(out, SSC_PLAIN, "None: measure layouts that differ more.");
    if (has_variants)
        ssc_put_paragraph(out, SSC_DIM, "--table constants has each variant's own.");
    if (others.count) {
        ssc_put_section(out, "Constants that they cannot determine");
        ssc_put_paragraph(out, SSC_DIM, "%s", ssc_text_string(&others));
    }
}
