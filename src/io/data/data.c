#include "io/data/data.h"

#include <math.h>
#include <xxhash.h>

/* Shorter lists take less room than remembering them would. */
enum { FEWEST_SHARED_ITEMS = 4 };

ssc_data *ssc_data_new(ssc_arena *arena, const char *const *keys, size_t key_count,
                       ssc_fold_fn *fold, void *context)
{
    ssc_data data = {arena, fold, context, .texts.arena = arena, .object_of_items.arena = arena};
    for (ssc_datum constant = 0; constant <= SSC_DATUM_TRUE; constant += 2)
        ssc_add_object(&data, (ssc_data_object){.type = SSC_DATA_CONSTANT});
    for (size_t i = 0; i < key_count; i++)
        ssc_text_datum(&data, ssc_str_of(keys[i]));
    return SSC_KEEP(arena, data);
}

ssc_datum ssc_text_datum(ssc_data *data, ssc_str text)
{
    ssc_name name = ssc_intern(&data->texts, text);
    if (name == data->datum_of_text.count) {
        ssc_datum datum =
            ssc_add_object(data, (ssc_data_object){.text = name, .type = SSC_DATA_TEXT});
        *SSC_PUSH(data->arena, data->datum_of_text) = datum;
    }
    return data->datum_of_text.at[name];
}

static ssc_datums contents_of(const ssc_data_object *object)
{
    return object->has_grown ? (ssc_datums){object->grown->at, object->grown->count}
                             : (ssc_datums){object->count ? object->items : NULL, object->count};
}

static const ssc_datum *share(ssc_data *data, ssc_datum container, ssc_datums items)
{
    size_t size_bytes = items.count * sizeof *items.at;
    if (items.count >= FEWEST_SHARED_ITEMS) {
        uint32_t *known =
            ssc_map_at(&data->object_of_items, (int64_t)XXH3_64bits(items.at, size_bytes));
        const ssc_data_object *like = *known != SSC_NONE ? &data->objects.at[*known] : NULL;
        if (like && !like->has_grown && like->count == items.count &&
            memcmp(like->items, items.at, size_bytes) == 0)
            return like->items;
        *known = (uint32_t)(container >> 1);
    }
    return memcpy(SSC_NEW(data->arena, ssc_datum, items.count), items.at, size_bytes);
}

static void append(ssc_arena *arena, ssc_datum_list *list, ssc_datums items)
{
    SSC_RESERVE(arena, *list, list->count + items.count);
    memcpy(list->at + list->count, items.at, items.count * sizeof *items.at);
    list->count += items.count;
}

ssc_datum ssc_fill_container(ssc_data *data, ssc_datum container, ssc_datums items)
{
    ssc_data_object *object = ssc_object_of(data, container);
    if (items.count == 0)
        return container;
    if (object->count == 0) {
        ssc_datum folded =
            object->type == SSC_DATA_DICTIONARY ? data->fold(data->context, items) : 0;
        if (folded)
            return folded;
        object->items = share(data, container, items);
        object->count = (uint32_t)items.count;
        return container;
    }
    if (!object->has_grown) {
        ssc_datum_list *grown = SSC_NEW(data->arena, ssc_datum_list, 1);
        append(data->arena, grown, contents_of(object));
        object->grown = grown;
        object->has_grown = true;
    }
    append(data->arena, object->grown, items);
    return container;
}

double ssc_datum_real(const ssc_data *data, ssc_datum datum)
{
    const ssc_data_object *object = ssc_object_of(data, datum);
    return datum & 1                       ? (double)ssc_datum_integer(datum)
           : object->type == SSC_DATA_REAL ? object->real
                                           : NAN;
}

const char *ssc_datum_text(const ssc_data *data, ssc_datum datum)
{
    const ssc_data_object *object = ssc_object_of(data, datum);
    return object->type == SSC_DATA_TEXT ? ssc_name_text(&data->texts, object->text) : NULL;
}

ssc_datums ssc_datum_items(const ssc_data *data, ssc_datum list)
{
    const ssc_data_object *object = ssc_object_of(data, list);
    return object->type == SSC_DATA_LIST ? contents_of(object) : (ssc_datums){0};
}

ssc_datums ssc_datum_pairs(const ssc_data *data, ssc_datum dictionary)
{
    const ssc_data_object *object = ssc_object_of(data, dictionary);
    return object->type == SSC_DATA_DICTIONARY ? contents_of(object) : (ssc_datums){0};
}

void ssc_spread_pairs(ssc_datums pairs, ssc_datum *values, size_t key_count)
{
    memset(values, 0, key_count * sizeof *values);
    for (size_t i = 0; i + 1 < pairs.count; i += 2) {
        uint64_t index = ((uint64_t)pairs.at[i] - (uint64_t)ssc_key(0)) / 2;
        if (index < key_count && !(pairs.at[i] & 1))
            values[index] = pairs.at[i + 1];
    }
}
