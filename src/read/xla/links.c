/* The runtime hands a program from thread to thread before a TPU runs it. At each hand-over a
 * producer and a consumer event share an id, and the next producer lies inside that consumer. */
#include "base/stats.h"
#include "read/xla/parts.h"

enum { LONGEST_CHAIN = 32, THREAD_POOL = 15 };

int64_t ssc_xla_link_key(const ssc_xla_event *event, ssc_xla_stat id)
{
    if (!ssc_xla_has(event, id))
        return SSC_UNKNOWN;
    ssc_xla_stat type = id == SSC_XLA_PRODUCER ? SSC_XLA_PRODUCER_TYPE : SSC_XLA_CONSUMER_TYPE;
    uint64_t salt = (uint64_t)ssc_known_or(ssc_xla_number(event, type), 0);
    return (int64_t)((uint64_t)event->stats[id] + salt * UINT64_C(0x9E3779B97F4A7C15));
}

void ssc_xla_links_add(ssc_xla_links *links, const ssc_xla_event *event)
{
    if (ssc_xla_has(event, SSC_XLA_PRODUCER))
        *SSC_PUSH(links->arena, links->producers) =
            (ssc_xla_link){event->time, ssc_xla_link_key(event, SSC_XLA_PRODUCER), SSC_UNKNOWN};
    if (!ssc_xla_has(event, SSC_XLA_CONSUMER))
        return;
    ssc_xla_link consumer = {event->time, ssc_xla_link_key(event, SSC_XLA_CONSUMER), SSC_UNKNOWN};
    /* A pool marks only the instant at which a task begins. It lasts until the next one. */
    if (ssc_xla_number(event, SSC_XLA_CONSUMER_TYPE) == THREAD_POOL)
        consumer.time.end_ns = INT64_MAX;
    *SSC_PUSH(links->arena, links->consumers) = consumer;
}

void ssc_xla_links_end_thread(ssc_xla_links *links)
{
    size_t first = links->settled_count, next = 0, open_count = 0;
    if (first < links->producers.count)
        ssc_sort_by_time(links->arena, links->producers.at + first, links->producers.count - first,
                         sizeof(ssc_xla_link));
    SSC_SORT_BY_TIME(links->arena, links->consumers);
    ssc_xla_link *consumers = links->consumers.at; /* its front serves as the stack of open ones */
    for (size_t i = first; i < links->producers.count; i++) {
        ssc_xla_link *producer = &links->producers.at[i];
        while (next < links->consumers.count &&
               consumers[next].time.start_ns <= producer->time.start_ns)
            consumers[open_count++] = consumers[next++];
        while (open_count && consumers[open_count - 1].time.end_ns < producer->time.start_ns)
            open_count--;
        if (open_count)
            producer->cause = consumers[open_count - 1].key;
    }
    links->consumers.count = 0;
    links->settled_count = links->producers.count;
}

static int compare_keys(const void *a, const void *b)
{
    const ssc_xla_link *x = a, *y = b;
    int order = SSC_COMPARE(x->key, y->key);
    return order ? order : SSC_COMPARE(x->time.start_ns, y->time.start_ns);
}

void ssc_xla_links_finish(ssc_xla_links *links)
{
    ssc_xla_links_end_thread(links);
    SSC_SORT(links->producers, compare_keys);
}

/* Ids can be used again, so this takes the latest that started by `time_ns`. */
static const ssc_xla_link *find_producer(const ssc_xla_links *links, int64_t key, int64_t time_ns)
{
    ssc_xla_link wanted = {.time.start_ns = time_ns, .key = key};
    size_t low = 0, high = links->producers.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(&links->producers.at[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && links->producers.at[low - 1].key == key ? &links->producers.at[low - 1] : NULL;
}

ssc_interval ssc_xla_launch_of(const ssc_xla_links *links, const ssc_xla_event *consumer)
{
    /* The device's clock can be a little ahead of the host's, so its run may seem to come first. */
    const ssc_xla_link *link =
        find_producer(links, ssc_xla_link_key(consumer, SSC_XLA_CONSUMER),
                      ssc_max(consumer->time.end_ns, consumer->time.start_ns + SSC_MS));
    ssc_interval launch = link ? link->time : SSC_NO_TIME;
    for (int hops = 0; link && hops < LONGEST_CHAIN; hops++) {
        launch.start_ns = link->time.start_ns;
        link = find_producer(links, link->cause, launch.start_ns);
    }
    return launch;
}
