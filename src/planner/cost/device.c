#include "planner/cost/device.h"

#include "base/number.h"
#include "io/json/document.h"

#include <inttypes.h>
#include <math.h>

enum { FORMAT_VERSION = 1, MOST_FIGURE = 1 << 20 };

#define SWITCH .mesh_ranks = 0
#define MESH(ranks) .mesh_ranks = (ranks)
#define TORUS(axes, side) .torus_axes = (axes), .torus_side = (side)

/* A pattern matches a name as words_of() spells it, and the first match holds. The network is that
 * of the vendor's own servers. */
static const struct {
    const char *pattern;
    ssc_device device;
} built_in[] = {
    // clang-format off
    /*                                            peak   fp8    fp4  tf32  fp32 matmul  GiB  GB/s link   net  node */
    {"* v 100 *pci*",        {"V100-PCIe",         112,    0,     0,    0,   14,     0,  32,  900,  16, 6.25,    8, SWITCH}},
    {"* v 100 *",            {"V100",              125,    0,     0,    0, 15.7,     0,  32,  900, 150, 6.25,    8, SWITCH}},
    {"* t 4 *",              {"T4",                 65,    0,     0,    0,  8.1,     0,  16,  320,  16, 6.25,    4, SWITCH}},
    {"* a 10 *",             {"A10",               125,    0,     0, 62.5, 31.2,     0,  24,  600,  32, 12.5,    4, SWITCH}},
    {"* a 40 *",             {"A40",               150,    0,     0,   75, 37.4,     0,  48,  696,  32, 12.5,    8, SWITCH}},
    {"* rtx a 6000 *",       {"RTX-A6000",         155,    0,     0,   77, 38.7,     0,  48,  768,  32, 12.5,    8, SWITCH}},
    {"* l 4 *",              {"L4",                121,  242,     0,   60, 30.3,     0,  24,  300,  32, 12.5,    8, SWITCH}},
    {"* l 40 s *",           {"L40S",              362,  733,     0,  183, 91.6,     0,  48,  864,  32,   25,    8, SWITCH}},
    {"* rtx 3090 *",         {"RTX-3090",           71,    0,     0, 35.6, 35.6,     0,  24,  936,  32, 1.25,    4, SWITCH}},
    {"* rtx 4090 *",         {"RTX-4090",          165,  330,     0, 82.6, 82.6,     0,  24, 1008,  32, 1.25,    4, SWITCH}},
    {"* a 100 *pci*40 g*",   {"A100-PCIe-40GB",    312,    0,     0,  156, 19.5,     0,  40, 1555,  32, 12.5,    8, SWITCH}},
    {"* a 100 *pci*",        {"A100-PCIe",         312,    0,     0,  156, 19.5,     0,  80, 1935,  32, 12.5,    8, SWITCH}},
    {"* a 100 *40 g*",       {"A100-40GB",         312,    0,     0,  156, 19.5,   271,  40, 1555, 300,   25,    8, SWITCH}},
    {"* a 100 *",            {"A100-80GB",         312,    0,     0,  156, 19.5,   271,  80, 2000, 300,   25,    8, SWITCH}},
    {"* a 800 *pci*",        {"A800-PCIe",         312,    0,     0,  156, 19.5,     0,  80, 1935,  32, 12.5,    8, SWITCH}},
    {"* a 800 *",            {"A800",              312,    0,     0,  156, 19.5,   271,  80, 2000, 200,   25,    8, SWITCH}},
    {"* h 20 3 e *",         {"H20-3e",            148,  296,     0,   74,   44,     0, 141, 4800, 450,   50,    8, SWITCH}},
    {"* h 20 *",             {"H20",               148,  296,     0,   74,   44,     0,  96, 4000, 450,   50,    8, SWITCH}},
    {"* h 100 *pci*",        {"H100-PCIe",         756, 1513,     0,  378,   51,     0,  80, 2000,  63,   25,    8, SWITCH}},
    {"* h 100 nvl *",        {"H100-NVL",          835, 1671,     0,  418,   60,     0,  94, 3900, 300,   25,    2, SWITCH}},
    {"* h 100 *hbm 2 *",     {"H100-HBM2e",        989, 1979,     0,  495,   67,     0,  96, 2400, 450,   50,    8, SWITCH}},
    {"* h 100 *",            {"H100-80GB",         989, 1979,     0,  495,   67,   720,  80, 3350, 450,   50,    8, SWITCH}},
    {"* h 800 *pci*",        {"H800-PCIe",         756, 1513,     0,  378,   51,     0,  80, 2000,  63,   25,    8, SWITCH}},
    {"* h 800 *",            {"H800",              989, 1979,     0,  495,   67,   720,  80, 3350, 200,   50,    8, SWITCH}},
    {"* h 200 nvl *",        {"H200-NVL",          836, 1671,     0,  418,   60,     0, 141, 4800, 450,   50,    4, SWITCH}},
    {"* h 200 *",            {"H200",              989, 1979,     0,  495,   67,   720, 141, 4800, 450,   50,    8, SWITCH}},
    {"* gh 200 *",           {"GH200",             989, 1979,     0,  495,   67,   720,  96, 4000, 450,   25,    4, SWITCH}},
    {"* b 200 *",            {"B200",             2250, 4500,  9000, 1125,   75,  1400, 180, 8000, 900,   50,    8, SWITCH}},
    {"* b 300 *",            {"B300",             2250, 4500, 13500, 1125,   75,  1450, 268, 8000, 900,  100,    8, SWITCH}},
    {"* gb 200 *",           {"GB200",            2500, 5000, 10000, 1250,   80,  1650, 186, 8000, 900,   50,   72, SWITCH}},
    {"* gb 300 *",           {"GB300",            2500, 5000, 15000, 1250,   80,     0, 278, 8000, 900,  100,   72, SWITCH}},
    {"* mi 210 *",           {"MI210",             181,    0,     0,    0, 45.3,     0,  64, 1638, 150,   25,    4, MESH(4)}},
    {"* mi 250 *",           {"MI250X-die",      191.5,    0,     0,    0, 47.9,     0,  64, 1640, 350, 12.5,    8, MESH(8)}},
    {"* mi 300 x *",         {"MI300X",           1300, 2610,     0,  654,  163,   668, 192, 5300, 448,   50,    8, MESH(8)}},
    {"* mi 325 *",           {"MI325X",           1300, 2610,     0,  654,  163,   785, 256, 6000, 448,   50,    8, MESH(8)}},
    {"* mi 355 *",           {"MI355X",           2500, 5000, 10000,    0,  157,  1400, 288, 8000, 535,   50,    8, MESH(8)}},
    {"* gaudi 2 *",          {"Gaudi2",            432,  865,     0,    0,    0,   419,  96, 2460, 300, 37.5,    8, SWITCH}},
    {"* gaudi 3 *",          {"Gaudi3",           1677, 1677,     0,    0,    0,  1243, 128, 3700, 600,   75,    8, SWITCH}},
    {"* 910 b 3 *",          {"Ascend-910B3",      295,    0,     0,    0,    0,     0,  64, 1600, 196,   25,    8, MESH(8)}},
    {"* 910 b 4 *",          {"Ascend-910B4",      246,    0,     0,    0,    0,     0,  64, 1600, 196,   25,    8, MESH(8)}},
    {"* 910 b *",            {"Ascend-910B",       354,    0,     0,    0,    0,     0,  64, 1600, 196,   25,    8, MESH(8)}},
    {"* 910 c 560 *",        {"Ascend-910C-560T",   246,    0,     0,    0,    0,     0,  64, 1600, 196, 24.5,  768, SWITCH}},
    {"* 910 c *",            {"Ascend-910C",       354,    0,     0,    0,    0,     0,  64, 1600, 196, 24.5,  768, SWITCH}},
    {"* trainium 2 *",       {"Trainium2",         667, 1299,     0,    0,  181,     0,  96, 2900, 640,   25,   16, SWITCH}},
    {"* tpu v 4 *",          {"TPU-v4",            275,    0,     0,    0,    0,     0,  32, 1200,  90,  6.3, 4096, TORUS(3, 4)}},
    {"* tpu v 5 lite*",      {"TPU-v5e",           197,    0,     0,    0,    0,     0,  16,  820,  90,  3.1,  256, TORUS(2, 16)}},
    {"* tpu v 5 *e *",       {"TPU-v5e",           197,    0,     0,    0,    0,     0,  16,  820,  90,  3.1,  256, TORUS(2, 16)}},
    {"* tpu v 5 *",          {"TPU-v5p",           459,    0,     0,    0,    0,     0,  95, 2760, 180,  6.3, 8960, TORUS(3, 4)}},
    {"* tpu v 6 *",          {"TPU-v6e",           918,  918,     0,    0,    0,     0,  32, 1600, 180,  3.1,  256, TORUS(2, 16)}},
    // clang-format on
};

