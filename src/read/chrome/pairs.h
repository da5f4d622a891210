/* Joins B and E events, through one stack for each thread. */
#ifndef SSC_READ_CHROME_PAIRS_H
#define SSC_READ_CHROME_PAIRS_H

#include "read/chrome/chrome.h"

typedef struct ssc_open_events ssc_open_events;

/* Start it as {.threads = {.arena = arena}}. */
typedef struct {
    ssc_names threads;
    SSC_VEC(ssc_open_events *) stacks;
    int64_t open_count;
} ssc_chrome_pairs;

/* Keeps a copy of `record`, the B event. */
void ssc_pairs_begin(ssc_chrome_pairs *pairs, const ssc_chrome_event *event,
                     const ssc_json_node *record);
/* The record of the B that the E `event` ends, valid until the next call; or NULL. */
const ssc_json_node *ssc_pairs_end(ssc_chrome_pairs *pairs, const ssc_chrome_event *event);

#endif
