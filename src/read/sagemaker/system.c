/* SageMaker Debugger's system/incremental/HOUR/SECONDS.NODE.json: one sample on each line. */
#include "io/text/lines.h"
#include "read/chrome/chrome.h"
#include "read/sagemaker/sagemaker.h"

#include <inttypes.h>
#include <math.h>

enum { NODE, TYPE, DIMENSION, NAME, LABEL_COUNT };

/* The fields of one line; any may be NULL. */
typedef struct {
    const ssc_json_node *labels[LABEL_COUNT], *value, *timestamp;
} record;

typedef struct {
    ssc_gauge gauge;
    ssc_load_sample_list samples;
} growing_piece;

typedef struct {
    ssc_reading *reading;
    ssc_json *json;
    int64_t line;
    ssc_text key;
    ssc_names keys;
    SSC_VEC(growing_piece) pieces; /* one for each key */
} sample_reader;

/* ---- Gauges ---- */

static ssc_load_measure measure_of(const ssc_gauge *gauge)
{
    static const struct {
        const char *type, *dimension, *name; /* NULL matches anything */
    } known[SSC_MEASURE_OTHER] = {
        [SSC_MEASURE_CPU] = {"cpu", "CPUUtilization", NULL},
        [SSC_MEASURE_IO_WAIT] = {"cpu", "I/OWaitPercentage", NULL},
        [SSC_MEASURE_GPU] = {"gpu", "GPUUtilization", NULL},
        [SSC_MEASURE_GPU_MEMORY] = {"gpu", "GPUMemoryUtilization", NULL},
        [SSC_MEASURE_MEMORY] = {"memory", NULL, "MemoryUsedPercent"},
        [SSC_MEASURE_DISK_READ] = {"i/o", NULL, "ReadThroughputInBytesPerSecond"},
        [SSC_MEASURE_DISK_WRITE] = {"i/o", NULL, "WriteThroughputInBytesPerSecond"},
        /* The other dimension, Platform, is SageMaker's own traffic. */
        [SSC_MEASURE_NETWORK_IN] = {"network", "Algorithm", "ReceiveBytesPerSecond"},
        [SSC_MEASURE_NETWORK_OUT] = {"network", "Algorithm", "TransmitBytesPerSecond"},
    };
    for (ssc_load_measure i = 0; i < SSC_MEASURE_OTHER; i++)
        if (ssc_same_text(known[i].type, gauge->type) &&
            (!known[i].dimension || ssc_same_text(known[i].dimension, gauge->dimension)) &&
            (!known[i].name || ssc_same_text(known[i].name, gauge->name)))
            return i;
    return SSC_MEASURE_OTHER;
}

/* NULL if it is absent or empty. */
static const char *keep_label(sample_reader *reader, const ssc_json_node *label)
{
    ssc_str text = ssc_json_text(reader->json, label);
    return text.size ? ssc_copy_text(reader->reading->arena, text) : NULL;
}

static const char *node_in_file_name(ssc_reading *reading)
{
    const char *dot = strchr(ssc_base_name(reading->path), '.');
    const char *end = dot ? strstr(dot + 1, ".json") : NULL;
    const char *node =
        end ? ssc_copy_text(reading->arena, (ssc_str){dot + 1, (size_t)(end - dot - 1)}) : "node";
    ssc_note(reading->notes, "node_assumed", 1, "samples without a NodeId were given to '%s'",
             node);
    return node;
}

static ssc_gauge gauge_of(sample_reader *reader, const record *fields)
{
    ssc_gauge gauge = {.node = keep_label(reader, fields->labels[NODE]),
                       .type = keep_label(reader, fields->labels[TYPE]),
                       .dimension = keep_label(reader, fields->labels[DIMENSION]),
                       .name = keep_label(reader, fields->labels[NAME])};
    gauge.node = gauge.node ? gauge.node : node_in_file_name(reader->reading);
    gauge.measure = measure_of(&gauge);
    gauge.is_pooled = ssc_same_text(gauge.type, "cpu") || ssc_same_text(gauge.type, "gpu");
    return gauge;
}

