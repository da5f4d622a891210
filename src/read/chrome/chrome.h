/* The Chrome trace container, which several profilers write and few write correctly. It repairs or
 * drops one event at a time, says so in the notes, and hands the rest to a dialect. */
#ifndef SSC_READ_CHROME_H
#define SSC_READ_CHROME_H

#include "io/json/json.h"
#include "read/reader.h"

enum { SSC_MOST_ARG_KEYS = 16 };

/* Any field may be NULL. All are valid during the callback only. */
typedef struct {
    const ssc_json_node *category, *name, *pid, *tid;
    const ssc_json_node *args; /* containers inside it have their text but no members */
    const ssc_json_node *id, *ts, *dur;
    const ssc_json_node *arg[SSC_MOST_ARG_KEYS]; /* for each of the dialect's arg_keys */
    uint32_t kind;                 /* of an X: what the dialect's kind_of() made of its category */
    char phase;                    /* a B and its E arrive as one X, but see below */
    int64_t start_ns, duration_ns; /* of an X; SSC_UNKNOWN where unusable */
} ssc_chrome_event;

typedef struct ssc_chrome ssc_chrome;
struct ssc_chrome {
    /* Set by the dialect. */
    void (*on_event)(ssc_chrome *chrome, const ssc_chrome_event *event);
    /* Called with each top-level value whose key is in `keys`, which ends with NULL. They may come
     * before or after the events. */
    void (*on_value)(ssc_chrome *chrome, const char *key, const ssc_json_node *value);
    const char *const *keys;
    /* The next two are optional, and are worked out once for all events of one shape. */
    uint32_t (*kind_of)(ssc_chrome *chrome, ssc_str category);
    const char *arg_keys[SSC_MOST_ARG_KEYS];
    bool wants_spans_only; /* and instants. Other events are checked and counted, but not handed
                              over */
    void *context;
    /* The writer starts a new file now and then. So B and E events arrive as they are, and a whole
     * file without a span is no fault. */
    bool is_one_of_a_series;
    bool takes_plain_path; /* for tests: parse every record, and learn no shapes */

    /* For the dialect to read. */
    ssc_json *json;       /* for ssc_json_text() */
    size_t event_count;   /* whole events of any phase */
    size_t matched_count; /* records that took the fast path */
    bool is_cut;          /* the file stopped among the events */
};

/* Fails if the file is a trace with no span in it. Sets reading->passed_over if it is no trace. */
SSC_CHECKED ssc_status ssc_chrome_read(ssc_chrome *chrome, ssc_reading *reading, ssc_error *error);

/* The first byte of the JSON text, or 0. */
char ssc_json_opener(ssc_str head);

int64_t ssc_chrome_hashed_id(const ssc_json_node *id);

/* A pid or tid, which may be a number or any string, as a number. */
static inline int64_t ssc_chrome_id(const ssc_json_node *id)
{
    int64_t number = id && id->type != SSC_JSON_NULL ? ssc_json_integer(id) : SSC_UNKNOWN;
    return number != SSC_UNKNOWN ? number : ssc_chrome_hashed_id(id);
}

#endif
