/* The operator is asked first, since a convolution may run GEMMs and a copy an elementwise kernel.
 * Graph replays have no operators, so the kernel's name must also do by itself. */
#include "rules/classes.h"

/* Each lists fragments of lower-case names, and the first that occurs decides. A fragment that ends
 * in $ must end the name, but for an underscore. */
typedef struct {
    ssc_kernel_class class;
    const char *fragments;
} clue;

static const clue in_operators[] = {
    {SSC_CLASS_COMPILED, "triton_"},
    {SSC_CLASS_CONVOLUTION, "convolution conv1d conv2d conv3d conv_general conv_transpose"},
    {SSC_CLASS_ATTENTION,
     "scaled_dot_product _attention_forward _attention_backward flashattention"},
    {SSC_CLASS_NORM,
     "batch_norm layer_norm group_norm instance_norm rms_norm batchnorm layernorm rmsnorm"},
    {SSC_CLASS_SOFTMAX, "softmax"},
    {SSC_CLASS_EMBEDDING, "embedding lookupfunction ::index_select"},
    {SSC_CLASS_GEMM,
     "::mm$ ::addmm ::bmm ::baddbmm _scaled_mm _grouped_mm matmul ::linear$ dot_general"},
    {SSC_CLASS_MOVEMENT,
     "::copy$ ::cat$ ::fill$ ::zero$ ::clone$ ::_to_copy ::contiguous ::stack$"},
};

static const clue in_kernels[] = {
    {SSC_CLASS_COMPILED, "triton_"},
    {SSC_CLASS_ATTENTION,
     "flash_fwd flash_bwd flashattn flash_attn fmha attn_fwd attn_bwd attention sdpa"},
    {SSC_CLASS_CONVOLUTION, "fprop dgrad wgrad igemm_ winograd scudnn convolve convolution conv2d "
                            "conv3d miopensp3 nchwtonhwc nhwctonchw"},
    {SSC_CLASS_NORM, "layer_norm layernorm rms_norm rmsnorm batch_norm batchnorm group_norm "
                     "cudnn::bn_ gammabeta rowwisemoments"},
    {SSC_CLASS_SOFTMAX, "softmax"},
    /* The library FBGEMM has gemm in its name, and looks embeddings up. */
    {SSC_CLASS_EMBEDDING, "embedding_codegen embedding_backward embeddingbag indexselect fbgemm"},
    {SSC_CLASS_GEMM, "gemm gemv cijk_ nvjet_ bmm_ matmul splitkreduce"},
    {SSC_CLASS_MOVEMENT,
     "direct_copy copy_kernel fillfunctor catarray memcpy memset transpose transdata"},
    {SSC_CLASS_REDUCTION, "reduce"},
    {SSC_CLASS_ELEMENTWISE, "elementwise multi_tensor_apply rotary rope act_and_mul silu gelu"},
    {SSC_CLASS_COMPILED, "fusion"},
};

/* Where there is no kernel to go by. */
static const clue in_plain_operators[] = {
    {SSC_CLASS_REDUCTION,
     "::sum ::mean ::max$ ::min$ ::amax ::argmax _norm$ ::var ::all$ ::any$ reduce"},
    {SSC_CLASS_ELEMENTWISE,
     "::add ::sub ::mul ::div ::neg ::pow ::sqrt ::rsqrt ::exp$ ::log$ ::lerp ::where ::clamp "
     "::tanh ::sigmoid "
     "::masked_fill ::threshold ::_foreach_ ::_fused_ relu gelu silu dropout"},
};

static bool holds(ssc_str name, ssc_str fragment)
{
    bool must_end = ssc_str_drop_end(&fragment, "$");
    if (must_end)
        ssc_str_drop_end(&name, "_");
    for (size_t at = 0; at + fragment.size <= name.size; at++)
        if (name.at[at] == fragment.at[0] &&
            memcmp(name.at + at, fragment.at, fragment.size) == 0 &&
            (!must_end || at + fragment.size == name.size))
            return true;
    return false;
}

static ssc_kernel_class search(ssc_arena *scratch, const char *name, const clue *clues,
                               size_t count)
{
    enum { LONGEST_LOOK_BYTES = 1024 };
    ssc_str lower =
        ssc_str_first(ssc_str_of(name ? ssc_lower_case(scratch, name) : ""), LONGEST_LOOK_BYTES);
    for (const clue *each = clues; each < clues + count; each++)
        for (const char *at = each->fragments; *at; at += strcspn(at, " "), at += *at == ' ')
            if (holds(lower, (ssc_str){at, strcspn(at, " ")}))
                return each->class;
    return SSC_CLASS_OTHER;
}

ssc_kernel_class ssc_class_of(ssc_arena *scratch, ssc_role role, const char *op, const char *kernel)
{
    if (role == SSC_ROLE_COMM || role == SSC_ROLE_COPY)
        return role == SSC_ROLE_COMM ? SSC_CLASS_COMMUNICATION : SSC_CLASS_MOVEMENT;
    ssc_kernel_class class = search(scratch, op, in_operators, SSC_COUNT(in_operators));
    class = class ? class : search(scratch, kernel, in_kernels, SSC_COUNT(in_kernels));
    return class ? class : search(scratch, op, in_plain_operators, SSC_COUNT(in_plain_operators));
}