/* "NVIDIA A100-SXM4-80GB" becomes " nvidia a 100 sxm 4 80 gb ". */
static const char *words_of(ssc_arena *arena, const char *name)
{
    ssc_text words = {.arena = arena};
    char previous = ' ';
    for (; *name; name++) {
        char c = ssc_lower(*name);
        if (!ssc_is_alphanumeric(c))
            c = ' ';
        bool starts_word = previous == ' ' || ssc_is_digit(c) != ssc_is_digit(previous);
        if (c != ' ')
            ssc_text_printf(&words, "%s%c", starts_word ? " " : "", c);
        previous = c;
    }
    ssc_text_printf(&words, " ");
    return ssc_text_string(&words);
}

/* Many devices come with several sizes of memory, which their names then state. The first number is
 * the model's; a GH200 names its host's memory, and a die its module's. */
static void take_memory_from_name(ssc_arena *arena, const char *words, ssc_device *device)
{
    ssc_str rest = ssc_str_of(words);
    if (ssc_take_digits(&rest) == SSC_UNKNOWN || strstr(device->name, "-die"))
        return;
    for (int64_t number; (number = ssc_take_digits(&rest)) != SSC_UNKNOWN;) {
        bool is_size = ssc_glob(" g *", rest.at) || ssc_glob(" gib *", rest.at) ||
                       (ssc_glob(" gb *", rest.at) && !ssc_glob(" gb ?00 *", rest.at));
        if (is_size && number > 0 && (double)number < 3 * device->memory_gib &&
            (double)number != device->memory_gib) {
            device->memory_gib = (double)number;
            size_t kept = ssc_glob("*-??GB", device->name) ? strlen(device->name) - strlen("-80GB")
                                                           : strlen(device->name);
            device->name = ssc_format(arena, "%.*s-%" PRId64 "GB", (int)kept, device->name, number);
        }
    }
}

