/* FLOPs and bytes of PyTorch's operators. A multiply-add is 2 FLOPs. Bytes are each input and
 * output once, so they are the least that must move. What is not recorded is NAN, and spreads. */
#include "base/number.h"
#include "read/kineto/operators.h"

typedef struct formula formula;
typedef void formula_fn(const formula *self, const ssc_argument *arguments, ssc_signature *cost);

struct formula {
    const char *names; /* without "aten::" or a last underscore; one that ends in * is a prefix */
    formula_fn *apply;
    size_t at; /* of a matrix operator, its first operand; else how many inputs it reads */
    union {
        size_t causal_at;  /* of attention */
        size_t offsets_at; /* of a grouped product */
    };
    enum { PLAIN = 0, BACKWARD = 1, MASK_AT_END = 2, SEQUENCE_FIRST = 4 } traits;
};

static double size_bytes(const ssc_argument *tensor)
{
    return tensor->elements * tensor->width_bytes;
}

/* Counting from the last. */
static double dim(const ssc_argument *tensor, size_t back)
{
    return back < tensor->rank ? tensor->dims[tensor->rank - 1 - back] : NAN;
}

/* Of a list of numbers, in which a single one stands for all. */
static double number_at(const ssc_argument *list, size_t index)
{
    ssc_str rest = list->value;
    double last = NAN;
    for (int64_t number, left = (int64_t)index;
         left-- >= 0 && (number = ssc_take_digits(&rest)) != SSC_UNKNOWN;)
        last = (double)number;
    return last;
}

static double truth_of(const ssc_argument *flag)
{
    return ssc_str_is(flag->value, "True") ? 1 : ssc_str_is(flag->value, "False") ? 0 : NAN;
}

/* ---- Matrix operators ---- */

static void set_matrix(ssc_signature *cost, const ssc_argument *first, double flops, double bytes)
{
    cost->operation.is_matrix = true;
    cost->operation.dtype = first->dtype;
    cost->operation.flops = flops;
    cost->operation.bytes = bytes;
    cost->first_elements = first->elements;
}

/* Tensor cores load 16 bytes at a time. */
static bool is_misaligned(const ssc_argument *matrix)
{
    const double *strides = matrix->strides + matrix->rank - 2;
    double pitch = isnan(strides[0]) ? dim(matrix, 0) : fmax(strides[0], strides[1]);
    return dim(matrix, 0) > 1 && dim(matrix, 1) > 1 && fmod(pitch * matrix->width_bytes, 16) > 0;
}

/* Two matrices that are cut along their common dimension give a result for each offset. */
static double count_results(const formula *self, const ssc_argument *arguments)
{
    const ssc_argument *offsets = &arguments[self->offsets_at];
    return self->offsets_at && arguments[0].rank == 2 && arguments[1].rank == 2 ? offsets->elements
                                                                                : 1;
}

/* Also grouped ones, in which a matrix without a batch is cut into the groups. Offsets are not
 * recorded, so all its rows count. */
static void product(const formula *self, const ssc_argument *arguments, ssc_signature *cost)
{
    const ssc_argument *a = &arguments[self->at], *b = a + 1;
    double batch = a->rank > 2 && b->rank > 2 ? a->dims[0] : 1;
    double outputs = batch * dim(a, 1) * dim(b, 0), depth = dim(a, 0);
    double output_width_bytes = a->dtype == SSC_DTYPE_INT8 ? 4 : fmax(2, a->width_bytes);
    set_matrix(cost, a, 2 * outputs * depth * (a->dtype == SSC_DTYPE_FP4 ? 2 : 1),
               (self->at ? size_bytes(arguments) : 0) + size_bytes(a) + size_bytes(b) +
                   count_results(self, arguments) * outputs * output_width_bytes);
    cost->operation.is_misaligned =
        outputs > 0 && (is_misaligned(a) || is_misaligned(b) ||
                        (dim(b, 0) > 1 && fmod(dim(b, 0) * output_width_bytes, 16) > 0));
}

/* Of an image, or of each of a filter's pairs of channels. */
static double count_positions(const ssc_argument *tensor)
{
    return tensor->rank > 2 ? tensor->elements / tensor->dims[0] / tensor->dims[1] : NAN;
}

