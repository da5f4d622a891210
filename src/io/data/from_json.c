/* JSON as plain data. The items of the outermost object's arrays are parsed one at a time. */
#include "io/data/data.h"
#include "io/json/json.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    ssc_data *data;
    ssc_json *json;
    ssc_datum_list stack;
} converter;

static void push(converter *self, ssc_datum datum)
{
    *SSC_PUSH(self->data->arena, self->stack) = datum;
}

/* Replaces all from `first` on by their container. */
static void gather(converter *self, ssc_data_type type, size_t first)
{
    ssc_datum container = ssc_add_object(self->data, (ssc_data_object){.type = (uint8_t)type});
    ssc_datums items = {self->stack.at + first, self->stack.count - first};
    self->stack.count = first;
    push(self, ssc_fill_container(self->data, container, items));
}

static ssc_datum convert_number(converter *self, const ssc_json_node *node)
{
    if (!memchr(node->text.at, '.', node->text.size) || ssc_str_ends(node->text, ".0"))
        return ssc_integer_datum(ssc_json_integer(node));
    int64_t millionths = ssc_parse_scaled(node->text, 6);
    double real = millionths != SSC_UNKNOWN ? (double)millionths / 1e6 : NAN;
    return ssc_add_object(self->data, (ssc_data_object){.real = real, .type = SSC_DATA_REAL});
}

static void convert(converter *self, const ssc_json_node *node)
{
    size_t first = self->stack.count;
    if (node->type == SSC_JSON_ARRAY || node->type == SSC_JSON_OBJECT) {
        SSC_JSON_EACH(member, node) {
            if (node->type == SSC_JSON_OBJECT)
                push(self, ssc_text_datum(self->data, member->key));
            convert(self, member);
        }
        gather(self, node->type == SSC_JSON_ARRAY ? SSC_DATA_LIST : SSC_DATA_DICTIONARY, first);
    } else if (node->type == SSC_JSON_BOOLEAN) {
        push(self, ssc_str_is(node->text, "true") ? SSC_DATUM_TRUE : SSC_DATUM_FALSE);
    } else {
        push(self, node->type == SSC_JSON_NUMBER ? convert_number(self, node)
                   : node->type == SSC_JSON_STRING
                       ? ssc_text_datum(self->data, ssc_json_text(self->json, node))
                       : 0);
    }
}

static bool read_value(converter *self)
{
    const ssc_json_node *node = ssc_json_parse(self->json, SSC_JSON_DEEPEST, NULL);
    if (node)
        convert(self, node);
    return node != NULL;
}

static bool read_member(converter *self)
{
    ssc_str key;
    if (!ssc_json_key(self->json, &key))
        return false;
    push(self, ssc_text_datum(self->data, key));
    if (!ssc_json_accept(self->json, '['))
        return read_value(self);
    size_t first = self->stack.count;
    while (ssc_json_peek(self->json) != ']' && read_value(self) &&
           ssc_json_accept(self->json, ',')) {
    }
    gather(self, SSC_DATA_LIST, first);
    return ssc_json_accept(self->json, ']');
}

ssc_status ssc_read_json_data(ssc_data *data, const char *path, ssc_source *source, ssc_datum *root,
                              ssc_error *error)
{
    converter self = {data, .json = ssc_json_open(data->arena, source)};
    bool is_sound = ssc_json_accept(self.json, '{');
    while (is_sound && (is_sound = read_member(&self)) && ssc_json_accept(self.json, ',')) {
    }
    is_sound =
        is_sound && ssc_json_accept(self.json, '}') && ssc_json_peek(self.json) == SSC_JSON_END;
    const char *fault = ssc_source_damage(source)        ? ssc_source_damage(source)
                        : is_sound                       ? NULL
                        : ssc_json_say_excess(self.json) ? ssc_json_say_excess(self.json)
                                                         : "the JSON is truncated or damaged";
    if (fault)
        return ssc_fail(error, SSC_EINPUT, "%s: byte %" PRIu64 ": %s", path,
                        ssc_json_offset(self.json), fault);
    gather(&self, SSC_DATA_DICTIONARY, 0);
    *root = self.stack.at[0];
    return SSC_OK;
}
