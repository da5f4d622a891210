/* The structs of Arrow's C data and stream interfaces. Their layout is fixed by the specification:
 * https://arrow.apache.org/docs/format/CStreamInterface.html
 *
 * One whose `release` is NULL has been released or moved. A consumer may move a child out of its
 * parent, and release the two in any order. */
#ifndef SSC_API_ARROW_H
#define SSC_API_ARROW_H

#include <stdint.h>

enum { SSC_ARROW_NULLABLE = 2 };

typedef struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
} ssc_arrow_schema;

typedef struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
} ssc_arrow_array;

/* The first two return 0 or an errno. */
typedef struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, ssc_arrow_schema *);
    int (*get_next)(struct ArrowArrayStream *, ssc_arrow_array *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
} ssc_arrow_stream;

#endif