static void convolution(const formula *self, const ssc_argument *arguments, ssc_signature *cost)
{
    enum { BIAS = 2, STRIDE, PADDING, DILATION, TRANSPOSED, OUTPUT_PADDING, GROUPS };
    const ssc_argument *input = &arguments[self->at], *weight = input + 1;
    double is_transposed = truth_of(&arguments[TRANSPOSED]);
    double positions = isnan(is_transposed) || input->rank < 3 ? NAN : 1;
    for (size_t i = 0; i + 2 < input->rank; i++) {
        double size = input->dims[i + 2], stride = number_at(&arguments[STRIDE], i);
        double lost = number_at(&arguments[DILATION], i) * (weight->dims[i + 2] - 1) -
                      2 * number_at(&arguments[PADDING], i);
        positions *= 1 + (is_transposed > 0 ? (size - 1) * stride + lost +
                                                  number_at(&arguments[OUTPUT_PADDING], i)
                                            : floor((size - lost - 1) / stride));
    }
    double channels =
        is_transposed > 0 ? weight->dims[1] * number_at(&arguments[GROUPS], 0) : weight->dims[0];
    set_matrix(cost, input,
               2 * input->dims[0] * (is_transposed > 0 ? count_positions(input) : positions) *
                   weight->elements,
               size_bytes(input) + size_bytes(weight) + size_bytes(&arguments[BIAS]) +
                   input->dims[0] * channels * positions * input->width_bytes);
}

/* The gradients of the input and of the weight each cost as much as the forward pass. */
static void convolution_backward(const formula *self, const ssc_argument *arguments,
                                 ssc_signature *cost)
{
    enum { TRANSPOSED = 7, WANTED = 10 };
    const ssc_argument *gradient = &arguments[self->at], *input = gradient + 1, *weight = input + 1;
    ssc_str wanted = arguments[WANTED].value;
    double count = wanted.size == 0 ? NAN
                                    : (double)ssc_str_starts(wanted, "[True") +
                                          (ssc_str_find(wanted, ", True,") != NULL);
    double positions = count_positions(truth_of(&arguments[TRANSPOSED]) > 0 ? input : gradient);
    set_matrix(cost, gradient, 2 * count * input->dims[0] * positions * weight->elements,
               size_bytes(gradient) + count * (size_bytes(input) + size_bytes(weight)));
}

/* A causal mask counts as an area, so it halves a square. Fewer heads of keys save only bytes. */
static void attention(const formula *self, const ssc_argument *arguments, ssc_signature *cost)
{
    const ssc_argument *query = &arguments[self->at], *key = query + 1, *value = key + 1;
    size_t length_back = self->traits & SEQUENCE_FIRST ? 2 : 1;
    double queries = dim(query, length_back), keys = dim(key, length_back);
    double shorter = fmin(queries, keys), is_causal = truth_of(&arguments[self->causal_at]);
    double pairs =
        is_causal == 0
            ? queries * keys
            : is_causal * shorter * ((self->traits & MASK_AT_END ? keys : queries) - shorter / 2);
    double heads = dim(query, 3) * dim(query, 3 - length_back);
    bool is_backward = self->traits & BACKWARD;
    double widths =
        is_backward ? 3 * dim(query, 0) + 2 * dim(value, 0) : dim(query, 0) + dim(value, 0);
    /* Dao's library takes a window next, where -1 is none. */
    if (self->traits & SEQUENCE_FIRST && !ssc_str_is(arguments[self->causal_at + 1].value, "-1"))
        pairs = NAN;
    set_matrix(cost, query, 2 * heads * pairs * widths,
               (1 + is_backward) * (size_bytes(query) + size_bytes(key) + size_bytes(value) +
                                    heads * queries * dim(value, 0) * query->width_bytes));
}

static void hidden_product(const formula *self, const ssc_argument *arguments, ssc_signature *cost)
{
    set_matrix(cost, &arguments[self->at], NAN, NAN);
}

/* ---- The rest need only bytes ---- */

