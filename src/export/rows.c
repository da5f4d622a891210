#include "export/excerpt.h"

#include <inttypes.h>

static uint32_t add_row(ssc_track_rows *all, ssc_track_row row)
{
    *SSC_PUSH(all->names.arena, all->rows) = row;
    return (uint32_t)all->rows.count - 1;
}

uint32_t ssc_first_row(ssc_track_rows *all, ssc_event_track track)
{
    ssc_name name = ssc_intern(&all->names, ssc_str_of(track.name));
    if (name == all->first_row.count) {
        track.name = ssc_name_text(&all->names, name);
        uint32_t row = add_row(all, (ssc_track_row){.track = track, .next = SSC_NONE});
        *SSC_PUSH(all->names.arena, all->first_row) = row;
    }
    return all->first_row.at[name];
}

static bool has_room(ssc_track_row *row, ssc_interval time)
{
    while (row->ends_ns.count && SSC_LAST(row->ends_ns) <= time.start_ns)
        row->ends_ns.count--;
    return row->ends_ns.count == 0 || time.end_ns <= SSC_LAST(row->ends_ns);
}

uint32_t ssc_place_in_row(ssc_track_rows *all, uint32_t first_row, const ssc_event *event)
{
    /* Without a limit, events that all overlap each other would take quadratic time. */
    enum { DEEPEST_LOOK = 256 };
    uint32_t number = first_row;
    for (int look = 1; !has_room(&all->rows.at[number], event->time); look++) {
        ssc_track_row full = all->rows.at[number];
        if (full.next == SSC_NONE || look == DEEPEST_LOOK) {
            full.next = add_row(
                all,
                (ssc_track_row){.track = full.track, .order = full.order + 1, .next = SSC_NONE});
            all->rows.at[number].next = full.next;
        }
        number = full.next;
    }
    ssc_track_row *row = &all->rows.at[number];
    *SSC_PUSH(all->names.arena, row->ends_ns) = event->time.end_ns;
    int64_t *total_ns = event->role == SSC_ROLE_COMM ? &row->comm_ns : &row->others_ns;
    *total_ns = ssc_add_capped(*total_ns, ssc_length_ns(event->time));
    return number;
}

const char *ssc_row_name(ssc_arena *arena, const ssc_track_row *row)
{
    const char *use = row->comm_ns > row->others_ns ? "comm"
                      : row->track.is_on_device     ? "device"
                                                    : "host";
    return ssc_format(arena, "%s (%s%s)", use, row->track.name,
                      row->order ? ssc_format(arena, ", overlap %" PRIu32, row->order) : "");
}
