/* Reads the values that follow a report's headers, and tells of those that are damaged. */
#ifndef SSC_READ_METRICS_FIELDS_H
#define SSC_READ_METRICS_FIELDS_H

#include "read/metrics/voices.h"

/* Start it as {.reading = reading, .lines = lines}. */
typedef struct {
    ssc_reading *reading;
    const ssc_lines *lines;
    int64_t percentiles_line; /* the latest; 0 if there was none */
    bool has_value;
    bool has_samples_key; /* which only a report has */
    const char *first_fault;
} ssc_field_reader;

/* Takes the value of `key` off `text`, and adds it to the block that `who` is printing. */
void ssc_read_field(ssc_field_reader *reader, ssc_voice *who, ssc_key key, ssc_str *text);

#endif
