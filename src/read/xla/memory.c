/* The host records each allocation and free, of all its devices. */
#include "base/number.h"
#include "read/xla/parts.h"

struct ssc_xla_allocation {
    ssc_memory_event event;
    int64_t device, capacity_bytes;
    uint32_t thread;
    ssc_name site;
};

/* "GPU_4_bfc" or "gpu_host_bfc"; a TPU's are numbered. */
static int64_t device_of(const ssc_xla *xla, const ssc_xla_event *event)
{
    ssc_str name = ssc_xla_str(xla, ssc_xla_text(event, SSC_XLA_ALLOCATOR));
    if (name.size == 0)
        return ssc_known_or(ssc_xla_number(event, SSC_XLA_ALLOCATOR_INDEX),
                            ssc_xla_number(event, SSC_XLA_ORDINAL));
    /* Totals of two allocators on one device cannot be mixed, so the small one is left out. */
    return ssc_str_find(name, "collective") ? SSC_UNKNOWN
           : ssc_str_starts(name, "GPU_")   ? ssc_take_digits(&name)
                                            : SSC_HOST_MEMORY;
}

static ssc_name site_of(ssc_xla *xla, const ssc_xla_event *event)
{
    ssc_name op = ssc_xla_text(event, SSC_XLA_TF_OP), shape = ssc_xla_text(event, SSC_XLA_SHAPE);
    ssc_str text = ssc_xla_str(xla, op);
    if (text.size && !ssc_str_is(text, "(null)") && !ssc_str_is(text, "dummy"))
        return op;
    return shape ? shape : ssc_intern(&xla->names, ssc_str_of("(no operator)"));
}

bool ssc_xla_add_allocation(ssc_xla *xla, const ssc_xla_event *event)
{
    if (!ssc_xla_has(event, SSC_XLA_ALLOCATED))
        return false;
    ssc_str name = ssc_xla_str(xla, event->name);
    bool allocates = ssc_str_is(name, "MemoryAllocation");
    if ((!allocates && !ssc_str_is(name, "MemoryDeallocation")) ||
        device_of(xla, event) == SSC_UNKNOWN)
        return false;
    /* A TPU reserves its programs' room beside what is allocated. */
    int64_t live_bytes = ssc_xla_number(event, SSC_XLA_ALLOCATED);
    int64_t beside_bytes = ssc_max(0, ssc_xla_number(event, SSC_XLA_RESERVED));
    int64_t taken_bytes = ssc_add_capped(ssc_max(0, live_bytes), beside_bytes);
    *SSC_PUSH(xla->arena, xla->allocations) = (struct ssc_xla_allocation){
        {event->time.start_ns, ssc_xla_number(event, SSC_XLA_ADDRESS),
         ssc_max(0, ssc_xla_number(event, SSC_XLA_BLOCK_BYTES)), live_bytes,
         beside_bytes ? taken_bytes : SSC_UNKNOWN,
         .action = allocates ? SSC_MEMORY_ALLOCATE : SSC_MEMORY_FREE},
        device_of(xla, event),
        ssc_xla_has(event, SSC_XLA_AVAILABLE)
            ? ssc_add_capped(taken_bytes, ssc_xla_number(event, SSC_XLA_AVAILABLE))
            : SSC_UNKNOWN,
        xla->host->thread,
        site_of(xla, event)};
    return true;
}

void ssc_xla_take_allocations(ssc_xla_rank *rank)
{
    ssc_xla *xla = rank->xla;
    bool is_last = ssc_xla_is_last_rank(xla);
    size_t left_count = 0;
    SSC_EACH(each, xla->allocations) {
        if (!is_last && each->device != rank->capture->who.device_index) {
            xla->allocations.at[left_count++] = *each;
            continue;
        }
        ssc_traced_allocator *own = ssc_capture_allocation(
            rank->capture, each->device,
            (ssc_allocation){each->event, each->thread, ssc_xla_rank_name(rank, each->site)});
        if (own && each->capacity_bytes > 0 && each->capacity_bytes <= SSC_MOST_BYTES)
            own->capacity_bytes = each->capacity_bytes;
    }
    xla->allocations.count = left_count;
}
