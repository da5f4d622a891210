/* Plain data as Python has it, read from JSON, or from a pickle without running anything.
 *
 * A pickle may refer back to whatever it has held, so nothing can be forgotten. What keeps it small
 * is that equal texts and equal long lists are stored once, and that the caller may fold each
 * dictionary into a number of its own as soon as it has been read. */
#ifndef SSC_IO_DATA_H
#define SSC_IO_DATA_H

#include "base/names.h"
#include "io/source.h"

/* An integer, doubled and plus one; or else twice the number of an object. 0 is None. */
typedef int64_t ssc_datum;
enum { SSC_DATUM_FALSE = 2, SSC_DATUM_TRUE = 4 };

typedef struct {
    const ssc_datum *at;
    size_t count;
} ssc_datums;

typedef enum {
    SSC_DATA_CONSTANT,
    SSC_DATA_REAL,
    SSC_DATA_TEXT,
    SSC_DATA_LIST,
    SSC_DATA_DICTIONARY
} ssc_data_type;
typedef SSC_VEC(ssc_datum) ssc_datum_list;

typedef struct {
    union {
        double real;
        ssc_name text;
        uint32_t memo; /* of an empty container: its place in the pickle's memo, plus one */
        const ssc_datum *items; /* a dictionary's are its keys and values in turn */
        ssc_datum_list *grown;  /* of a container that was added to again */
    };
    uint32_t count;
    uint8_t type;
    bool has_grown;
} ssc_data_object;

/* Gives what is to stand for a dictionary with these keys and values, or else None to keep it. */
typedef ssc_datum ssc_fold_fn(void *context, ssc_datums pairs);

typedef struct {
    ssc_arena *arena;
    ssc_fold_fn *fold;
    void *context;
    SSC_VEC(ssc_data_object) objects;
    ssc_names texts;
    SSC_VEC(ssc_datum) datum_of_text;
    ssc_map object_of_items; /* by their hash */
} ssc_data;

/* `keys` become the first texts, so that ssc_key(i) is keys[i]. */
ssc_data *ssc_data_new(ssc_arena *arena, const char *const *keys, size_t key_count,
                       ssc_fold_fn *fold, void *context);

static inline ssc_datum ssc_key(size_t index)
{
    return SSC_DATUM_TRUE + 2 + 2 * (ssc_datum)index;
}

/* ---- Reading files ---- */

enum {
    SSC_PICKLE_DEEPEST = 200,
    SSC_PICKLE_MOST_PENDING = 1 << 24,
    SSC_PICKLE_LONGEST_TEXT_BYTES = 64 << 20
};

static inline bool ssc_is_pickle(ssc_str head)
{
    return head.size > 2 && head.at[0] == '\x80' && head.at[1] >= 2 && head.at[1] <= 5;
}

/* Refuses whatever names or calls code. Tuples become lists, and bytes become text. */
SSC_CHECKED ssc_status ssc_read_pickle(ssc_data *data, const char *path, ssc_source *source,
                                       ssc_datum *root, ssc_error *error);

/* The same from a JSON object. */
SSC_CHECKED ssc_status ssc_read_json_data(ssc_data *data, const char *path, ssc_source *source,
                                          ssc_datum *root, ssc_error *error);

/* ---- Looking. What is of another type gives SSC_UNKNOWN, NAN, NULL or nothing ---- */

static inline int64_t ssc_datum_integer(ssc_datum datum)
{
    return datum & 1 ? datum >> 1 : SSC_UNKNOWN;
}

/* Integers too. */
double ssc_datum_real(const ssc_data *data, ssc_datum datum);
const char *ssc_datum_text(const ssc_data *data, ssc_datum datum);
/* Long lists that are equal have one address. */
ssc_datums ssc_datum_items(const ssc_data *data, ssc_datum list);
ssc_datums ssc_datum_pairs(const ssc_data *data, ssc_datum dictionary);

/* Sets values[i] to the value of ssc_key(i), or to None. */
void ssc_spread_pairs(ssc_datums pairs, ssc_datum *values, size_t key_count);

/* ---- Making ---- */

/* None if it does not fit in 63 bits. */
static inline ssc_datum ssc_integer_datum(int64_t integer)
{
    return integer >= INT64_MIN / 2 && integer <= INT64_MAX / 2 ? 2 * integer + 1 : 0;
}

static inline ssc_data_object *ssc_object_of(const ssc_data *data, ssc_datum datum)
{
    return &data->objects.at[datum & 1 ? 0 : datum >> 1];
}

static inline ssc_datum ssc_add_object(ssc_data *data, ssc_data_object object)
{
    *SSC_PUSH(data->arena, data->objects) = object;
    return 2 * (ssc_datum)(data->objects.count - 1);
}

ssc_datum ssc_text_datum(ssc_data *data, ssc_str text);
/* Adds to a list or dictionary, and returns what stands for it from now on. */
ssc_datum ssc_fill_container(ssc_data *data, ssc_datum container, ssc_datums items);

#endif
