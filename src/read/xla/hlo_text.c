/* Reads instructions as XLA prints them:
 *   %all-reduce.1 = f32[8,128]{1,0} all-reduce(f32[8,128]{1,0} %x), replica_groups={{0,1}} */
#include "base/number.h"
#include "read/xla/hlo.h"

/* What follows `marker`; empty if that is absent. */
static ssc_str after(ssc_str text, const char *marker)
{
    const char *at = ssc_str_find(text, marker);
    return at ? ssc_str_from(text, at + strlen(marker)) : ssc_str_of("");
}

/* Takes text up to the first of `stops` that is outside all brackets. */
static ssc_str take_until(ssc_str *text, const char *stops)
{
    size_t size = 0;
    for (int64_t depth = 0; size < text->size; size++) {
        char c = text->at[size];
        if (depth == 0 && strchr(stops, c))
            break;
        depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
    }
    ssc_str taken = {text->at, size};
    *text = ssc_str_from(*text, text->at + size + (size < text->size));
    return taken;
}

ssc_hlo_op ssc_hlo_from_opcode(ssc_str opcode)
{
    static const struct {
        const char *opcode;
        ssc_hlo_kind kind;
        ssc_op op;
    } known[] = {
        {"all-reduce", SSC_HLO_COLLECTIVE, SSC_OP_ALL_REDUCE},
        {"all-gather", SSC_HLO_COLLECTIVE, SSC_OP_ALL_GATHER},
        {"reduce-scatter", SSC_HLO_COLLECTIVE, SSC_OP_REDUCE_SCATTER},
        {"all-to-all", SSC_HLO_COLLECTIVE, SSC_OP_ALL_TO_ALL},
        {"ragged-all-to-all", SSC_HLO_COLLECTIVE, SSC_OP_ALL_TO_ALL},
        {"collective-permute", SSC_HLO_COLLECTIVE, SSC_OP_SEND_RECV},
        {"collective-broadcast", SSC_HLO_COLLECTIVE, SSC_OP_BROADCAST},
        {"send", SSC_HLO_COLLECTIVE, SSC_OP_SEND},
        {"recv", SSC_HLO_COLLECTIVE, SSC_OP_RECV},
        /* Names and categories of the TPU's fused collectives. */
        {"all-reduce-scatter", SSC_HLO_COLLECTIVE, SSC_OP_REDUCE_SCATTER},
        {"async-collective", SSC_HLO_COLLECTIVE, SSC_OP_UNKNOWN},
        /* JAX names instructions after its primitives. */
        {"psum", SSC_HLO_COLLECTIVE, SSC_OP_ALL_REDUCE},
        {"psum_invariant", SSC_HLO_COLLECTIVE, SSC_OP_ALL_REDUCE},
        {"all_gather", SSC_HLO_COLLECTIVE, SSC_OP_ALL_GATHER},
        {"reduce_scatter", SSC_HLO_COLLECTIVE, SSC_OP_REDUCE_SCATTER},
        {"all_to_all", SSC_HLO_COLLECTIVE, SSC_OP_ALL_TO_ALL},
        {"ppermute", SSC_HLO_COLLECTIVE, SSC_OP_SEND_RECV},
        {"while", SSC_HLO_CONTAINER, SSC_OP_UNKNOWN},
        {"conditional", SSC_HLO_CONTAINER, SSC_OP_UNKNOWN},
        {"call", SSC_HLO_CONTAINER, SSC_OP_UNKNOWN},
        {"infeed", SSC_HLO_INFEED, SSC_OP_UNKNOWN},
        {"outfeed", SSC_HLO_COPY, SSC_OP_UNKNOWN},
    };
    ssc_hlo_op op = {.size_bytes = SSC_UNKNOWN, .groups = {"", 0}, .start_name = {"", 0}};
    op.stage = ssc_str_drop_end(&opcode, "-start")  ? SSC_HLO_START
               : ssc_str_drop_end(&opcode, "-done") ? SSC_HLO_DONE
                                                    : SSC_HLO_WHOLE;
    for (size_t i = 0; i < SSC_COUNT(known); i++) {
        if (ssc_str_is(opcode, known[i].opcode)) {
            op.kind = known[i].kind;
            op.op = known[i].op;
        }
    }
    bool moves_data =
        ssc_str_is(opcode, "copy") || ssc_str_drop_end(&opcode, "slice"); /* dynamic ones too */
    if (op.stage != SSC_HLO_WHOLE && moves_data)
        op.kind = SSC_HLO_COPY;
    if (op.stage == SSC_HLO_WHOLE && ssc_op_is_one_way(op.op))
        op.stage = SSC_HLO_START;
    return op;
}

