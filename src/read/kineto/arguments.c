#include "base/number.h"
#include "read/kineto/operators.h"

/* Takes the next member off the inside of a JSON array, without its quotes or brackets. */
static bool take_member(ssc_str *rest, ssc_str *member)
{
    size_t end = 0;
    bool is_quoted = false;
    for (int depth = 0; end < rest->size && (is_quoted || depth || rest->at[end] != ','); end++) {
        is_quoted ^= rest->at[end] == '"';
        depth += is_quoted ? 0 : (rest->at[end] == '[') - (rest->at[end] == ']');
    }
    *member = ssc_str_trim(ssc_str_first(*rest, end));
    *rest = ssc_str_skip(*rest, end + (end < rest->size));
    bool has_one = member->size > 0;
    if (member->size >= 2 && (member->at[0] == '[' || member->at[0] == '"'))
        *member = ssc_str_trim((ssc_str){member->at + 1, member->size - 2});
    return has_one;
}

static ssc_str next_member(ssc_str *rest)
{
    ssc_str member;
    take_member(rest, &member);
    return member;
}

static double next_size(ssc_str *rest)
{
    int64_t size = ssc_parse_integer(next_member(rest));
    return size >= 0 ? (double)size : NAN;
}

static double count_elements(ssc_str dims)
{
    double elements = 1;
    while (dims.size)
        elements *= next_size(&dims);
    return elements;
}

/* Returns whether it is a tensor's. */
static bool read_type(ssc_argument *argument, ssc_str type)
{
    static const struct {
        const char *prefix;
        double width_bytes;
        ssc_dtype dtype;
    } types[] = {
        {"float", 4, SSC_DTYPE_FP32},       {"c10::BFloat16", 2, SSC_DTYPE_BF16},
        {"c10::Half", 2, SSC_DTYPE_FP16},   {"double", 8, SSC_DTYPE_FP64},
        {"c10::Float8", 1, SSC_DTYPE_FP8},  {"c10::Float4", 1, SSC_DTYPE_FP4}, /* packed in pairs */
        {"signed char", 1, SSC_DTYPE_INT8}, {"unsigned char", 1, SSC_DTYPE_UNKNOWN},
        {"bool", 1, SSC_DTYPE_UNKNOWN},     {"short", 2, SSC_DTYPE_UNKNOWN},
        {"int", 4, SSC_DTYPE_UNKNOWN},      {"long", 8, SSC_DTYPE_UNKNOWN},
    };
    for (size_t i = 0; i < SSC_COUNT(types); i++) {
        if (ssc_str_starts(type, types[i].prefix)) {
            argument->width_bytes = types[i].width_bytes;
            argument->dtype = types[i].dtype;
            return true;
        }
    }
    return false;
}

static void read_argument(ssc_argument *argument, ssc_str dims, ssc_str type, ssc_str strides)
{
    argument->is_list = ssc_str_is(type, "TensorList");
    if (argument->is_list) {
        /* Long lists are left out, and so are all lists in old files. */
        argument->elements = ssc_str_starts(dims, "[") ? 0 : NAN;
        for (ssc_str each; take_member(&dims, &each);)
            argument->elements += count_elements(each);
        return;
    }
    if (!read_type(argument, type)) {
        if (dims.size == 0)
            return;
        argument->width_bytes = NAN;
    }
    argument->elements = count_elements(dims);
    for (; dims.size && argument->rank < SSC_MOST_DIMS; argument->rank++) {
        argument->dims[argument->rank] = next_size(&dims);
        argument->strides[argument->rank] = next_size(&strides);
    }
}

void ssc_parse_arguments(ssc_recorded_arguments recorded, ssc_arguments *arguments)
{
    ssc_str dims = next_member(&recorded.dims), types = next_member(&recorded.types),
            values = next_member(&recorded.values), strides = next_member(&recorded.strides);
    *arguments = (ssc_arguments){0};
    for (ssc_str own; arguments->count < SSC_MOST_ARGUMENTS && take_member(&dims, &own);) {
        ssc_argument *argument = &arguments->at[arguments->count++];
        argument->value = next_member(&values);
        read_argument(argument, own, next_member(&types), next_member(&strides));
    }
}

const char *ssc_say_shapes(ssc_arena *arena, const ssc_arguments *arguments)
{
    ssc_text text = {.arena = arena};
    SSC_EACH(each, *arguments) {
        if (each->is_list && each->elements > 0)
            ssc_text_add_item(&text, " ", "(%.0f in a list)", each->elements);
        if (each->rank == 0)
            continue;
        ssc_text_add_item(&text, " ", "[");
        for (size_t i = 0; i < each->rank; i++)
            ssc_text_printf(&text, "%.0f%c", each->dims[i], i + 1 < each->rank ? ',' : ']');
    }
    return text.count ? ssc_text_string(&text) : NULL;
}
