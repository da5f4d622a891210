/* A small JSON file that a person or a program saved, read whole. */
#ifndef SSC_IO_JSON_DOCUMENT_H
#define SSC_IO_JSON_DOCUMENT_H

#include "base/text.h"

#include <jansson.h>

enum { SSC_LARGEST_DOCUMENT_BYTES = 64 << 20 };

/* `flags` are jansson's. The document belongs to `arena`. Python's NaN, Infinity and -Infinity
 * arrive as strings. An error names the line, the column and, for the usual slips, the remedy. */
SSC_CHECKED ssc_status ssc_read_document(ssc_arena *arena, const char *path, size_t flags,
                                         json_t **document, ssc_error *error);
/* The same for the text of `path`. */
SSC_CHECKED ssc_status ssc_parse_document(ssc_arena *arena, const char *path, ssc_str text,
                                          size_t flags, json_t **document, ssc_error *error);
/* Strict JSON, for a caller with a message of its own: NULL, and `fault`, if it is none. */
json_t *ssc_try_json(ssc_arena *arena, ssc_str text, size_t flags, json_error_t *fault);

/* Fails unless the document's "version" is from 1 to `latest`. */
SSC_CHECKED ssc_status ssc_check_version(const char *path, const json_t *document, int latest,
                                         ssc_error *error);

/* Gives a new value to `arena`. NULL is taken for a failed allocation. */
json_t *ssc_own_json(ssc_arena *arena, json_t *value);

#endif
