/* One clock against another: an offset that changes at a steady rate, with bounds on both. */
#ifndef SSC_JOIN_CLOCKS_CLOCK_H
#define SSC_JOIN_CLOCKS_CLOCK_H

#include "base/base.h"

#include <math.h>

/* Two free-running quartz clocks differ by no more than this. */
#define SSC_MOST_DRIFT 200e-6

/* All zeros is a clock against itself. */
typedef struct {
    int64_t at_ns;               /* on this clock */
    int64_t offset_ns, error_ns; /* then: this clock minus the other */
    double rate, rate_error;     /* of the offset */
} ssc_clock;

/* Times come from files, and may be anything. */
static inline int64_t ssc_round_capped(double time_ns)
{
    return llround(fmax(-1e18, fmin(time_ns, 1e18)));
}

static inline int64_t ssc_drifted_ns(const ssc_clock *clock, double rate, int64_t time_ns)
{
    return llround(rate * ((double)time_ns - (double)clock->at_ns));
}

static inline int64_t ssc_offset_at_ns(const ssc_clock *clock, int64_t time_ns)
{
    return ssc_add_capped(clock->offset_ns, ssc_drifted_ns(clock, clock->rate, time_ns));
}

static inline int64_t ssc_error_at_ns(const ssc_clock *clock, int64_t time_ns)
{
    return clock->error_ns + ssc_abs(ssc_drifted_ns(clock, clock->rate_error, time_ns));
}

/* What the other clock reads at that time. */
static inline int64_t ssc_other_time_ns(const ssc_clock *clock, int64_t time_ns)
{
    return ssc_add_capped(time_ns, -ssc_offset_at_ns(clock, time_ns));
}

/* The same relation, stated for another instant. */
ssc_clock ssc_clock_at(ssc_clock clock, int64_t time_ns);
/* Without a drift that cannot be told from none. */
ssc_clock ssc_clock_steady(ssc_clock clock);
/* The other clock against this one. */
ssc_clock ssc_clock_reversed(ssc_clock clock);
/* From B against A and C against B, C against A. */
ssc_clock ssc_clock_chained(ssc_clock first, ssc_clock second);

#endif
