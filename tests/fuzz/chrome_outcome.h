/* All that reading a Chrome trace gives, in a form that is quick to compare. */
#ifndef FUZZ_CHROME_OUTCOME_H
#define FUZZ_CHROME_OUTCOME_H

#include "read/chrome/chrome.h"

typedef struct {
    uint64_t hash; /* of all that the dialect and the user are told */
    size_t event_count, matched_count;
} chrome_outcome;

/* `chrome` gives the switches. All zeros if the file does not open. */
chrome_outcome read_chrome_outcome(ssc_arena *parent, const char *path, ssc_chrome chrome);

#endif
