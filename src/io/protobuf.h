/* The protobuf wire format, without schemas. Small messages are taken apart in memory; a file's
 * outer messages, which can be gigabytes, are walked through a window. */
#ifndef SSC_IO_PROTOBUF_H
#define SSC_IO_PROTOBUF_H

#include "base/words.h"
#include "io/source.h"

typedef struct {
    uint64_t number;
    uint64_t value; /* of an integer; or the length of the payload */
    ssc_str bytes;  /* the payload, once it is in memory; empty for an integer */
    bool has_payload;
} ssc_pb_field;

/* ---- In memory ---- */

/* Takes an integer off `bytes`. False, with nothing taken, if there is no whole one. */
static inline bool ssc_pb_varint(ssc_str *bytes, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < bytes->size && i < 10; i++) {
        uint8_t byte = (uint8_t)bytes->at[i];
        *value |= (uint64_t)(byte & 0x7F) << (7 * i);
        if (byte < 0x80) {
            *bytes = (ssc_str){bytes->at + i + 1, bytes->size - i - 1};
            return true;
        }
    }
    return false;
}

/* Takes a field's tag and its integer or length. Fixed-width numbers count as payloads. */
static inline bool ssc_pb_header(ssc_str *bytes, ssc_pb_field *field)
{
    enum { VARINT = 0, FIXED_64 = 1, SIZED = 2, FIXED_32 = 5 };
    uint64_t tag;
    if (!ssc_pb_varint(bytes, &tag) || tag < 8)
        return false;
    unsigned type = tag & 7;
    *field = (ssc_pb_field){tag >> 3, type == FIXED_64 ? 8 : 4, {"", 0}, type != VARINT};
    if (type == VARINT || type == SIZED)
        return ssc_pb_varint(bytes, &field->value);
    return type == FIXED_64 || type == FIXED_32;
}

/* Takes the next field off `message`. False at the end, or at damage, which is left in it. */
static inline bool ssc_pb_next(ssc_str *message, ssc_pb_field *field)
{
    ssc_str rest = *message;
    if (!ssc_pb_header(&rest, field) || (field->has_payload && field->value > rest.size))
        return false;
    field->bytes = (ssc_str){rest.at, field->has_payload ? field->value : 0};
    *message = (ssc_str){rest.at + field->bytes.size, rest.size - field->bytes.size};
    return true;
}

/* The first field with that number. An absent one is zero and empty, as in proto3. */
ssc_pb_field ssc_pb_get(ssc_str message, uint64_t number);

/* All values of a repeated integer field, packed or not. */
ssc_numbers ssc_pb_repeated(ssc_arena *arena, ssc_str message, uint64_t number);

/* ---- From a file ---- */

/* Start it as {.arena, .path, .source}. Offsets count inflated bytes. */
typedef struct {
    ssc_arena *arena;
    const char *path;
    ssc_source *source;
    ssc_arena *reopened; /* holds the source after going back */
    SSC_VEC(char) window;
    size_t at;
    uint64_t passed_bytes; /* before the window */

    const char *fault; /* why the latest call failed, as a clause; the caller clears it */
    uint64_t fault_offset;
    bool hit_end;
} ssc_pb_stream;

#define SSC_PB_FILE_END UINT64_MAX

static inline uint64_t ssc_pb_offset(const ssc_pb_stream *stream)
{
    return stream->passed_bytes + stream->at;
}

/* Reads the next header of the message that ends at `end_offset`, and stops before the payload.
 * False at the message's end or once there is a fault. */
bool ssc_pb_enter(ssc_pb_stream *stream, uint64_t end_offset, ssc_pb_field *field);
/* Consumes the payload into field->bytes, which is valid until the stream next moves. */
bool ssc_pb_load(ssc_pb_stream *stream, ssc_pb_field *field);
bool ssc_pb_skip(ssc_pb_stream *stream, const ssc_pb_field *field);
/* Going back opens the file again, so it must not be a pipe. */
bool ssc_pb_seek(ssc_pb_stream *stream, uint64_t offset);

#endif
