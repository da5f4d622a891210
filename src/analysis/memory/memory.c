/* The peak of each device, and who holds it. */
#include "analysis/memory/memory.h"

#include "base/number.h"

#include <inttypes.h>

/* ---- Which records there are ---- */

static void add(ssc_analysis *analysis, ssc_device_memories *all, int64_t rank,
                const ssc_allocator *allocator)
{
    int64_t leak_bytes = 0, capacity_bytes = allocator->capacity_bytes;
    SSC_EACH(leak, allocator->leaks)
        leak_bytes = ssc_add_capped(leak_bytes, leak->step_bytes);
    double least_bytes = analysis->thresholds->memory_leak;
    if (least_bytes <= ssc_usual_thresholds.memory_leak)
        least_bytes = fmin(least_bytes, fmax(1024, (double)allocator->peak_bytes / 1000));
    int64_t stated_bytes =
        allocator->device != SSC_HOST_MEMORY ? analysis->stated.capacity_bytes : 0;
    if (stated_bytes >= ssc_max(1, allocator->peak_bytes))
        capacity_bytes = ssc_min(stated_bytes, ssc_known_or(capacity_bytes, INT64_MAX));
    else
        ssc_warn(&analysis->job->notes, "capacity_too_small", stated_bytes > 0,
                 "--capacity is below a device's peak, and was not used for it");
    *SSC_PUSH(analysis->arena, *all) = (ssc_device_memory){
        rank, allocator, capacity_bytes, (double)leak_bytes >= least_bytes ? leak_bytes : 0};
}

/* A snapshot does not state its rank. */
static void add_snapshots(ssc_analysis *analysis, ssc_device_memories *all)
{
    ssc_job *job = analysis->job;
    ssc_map is_named = {.arena = analysis->arena};
    SSC_EACH(each, job->facts.snapshots)
        ssc_map_at(&is_named, ssc_rank_in_name(each->source));
    int64_t next = -1, unnamed_count = 0;
    SSC_EACH(each, job->facts.snapshots) {
        int64_t rank = ssc_rank_in_name(each->source);
        if (rank == SSC_UNKNOWN &&
            (each == job->facts.snapshots.at || strcmp(each->source, each[-1].source) != 0)) {
            unnamed_count++;
            while (ssc_map_find(&is_named, ++next)) {
            }
        }
        add(analysis, all,
            ssc_known_or(rank,
                         job->ranks.count == 1 && unnamed_count == 1 ? job->ranks.at->rank : next),
            each);
    }
    ssc_warn(&job->notes, "rank_assumed", unnamed_count > 1 ? unnamed_count : 0,
             "snapshots without a rank in their path were numbered in order; the table memory "
             "shows how");
}

static int compare_fullness(const void *a, const void *b)
{
    const ssc_device_memory *x = a, *y = b;
    int order = SSC_COMPARE(x->allocator->device == SSC_HOST_MEMORY,
                            y->allocator->device == SSC_HOST_MEMORY);
    order = order ? order : SSC_COMPARE(y->allocator->peak_bytes, x->allocator->peak_bytes);
    order = order ? order : SSC_COMPARE(x->rank, y->rank);
    order = order ? order : SSC_COMPARE(x->allocator->device, y->allocator->device);
    return order ? order : ssc_natural_compare(x->allocator->source, y->allocator->source);
}

static int worth_of(const ssc_device_memory *each)
{
    const ssc_allocator *own = each->allocator;
    return 8 * (own->failure != NULL) + 4 * (each->leak_bytes > 0) +
           2 * (own->basis == SSC_FROM_HISTORY) + own->counts_requests;
}

/* Of several records of one device, the one that tells most, and then the fullest. */
static ssc_device_memories gather(ssc_analysis *analysis)
{
    ssc_device_memories all = {0}, kept = {0};
    SSC_EACH(rank, analysis->job->ranks)
        SSC_EACH(allocator, rank->digest->allocators)
            add(analysis, &all, rank->rank, allocator);
    add_snapshots(analysis, &all);
    SSC_SORT(all, compare_fullness);
    ssc_names keys = {.arena = analysis->arena};
    SSC_EACH(each, all) {
        ssc_name index = SSC_INTERN_TUPLE(&keys, each->rank, each->allocator->device);
        if (index == kept.count)
            *SSC_PUSH(analysis->arena, kept) = *each;
        else if (worth_of(each) > worth_of(&kept.at[index]))
            kept.at[index] = *each;
    }
    ssc_note(&analysis->job->notes, "memory_repeated", (int64_t)(all.count - kept.count),
             "a device has several records of its memory; the one with a failure, a leak or the "
             "highest peak was used");
    SSC_SORT(kept, compare_fullness);
    return kept;
}

const char *ssc_say_whose(ssc_arena *arena, const ssc_device_memories *all,
                          const ssc_device_memory *own)
{
    bool has_other_ranks = own->rank != 0, has_other_devices = false;
    int64_t device = own->allocator->device;
    SSC_EACH(each, *all) {
        has_other_ranks |= each->rank != own->rank;
        has_other_devices |=
            each->rank == own->rank && each != own && each->allocator->device != SSC_HOST_MEMORY;
    }
    const char *rank = ssc_format(arena, "rank %" PRId64, own->rank);
    if (has_other_ranks && !has_other_devices)
        return rank;
    return ssc_format(arena, "%s%s%s",
                      device == SSC_HOST_MEMORY ? "the host"
                                                : ssc_format(arena, "device %" PRId64, device),
                      has_other_ranks ? " of " : "", has_other_ranks ? rank : "");
}

