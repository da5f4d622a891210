#include "io/protobuf.h"

enum { READ_BYTES = 128 << 10, LONGEST_HEADER_BYTES = 20, LARGEST_RECORD_BYTES = 1 << 30 };

ssc_pb_field ssc_pb_get(ssc_str message, uint64_t number)
{
    for (ssc_pb_field field; ssc_pb_next(&message, &field);)
        if (field.number == number)
            return field;
    return (ssc_pb_field){.bytes = {"", 0}};
}

ssc_numbers ssc_pb_repeated(ssc_arena *arena, ssc_str message, uint64_t number)
{
    ssc_numbers values = {0};
    for (ssc_pb_field field; ssc_pb_next(&message, &field);) {
        if (field.number != number)
            continue;
        if (!field.has_payload)
            *SSC_PUSH(arena, values) = (int64_t)field.value;
        for (uint64_t value; ssc_pb_varint(&field.bytes, &value);)
            *SSC_PUSH(arena, values) = (int64_t)value;
    }
    return values;
}

static bool fail(ssc_pb_stream *stream, uint64_t offset, const char *fault)
{
    stream->fault = fault;
    stream->fault_offset = offset;
    return false;
}

static bool fail_at_end(ssc_pb_stream *stream)
{
    const char *damage = ssc_source_damage(stream->source);
    stream->hit_end = true;
    return fail(stream, stream->passed_bytes + stream->window.count,
                damage ? damage : "the file ends inside a record");
}

/* The window grows only as bytes arrive, so a false length costs no more than the file. */
static void refill(ssc_pb_stream *stream, uint64_t wanted_bytes)
{
    stream->window.count -= stream->at;
    if (stream->at)
        memmove(stream->window.at, stream->window.at + stream->at, stream->window.count);
    stream->passed_bytes += stream->at;
    stream->at = 0;
    for (size_t got = READ_BYTES; got == READ_BYTES && stream->window.count < wanted_bytes;) {
        SSC_RESERVE(stream->arena, stream->window, stream->window.count + READ_BYTES);
        got = ssc_source_read(stream->source, stream->window.at + stream->window.count, READ_BYTES);
        stream->window.count += got;
    }
}

/* At least `wanted_bytes`, which is not 0, unless the file ends sooner. */
static ssc_str ahead(ssc_pb_stream *stream, uint64_t wanted_bytes)
{
    if (SSC_UNLIKELY(stream->window.count - stream->at < wanted_bytes))
        refill(stream, wanted_bytes);
    return (ssc_str){stream->window.at + stream->at, stream->window.count - stream->at};
}

bool ssc_pb_enter(ssc_pb_stream *stream, uint64_t end_offset, ssc_pb_field *field)
{
    uint64_t offset = ssc_pb_offset(stream);
    if (stream->fault || offset >= end_offset)
        return false;
    ssc_str bytes = ahead(stream, LONGEST_HEADER_BYTES), rest = bytes;
    if (bytes.size == 0 && end_offset == SSC_PB_FILE_END && !ssc_source_damage(stream->source))
        return false;
    if (!ssc_pb_header(&rest, field))
        return bytes.size < LONGEST_HEADER_BYTES ? fail_at_end(stream)
                                                 : fail(stream, offset, "not a protobuf field");
    size_t header_bytes = bytes.size - rest.size;
    uint64_t room_bytes = end_offset - offset;
    if (header_bytes > room_bytes ||
        (field->has_payload && field->value > room_bytes - header_bytes))
        return fail(stream, offset, "a field is longer than the record that holds it");
    stream->at += header_bytes;
    return true;
}

bool ssc_pb_load(ssc_pb_stream *stream, ssc_pb_field *field)
{
    if (!field->has_payload || field->value == 0)
        return true;
    if (field->value > LARGEST_RECORD_BYTES)
        return fail(stream, ssc_pb_offset(stream), "a record is longer than the limit of 1 GiB");
    ssc_str bytes = ahead(stream, field->value);
    if (bytes.size < field->value)
        return fail_at_end(stream);
    field->bytes = (ssc_str){bytes.at, field->value};
    stream->at += field->value;
    return true;
}

bool ssc_pb_skip(ssc_pb_stream *stream, const ssc_pb_field *field)
{
    return !field->has_payload || ssc_pb_seek(stream, ssc_pb_offset(stream) + field->value);
}

static bool reopen(ssc_pb_stream *stream)
{
    ssc_arena *arena = ssc_arena_child(stream->arena);
    ssc_source *source;
    if (ssc_source_open(arena, stream->path, NULL, &source, NULL) != SSC_OK)
        return fail(stream, 0, "the file could not be opened again");
    ssc_arena_free(stream->reopened);
    stream->reopened = arena;
    stream->source = source;
    stream->passed_bytes = stream->at = stream->window.count = 0;
    return true;
}

bool ssc_pb_seek(ssc_pb_stream *stream, uint64_t offset)
{
    if (offset < stream->passed_bytes && !reopen(stream))
        return false;
    while (offset - stream->passed_bytes > stream->window.count) {
        stream->at = stream->window.count;
        if (ahead(stream, 1).size == 0)
            return fail_at_end(stream);
    }
    stream->at = offset - stream->passed_bytes;
    return true;
}