ssc_str ssc_hlo_short_name(ssc_str text)
{
    if (!ssc_str_starts(text, "%"))
        return text;
    text = ssc_str_skip(text, 1);
    return take_until(&text, " ");
}

/* From the type that ends at `end`: "bf16", "f8e4m3fn", "pred"; 0 for a token. */
static int64_t element_bits(const char *start, const char *end)
{
    const char *at = end;
    while (at > start && (ssc_is_digit(at[-1]) || (at[-1] >= 'a' && at[-1] <= 'z')))
        at--;
    ssc_str type = {at, (size_t)(end - at)};
    return ssc_str_is(type, "pred") ? 8 : ssc_known_or(ssc_take_digits(&type), 0);
}

/* Of all the arrays that the text mentions. */
static int64_t shape_bytes(ssc_str shapes)
{
    int64_t total_bits = SSC_UNKNOWN;
    for (const char *open; (open = memchr(shapes.at, '[', shapes.size));) {
        int64_t bits = element_bits(shapes.at, open);
        shapes = ssc_str_from(shapes, open + 1);
        ssc_str sizes = take_until(&shapes, "]");
        for (int64_t size; (size = ssc_take_digits(&sizes)) != SSC_UNKNOWN;)
            bits = ssc_multiply_capped(bits, size);
        total_bits = ssc_add_capped(ssc_known_or(total_bits, 0), bits);
    }
    return total_bits == SSC_UNKNOWN || total_bits == INT64_MAX ? SSC_UNKNOWN : total_bits / 8;
}

/* The result of a start holds its operands as well, so there only the operands tell the size. */
static void find_size(ssc_hlo_op *op, ssc_str result, ssc_str operands)
{
    int64_t input_bytes = shape_bytes(operands);
    if (op->stage == SSC_HLO_START) {
        op->size_bytes = input_bytes;
        op->size_is_shard = op->op == SSC_OP_ALL_GATHER;
    } else {
        op->size_bytes = ssc_max(shape_bytes(result), op->stage ? SSC_UNKNOWN : input_bytes);
        op->size_is_shard =
            op->op == SSC_OP_REDUCE_SCATTER && (op->stage || input_bytes == SSC_UNKNOWN);
    }
}

static void read_collective(ssc_hlo_op *op, ssc_str result, ssc_str rest)
{
    ssc_str operands = take_until(&rest, ")");
    find_size(op, result, operands);
    ssc_str pairs = after(rest, "source_target_pairs=");
    op->are_pairs = pairs.size > 0;
    ssc_str groups = op->are_pairs ? pairs : after(rest, "replica_groups=");
    op->groups = take_until(&groups, ", ");
    ssc_str first_operand = after(operands, "%");
    op->start_name = take_until(&first_operand, ", ");
    /* Transfers between slices also pass through the host. */
    if (ssc_str_find(rest, "is_host_transfer=true") && !ssc_str_find(rest, "megascale"))
        op->kind = SSC_HLO_COPY;
}

ssc_hlo_op ssc_hlo_describe(ssc_str name, ssc_str text, ssc_str category)
{
    ssc_str rest = after(text, " = ");
    ssc_str result = take_until(&rest, " "), opcode = take_until(&rest, "(");
    ssc_hlo_op op = ssc_hlo_from_opcode(opcode);
    /* These opcodes say only that something is wrapped. */
    if (opcode.size == 0 || ssc_str_is(opcode, "fusion") || ssc_str_starts(opcode, "async-")) {
        ssc_str_drop_end(&category, " fusion");
        op = ssc_hlo_from_opcode(category);
        if (op.kind == SSC_HLO_COMPUTE)
            op = ssc_hlo_from_opcode(take_until(&name, "."));
    }
    if (op.kind == SSC_HLO_COLLECTIVE)
        read_collective(&op, result, rest);
    return op;
}
