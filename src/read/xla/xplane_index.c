/* The first pass over an XPlane file. Field numbers are those of xplane.proto. */
#include "base/number.h"
#include "read/xla/xplane.h"

#include <inttypes.h>

enum { SPACE_PLANE = 1, SPACE_ERROR, SPACE_WARNING, SPACE_HOST };
enum { PLANE_NAME = 2, PLANE_LINE, PLANE_EVENT_TYPE, PLANE_STAT_TYPE, PLANE_STAT };
enum { LINE_ID = 1, LINE_NAME, LINE_TIMESTAMP };
enum { ENTRY_KEY = 1, ENTRY_VALUE };
enum { TYPE_NAME = 2, TYPE_SHORT_NAME = 4, TYPE_STAT };
enum {
    STAT_ID = 1,
    STAT_DOUBLE,
    STAT_UNSIGNED,
    STAT_SIGNED,
    STAT_TEXT,
    STAT_BYTES,
    STAT_REFERENCE
};

/* Longer stats of an event type are source stacks and the like. */
enum { LONGEST_SHARED_STAT_BYTES = 256 };

typedef struct {
    ssc_xla *xla;
    ssc_pb_stream *stream;
    ssc_xplane plane;
    /* Stats wait here, as they were written, for the table that names them. */
    ssc_text own_stats, shared_stats;
} plane_reader;

/* ---- Stats ---- */

static const ssc_xstat_type *stat_type(const ssc_xplane *plane, uint64_t id)
{
    uint32_t index = ssc_map_get(&plane->stat_type_of_id, (int64_t)id);
    return index != SSC_NONE ? &plane->stat_types.at[index] : NULL;
}

/* Returns the stat's type, or NULL. */
static const ssc_xstat_type *split_stat(const ssc_xplane *plane, ssc_str record,
                                        ssc_pb_field *value)
{
    uint64_t id = 0;
    *value = (ssc_pb_field){.bytes = {"", 0}};
    for (ssc_pb_field field; ssc_pb_next(&record, &field);) {
        if (field.number == STAT_ID)
            id = field.value;
        else
            *value = field;
    }
    return stat_type(plane, id);
}

static ssc_name text_of(ssc_xla *xla, const ssc_xplane *plane, const ssc_pb_field *value)
{
    if (value->number != STAT_REFERENCE)
        return ssc_intern(&xla->names, value->bytes);
    const ssc_xstat_type *text = stat_type(plane, value->value);
    return text ? text->name : 0;
}

static int64_t number_of(const ssc_xla *xla, const ssc_xplane *plane, const ssc_pb_field *value)
{
    const ssc_xstat_type *text =
        value->number == STAT_REFERENCE ? stat_type(plane, value->value) : NULL;
    if (text)
        return ssc_parse_integer(ssc_xla_str(xla, text->name));
    return value->has_payload ? ssc_parse_integer(value->bytes) : (int64_t)value->value;
}

bool ssc_xplane_stat(ssc_xla *xla, const ssc_xplane *plane, ssc_str record, ssc_xstat *stat)
{
    ssc_pb_field value;
    const ssc_xstat_type *type = split_stat(plane, record, &value);
    if (!type || type->stat == SSC_XLA_STAT_COUNT)
        return false;
    *stat =
        (ssc_xstat){type->stat, type->stat >= SSC_XLA_FIRST_TEXT ? text_of(xla, plane, &value)
                                                                 : number_of(xla, plane, &value)};
    return true;
}

static void put_aside(ssc_text *stats, ssc_str record)
{
    ssc_text_add(stats, (ssc_str){(const char *)&record.size, sizeof record.size});
    ssc_text_add(stats, record);
}

static ssc_str take_back(const ssc_text *stats, size_t *offset)
{
    ssc_str record = {stats->at + *offset + sizeof record.size, 0};
    memcpy(&record.size, stats->at + *offset, sizeof record.size);
    *offset += sizeof record.size + record.size;
    return record;
}

static void decode_shared_stats(plane_reader *reader)
{
    ssc_xplane *plane = &reader->plane;
    size_t offset = 0;
    SSC_EACH(type, plane->event_types) {
        type->first_stat = (uint32_t)plane->shared_stats.count;
        /* Every event of the type goes through them, so each kind is kept once. */
        bool is_kept[SSC_XLA_STAT_COUNT] = {0};
        for (uint32_t i = 0; i < type->stat_count; i++) {
            ssc_xstat stat;
            ssc_str record = take_back(&reader->shared_stats, &offset);
            if (ssc_xplane_stat(reader->xla, plane, record, &stat) && !is_kept[stat.stat]) {
                is_kept[stat.stat] = true;
                *SSC_PUSH(reader->xla->arena, plane->shared_stats) = stat;
            }
        }
        type->stat_count = (uint32_t)plane->shared_stats.count - type->first_stat;
    }
}