static growing_piece *piece_of(sample_reader *reader, const record *fields)
{
    ssc_text *text = &reader->key;
    text->count = 0;
    for (int i = 0; i < LABEL_COUNT; i++) {
        ssc_text_add(text, ssc_json_raw(fields->labels[i]));
        *SSC_PUSH(text->arena, *text) = '"';
    }
    ssc_name key = ssc_intern(&reader->keys, (ssc_str){text->at, text->count});
    if (key == reader->pieces.count)
        *SSC_PUSH(reader->reading->scratch, reader->pieces) =
            (growing_piece){.gauge = gauge_of(reader, fields)};
    return &reader->pieces.at[key];
}

/* ---- One line ---- */

static record fields_of(const ssc_json_node *object)
{
    record fields = {0};
    SSC_JSON_EACH(field, object) {
        if (ssc_str_is(field->key, "Type"))
            fields.labels[TYPE] = field;
        else if (ssc_str_is(field->key, "Name"))
            fields.labels[NAME] = field;
        else if (ssc_str_is(field->key, "Dimension"))
            fields.labels[DIMENSION] = field;
        else if (ssc_str_is(field->key, "NodeId"))
            fields.labels[NODE] = field;
        else if (ssc_str_is(field->key, "Value"))
            fields.value = field;
        else if (ssc_str_is(field->key, "Timestamp"))
            fields.timestamp = field;
    }
    return fields;
}

/* With as many decimals as fit. NAN if it is no number. */
static double value_of(ssc_str text)
{
    static const double scales[] = {1, 1e6, 1e12};
    for (int i = (int)SSC_COUNT(scales) - 1; i >= 0; i--) {
        int64_t scaled = ssc_parse_scaled(text, 6 * i);
        if (scaled != SSC_UNKNOWN)
            return (double)scaled / scales[i];
    }
    return NAN;
}

/* The monitor prints a double, whose digits beyond the microsecond are noise. */
static int64_t time_ns_of(ssc_str seconds)
{
    int64_t time_us = ssc_parse_scaled(seconds, 6);
    int64_t time_ns = time_us >= 0 ? ssc_multiply_capped(time_us, SSC_US) : SSC_UNKNOWN;
    return ssc_has_time(ssc_checked_interval(time_ns, 0)) ? time_ns : SSC_UNKNOWN;
}

static void add_sample(sample_reader *reader, const ssc_json_node *object)
{
    record fields = fields_of(object);
    ssc_load_sample sample = {time_ns_of(ssc_json_raw(fields.timestamp)),
                              value_of(ssc_json_raw(fields.value))};
    if (sample.time_ns == SSC_UNKNOWN || isnan(sample.value)) {
        ssc_warn(reader->reading->notes, "sample_unusable", 1,
                 "samples without a usable %s were left out (first on line %" PRId64 ")",
                 isnan(sample.value) ? "Value" : "Timestamp", reader->line);
        return;
    }
    growing_piece *piece = piece_of(reader, &fields);
    *SSC_PUSH(reader->reading->scratch, piece->samples) = sample;
}

/* ---- The file ---- */

static int next_byte(ssc_json *json)
{
    ssc_str rest = ssc_json_ahead(json, 1);
    return rest.size ? (unsigned char)rest.at[0] : SSC_JSON_END;
}

/* Returns the byte after it. A crash can leave zeros, which count as space. */
static int skip_space(sample_reader *reader)
{
    int next;
    while ((next = next_byte(reader->json)) == 0 || ssc_is_space((char)next)) {
        reader->line += next == '\n';
        ssc_json_advance(reader->json, 1);
    }
    return next;
}

