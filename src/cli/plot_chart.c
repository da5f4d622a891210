#include "cli/plot_chart.h"

#include "cli/arguments.h"

#include <math.h>

const char *cli_text_at(cli_rows of, size_t i, const char *column)
{
    return cli_text(of.table, of.first + i, column);
}

double cli_number_at(cli_rows of, size_t i, const char *column)
{
    double value = NAN;
    ssc_table_real(of.table, of.first + i, ssc_table_find_column(of.table, column), &value);
    return value;
}

cli_rows cli_rows_of(const ssc_run *run, const char *table, size_t chart)
{
    cli_rows found = {ssc_run_table(run, table), 0, 0};
    while (cli_number_at(found, 0, "chart") < (double)chart)
        found.first++;
    while (cli_number_at(found, found.count, "chart") == (double)chart)
        found.count++;
    return found;
}

double cli_tick_for(double top)
{
    double least = top / 9, power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

double cli_chart_header(cairo_t *pen, cli_rows chart, bool draws)
{
    const char *title = cli_text_at(chart, 0, "title"),
               *subtitle = cli_text_at(chart, 0, "subtitle");
    if (draws) {
        cli_write(pen, MARGIN, MARGIN + title_style.size / 2, title, title_style);
        cli_write(pen, MARGIN, MARGIN + title_style.size + 1.5 * GAP, subtitle, remark_style);
    }
    return MARGIN + fmax(cli_text_width(pen, title, title_style),
                         cli_text_width(pen, subtitle, remark_style));
}
