/* The framework events' total time, by category and name. */
#include "analysis/system/system.h"

typedef struct {
    const char *category, *name;
    int64_t calls, total_ns;
} total;

static int compare_totals(const void *a, const void *b)
{
    const total *x = a, *y = b;
    int order = SSC_COMPARE(y->total_ns, x->total_ns);
    order = order ? order : ssc_natural_compare(x->category, y->category);
    return order ? order : ssc_natural_compare(x->name, y->name);
}

void ssc_add_up_framework_events(ssc_system *system)
{
    const ssc_names *names = &system->facts->names;
    ssc_names keys = {.arena = system->scratch};
    SSC_VEC(total) totals = {0};
    SSC_EACH(event, system->facts->events) {
        ssc_name key = SSC_INTERN_TUPLE(&keys, event->category, event->name);
        if (key == totals.count)
            *SSC_PUSH(system->scratch, totals) =
                (total){.category = ssc_name_text(names, event->category),
                        .name = ssc_name_text(names, event->name)};
        total *own = &totals.at[key];
        own->calls++;
        own->total_ns = ssc_add_capped(own->total_ns, ssc_length_ns(event->time));
    }
    SSC_SORT(totals, compare_totals);
    SSC_EACH(each, totals)
        SSC_ADD(system->analysis->tables, framework_time, .process = each->category,
                .name = each->name, .calls = each->calls, .total_ns = each->total_ns);
}