/* A monitor that is stopped leaves its last line unfinished. Any other is real damage. */
static ssc_status judge_broken_line(sample_reader *reader, ssc_error *error)
{
    int64_t line = reader->line;
    if (reader->json->excess)
        return ssc_fail(error, SSC_EINPUT, "%s: line %" PRId64 ": %s", reader->reading->path, line,
                        ssc_json_say_excess(reader->json));
    const char *cause = next_byte(reader->json) == '{' ? "the sample is truncated or is not JSON"
                                                       : "expected a sample, which starts with {";
    for (int next; (next = next_byte(reader->json)) != '\n' && next != SSC_JSON_END;)
        ssc_json_advance(reader->json, 1);
    if (skip_space(reader) != SSC_JSON_END || reader->pieces.count == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: line %" PRId64 ": %s", reader->reading->path, line,
                        cause);
    ssc_warn(reader->reading->notes, "file_truncated", 1,
             "the last line, %" PRId64 ", is broken and was skipped", line);
    return SSC_OK;
}

static ssc_status read_lines(sample_reader *reader, ssc_error *error)
{
    for (int next; (next = skip_space(reader)) != SSC_JSON_END;) {
        const ssc_json_node *object = next == '{' ? ssc_json_parse(reader->json, 1, NULL) : NULL;
        if (!object)
            return judge_broken_line(reader, error);
        add_sample(reader, object);
        reader->line += ssc_count_line_ends(object->text);
    }
    return SSC_OK;
}

static ssc_load_piece keep_piece(ssc_reading *reading, const growing_piece *grown)
{
    ssc_load_sample *samples = SSC_NEW(reading->arena, ssc_load_sample, grown->samples.count);
    ssc_load_piece piece = {grown->gauge, reading->notes->source, .samples.at = samples};
    SSC_EACH(sample, grown->samples)
        samples[piece.samples.count++] = *sample;
    return piece;
}

static void keep_pieces(const sample_reader *reader)
{
    ssc_reading *reading = reader->reading;
    ssc_system_facts *facts = &reading->facts.system;
    facts->format = SSC_SAGEMAKER_FORMAT;
    SSC_RESERVE(reading->arena, facts->pieces, reader->pieces.count);
    SSC_EACH(grown, reader->pieces)
        *SSC_PUSH(reading->arena, facts->pieces) = keep_piece(reading, grown);
}

static ssc_status read_samples(ssc_reading *reading, ssc_error *error)
{
    sample_reader reader = {.reading = reading,
                            .json = ssc_json_open(reading->scratch, reading->source),
                            .line = 1,
                            .key = {.arena = reading->scratch},
                            .keys = {.arena = reading->scratch}};
    SSC_TRY(read_lines(&reader, error));
    const char *damage = ssc_source_damage(reading->source);
    if (reader.pieces.count == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: line 1: %s", reading->path,
                        damage ? damage : "no line has both a Value and a Timestamp");
    if (damage)
        ssc_warn(reading->notes, "compression_damaged", 1,
                 "%s; the samples up to line %" PRId64 " were used", damage, reader.line);
    keep_pieces(&reader);
    return SSC_OK;
}

/* The name alone claims a file whose start is ruined, so that the error can name the line. */
static int sniff_samples(const char *path, ssc_str head)
{
    static const char *const keys[] = {"\"Type\"", "\"Dimension\"", "\"Value\"", "\"NodeId\"",
                                       "\"Timestamp\""};
    enum { FIRST_LINES_BYTES = 512 };
    ssc_str start = ssc_str_first(head, FIRST_LINES_BYTES);
    size_t found = 0;
    for (size_t i = 0; i < SSC_COUNT(keys); i++)
        found += ssc_str_find(start, keys[i]) != NULL;
    if (found + 1 >= SSC_COUNT(keys) && ssc_json_opener(head) == '{')
        return 100;
    const char *name = ssc_base_name(path);
    return head.size && ssc_is_digit(*name) && ssc_glob("*.algo-*.json*", name) ? 15 : 0;
}

const ssc_reader ssc_sagemaker_system_reader = {sniff_samples, read_samples};