/* False if the plane has no stat of that name. */
static bool find_own(const plane_reader *reader, const char *name, ssc_pb_field *value)
{
    for (size_t offset = 0; offset < reader->own_stats.count;) {
        const ssc_xstat_type *type =
            split_stat(&reader->plane, take_back(&reader->own_stats, &offset), value);
        if (type && ssc_str_is(ssc_xla_str(reader->xla, type->name), name))
            return true;
    }
    return false;
}

static int64_t own_number(const plane_reader *reader, const char *name, int64_t fallback)
{
    ssc_pb_field value;
    return find_own(reader, name, &value) ? number_of(reader->xla, &reader->plane, &value)
                                          : fallback;
}

static const char *own_text(const plane_reader *reader, const char *name)
{
    ssc_pb_field value;
    ssc_name text =
        find_own(reader, name, &value) ? text_of(reader->xla, &reader->plane, &value) : 0;
    return text ? ssc_name_text(&reader->xla->names, text) : NULL;
}

/* Only recent profilers name a GPU's model. */
static const char *model_of(const plane_reader *reader)
{
    const char *model = own_text(reader, "device_type_string");
    model = model ? model : own_text(reader, "gpu_device_name");
    if (model || reader->plane.hardware == SSC_XLA_TPU)
        return model ? model : "TPU";
    const char *vendor = own_text(reader, "device_vendor");
    int64_t major = own_number(reader, "compute_cap_major", 0);
    ssc_text text = {.arena = reader->xla->arena};
    ssc_text_printf(&text, "%s%sGPU", vendor ? vendor : "", vendor ? " " : "");
    if (major > 0)
        ssc_text_printf(&text, " (capability %" PRId64 ".%" PRId64 ")", major,
                        own_number(reader, "compute_cap_minor", 0));
    return ssc_text_string(&text);
}

/* Where two cores act as one, the device is the chip. */
static int64_t global_id_of(const plane_reader *reader)
{
    enum { GLOBAL_CHIP = 5, GLOBAL_CORE = 6 };
    ssc_pb_field details;
    if (!find_own(reader, "core_details", &details))
        return SSC_UNKNOWN;
    bool is_chip = own_number(reader, "has_megacore", 0) > 0;
    return (int64_t)ssc_pb_get(details.bytes, is_chip ? GLOBAL_CHIP : GLOBAL_CORE).value;
}

/* ---- Tables ---- */

/* From "jit_f(12190760917235803885)": all 64 bits are used. */
static int64_t program_id_in(ssc_str name)
{
    uint64_t id = 0;
    for (size_t i = 0; i < name.size; i++)
        id = name.at[i] == '('          ? 0
             : ssc_is_digit(name.at[i]) ? id * 10 + (uint64_t)(name.at[i] - '0')
                                        : id;
    return (int64_t)id;
}

static void read_program(ssc_xla *xla, ssc_str type)
{
    int64_t program_id = program_id_in(ssc_pb_get(type, TYPE_NAME).bytes);
    for (ssc_pb_field field; ssc_pb_next(&type, &field);)
        if (field.number == TYPE_STAT)
            ssc_hlo_add_program(&xla->programs, program_id,
                                ssc_pb_get(field.bytes, STAT_BYTES).bytes);
}

static void read_event_type(plane_reader *reader, ssc_str entry)
{
    ssc_xla *xla = reader->xla;
    ssc_xplane *plane = &reader->plane;
    ssc_str record = ssc_pb_get(entry, ENTRY_VALUE).bytes;
    if (ssc_str_is(ssc_xla_str(xla, plane->name), "/host:metadata")) {
        read_program(xla, record);
        return;
    }
    ssc_xevent_type type = {0};
    for (ssc_pb_field field; ssc_pb_next(&record, &field);) {
        if (field.number == TYPE_NAME) {
            type.name = ssc_intern(&xla->names, field.bytes);
        } else if (field.number == TYPE_SHORT_NAME) {
            type.short_name = ssc_intern(&xla->names, field.bytes);
        } else if (field.number == TYPE_STAT && field.bytes.size <= LONGEST_SHARED_STAT_BYTES) {
            put_aside(&reader->shared_stats, field.bytes);
            type.stat_count++;
        }
    }
    *ssc_map_at(&plane->event_type_of_id, (int64_t)ssc_pb_get(entry, ENTRY_KEY).value) =
        (uint32_t)plane->event_types.count;
    *SSC_PUSH(xla->arena, plane->event_types) = type;
}

