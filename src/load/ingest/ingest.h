/* Writes a digest for each profile among this process's part of the files. */
#ifndef SSC_LOAD_INGEST_INGEST_H
#define SSC_LOAD_INGEST_INGEST_H

#include "base/text.h"
#include "io/folder.h"
#include "join/job.h"

/* Which of several processes this is, as a launcher tells it in the environment. */
typedef struct {
    int64_t index, count;
} ssc_place;

bool ssc_is_place(ssc_place place);

typedef struct {
    ssc_place in_job;
    ssc_place on_node; /* its count is 0 if unknown */
} ssc_launch;

/* From mpirun's or srun's variables. A process that neither started is 0 of 1. */
SSC_CHECKED ssc_status ssc_find_launch(ssc_launch *launch, ssc_error *error);

typedef struct {
    const char *source, *file;
    int64_t key;         /* ssc_origin_key() */
    ssc_stamp stamp;     /* of the source */
    int64_t stated_rank; /* or SSC_UNKNOWN */
    int64_t size_bytes, source_bytes;
    bool was_kept;
    const char *failure; /* why the source is unusable; or NULL */
    ssc_notes notes;
} ssc_ingested;
typedef SSC_VEC(const ssc_ingested *) ssc_ingested_list;

typedef struct {
    const char *const *paths;
    size_t path_count;
    const char *folder;
    ssc_launch launch;
} ssc_ingest_request;

/* `job` needs its arena, settings and notes.arena; it gets the notes and no ranks. */
SSC_CHECKED ssc_status ssc_ingest(ssc_job *job, const ssc_ingest_request *request,
                                  ssc_ingested_list *done, ssc_error *error);

/* ---- Parts of that ---- */

/* This process's files, and how its manifest is told from others. */
typedef struct {
    ssc_files files;
    ssc_map all_keys;      /* of the files of every part that sees the same ones */
    int64_t series_key;    /* as in ssc_manifest */
    int64_t paths_key;     /* of the paths that were given */
    int64_t view_key;      /* of those, and of the node if files lie on its own disk */
    bool is_by_node;       /* each node's processes divide what lies on that node */
    bool has_digests;      /* among the paths; they are no part of `files` */
    ssc_path_list earlier; /* what the folder of digests held when this part began */
} ssc_share;

SSC_CHECKED ssc_status ssc_find_share(ssc_job *job, const ssc_ingest_request *request,
                                      ssc_share *share, ssc_error *error);

/* Makes the folder, lists it in `share`, and writes this part's manifest as unfinished unless it is
 * there. */
SSC_CHECKED ssc_status ssc_begin_part(ssc_job *job, const ssc_ingest_request *request,
                                      ssc_share *share, ssc_error *error);
/* Writes it as finished, and clears up after killed runs. */
SSC_CHECKED ssc_status ssc_finish_part(ssc_job *job, const ssc_ingest_request *request,
                                       const ssc_share *share, const ssc_ingested_list *done,
                                       ssc_error *error);

/* What earlier runs made of this part's files under other host names, as containers have them. */
typedef struct {
    ssc_path_list digests;
    ssc_map keys;      /* in their names */
    ssc_map view_keys; /* of the manifests that those hosts wrote for the same paths */
} ssc_superseded;

/* Warns of a digest that may be one of them, or else another node's. */
ssc_superseded ssc_find_superseded(ssc_arena *arena, ssc_job *job,
                                   const ssc_ingest_request *request, const ssc_share *share,
                                   const ssc_ingested_list *done);

/* All zeros if there is none, or it cannot be read. */
ssc_stored ssc_read_stored(ssc_arena *arena, const char *path);
/* Puts it in place whole, or not at all. */
SSC_CHECKED ssc_status ssc_write_stored(ssc_arena *arena, const char *path, ssc_str bytes,
                                        ssc_error *error);

#endif
