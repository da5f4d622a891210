#include "join/clocks/clock.h"

/* An error this large says that nothing is known, and sums of it cannot overflow. */
#define MOST_ERROR_NS (86400 * SSC_SECOND)
#define MOST_RATE 0.01

ssc_clock ssc_clock_at(ssc_clock clock, int64_t time_ns)
{
    return (ssc_clock){time_ns, ssc_offset_at_ns(&clock, time_ns),
                       ssc_min(ssc_error_at_ns(&clock, time_ns), MOST_ERROR_NS), clock.rate,
                       clock.rate_error};
}

ssc_clock ssc_clock_steady(ssc_clock clock)
{
    if (fabs(clock.rate) <= clock.rate_error) {
        clock.rate_error += fabs(clock.rate);
        clock.rate = 0;
    }
    return clock;
}

ssc_clock ssc_clock_reversed(ssc_clock clock)
{
    return (ssc_clock){ssc_add_capped(clock.at_ns, -clock.offset_ns), -clock.offset_ns,
                       clock.error_ns, -clock.rate / (1 - clock.rate), clock.rate_error};
}

/* The sum of the two errors is least where the one that grows faster is. */
ssc_clock ssc_clock_chained(ssc_clock first, ssc_clock second)
{
    if (first.rate_error > second.rate_error) {
        ssc_clock back = ssc_clock_reversed(second);
        second = ssc_clock_at(second, ssc_other_time_ns(&back, first.at_ns));
    }
    first = ssc_clock_at(first, ssc_other_time_ns(&second, second.at_ns));
    double rate = first.rate + second.rate - first.rate * second.rate;
    return (ssc_clock){second.at_ns, ssc_add_capped(first.offset_ns, second.offset_ns),
                       ssc_min(first.error_ns + second.error_ns, MOST_ERROR_NS),
                       fmax(-MOST_RATE, fmin(rate, MOST_RATE)),
                       fmin(first.rate_error + second.rate_error, MOST_RATE)};
}
