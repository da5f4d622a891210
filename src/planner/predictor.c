#include "planner/predictor.h"

#include "base/names.h"
#include "io/folder.h"

#include <inttypes.h>
#include <sys/stat.h>

/* A model or a device, or why it cannot be had. */
typedef struct {
    const void *found;
    const char *failure;
} lookup;

typedef struct {
    ssc_names names;
    SSC_VEC(lookup) lookups;
} cache;

struct ssc_predictor {
    ssc_arena *arena;
    ssc_notes *notes;
    const char *models_path;
    bool has_folder;
    ssc_calibration calibration;
    cache models, devices;
};

ssc_status ssc_predictor_open(ssc_arena *arena, const char *models, const char *calibration,
                              ssc_notes *notes, ssc_predictor **predictor, ssc_error *error)
{
    struct stat about;
    if (stat(models, &about) != 0)
        return ssc_fail_errno(error, models);
    ssc_predictor *made = SSC_NEW(arena, ssc_predictor, 1);
    *made = (ssc_predictor){.arena = arena,
                            .notes = notes,
                            .models_path = ssc_format(arena, "%s", models),
                            .has_folder = S_ISDIR(about.st_mode),
                            .calibration = ssc_no_calibration(),
                            .models.names.arena = arena,
                            .devices.names.arena = arena};
    *predictor = made;
    return calibration ? ssc_read_calibration(arena, calibration, notes, &made->calibration, error)
                       : SSC_OK;
}

/* A row may name its model "owner/name", as the hub does, and the folder leave the owner out. */
static const char *config_path(const ssc_predictor *predictor, const char *name)
{
    static const char *const endings[] = {".json", "/config.json", ""};
    if (!predictor->has_folder)
        return predictor->models_path;
    const char *stems[] = {name, ssc_base_name(name), "."};
    for (size_t i = 0; i < SSC_COUNT(stems); i++)
        for (size_t j = 0; j < SSC_COUNT(endings); j++) {
            const char *path = ssc_format(predictor->arena, "%s/%s%s", predictor->models_path,
                                          stems[i], endings[j]);
            if (ssc_is_regular_file(path))
                return path;
        }
    return NULL;
}

typedef ssc_status load_fn(ssc_predictor *predictor, const char *name, const void **found,
                           ssc_error *error);

static ssc_status load_model(ssc_predictor *predictor, const char *name, const void **found,
                             ssc_error *error)
{
    const char *path = config_path(predictor, name);
    if (!path && !*name)
        return ssc_fail(error, SSC_EINPUT, "no model is named, and %s holds no config.json",
                        predictor->models_path);
    if (!path)
        return ssc_fail(error, SSC_EINPUT, "%s holds neither %s.json nor %s/config.json",
                        predictor->models_path, name, name);
    ssc_transformer *model = SSC_NEW(predictor->arena, ssc_transformer, 1);
    *found = model;
    return ssc_read_config(predictor->arena, path, predictor->notes, model, error);
}

static ssc_status load_device(ssc_predictor *predictor, const char *name, const void **found,
                              ssc_error *error)
{
    if (!*name)
        return ssc_fail(error, SSC_EINPUT, "no device is named; add a column `device`");
    ssc_device *device = SSC_NEW(predictor->arena, ssc_device, 1);
    *found = device;
    SSC_TRY(ssc_find_device(predictor->arena, name, device, error));
    const char *const *known = predictor->calibration.devices.at;
    size_t count = predictor->calibration.devices.count;
    if (count && ssc_word_index(device->name, known, count) < 0)
        ssc_warn(predictor->notes, "calibrated_elsewhere", 1,
                 "the calibration is from runs on %s, and may not hold on %s", known[0],
                 device->name);
    return SSC_OK;
}

static ssc_status look_up(ssc_predictor *predictor, cache *known, load_fn *load, const char *name,
                          const void **found, ssc_error *error)
{
    name = name ? name : "";
    ssc_name index = ssc_intern(&known->names, ssc_str_of(name));
    if (index == known->lookups.count) {
        lookup fresh = {0};
        ssc_error cause;
        if (load(predictor, name, &fresh.found, &cause) != SSC_OK)
            fresh.failure = ssc_keep(predictor->arena, cause.message);
        *SSC_PUSH(predictor->arena, known->lookups) = fresh;
    }
    const lookup *result = &known->lookups.at[index];
    *found = result->found;
    return result->failure ? ssc_fail(error, SSC_EINPUT, "%s", result->failure) : SSC_OK;
}

