/* Takes a merged trace apart. Tools keep the ranks' pids apart, each in its own way, but nothing
 * says which device goes with which process, and all ranks use the same correlation ids. The pids
 * of both, or their events, usually come in the order of the ranks. That is taken unless work would
 * start before its launch. */
#include "read/kineto/kineto.h"

#include "base/number.h"
#include "base/stats.h"
#include "read/reader.h"

#include <inttypes.h>

typedef SSC_VEC(const ssc_trace_process *) process_list;

typedef struct {
    const ssc_capture *whole;
    const ssc_trace_processes *processes;
    ssc_arena *scratch;
    process_list hosts, devices; /* in order of pid */
    ssc_capture **parts;         /* for each of those hosts */
    ssc_capture **part_of_process;
    ssc_map *calls; /* for each of those hosts: by link, in its part's calls */
} splitter;

/* Tells a rank's own file from a merged one that repeats it, though its times may have moved. */
static const char *fingerprint(const ssc_capture *capture)
{
    const ssc_spans *spans = capture->work.count ? &capture->work : &capture->host;
    int64_t total_us = 0;
    SSC_EACH(span, *spans)
        total_us = ssc_add_capped(total_us, ssc_length_ns(span->time) / SSC_US);
    return ssc_format(capture->arena, "%zu events of %" PRId64 " us", spans->count, total_us);
}

static int compare_pids(const void *a, const void *b)
{
    return ssc_natural_compare((*(const ssc_trace_process *const *)a)->pid,
                               (*(const ssc_trace_process *const *)b)->pid);
}

/* Plain pids say nothing of the order of ranks on several hosts, but a file that holds one rank
 * after another does. */
static bool is_concatenated(const splitter *self)
{
    bool alternates = self->hosts.count == self->devices.count;
    for (size_t i = 1; alternates && i < self->hosts.count; i++)
        alternates = self->hosts.at[i] > self->devices.at[i - 1] &&
                     self->devices.at[i] > self->hosts.at[i - 1];
    return alternates && ssc_parse_integer(ssc_str_of(self->hosts.at[0]->pid)) != SSC_UNKNOWN;
}

static uint32_t copy_group(const ssc_capture *whole, ssc_capture *part, uint32_t group)
{
    uint32_t index = ssc_capture_group(part, ssc_str_of(whole->groups.at[group].name));
    part->groups.at[index] = whole->groups.at[group];
    return index;
}

static ssc_name copy_name(const ssc_capture *whole, ssc_capture *part, ssc_name name)
{
    return ssc_capture_name(part, whole->names.entries.at[name].key);
}

static uint32_t copy_track(const ssc_capture *whole, ssc_capture *part, uint32_t track)
{
    return ssc_capture_track(part, track, whole->tracks.at[track].id);
}

static void copy_span(const ssc_capture *whole, ssc_capture *part, ssc_spans *spans, ssc_span span)
{
    span.name = copy_name(whole, part, span.name);
    span.track = copy_track(whole, part, span.track);
    ssc_comm_info info = whole->comms.at[span.comm];
    if (info.group != SSC_NONE)
        info.group = copy_group(whole, part, info.group);
    if (span.comm)
        span.comm = ssc_capture_comm(part, info);
    *SSC_PUSH(part->arena, *spans) = span;
}

/* NULL if the track's process is no rank's. */
static ssc_capture *part_of(const splitter *self, uint32_t track)
{
    return self->part_of_process[self->processes->of_track.at[track]];
}

/* What the header says of a rank and its host is true of one part at most. */
static void begin_parts(splitter *self, ssc_reading *reading)
{
    const ssc_capture *whole = self->whole;
    for (size_t i = 0; i < self->hosts.count; i++) {
        ssc_capture *part = self->parts[i] = ssc_reading_begin(reading, whole->who.format);
        self->part_of_process[self->hosts.at[i] - self->processes->all.at] = part;
        self->calls[i].arena = self->scratch;
        part->who.rank = ssc_rank_in_name(self->hosts.at[i]->pid);
        part->who.world_size = whole->who.world_size;
        part->who.process_id = self->hosts.at[i]->id;
        part->who.device_index = (int64_t)i;
        part->who.is_export = true;
        part->signatures = whole->signatures;
        part->base_ns = whole->base_ns;
        part->is_cut = whole->is_cut;
        part->expects_device = whole->expects_device;
        part->unusable_times = i == 0 ? whole->unusable_times : 0;
        for (uint32_t group = 0; group < whole->groups.count; group++)
            if (whole->groups.at[group].is_default)
                copy_group(whole, part, group);
    }
}

