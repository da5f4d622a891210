#include "io/unpack.h"

#include "io/source.h"

#include <errno.h>
#include <unistd.h>

/* Padding and empty frames give no text, but must not keep progress and interrupts waiting. */
enum { MOST_INPUT_PER_CHUNK_BYTES = 1 << 20 };

static ssize_t read_some(ssc_input *input, uint8_t *target, size_t size_bytes)
{
    if (input->descriptor >= 0)
        return read(input->descriptor, target, size_bytes);
    ssc_str some = ssc_str_first(input->held, size_bytes);
    input->held = ssc_str_skip(input->held, some.size);
    memcpy(target, some.at, some.size);
    return (ssize_t)some.size;
}

static size_t read_file(ssc_input *input, uint8_t *target, size_t size_bytes)
{
    size_t done = 0;
    while (done < size_bytes) {
        ssize_t got = read_some(input, target + done, size_bytes - done);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            input->damage = "the system could not read the rest";
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    input->untold_bytes += done;
    return done;
}

static void refill(ssc_input *input)
{
    input->flow.input = input->input;
    input->flow.input_bytes = read_file(input, input->input, SSC_INPUT_BYTES);
}

static bool starts_zstd(ssc_str start)
{
    /* pzstd and others open with a skippable frame, which has any of sixteen numbers. */
    return ssc_str_starts(start, "\x28\xB5\x2F\xFD") ||
           (start.size >= 4 && (start.at[0] & 0xF0) == 0x50 &&
            memcmp(start.at + 1, "\x2A\x4D\x18", 3) == 0);
}

bool ssc_is_compressed(ssc_str start)
{
    return ssc_str_starts(start, "\x1F\x8B") || starts_zstd(start);
}

void ssc_input_start(ssc_arena *arena, ssc_input *input)
{
    refill(input);
    ssc_str start = {(const char *)input->input, input->flow.input_bytes};
    if (ssc_is_compressed(start))
        input->inflater = starts_zstd(start) ? ssc_zstd_inflater(arena) : ssc_gzip_inflater(arena);
}

size_t ssc_input_read(ssc_input *input, void *target, size_t size_bytes)
{
    ssc_flow *flow = &input->flow;
    size_t buffered = size_bytes < flow->input_bytes ? size_bytes : flow->input_bytes;
    memcpy(target, flow->input, buffered);
    flow->input += buffered;
    flow->input_bytes -= buffered;
    return buffered + read_file(input, (uint8_t *)target + buffered, size_bytes - buffered);
}

ssc_chunk ssc_chunk_new(ssc_arena *arena)
{
    /* Not zeroed, so that a small file touches little of it. */
    SSC_VEC(char) room = {0};
    SSC_RESERVE(arena, room, (size_t)SSC_HEADROOM_BYTES + SSC_CHUNK_BYTES + SSC_LOAN_SPARE_BYTES);
    return (ssc_chunk){.text = room.at + SSC_HEADROOM_BYTES};
}

static void end_early(ssc_input *input, const char *damage)
{
    input->ended = true;
    if (!input->damage)
        input->damage = damage;
}

/* Tape archivers and some file systems pad with zeros. */
static void skip_padding(ssc_flow *flow)
{
    for (; flow->input_bytes && *flow->input == 0; flow->input_bytes--)
        flow->input++;
}

static void inflate_some(ssc_input *input)
{
    ssc_flow *flow = &input->flow;
    if (flow->input_bytes == 0)
        refill(input);
    bool file_ended = flow->input_bytes == 0, was_between = input->between_frames;
    if (was_between && (file_ended || *flow->input == 0)) {
        skip_padding(flow);
        input->ended = file_ended;
        return;
    }
    size_t room_bytes = flow->output_bytes;
    ssc_inflate_result result = input->inflater.step(input->inflater.state, flow);
    input->between_frames = result == SSC_INFLATE_FRAME_END;
    if (result == SSC_INFLATE_DAMAGED)
        end_early(input, was_between ? "other bytes follow the compressed data"
                                     : "the compressed data is damaged");
    else if (result == SSC_INFLATE_MORE && file_ended && flow->output_bytes == room_bytes)
        end_early(input, "the compressed data stops early");
}

void ssc_unpack(ssc_input *input, ssc_chunk *chunk)
{
    ssc_flow *flow = &input->flow;
    flow->output = (uint8_t *)chunk->text;
    flow->output_bytes = SSC_CHUNK_BYTES;
    while (flow->output_bytes && !input->ended && input->untold_bytes < MOST_INPUT_PER_CHUNK_BYTES)
        inflate_some(input);
    *chunk = (ssc_chunk){.text = chunk->text,
                         .size_bytes = SSC_CHUNK_BYTES - flow->output_bytes,
                         .input_bytes = input->untold_bytes,
                         .is_last = input->ended,
                         .damage = input->damage};
    input->untold_bytes = 0;
}
