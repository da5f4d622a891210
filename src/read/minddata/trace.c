/* MindData's traces of batches. A line is "type extra batch value", and in later versions a
 * timestamp in milliseconds. */
#include "base/number.h"
#include "read/minddata/minddata.h"

#include <inttypes.h>
#include <math.h>

enum { TYPE, EXTRA, BATCH, VALUE, TIMESTAMP, FIELD_COUNT };
enum { TIME_LINE, DEPTH_LINE };
/* The `extra` of a time line. */
enum { FETCH_TIME, PUSH_TIME, BATCH_TIME, TIME_COUNT };

typedef struct {
    double count, sum;
} tally;

typedef struct {
    tally times_ms[TIME_COUNT];
    tally gaps_ms;     /* between the depth lines */
    tally empty_queue; /* 1 for each depth line that reads 0 */
    int64_t latest_ms; /* of a depth line; or SSC_UNKNOWN */
    int64_t used_lines, bad_lines, first_bad_line;
} trace;

static void add(tally *total, int64_t value)
{
    total->count++;
    total->sum += (double)value;
}

static double mean(tally total)
{
    return total.count > 0 ? total.sum / total.count : NAN;
}

static bool split(ssc_str line, int64_t fields[FIELD_COUNT])
{
    size_t count = 0;
    for (fields[TIMESTAMP] = SSC_UNKNOWN; line.size; count++) {
        size_t size = 0;
        while (size < line.size && !ssc_is_space(line.at[size]))
            size++;
        if (count == FIELD_COUNT)
            return false;
        fields[count] = ssc_parse_integer((ssc_str){line.at, size});
        if (fields[count] < 0)
            return false;
        line = ssc_str_trim(ssc_str_skip(line, size));
    }
    return count > VALUE;
}

static void add_depth(trace *totals, int64_t depth, int64_t time_ms)
{
    add(&totals->empty_queue, depth == 0);
    if (totals->latest_ms != SSC_UNKNOWN && time_ms >= totals->latest_ms)
        add(&totals->gaps_ms, time_ms - totals->latest_ms);
    totals->latest_ms = time_ms;
}

/* The first batch waits for the pipeline to start, and would spoil the means. */
static bool add_line(trace *totals, ssc_str line)
{
    int64_t fields[FIELD_COUNT];
    if (!split(line, fields) || fields[TYPE] > DEPTH_LINE ||
        (fields[TYPE] == TIME_LINE && fields[EXTRA] >= TIME_COUNT))
        return false;
    if (fields[TYPE] == DEPTH_LINE)
        add_depth(totals, fields[VALUE], fields[TIMESTAMP]);
    else if (fields[BATCH] > 1)
        add(&totals->times_ms[fields[EXTRA]], fields[VALUE]);
    return true;
}

static trace add_lines(ssc_lines *lines)
{
    trace totals = {.latest_ms = SSC_UNKNOWN};
    for (ssc_str line; (line = ssc_str_trim(ssc_lines_next(lines))).at;) {
        if (line.size == 0)
            continue;
        if (add_line(&totals, line))
            totals.used_lines++;
        else if (totals.bad_lines++ == 0)
            totals.first_bad_line = lines->number;
    }
    return totals;
}

static ssc_status read_trace(const ssc_minddata_file *file, bool is_iterator, ssc_error *error)
{
    static const char expected[] = "expected \"type extra batch value [timestamp]\" in numbers";
    trace totals = add_lines(file->lines);
    if (totals.used_lines == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: line %" PRId64 ": %s", file->path,
                        ssc_max(1, totals.first_bad_line),
                        totals.bad_lines ? expected : "the file is empty");
    ssc_input_pipeline *pipeline = file->pipeline;
    ssc_warn(&pipeline->notes, "row_dropped", totals.bad_lines, "line %" PRId64 " was left out: %s",
             totals.first_bad_line, expected);
    if (totals.empty_queue.count > 0)
        pipeline->batch_count = (int64_t)totals.empty_queue.count;
    /* An iterator's "batch time" is only its wait inside the call. */
    pipeline->batch_ms = mean(is_iterator ? totals.gaps_ms : totals.times_ms[BATCH_TIME]);
    pipeline->fetch_ms = mean(totals.times_ms[FETCH_TIME]);
    pipeline->push_ms = mean(totals.times_ms[PUSH_TIME]);
    pipeline->host_queue_empty_pct =
        mean((tally){totals.empty_queue.count, 100 * totals.empty_queue.sum});
    return SSC_OK;
}

ssc_status ssc_minddata_device_trace(const ssc_minddata_file *file, ssc_error *error)
{
    return read_trace(file, false, error);
}

ssc_status ssc_minddata_iterator_trace(const ssc_minddata_file *file, ssc_error *error)
{
    return read_trace(file, true, error);
}