/* A stride of 0 marks a broadcast, which is read once. */
static void reads(const formula *self, const ssc_argument *arguments, ssc_signature *cost)
{
    cost->operation.bytes = 0;
    cost->operation.dtype = arguments->dtype;
    for (const ssc_argument *each = arguments; each < arguments + self->at; each++) {
        double bytes = size_bytes(each);
        for (size_t i = 0; i < each->rank; i++)
            bytes /= each->strides[i] == 0 ? fmax(1, each->dims[i]) : 1;
        *(each->is_list ? &cost->listed_elements : &cost->operation.bytes) +=
            each->is_list ? each->elements : bytes;
    }
}

/* Its result is like its first input. */
static void rewrites(const formula *self, const ssc_argument *arguments, ssc_signature *cost)
{
    reads(self, arguments, cost);
    cost->listed_elements += arguments->is_list ? arguments->elements : 0;
    cost->operation.bytes += arguments->is_list ? 0 : size_bytes(arguments);
}

static void broadcasts(const formula *self, const ssc_argument *arguments, ssc_signature *cost)
{
    reads(self, arguments, cost);
    double elements = 1, width_bytes = 0;
    for (size_t back = 0; back < SSC_MOST_DIMS; back++) {
        double size = 1;
        for (const ssc_argument *each = arguments; each < arguments + self->at; each++) {
            size = back < each->rank && dim(each, back) != 1 ? dim(each, back) : size;
            width_bytes = fmax(width_bytes, each->rank ? each->width_bytes : 0);
        }
        elements *= size;
    }
    cost->operation.bytes += elements * width_bytes;
}

/* (parameters, gradients, and two moments), of which it writes three. */
static void steps_adam(const formula *self, const ssc_argument *arguments, ssc_signature *cost)
{
    reads(self, arguments, cost);
    cost->listed_elements += 3 * arguments->elements;
}

/* (gradient, indices, the table's rows), all of which it writes. */
static void scatters(const formula *self, const ssc_argument *arguments, ssc_signature *cost)
{
    reads(self, arguments, cost);
    cost->operation.bytes +=
        number_at(&arguments[self->at], 0) * dim(arguments, 0) * arguments->width_bytes;
}

/* (table, dimension, indices) */
static void selects(const formula *self, const ssc_argument *arguments, ssc_signature *cost)
{
    const ssc_argument *indices = &arguments[self->at];
    double along = number_at(&arguments[1], 0);
    bool is_known = along < (double)arguments->rank && !ssc_str_starts(arguments[1].value, "-");
    cost->operation.dtype = arguments->dtype;
    cost->operation.bytes = is_known ? size_bytes(indices) + 2 * indices->elements *
                                                                 size_bytes(arguments) /
                                                                 arguments->dims[(size_t)along]
                                     : NAN;
}

