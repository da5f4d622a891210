#include "read/nsight/nsight.h"

ssc_str ssc_nsight_kernel_name(const ssc_rule_list *user_rules, ssc_str short_name,
                               ssc_str full_name)
{
    if (short_name.size == 0)
        return full_name.size ? full_name : ssc_str_of("unnamed kernel");
    bool needs_full = !ssc_find_rule(user_rules, SSC_ON_DEVICE, short_name.at) &&
                      ssc_find_rule(user_rules, SSC_ON_DEVICE, full_name.at);
    return needs_full ? full_name : short_name;
}

/* The interface's version, or a mark of per-thread default streams. */
static bool is_variant(ssc_str word)
{
    return (word.size > 1 && word.at[0] == 'v' && ssc_is_digit(word.at[1])) ||
           ssc_str_starts(word, "ptsz") || ssc_str_starts(word, "ptds");
}

ssc_str ssc_nsight_call_name(ssc_str name)
{
    for (size_t i = 0; i < name.size; i++)
        if (name.at[i] == '_' && is_variant(ssc_str_skip(name, i + 1)))
            return (ssc_str){name.at, i};
    return name;
}

const char *ssc_nsight_copy_name(int64_t copy_kind)
{
    switch (copy_kind) {
    case 1:
        return "Memcpy HtoD";
    case 2:
        return "Memcpy DtoH";
    case 8:
        return "Memcpy DtoD";
    case 10:
        return "Memcpy PtoP";
    default:
        return "Memcpy";
    }
}

/* Where ", seq = 12, op_id = 7, sizes = ..." starts, or NULL. */
static const char *find_suffix(ssc_str label)
{
    static const char *const keys[] = {
        ", seq =", ", seq=", ", op_id =", ", sizes =", ", stashed seq"};
    for (size_t i = 0; i < label.size; i++)
        for (size_t k = 0; label.at[i] == ',' && k < SSC_COUNT(keys); k++)
            if (ssc_str_starts(ssc_str_skip(label, i), keys[k]))
                return label.at + i;
    return NULL;
}

/* emit_nvtx marks operators and annotations alike. An operator has a sequence number from autograd,
 * or a namespace in lower case: "aten::mm", but not "FSDP::pre_forward". */
static bool is_operator(ssc_str name, ssc_str suffix)
{
    return ssc_str_starts(suffix, ", seq") ||
           (ssc_str_find(name, "::") && !ssc_is_upper(name.at[0]));
}

bool ssc_nsight_range(ssc_str *label, ssc_role *role)
{
    *role = SSC_ROLE_LABEL;
    const char *suffix = find_suffix(*label);
    if (suffix) {
        ssc_str name = ssc_str_before(*label, suffix);
        if (is_operator(name, ssc_str_from(*label, suffix)))
            *role = SSC_ROLE_COMPUTE;
        *label = name;
    } else if (label->size > 4 && ssc_str_starts(*label, "nccl") && ssc_is_upper(label->at[4])) {
        /* NCCL's own ranges. ncclGroupEnd and its like would only hide the operator around them. */
        *role = SSC_ROLE_COMM_LAUNCH;
        return ssc_op_in_name(*label) != SSC_OP_UNKNOWN;
    }
    return label->size > 0;
}