/* ---- Tables ---- */

static int compare_holdings(const void *a, const void *b)
{
    const ssc_holding *x = a, *y = b;
    int order = SSC_COMPARE(y->bytes, x->bytes);
    return order ? order : strcmp(x->name, y->name);
}

ssc_holdings ssc_sum_holders(ssc_arena *arena, const ssc_holder_list *holders, ssc_holder_key key)
{
    ssc_names names = {.arena = arena};
    ssc_holdings all = {0};
    SSC_EACH(holder, *holders) {
        const char *name = key == SSC_BY_SITE   ? holder->origin.site
                           : key == SSC_BY_ROLE ? ssc_memory_roles[holder->role]
                                                : holder->origin.module;
        if (!name)
            continue;
        ssc_name index = ssc_intern(&names, ssc_str_of(name));
        if (index == all.count)
            *SSC_PUSH(arena, all) = (ssc_holding){name, .largest = holder};
        ssc_holding *own = &all.at[index];
        own->bytes += (double)holder->bytes;
        own->blocks += ssc_number(holder->blocks);
        const ssc_holder *lesser = holder->bytes > own->largest->bytes ? own->largest : holder;
        own->largest = lesser == holder ? own->largest : holder;
        if (!ssc_same_text(lesser->origin.detail, own->largest->origin.detail) &&
            (!own->second || lesser->bytes > own->second->bytes))
            own->second = lesser;
    }
    SSC_SORT(all, compare_holdings);
    return all;
}

/* The one that has most of it, or else the two that have. */
static const char *detail_of(ssc_arena *arena, const ssc_holding *site)
{
    const char *first = site->largest->origin.detail,
               *second = site->second ? site->second->origin.detail : NULL;
    if (!first || !second || (double)site->second->bytes < site->bytes / 4)
        return first;
    return ssc_format(arena, "%s, %s", first, second);
}

static void list_holders(const ssc_analysis *analysis, const ssc_device_memory *own)
{
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    const ssc_allocator *allocator = own->allocator;
    double peak_bytes = (double)allocator->peak_bytes;
    ssc_holdings sites = ssc_sum_holders(scratch, &allocator->holders, SSC_BY_SITE);
    SSC_EACH(site, sites)
        SSC_ADD(analysis->tables, memory_holders, .rank = own->rank, .device = allocator->device,
                .site = site->name, .bytes = ssc_rounded(site->bytes),
                .blocks = ssc_rounded(site->blocks), .share = site->bytes / peak_bytes,
                .role = ssc_memory_roles[site->largest->role],
                .detail = detail_of(analysis->arena, site));
    for (ssc_holder_key key = SSC_BY_ROLE; key <= SSC_BY_MODULE; key++) {
        ssc_holdings groups = ssc_sum_holders(scratch, &allocator->holders, key);
        SSC_EACH(group, groups)
            ssc_table_add(key == SSC_BY_ROLE ? &analysis->tables->memory_roles.any
                                             : &analysis->tables->memory_modules.any,
                          &SSC_ROW(memory_groups, .rank = own->rank, .device = allocator->device,
                                   .name = group->name, .bytes = ssc_rounded(group->bytes),
                                   .share = group->bytes / peak_bytes));
    }
    ssc_arena_free(scratch);
}

static void list_device(const ssc_analysis *analysis, const ssc_device_memory *own)
{
    const ssc_allocator *from = own->allocator;
    SSC_ADD(analysis->tables, memory, .rank = own->rank, .device = from->device,
            .peak_requested_bytes = from->counts_requests ? from->peak_bytes : SSC_UNKNOWN,
            .peak_allocated_bytes = from->peak_allocated_bytes,
            .peak_reserved_bytes = from->peak_reserved_bytes, .peak_bytes = from->peak_bytes,
            .basis = ssc_memory_bases[from->basis], .peak_step = from->peak_step,
            .peak_pass = ssc_pass_names[from->peak_pass], .steps = from->steps,
            .reserved_at_peak_bytes = from->reserved_at_peak_bytes,
            .capacity_bytes = own->capacity_bytes,
            .end_bytes = from->basis == SSC_FROM_CHANGES ? SSC_UNKNOWN : from->end_bytes,
            .end_reserved_bytes = from->end_reserved_bytes, .stuck_bytes = from->stuck_bytes,
            .largest_free_bytes = from->largest_free_bytes, .spike_site = from->spike_site,
            .spike_bytes = from->spike_bytes,
            .leak_bytes =
                own->leak_bytes || (from->steps >= SSC_STEPS_OF_A_LEAK && from->holders.count)
                    ? own->leak_bytes
                    : SSC_UNKNOWN,
            .source = from->source);
}

void ssc_analyse_memory(ssc_analysis *analysis)
{
    ssc_device_memories all = gather(analysis);
    const ssc_device_memory *pictured = all.at;
    SSC_EACH(each, all) {
        list_device(analysis, each);
        list_holders(analysis, each);
        pictured = worth_of(each) / 4 > worth_of(pictured) / 4 ? each : pictured;
    }
    analysis->fullest = all.count ? all.at->allocator : NULL;
    ssc_find_memory_faults(analysis, &all);
    if (all.count && pictured != all.at)
        ssc_chart_memory(analysis, &all, all.at);
    if (all.count)
        ssc_chart_memory(analysis, &all, pictured);
}