const ssc_device *ssc_recognise_device(ssc_arena *arena, const char *name)
{
    const char *words = words_of(arena, name);
    for (size_t i = 0; i < SSC_COUNT(built_in); i++) {
        if (ssc_glob(built_in[i].pattern, words)) {
            /* A card must not get the figures of the module of that name. */
            bool is_card = strstr(words, " pci") || ssc_glob("* ?00 nvl *", words);
            if (is_card && built_in[i].device.link_gb_per_s >= 200 &&
                built_in[i].device.gpus_per_node == 8)
                return NULL;
            ssc_device *device = SSC_KEEP(arena, built_in[i].device);
            take_memory_from_name(arena, words, device);
            return device;
        }
    }
    return NULL;
}

static ssc_status find_built_in(ssc_arena *arena, const char *name, ssc_device *device,
                                ssc_error *error)
{
    const ssc_device *found = ssc_recognise_device(arena, name);
    if (found) {
        *device = *found;
        return SSC_OK;
    }
    ssc_text known = {.arena = arena};
    for (size_t i = 0; i < SSC_COUNT(built_in); i++)
        if (i == 0 || strcmp(built_in[i].device.name, built_in[i - 1].device.name) != 0)
            ssc_text_printf(&known, "%s, ", built_in[i].device.name);
    return ssc_fail(error, SSC_EINPUT, "there is no device '%s'; there are %sor your own FILE.json",
                    name, ssc_text_string(&known));
}

