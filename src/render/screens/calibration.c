/* The screen of calibrate: the errors, the constants that the runs settled, the rest by name. */
#include "render/screens/screens.h"

#define ssc_determined_columns(X) \
    X(TEXT, name, NULL)           \
    X(REAL, value, NULL) X(REAL, low, NULL) X(REAL, high, NULL) X(REAL, usual, NULL)
SSC_RESULT(determined);

static double to_three_digits(double value)
{
    double scale = value > 0 ? pow(10, 2 - floor(log10(value))) : 1;
    return round(value * scale) / scale;
}

void ssc_put_calibration(ssc_output *out, const ssc_tables *tables)
{
    ssc_put_heading(out, "%s", tables->calibration.any.schema->title);
    ssc_put_grid(out, &tables->calibration.any, SIZE_MAX);

    ssc_table grid = ssc_table_of(out->arena, *ssc_determined_schema());
    ssc_text others = {.arena = out->arena};
    bool has_variants = false;
    SSC_EACH(row, tables->constants) {
        if (row->variant)
            has_variants = true;
        else if (!row->determined)
            ssc_text_add_item(&others, ", ", "%s", row->name);
        else
            ssc_table_add(&grid, &SSC_ROW(determined, .name = row->name,
                                          .value = to_three_digits(row->value),
                                          .low = to_three_digits(row->low),
                                          .high = to_three_digits(row->high),
                                          .usual = to_three_digits(row->usual)));
    }
    ssc_put_section(out, "Constants that the runs determine");
    if (grid.count)
        ssc_put_grid(out, &grid, SIZE_MAX);
    else
        ssc_put_paragraph(out, SSC_PLAIN, "None: measure layouts that differ more.");
    if (has_variants)
        ssc_put_paragraph(out, SSC_DIM, "--table constants has each variant's own.");
    if (others.count) {
        ssc_put_section(out, "Constants that the runs cannot determine");
        ssc_put_paragraph(out, SSC_DIM, "%s", ssc_text_string(&others));
    }
}
