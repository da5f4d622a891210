#include "planner/recipe.h"

#include <inttypes.h>

const char *const ssc_framework_names[] = {"megatron", "torchtitan"};

/* As NVIDIA's recipes of 2026 have it. DeepEP and its kin need Hopper or later. */
static ssc_tuning megatron_recipe(const ssc_setup *job)
{
    const ssc_device *device = job->device;
    bool has_deep_ep = device->fp8_tflops > 0 && device->tf32_tflops > 0 &&
                       device->link_gb_per_s >= 200 && device->mesh_ranks == 0;
    ssc_tuning recipe = ssc_unknown_tuning();
    recipe.grad_bytes = 2;
    recipe.tp_overlap = 1;
    recipe.recompute_modules = 0;
    if (job->workload.precision == SSC_FP8)
        recipe.fp8_params = 1;
    if (job->model->mtp_layers)
        recipe.mtp_layers =
            ssc_min(job->model->mtp_layers, ssc_setting_entries[SSC_SETTING_mtp_layers].most);
    if (job->model->experts) {
        recipe.dispatcher = !has_deep_ep                      ? SSC_ALL_TO_ALL
                            : job->workload.gpus_per_node > 8 ? SSC_HYBRID_EP
                                                              : SSC_DEEP_EP;
        recipe.ep_overlap = job->workload.precision != SSC_FP16;
    }
    return recipe;
}

static ssc_tuning torchtitan_recipe(const ssc_setup *job)
{
    ssc_tuning recipe = ssc_unknown_tuning();
    recipe.grad_bytes = 4;
    recipe.cp_method = SSC_CP_GATHERS;
    recipe.recompute_modules = 0;
    if (job->model->experts)
        recipe.dispatcher = SSC_ALL_TO_ALL;
    return recipe;
}

void ssc_assume_recipe(ssc_setup *job, ssc_framework framework, uint32_t settings)
{
    ssc_tuning recipe = framework == SSC_MEGATRON ? megatron_recipe(job) : torchtitan_recipe(job);
    for (size_t i = 0; i < SSC_SETTING_COUNT; i++)
        if (settings >> i & 1)
            job->tuning.all[i] = ssc_known_or(job->tuning.all[i], recipe.all[i]);
}

static void allow_if(int64_t *setting, bool is_allowed)
{
    *setting = *setting == 1 && !is_allowed ? 0 : *setting;
}

void ssc_suit_tuning(ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    ssc_tuning *tuning = &setup->tuning;
    allow_if(&tuning->tp_overlap, layout->sp);
    allow_if(&tuning->fp8_attention, ssc_is_low_precision(setup));
    allow_if(&tuning->fp8_params, layout->zero > 0);
    allow_if(&tuning->ep_overlap, layout->ep > 1 && (layout->pp == 1 || layout->vpp > 1) &&
                                      layout->zero < 2 && layout->recompute != SSC_RECOMPUTE_FULL &&
                                      !ssc_has_any(tuning->recompute_modules, SSC_REDO_EXPERTS));
    if (layout->ep == 1 && tuning->dispatcher != SSC_UNKNOWN)
        tuning->dispatcher = SSC_ALL_TO_ALL;
    if (layout->recompute == SSC_RECOMPUTE_FULL && tuning->recompute_modules > 0)
        tuning->recompute_modules = 0;
}

/* ---- Making a layout fit ---- */

static bool fits(const ssc_setup *setup, ssc_estimate *estimate)
{
    ssc_estimate_memory(setup, estimate);
    return estimate->fit != SSC_DOES_NOT_FIT;
}

/* Those that free most for their time come first. */
static int64_t first_modules(const ssc_transformer *model, ssc_framework framework, int count)
{
    if (framework == SSC_TORCHTITAN)
        return SSC_REDO_ALTERNATE;
    bool has_dense = model->leading_dense_layers || model->sparse_share < 1;
    return SSC_REDO_NORMS | (model->experts ? SSC_REDO_EXPERT_ACTIVATION : 0) |
           (count > 1 && model->kv_rank ? SSC_REDO_LATENT_UP : 0) |
           (count > 2 && has_dense ? SSC_REDO_MLP : 0);
}

bool ssc_fit_by_modules(ssc_setup *setup, ssc_framework framework, ssc_estimate *estimate)
{
    enum { RUNGS = 3 };
    ssc_setup tried = *setup;
    ssc_estimate found;
    bool has_found = false;
    tried.layout.recompute = SSC_RECOMPUTE_SELECTIVE;
    for (int count = RUNGS; count > 0; count--) {
        int64_t modules = first_modules(setup->model, framework, count) |
                          (setup->workload.flash ? 0 : SSC_REDO_CORE);
        if (has_found && modules == tried.tuning.recompute_modules)
            continue;
        tried.tuning.recompute_modules = modules;
        if (!fits(&tried, &found))
            break;
        has_found = true;
        *setup = tried;
        *estimate = found;
    }
    return has_found;
}

/* Tries the modules, and then the experts too. */
static const char *redo_some(ssc_arena *arena, ssc_setup tried)
{
    ssc_estimate estimate;
    if (tried.layout.recompute == SSC_RECOMPUTE_FULL)
        return NULL;
    if (!ssc_fit_by_modules(&tried, SSC_MEGATRON, &estimate)) {
        tried.tuning.recompute_modules =
            SSC_REDO_NORMS | SSC_REDO_EXPERTS | (tried.workload.flash ? 0 : SSC_REDO_CORE);
        if (!tried.model->experts || !fits(&tried, &estimate))
            return NULL;
    }
    return ssc_format(
        arena, "recompute_modules %s",
        ssc_say_setting(arena, SSC_SETTING_recompute_modules, tried.tuning.recompute_modules));
}

/* In the order of their cost in time. Narrower numbers change the results, and offloading is not
 * priced. */
const char *ssc_cheapest_remedy(ssc_arena *arena, const ssc_setup *setup)
{
    ssc_estimate estimate;
    ssc_setup sharded = *setup, narrow = *setup, moments = *setup, full = *setup,
              offloaded = *setup;
    sharded.layout.zero = ssc_max(1, setup->layout.zero);
    sharded.layout.op = setup->layout.dp * setup->layout.cp;
    narrow.tuning.grad_bytes = moments.tuning.moment_bytes = 2;
    full.layout.recompute = SSC_RECOMPUTE_FULL;
    const char *modules;
    if (setup->layout.zero == 0 && fits(&sharded, &estimate))
        return "zero 1";
    if (fits(&narrow, &estimate))
        return "grad_bytes 2";
    if ((modules = redo_some(arena, *setup)))
        return modules;
    if ((modules = redo_some(arena, narrow)))
        return ssc_format(arena, "%s and grad_bytes 2", modules);
    if (fits(&moments, &estimate))
        return "moment_bytes 2";
    if (fits(&full, &estimate))
        return "recompute full";
    for (int64_t *count = &offloaded.tuning.offload_layers;
         setup->layout.pp == 1 && (*count = ssc_max(0, *count) + 1) < setup->model->layers;)
        if (fits(&offloaded, &estimate))
            return ssc_format(arena, "offload_layers %" PRId64, *count);
    return "none: spread the model over more devices, with TP, PP or ZeRO";
}
