/* Memory over a history, stacked by site. It goes by events, since a history may stand still for
 * minutes. */
#include "analysis/chart/chart.h"
#include "analysis/memory/memory.h"

/* Where every event is there, a level holds until the next. */
static void draw_series(ssc_chart *chart, ssc_chart_series series,
                        const ssc_memory_sample_list *samples, const double *bytes,
                        double unit_bytes)
{
    bool has_all = SSC_LAST(*samples).event - samples->at->event < samples->count;
    for (size_t i = 0; i < samples->count; i++)
        for (int later = 0; later <= has_all && !isnan(bytes[i]); later++)
            ssc_chart_point(chart, series,
                            (double)samples->at[i].event - samples->at->event + later,
                            bytes[i] / unit_bytes, NAN, NULL);
}

void ssc_chart_memory(const ssc_analysis *analysis, const ssc_device_memories *all,
                      const ssc_device_memory *own)
{
    ssc_arena *arena = analysis->arena;
    const ssc_allocator *from = own->allocator;
    const ssc_memory_sample_list *samples = &from->samples;
    if (samples->count < 2)
        return;
    double unit_bytes = (double)from->peak_bytes >= 1e9 ? 1e9 : 1e6;
    ssc_chart chart = ssc_chart_begin(
        analysis->tables,
        (ssc_chart_labels){
            .kind = "memory",
            .title = ssc_format(arena, "Memory of %s", ssc_say_whose(arena, all, own)),
            .subtitle = ssc_format(arena, "The peak is %s%s%s",
                                   ssc_say_bytes(arena, (double)from->peak_bytes),
                                   from->basis == SSC_FROM_CHANGES ? " over an unknown start"
                                   : from->bands.count ? ". The sites that hold it are stacked"
                                                       : "",
                                   from->failure ? ". A request failed" : ""),
            .axis = unit_bytes == 1e9 ? "GB" : "MB",
            .slot = "Allocations and frees",
            .scale = "linear"});
    double *bytes = SSC_NEW(arena, double, samples->count), most_left_bytes = 0;
    SSC_EACH(band, from->bands) {
        for (size_t i = 0; i < samples->count; i++)
            bytes[i] += band->live_bytes.at[i];
        draw_series(&chart,
                    (ssc_chart_series){band->site, "area",
                                       ssc_series_color((size_t)(band - from->bands.at))},
                    samples, bytes, unit_bytes);
    }
    for (size_t i = 0; i < samples->count; i++) {
        most_left_bytes = fmax(most_left_bytes, samples->at[i].live_bytes - bytes[i]);
        bytes[i] = samples->at[i].live_bytes;
    }
    if (most_left_bytes > (double)from->peak_bytes / 1000)
        draw_series(
            &chart,
            (ssc_chart_series){from->bands.count ? "Other sites" : "Live", "area", "#c4c4ca"},
            samples, bytes, unit_bytes);
    for (size_t i = 0; i < samples->count; i++)
        bytes[i] = samples->at[i].reserved_bytes;
    draw_series(&chart, (ssc_chart_series){"Reserved", "line", "#77777f"}, samples, bytes,
                unit_bytes);
}