ssc_status ssc_set_up_job(ssc_predictor *predictor, const char *model, const char *device,
                          ssc_setup *setup, ssc_error *error)
{
    const void *found;
    SSC_TRY(look_up(predictor, &predictor->models, load_model, model, &found, error));
    setup->model = found;
    SSC_TRY(look_up(predictor, &predictor->devices, load_device, device, &found, error));
    setup->device = found;

    ssc_workload *work = &setup->workload;
    work->gpus_per_node = ssc_known_or(work->gpus_per_node, llround(setup->device->gpus_per_node));
    if (ssc_precision_ratio(setup->device, work->precision) == 0)
        ssc_warn(predictor->notes, "precision_unsupported", 1,
                 "%s has no %s, so its 16-bit rate is used", setup->device->name,
                 ssc_precision_names[work->precision]);
    ssc_warn(predictor->notes, "schedule_unchecked", setup->tuning.schedule > SSC_1F1B,
             "no measured run has checked the bubble and the memory of zb1p and dualpipe");
    const ssc_calibration *calibration = &predictor->calibration;
    setup->constants = ssc_constants_for(calibration, work->variant);
    if (work->variant && calibration->variants.count && setup->constants == &calibration->constants)
        ssc_note(predictor->notes, "variant_not_calibrated", 1,
                 "the calibration has no variant '%s', so its common constants are used",
                 work->variant);
    return SSC_OK;
}

/* Returns the problem, or NULL. */
static const char *set_up_run(ssc_predictor *predictor, const char *model, const char *device,
                              ssc_setup *setup)
{
    ssc_error cause;
    if (ssc_set_up_job(predictor, model, device, setup, &cause) != SSC_OK)
        return ssc_keep(predictor->arena, cause.message);
    ssc_layout *layout = &setup->layout;
    bool lacks_micro_batch = layout->mbs == SSC_UNKNOWN && layout->mbn == SSC_UNKNOWN;
    const char *problem = ssc_complete_layout(predictor->arena, &setup->workload, layout);
    if (!problem)
        problem = ssc_check_split(predictor->arena, setup->model, &setup->workload, layout);
    if (!problem)
        problem = ssc_check_tuning(predictor->arena, setup);
    ssc_note(predictor->notes, "micro_batch_assumed", lacks_micro_batch && !problem,
             "where neither MBS nor MBN is given, a micro-batch is assumed to be one sequence");
    return problem;
}

ssc_status ssc_set_up_cases(ssc_predictor *predictor, const ssc_runs *runs, const char *device,
                            ssc_cases *cases, ssc_error *error)
{
    predictor->notes->source = runs->path;
    const char *first_problem = NULL;
    size_t problem_count = 0;
    SSC_EACH(run, runs->rows) {
        ssc_case each = {*run,
                         {.workload = run->workload, .layout = run->layout, .tuning = run->tuning},
                         .calibration = &predictor->calibration};
        each.problem =
            set_up_run(predictor, run->model, device ? device : run->device, &each.setup);
        if (each.problem && problem_count++ == 0)
            first_problem = ssc_format(predictor->arena, "%s, line %" PRId64 ": %s", runs->path,
                                       run->line, each.problem);
        *SSC_PUSH(predictor->arena, *cases) = each;
    }
    if (problem_count == runs->rows.count)
        return ssc_fail(error, SSC_EINPUT, "%s", first_problem);
    if (problem_count)
        ssc_warn(predictor->notes, "row_not_estimated", (int64_t)problem_count,
                 "%s; such rows have no estimate", first_problem);
    return SSC_OK;
}

const ssc_calibration *ssc_predictor_calibration(const ssc_predictor *predictor)
{
    return &predictor->calibration;
}

ssc_name ssc_job_of(ssc_names *jobs, const ssc_measured_run *run, const ssc_setup *setup)
{
    const ssc_workload *work = &setup->workload;
    const char *key = ssc_format(
        jobs->arena, "%p %p %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %s",
        (const void *)setup->model, (const void *)setup->device, work->gpus, work->global_batch,
        work->seq_len, work->precision, work->variant ? work->variant : "");
    return ssc_intern(jobs, ssc_str_of(run->group ? run->group : key));
}
