/* For scale.py: writes the digests of a job with many times the data-parallel replicas of a given
 * one. Simulating 100,000 ranks would take hours. The copies run at the same time as their
 * originals, so the step and what its culprit costs stay as they were.
 *
 *     widen OUTPUT TP DP COPIES SLOW_REPLICA DIGEST...
 *
 * Ranks are in Megatron's order. Further copies have a healthy replica in place of the slow one. */
#include "base/names.h"
#include "digest/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    ssc_arena *arena;
    const char *output;
    int64_t tp, dp, copies, slow_replica, rank_count;
    char **paths;
    ssc_names names;
} widening;

static int64_t replica_of(const widening *self, int64_t rank)
{
    return rank / self->tp % self->dp;
}

/* The rank that has the same place in that replica of the wide job. */
static int64_t moved(const widening *self, int64_t rank, int64_t replica)
{
    int64_t stage = rank / self->tp / self->dp;
    return rank % self->tp + self->tp * (replica + self->dp * self->copies * stage);
}

static void move_group(const widening *self, ssc_arena *arena, ssc_group_info *group,
                       int64_t replica)
{
    ssc_members was = group->members;
    if (!was.known)
        return;
    int64_t last = ssc_member_at(&was, was.size - 1);
    if (group->is_default || replica_of(self, was.first) != replica_of(self, last)) {
        group->members =
            ssc_members_regular(moved(self, was.first, 0), was.stride, was.size * self->copies);
        return;
    }
    int64_t first = moved(self, was.first, replica);
    int64_t stride = (moved(self, last, replica) - first) / ssc_max(1, was.size - 1);
    group->members = ssc_members_regular(first, stride, was.size);
    group->name = ssc_format(arena, "%s.%" PRId64, group->name, replica);
}

static ssc_status write_copy(const widening *self, ssc_arena *arena, ssc_record record,
                             int64_t replica, ssc_error *error)
{
    ssc_digest digest = *record.digests.at[0];
    ssc_identity *who = &digest.who;
    who->rank = moved(self, who->rank % self->rank_count, replica);
    who->world_size = self->rank_count * self->copies;
    who->host = ssc_format(arena, "%s.%" PRId64, who->host ? who->host : "", replica / self->dp);
    digest.groups = (ssc_group_info_list){0};
    SSC_EACH(group, record.digests.at[0]->groups) {
        *SSC_PUSH(arena, digest.groups) = *group;
        move_group(self, arena, &SSC_LAST(digest.groups), replica);
    }
    digest.comms = (ssc_comm_list){0};
    SSC_EACH(comm, record.digests.at[0]->comms) {
        *SSC_PUSH(arena, digest.comms) = *comm;
        if (comm->info.peer != SSC_UNKNOWN && !comm->info.peer_in_group)
            SSC_LAST(digest.comms).info.peer = moved(self, comm->info.peer, replica);
    }
    digest.source = ssc_format(arena, "/absent/rank%" PRId64 ".json.gz", who->rank);
    record.origin.given_path = record.origin.file.path = digest.source;
    record.digests = (ssc_digests){&(ssc_digest *){&digest}, 1, 1};

    const char *path = ssc_format(arena, "%s/rank%" PRId64 ".digest", self->output, who->rank);
    ssc_str bytes;
    SSC_TRY(ssc_pack_stored(arena, path, (ssc_stored){.record = &record}, &bytes, error));
    FILE *file = fopen(path, "wb");
    bool is_written = file && fwrite(bytes.at, bytes.size, 1, file) == 1;
    return file && fclose(file) == 0 && is_written
               ? SSC_OK
               : ssc_fail(error, SSC_EINPUT, "%s: cannot be written", path);
}

static const char *share_name(void *names, const char *name)
{
    return ssc_name_text(names, ssc_intern(names, ssc_str_of(name)));
}

static ssc_status widen_rank(widening *self, const char *path, ssc_error *error)
{
    ssc_source *source;
    ssc_stored stored;
    ssc_arena *arena = ssc_arena_child(self->arena);
    SSC_TRY(ssc_source_open(arena, path, NULL, &source, error));
    SSC_TRY(ssc_unpack_stored(arena, path, source, (ssc_name_sharer){share_name, &self->names},
                              &stored, error));
    int64_t own = replica_of(self, ssc_stated_rank(stored.record));
    for (int64_t replica = 0; replica < self->dp * self->copies; replica++) {
        bool is_replaced = replica >= self->dp && replica % self->dp == self->slow_replica;
        if ((replica + is_replaced) % self->dp != own)
            continue;
        ssc_arena *scratch = ssc_arena_child(arena);
        SSC_TRY(write_copy(self, scratch, *stored.record, replica, error));
        ssc_arena_free(scratch);
    }
    ssc_arena_free(arena);
    return SSC_OK;
}

static ssc_status widen(void *context, ssc_error *error)
{
    widening *self = context;
    for (char **path = self->paths; *path; path++)
        SSC_TRY(widen_rank(self, *path, error));
    return SSC_OK;
}

int main(int count, char **arguments)
{
    enum { FIRST_PATH = 6 };
    if (count <= FIRST_PATH)
        return 2;
    ssc_arena *arena = ssc_arena_new();
    widening self = {arena,
                     arguments[1],
                     strtoll(arguments[2], NULL, 10),
                     strtoll(arguments[3], NULL, 10),
                     strtoll(arguments[4], NULL, 10),
                     strtoll(arguments[5], NULL, 10),
                     count - FIRST_PATH,
                     arguments + FIRST_PATH,
                     {.arena = arena}};
    ssc_error error;
    ssc_status status = ssc_guard(arena, widen, &self, &error);
    if (status != SSC_OK)
        fprintf(stderr, "%s\n", error.message);
    ssc_arena_free(arena);
    return status != SSC_OK;
}