static ssc_status read_figures(const char *path, json_t *fields, ssc_device *device,
                               ssc_error *error)
{
    const struct {
        const char *key;
        double *figure;
        bool is_needed;
    } figures[] = {
        {"peak_tflops", &device->peak_tflops, true},
        {"fp8_tflops", &device->fp8_tflops, false},
        {"fp4_tflops", &device->fp4_tflops, false},
        {"tf32_tflops", &device->tf32_tflops, false},
        {"fp32_tflops", &device->fp32_tflops, false},
        {"matmul_tflops", &device->matmul_tflops, false},
        {"memory_gib", &device->memory_gib, true},
        {"memory_gb_per_s", &device->memory_gb_per_s, true},
        {"link_gb_per_s", &device->link_gb_per_s, true},
        {"network_gb_per_s", &device->network_gb_per_s, true},
        {"gpus_per_node", &device->gpus_per_node, true},
        {"mesh_ranks", &device->mesh_ranks, false},
    };
    for (size_t i = 0; i < SSC_COUNT(figures); i++) {
        const json_t *value = json_object_get(fields, figures[i].key);
        double *figure = figures[i].figure;
        *figure = value ? json_number_value(value) : *figure;
        if ((value || figures[i].is_needed) && (*figure < 0.01 || *figure > MOST_FIGURE))
            return ssc_fail(error, SSC_EINPUT, "%s: \"%s\" needs a number from 0.01 to %d", path,
                            figures[i].key, MOST_FIGURE);
        json_object_del(fields, figures[i].key);
    }
    if (device->gpus_per_node != floor(device->gpus_per_node))
        return ssc_fail(error, SSC_EINPUT, "%s: \"gpus_per_node\" needs a whole number", path);
    return SSC_OK;
}

/* Takes each key out as it is read, so that what remains is unknown. */
static ssc_status read_device(ssc_arena *arena, const char *path, ssc_device *device,
                              ssc_error *error)
{
    json_t *fields;
    SSC_TRY(ssc_read_document(arena, path, JSON_REJECT_DUPLICATES, &fields, error));
    SSC_TRY(ssc_check_version(path, fields, FORMAT_VERSION, error));
    const char *like = json_string_value(json_object_get(fields, "like")),
               *name = json_string_value(json_object_get(fields, "name"));
    *device = (ssc_device){0};
    ssc_error cause;
    if (like && find_built_in(arena, like, device, &cause) != SSC_OK)
        return ssc_fail(error, SSC_EINPUT, "%s: %s", path, cause.message);
    if (json_object_get(fields, "peak_tflops"))
        device->matmul_tflops = 0;
    /* A stated rate is what a group gets. */
    if (json_object_get(fields, "link_gb_per_s"))
        device->mesh_ranks = device->torus_axes = 0;
    device->name = ssc_keep(arena, name ? name : ssc_base_name(path));

    json_object_del(fields, "version");
    json_object_del(fields, "like");
    json_object_del(fields, "name");
    SSC_TRY(read_figures(path, fields, device, error));
    if (json_object_size(fields))
        return ssc_fail(error, SSC_EINPUT, "%s: unknown key \"%s\"", path,
                        json_object_iter_key(json_object_iter(fields)));
    return SSC_OK;
}

ssc_status ssc_find_device(ssc_arena *arena, const char *name, ssc_device *device, ssc_error *error)
{
    return ssc_names_a_device_file(name) ? read_device(arena, name, device, error)
                                         : find_built_in(arena, name, device, error);
}