/* An operator that only calls one of these, as linear calls addmm, needs no row. */
// clang-format off
static const formula formulas[] = {
    {"mm bmm _scaled_mm _scaled_mm_v2 _scaled_grouped_mm_v2 _int_mm", product, .at = 0},
    {"_grouped_mm", product, .offsets_at = 2},
    {"_scaled_grouped_mm", product, .offsets_at = 4},
    {"addmm baddbmm _addmm_activation", product, .at = 1},
    {"convolution", convolution, .at = 0},
    {"convolution_backward", convolution_backward, .at = 0},
    {"_scaled_dot_product_flash_attention", attention, 0, {4}, MASK_AT_END},
    {"_scaled_dot_product_flash_attention_backward", attention, 1, {11}, BACKWARD | MASK_AT_END},
    {"_scaled_dot_product_flash_attention_for_cpu", attention, 0, {4}, PLAIN},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", attention, 1, {7}, BACKWARD},
    {"_scaled_dot_product_efficient_attention _scaled_dot_product_cudnn_attention", attention, 0, {6}, PLAIN},
    {"_scaled_dot_product_efficient_attention_backward", attention, 1, {11}, BACKWARD},
    {"_scaled_dot_product_cudnn_attention_backward", attention, 1, {14}, BACKWARD},
    {"flash_attn::_flash_attn_forward", attention, 0, {5}, SEQUENCE_FIRST | MASK_AT_END},
    {"flash_attn::_flash_attn_backward", attention, 1, {11}, BACKWARD | SEQUENCE_FIRST | MASK_AT_END},
    {"triton_tem_* mkldnn_rnn_layer* _cudnn_rnn* miopen_rnn* _trilinear", hidden_product, .at = 0},

    {"add sub rsub mul div pow maximum minimum remainder floor_divide bitwise_and bitwise_or clamp_min clamp_max "
     "threshold_backward gelu_backward silu_backward sigmoid_backward tanh_backward leaky_relu_backward "
     "hardtanh_backward hardswish_backward native_dropout_backward masked_fill", broadcasts, .at = 2},
    {"where addcmul addcdiv lerp mse_loss_backward", broadcasts, .at = 3},
    {"neg abs sqrt rsqrt reciprocal exp log log1p cos sin tanh sigmoid erf sign round floor gelu silu mish softplus "
     "threshold leaky_relu hardtanh hardswish elu clamp nan_to_num tril triu flip roll cumsum sort native_dropout "
     "_softmax _log_softmax native_layer_norm native_group_norm _fused_rms_norm native_batch_norm cudnn_batch_norm "
     "miopen_batch_norm _native_batch_norm_legit cat", rewrites, .at = 1},
    {"_softmax_backward_data _log_softmax_backward_data native_layer_norm_backward native_group_norm_backward "
     "_fused_rms_norm_backward native_batch_norm_backward cudnn_batch_norm_backward miopen_batch_norm_backward "
     "_C::fused_add_rms_norm", rewrites, .at = 2},
    {"_foreach_norm fill zero normal uniform bernoulli sum mean prod max min amax amin argmax argmin all any var std "
     "var_mean norm linalg_vector_norm topk isnan isinf max_pool2d_with_indices avg_pool2d _adaptive_avg_pool2d", reads, .at = 1},
    {"copy eq ne lt le gt ge mse_loss mv dot max_pool2d_with_indices_backward avg_pool2d_backward "
     "_adaptive_avg_pool2d_backward _foreach_copy _C::rms_norm _C::silu_and_mul", reads, .at = 2},
    {"_foreach_* _fused_sgd", rewrites, .at = 4},
    {"_fused_adam _fused_adamw", steps_adam, .at = 4},
    {"embedding_dense_backward", scatters, .at = 2},
    {"index_select", selects, .at = 2},
    /* Inductor passes the outputs too. */
    {"triton_poi_* triton_red_* triton_per_* triton_for_*", reads, .at = SSC_MOST_ARGUMENTS},
};
// clang-format on

uint32_t ssc_find_formula(ssc_str name)
{
    if (ssc_str_starts(name, "aten::"))
        name = ssc_str_skip(name, strlen("aten::"));
    else if (!ssc_str_find(name, "::") && !ssc_str_starts(name, "triton_"))
        return SSC_NONE;
    ssc_str_drop_end(&name, "_");
    for (uint32_t i = 0; i < SSC_COUNT(formulas); i++) {
        for (const char *at = formulas[i].names; *at; at += strcspn(at, " "), at += *at == ' ') {
            ssc_str word = {at, strcspn(at, " ")};
            bool is_prefix = ssc_str_drop_end(&word, "*");
            if (ssc_str_equal(word, is_prefix ? ssc_str_first(name, word.size) : name))
                return i;
        }
    }
    return SSC_NONE;
}

static double if_sane(double amount)
{
    return amount >= 0 && amount <= SSC_MOST_COST ? amount : NAN;
}

ssc_signature ssc_apply_formula(uint32_t number, const ssc_arguments *arguments)
{
    ssc_signature cost = {.operation = {.flops = NAN, .bytes = NAN}};
    if (arguments->count)
        formulas[number].apply(&formulas[number], arguments->at, &cost);
    cost.operation.flops = if_sane(cost.operation.flops);
    cost.operation.bytes =
        isnan(if_sane(cost.listed_elements)) ? NAN : if_sane(cost.operation.bytes);
    cost.first_elements = fmax(0, if_sane(cost.first_elements));
    return cost;
}