static void read_stat_type(plane_reader *reader, ssc_str entry)
{
    ssc_xplane *plane = &reader->plane;
    ssc_str name = ssc_pb_get(ssc_pb_get(entry, ENTRY_VALUE).bytes, TYPE_NAME).bytes;
    *ssc_map_at(&plane->stat_type_of_id, (int64_t)ssc_pb_get(entry, ENTRY_KEY).value) =
        (uint32_t)plane->stat_types.count;
    *SSC_PUSH(reader->xla->arena, plane->stat_types) =
        (ssc_xstat_type){ssc_intern(&reader->xla->names, name), ssc_xla_stat_named(name)};
}

/* ---- The walk ---- */

static void read_line(plane_reader *reader, uint64_t size_bytes)
{
    ssc_pb_stream *stream = reader->stream;
    ssc_xline line = {.start_offset = ssc_pb_offset(stream),
                      .end_offset = ssc_pb_offset(stream) + size_bytes};
    for (ssc_pb_field field; ssc_pb_enter(stream, line.end_offset, &field);) {
        line.event_count += field.number == SSC_XLINE_EVENT;
        if (field.number == LINE_ID)
            line.id = (int64_t)field.value;
        else if (field.number == LINE_TIMESTAMP)
            line.timestamp_ns = (int64_t)field.value;
        if (field.number != LINE_NAME)
            ssc_pb_skip(stream, &field);
        else if (ssc_pb_load(stream, &field))
            line.name = ssc_intern(&reader->xla->names, field.bytes);
    }
    if (line.event_count)
        *SSC_PUSH(reader->xla->arena, reader->plane.lines) = line;
}

static void read_plane_field(plane_reader *reader, ssc_pb_field *field)
{
    if (field->number == PLANE_LINE && field->has_payload)
        read_line(reader, field->value);
    else if (field->number > PLANE_STAT)
        ssc_pb_skip(reader->stream, field);
    else if (!ssc_pb_load(reader->stream, field))
        return;
    else if (field->number == PLANE_NAME)
        reader->plane.name = ssc_intern(&reader->xla->names, field->bytes);
    else if (field->number == PLANE_EVENT_TYPE)
        read_event_type(reader, field->bytes);
    else if (field->number == PLANE_STAT_TYPE)
        read_stat_type(reader, field->bytes);
    else if (field->number == PLANE_STAT)
        put_aside(&reader->own_stats, field->bytes);
}

static void finish_plane(plane_reader *reader)
{
    ssc_xla *xla = reader->xla;
    ssc_xplane *plane = &reader->plane;
    decode_shared_stats(reader);
    xla->base_ns = own_number(reader, "profile_start_time", xla->base_ns);
    xla->who.process_id = own_number(reader, "process_id", xla->who.process_id);
    plane->hardware = ssc_xla_plane_named(ssc_xla_str(xla, plane->name), &plane->ordinal);
    if (plane->hardware < SSC_XLA_GPU)
        return;
    plane->model = model_of(reader);
    plane->global_id = global_id_of(reader);
    SSC_EACH(line, plane->lines) {
        line->kind = ssc_xla_line_named(plane->hardware, ssc_xla_str(xla, line->name));
        plane->has_work |= line->kind != SSC_XLA_DERIVED;
    }
}

static void read_plane(ssc_xla *xla, ssc_pb_stream *stream, uint64_t size_bytes,
                       ssc_xplanes *planes)
{
    ssc_arena *scratch = ssc_arena_child(xla->arena);
    plane_reader reader = {
        xla,
        stream,
        {.event_type_of_id = {.arena = xla->arena}, .stat_type_of_id = {.arena = xla->arena}},
        .own_stats = {.arena = scratch},
        .shared_stats = {.arena = scratch}};
    uint64_t end_offset = ssc_pb_offset(stream) + size_bytes;
    for (ssc_pb_field field; ssc_pb_enter(stream, end_offset, &field);)
        read_plane_field(&reader, &field);
    if (!stream->fault) {
        finish_plane(&reader);
        *SSC_PUSH(xla->arena, *planes) = reader.plane;
    }
    ssc_arena_free(scratch);
}

ssc_xplanes ssc_xplane_index(ssc_xla *xla, ssc_pb_stream *stream)
{
    ssc_xplanes planes = {0};
    for (ssc_pb_field field; ssc_pb_enter(stream, SSC_PB_FILE_END, &field);) {
        if (field.number == SPACE_PLANE && field.has_payload)
            read_plane(xla, stream, field.value, &planes);
        else if (field.number > SPACE_HOST)
            ssc_pb_skip(stream, &field);
        else if (!ssc_pb_load(stream, &field))
            break;
        else if (field.number == SPACE_HOST && !xla->who.host)
            xla->who.host = ssc_copy_text(xla->arena, field.bytes);
        else if (field.number == SPACE_ERROR || field.number == SPACE_WARNING)
            ssc_warn(xla->reading->notes, "profiler_message", 1, "the profiler reported: %.300s",
                     ssc_copy_text(xla->arena, field.bytes));
    }
    return planes;
}