static void deal_host_spans(splitter *self)
{
    const ssc_capture *whole = self->whole;
    SSC_EACH(span, whole->host) {
        ssc_capture *part = part_of(self, span->track);
        if (part)
            copy_span(whole, part, &part->host, *span);
        ssc_note(whole->notes, "process_without_work", !part,
                 "events of processes that launch nothing and mark no steps were left out");
    }
    SSC_EACH(span, whole->stack_spans) {
        ssc_capture *part = span->kind != SSC_FRAME_OPERATOR ? part_of(self, span->track) : NULL;
        if (part)
            *SSC_PUSH(part->arena, part->stack_spans) =
                (ssc_stack_span){span->time, copy_name(whole, part, span->name),
                                 copy_track(whole, part, span->track), span->kind};
    }
    SSC_EACH(call, whole->shaped_calls) {
        ssc_capture *part = part_of(self, call->track);
        if (part)
            *SSC_PUSH(part->arena, part->shaped_calls) = (ssc_shaped_call){
                call->time, copy_track(whole, part, call->track), call->signature};
    }
    SSC_EACH(allocator, whole->allocators) {
        SSC_EACH(each, allocator->events) {
            ssc_capture *part = part_of(self, each->track);
            if (part)
                ssc_capture_allocation(
                    part, allocator->device,
                    (ssc_allocation){*each, copy_track(whole, part, each->track), SSC_NONE});
        }
    }
    SSC_EACH(call, whole->calls) {
        ssc_capture *part = part_of(self, call->track);
        if (!part)
            continue;
        *ssc_map_at(&self->calls[part->who.device_index], call->link) = (uint32_t)part->calls.count;
        copy_span(whole, part, &part->calls, *call);
    }
}

typedef SSC_VEC(const ssc_span *) work_list;

static size_t count_launched(const splitter *self, size_t host, const work_list *work)
{
    size_t count = 0;
    SSC_EACH(each, *work) {
        uint32_t call = ssc_map_get(&self->calls[host], (*each)->link);
        count += call != SSC_NONE &&
                 self->parts[host]->calls.at[call].time.start_ns <= (*each)->time.start_ns;
    }
    return count;
}

static void give_devices_their_hosts(splitter *self)
{
    enum { MOST_ASKED = 256 };
    const ssc_trace_process *all = self->processes->all.at;
    work_list *samples = SSC_NEW(self->scratch, work_list, self->processes->all.count);
    SSC_EACH(work, self->whole->work) {
        work_list *sample = &samples[self->processes->of_track.at[work->track]];
        if (sample->count < MOST_ASKED)
            *SSC_PUSH(self->scratch, *sample) = work;
    }
    for (size_t i = 0; i < self->devices.count; i++) {
        const work_list *sample = &samples[self->devices.at[i] - all];
        size_t best = i * self->hosts.count / self->devices.count;
        /* The first kernels may have been launched before the recording, on any rank. */
        size_t most = count_launched(self, best, sample) + sample->count / 8;
        for (size_t host = 0; most < sample->count && host < self->hosts.count; host++) {
            size_t count = count_launched(self, host, sample);
            best = count > most ? host : best;
            most = count > most ? count : most;
        }
        self->part_of_process[self->devices.at[i] - all] = self->parts[best];
        self->parts[best]->who.device = self->devices.at[i]->device;
    }
}

ssc_status ssc_finish_kineto(ssc_reading *reading, ssc_capture *capture,
                             const ssc_trace_processes *processes, ssc_error *error)
{
    splitter self = {capture, processes, .scratch = capture->arena};
    SSC_EACH(each, processes->all) {
        if (each->is_device)
            *SSC_PUSH(self.scratch, self.devices) = each;
        else if (each->works)
            *SSC_PUSH(self.scratch, self.hosts) = each;
    }
    if (self.hosts.count < 2 || (self.devices.count && self.devices.count < self.hosts.count)) {
        ssc_warn(capture->notes, "devices_pooled", self.devices.count > 1,
                 "the process used several devices; an instant is busy if any of them is");
        capture->who.recording = fingerprint(capture);
        ssc_reading_finish(reading, capture);
        return SSC_OK;
    }
    SSC_TRY(ssc_check_device_count(
        reading, self.hosts.count > self.devices.count ? self.hosts.count : self.devices.count,
        error));
    if (!is_concatenated(&self)) {
        SSC_SORT(self.hosts, compare_pids);
        SSC_SORT(self.devices, compare_pids);
    }
    self.parts = SSC_NEW(self.scratch, ssc_capture *, self.hosts.count);
    self.part_of_process = SSC_NEW(self.scratch, ssc_capture *, processes->all.count);
    self.calls = SSC_NEW(self.scratch, ssc_map, self.hosts.count);
    begin_parts(&self, reading);
    deal_host_spans(&self);
    give_devices_their_hosts(&self);
    SSC_EACH(work, capture->work)
        copy_span(capture, part_of(&self, work->track), &part_of(&self, work->track)->work, *work);
    for (size_t i = 0; i < self.hosts.count; i++) {
        self.parts[i]->who.recording = fingerprint(self.parts[i]);
        ssc_reading_finish(reading, self.parts[i]);
    }
    ssc_arena_free(capture->arena);
    return SSC_OK;
}
