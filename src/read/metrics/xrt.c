/* The report of one XRT server: the protobuf message xrt.MetricsReport. */
#include "base/names.h"
#include "io/protobuf.h"
#include "read/metrics/lines.h"
#include "read/metrics/stream.h"

#include <inttypes.h>
#include <math.h>

enum { REPORT_ENTRY = 1 };
enum { ENTRY_NAME = 1, ENTRY_SAMPLES, ENTRY_INTEGER, ENTRY_UNIT };
enum { START = 1, END, LEAST, MOST, MEAN, DEVIATION, KEPT_COUNT, COUNT, TOTAL, POINT };
enum { POINT_PERCENTILE = 1, POINT_VALUE };

/* ---- Its shape, since protobuf has no signature ---- */

static bool are_samples(ssc_str message)
{
    for (ssc_pb_field field; ssc_pb_next(&message, &field);) {
        bool is_real =
            (field.number >= LEAST && field.number <= DEVIATION) || field.number == TOTAL;
        if (field.number <= TOTAL && (is_real ? field.bytes.size != 8 : field.has_payload))
            return false;
    }
    return message.size == 0;
}

static bool is_entry(ssc_str message)
{
    bool has_name = false;
    for (ssc_pb_field field; ssc_pb_next(&message, &field);) {
        if (field.number <= ENTRY_UNIT && field.has_payload != (field.number <= ENTRY_SAMPLES))
            return false;
        if (field.number == ENTRY_SAMPLES && !are_samples(field.bytes))
            return false;
        has_name |= field.number == ENTRY_NAME && field.bytes.size;
    }
    return has_name && message.size == 0;
}

/* Even if the file ends inside the first entry. */
static bool starts_with_servers_name(ssc_str head)
{
    ssc_pb_field entry, name;
    return ssc_pb_header(&head, &entry) && entry.number == REPORT_ENTRY && entry.has_payload &&
           ssc_pb_header(&head, &name) && name.number == ENTRY_NAME && name.has_payload &&
           ssc_str_starts(head, SSC_XRT_PREFIX);
}

static int sniff_xrt(const char *path, ssc_str head)
{
    if (starts_with_servers_name(head))
        return 90;
    bool has_value = false;
    for (ssc_pb_field field; ssc_pb_next(&head, &field);) {
        if (field.number != REPORT_ENTRY || !is_entry(field.bytes))
            return 0;
        ssc_pb_field samples = ssc_pb_get(field.bytes, ENTRY_SAMPLES);
        if (ssc_pb_get(samples.bytes, TOTAL).number)
            return 50;
        has_value |= samples.number || ssc_pb_get(field.bytes, ENTRY_INTEGER).number;
    }
    /* Counters and unused metrics have too little shape to go by without the name. */
    return has_value && head.size == 0 && ssc_glob("*worker*.pb", ssc_base_name(path)) ? 50 : 0;
}

/* ---- Entries ---- */

/* An absent one is 0, as in proto3. */
static double real_in(ssc_str message, uint64_t number)
{
    double value = 0;
    ssc_str bytes = ssc_pb_get(message, number).bytes;
    if (bytes.size == sizeof value)
        memcpy(&value, bytes.at, sizeof value);
    return ssc_plausible_measure(value);
}

/* Times come in milliseconds. */
static double measure_in(ssc_str message, uint64_t number, ssc_metric_unit unit)
{
    double value = real_in(message, number);
    return unit == SSC_METRIC_TIME ? round(value * SSC_MS) : value;
}

typedef struct {
    const char *name;
    ssc_metric_unit unit;
    ssc_str samples;            /* of the entry with the most */
    double sample_count, total; /* of all entries with this name */
} merged_metric;

typedef struct {
    ssc_drafts drafts;
    ssc_draft *draft;
    ssc_names metric_names, counter_names;
    SSC_VEC(merged_metric) metrics; /* for each of the first names */
} server_report;

static ssc_metric_unit unit_of(ssc_str entry)
{
    static const ssc_metric_unit units[] = {SSC_METRIC_UNIT_UNKNOWN, SSC_METRIC_NUMBER,
                                            SSC_METRIC_TIME, SSC_METRIC_BYTES};
    uint64_t number = ssc_pb_get(entry, ENTRY_UNIT).value;
    return number < SSC_COUNT(units) ? units[number] : SSC_METRIC_UNIT_UNKNOWN;
}

/* Two of the server's names have the same short one. */
static void merge_metric(server_report *report, const char *name, ssc_str entry)
{
    ssc_reading *reading = report->drafts.reading;
    ssc_name index = ssc_intern(&report->metric_names, ssc_str_of(name));
    if (index == report->metrics.count)
        *SSC_PUSH(reading->scratch, report->metrics) = (merged_metric){
            ssc_name_text(&report->metric_names, index), unit_of(entry), {"", 0}, 0, NAN};
    merged_metric *metric = &report->metrics.at[index];
    ssc_str samples = ssc_pb_get(entry, ENTRY_SAMPLES).bytes;
    uint64_t count = ssc_pb_get(samples, COUNT).value;
    if (count == 0)
        return;
    if (count > ssc_pb_get(metric->samples, COUNT).value) {
        char *kept = SSC_NEW(reading->scratch, char, samples.size);
        metric->samples = (ssc_str){memcpy(kept, samples.at, samples.size), samples.size};
        metric->unit = unit_of(entry);
    }
    double total = measure_in(samples, TOTAL, unit_of(entry));
    metric->total = metric->sample_count > 0 ? metric->total + total : total;
    metric->sample_count += (double)count;
}

