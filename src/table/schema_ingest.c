#include "table/declare.h"

static const ssc_column digests[] = {
    TEXT("source", "a profile among this part's files"),
    TEXT("file", "its digest"),
    TEXT("status", "written, kept (it was there, and up to date) or unusable"),
    INTEGER("part", "which part this was, from 0"),
    INTEGER("parts", "of how many"),
    BYTES("source_bytes", "size of the profile"),
    BYTES("bytes", "size of the digest"),
};

const ssc_schema ssc_ingest_schemas[] = {
    SCHEMA(digests, "Digests"),
    {0},
};