static void read_entry(server_report *report, ssc_str entry)
{
    ssc_reading *reading = report->drafts.reading;
    const char *name =
        ssc_short_metric_name(ssc_copy_text(reading->scratch, ssc_pb_get(entry, ENTRY_NAME).bytes));
    ssc_pb_field integer = ssc_pb_get(entry, ENTRY_INTEGER);
    size_t counter_count = report->counter_names.entries.count;
    if (ssc_pb_get(entry, ENTRY_SAMPLES).number)
        merge_metric(report, name, entry);
    else if (integer.number &&
             ssc_intern(&report->counter_names, ssc_str_of(name)) == counter_count)
        ssc_draft_counter(
            &report->drafts, report->draft,
            (ssc_counter){ssc_name_text(&report->counter_names, (ssc_name)counter_count),
                          ssc_role_of_counter(name), (int64_t)integer.value});
}

static void add_percentiles(server_report *report, ssc_str samples, ssc_metric_unit unit)
{
    double reached = -1;
    for (ssc_pb_field field; ssc_pb_next(&samples, &field);) {
        ssc_metric_point point = {real_in(field.bytes, POINT_PERCENTILE),
                                  measure_in(field.bytes, POINT_VALUE, unit)};
        if (field.number == POINT && point.percentile > reached && point.percentile <= 100) {
            ssc_draft_percentiles(&report->drafts, report->draft, &point, 1);
            reached = point.percentile;
        }
    }
}

static void add_metric(server_report *report, const merged_metric *merged)
{
    ssc_metric *metric = ssc_draft_metric(&report->drafts, report->draft, merged->name,
                                          ssc_role_of_metric(merged->name));
    metric->unit = merged->unit;
    metric->samples = merged->sample_count;
    metric->total = merged->total;
    if (merged->unit == SSC_METRIC_UNIT_UNKNOWN)
        ssc_warn(report->drafts.reading->notes, "metric_unit_unknown", 1,
                 "%s has no unit, so its values are given as they were sent; times would be in "
                 "milliseconds",
                 merged->name);
    ssc_str samples = merged->samples;
    if (samples.size == 0)
        return;
    metric->mean = measure_in(samples, MEAN, metric->unit);
    metric->deviation = measure_in(samples, DEVIATION, metric->unit);
    metric->most = measure_in(samples, MOST, metric->unit);
    uint64_t start_ns = ssc_pb_get(samples, START).value, end_ns = ssc_pb_get(samples, END).value;
    if (end_ns > start_ns)
        metric->samples_per_s = (double)ssc_pb_get(samples, KEPT_COUNT).value /
                                ((double)(end_ns - start_ns) / SSC_SECOND);
    add_percentiles(report, samples, metric->unit);
}

static ssc_status read_xrt(ssc_reading *reading, ssc_error *error)
{
    server_report report = {.drafts = {.reading = reading},
                            .metric_names = {.arena = reading->arena},
                            .counter_names = {.arena = reading->arena}};
    report.draft =
        ssc_draft_new(&report.drafts, (ssc_metric_series){.rank = SSC_UNKNOWN, .is_server = true});
    ssc_draft_begin_report(&report.drafts, report.draft, SSC_UNKNOWN);

    ssc_pb_stream stream = {
        .arena = reading->scratch, .path = reading->path, .source = reading->source};
    for (ssc_pb_field field;
         ssc_pb_enter(&stream, SSC_PB_FILE_END, &field) && ssc_pb_load(&stream, &field);) {
        if (field.number == REPORT_ENTRY && is_entry(field.bytes))
            read_entry(&report, field.bytes);
        else if (field.number == REPORT_ENTRY)
            ssc_warn(reading->notes, "metric_unreadable", 1,
                     "byte %" PRIu64 ": a damaged metric is left out",
                     ssc_pb_offset(&stream) - field.bytes.size);
    }
    if (report.metrics.count + report.draft->counters.count == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: byte %" PRIu64 ": %s", reading->path,
                        stream.fault_offset, stream.fault ? stream.fault : "no metric has a value");
    SSC_LAST(report.draft->series.reports).is_cut = stream.fault != NULL;
    if (stream.fault)
        ssc_warn(reading->notes, "report_cut", 1, "byte %" PRIu64 ": %s; what came before is kept",
                 stream.fault_offset, stream.fault);
    SSC_EACH(metric, report.metrics)
        add_metric(&report, metric);
    ssc_drafts_finish(&report.drafts);
    return SSC_OK;
}

const ssc_reader ssc_metrics_xrt_reader = {sniff_xrt, read_xrt};
