#include "command/planner/plan.h"

#include "command/command.h"
#include "io/folder.h"
#include "planner/search.h"
#include "render/screens/screens.h"

/* A page offers the flags of so many; those of all would not fit in it. */
enum { MOST_LAYOUTS_WITH_FLAGS = 200 };

static ssc_status set_up_job(ssc_task *task, ssc_plan_request *request,
                             const ssc_calibration **fitted, ssc_error *error)
{
    ssc_notes *notes = &task->result->job->notes;
    const char *calibration = ssc_given(task, "calibration"), *device = ssc_given(task, "device");
    ssc_device built_in;
    if (!ssc_names_a_device_file(device) &&
        ssc_find_device(task->arena, device, &built_in, error) != SSC_OK)
        return SSC_EUSAGE;

    ssc_predictor *predictor;
    SSC_TRY(ssc_predictor_open(task->arena, ssc_given(task, "model"), calibration, notes,
                               &predictor, error));
    SSC_TRY(ssc_set_up_job(predictor, NULL, device, &request->job, error));
    *fitted = ssc_predictor_calibration(predictor);
    if (request->job.tuning.offload_layers >= request->job.model->layers)
        return ssc_reject(ssc_asked(task, "offload-layers"), "fewer layers than the model has",
                          error);
    /* A calibration's constants have absorbed the settings that its runs did not state. */
    uint32_t assumed =
        calibration ? (*fitted)->stated_settings | 1U << SSC_SETTING_recompute_modules : UINT32_MAX;
    request->limits.cuts_by_cost = request->recipe == 0;
    ssc_assume_recipe(&request->job, request->limits.framework, request->recipe == 0 ? assumed : 0);
    ssc_note(notes, "recipe_assumed", request->recipe == 0,
             "settings that were not given are those of a current recipe for %s%s; see --recipe",
             ssc_framework_names[request->limits.framework],
             calibration ? ", as far as the calibration's runs stated them" : "");
    return SSC_OK;
}

/* "llama" for llama.json, and for llama/config.json. */
static const char *model_name(const ssc_task *task)
{
    const char *path = ssc_given(task, "model");
    if (ssc_glob("*/config.json", path) || ssc_glob("*?/", path))
        path = ssc_folder_holding(task->arena, path);
    const char *name = ssc_base_name(path);
    size_t ending = ssc_glob("?*.json", name) ? strlen(".json") : 0;
    return ssc_copy_text(task->arena, (ssc_str){name, strlen(name) - ending});
}

static void describe_search(ssc_task *task, const ssc_setup *job, const ssc_shortlist *found,
                            double time_error)
{
    SSC_ADD(task->result->tables, search, .model = model_name(task),
            .parameters = ssc_rounded(ssc_parameter_count(job->model)),
            .active_parameters = ssc_rounded(ssc_active_parameter_count(job->model)),
            .flops_per_token = ssc_training_flops(job->model, job->workload.seq_len),
            .device = job->device->name, .gpus = job->workload.gpus, .layouts = found->valid_count,
            .fitting = found->fitting_count, .time_error = time_error);
}

static ssc_cases cases_of(ssc_task *task, const ssc_setup *job, const ssc_calibration *calibration,
                          const ssc_shortlist *found)
{
    ssc_cases cases = {0};
    ssc_case each = {.run = ssc_unknown_run(), .setup = *job, .calibration = calibration};
    each.run.model = model_name(task);
    SSC_EACH(candidate, found->best) {
        each.run.number = (int64_t)cases.count + 1;
        each.setup.layout = candidate->layout;
        each.setup.tuning = candidate->tuning;
        *SSC_PUSH(task->arena, cases) = each;
    }
    return cases;
}

static void add_flags(ssc_launch_flags_rows *table, const ssc_case *each, ssc_framework framework)
{
    ssc_flags flags = ssc_flags_for(table->any.arena, &each->setup, framework);
    ssc_launch_flags_row row = {.row = each->run.number,
                                .framework = ssc_framework_names[framework],
                                .flags = flags.flags,
                                .caveat = flags.caveat,
                                .environment = flags.environment};
    ssc_table_add(&table->any, &row);
}

static void list_flags(ssc_task *task, const ssc_cases *cases, const ssc_case *chosen,
                       ssc_framework framework)
{
    for (size_t i = 0; i < SSC_SETTING_COUNT; i++) {
        const char *option = ssc_setting_entries[i].option, *given = ssc_given(task, option);
        ssc_warn(&task->result->job->notes, "setting_dropped",
                 given &&
                     ssc_parse_setting((ssc_tuning_setting)i, given) != chosen->setup.tuning.all[i],
                 "the row that is shown cannot have --%s %s, and was estimated without it", option,
                 given ? given : "");
    }
    ssc_tables *tables = task->result->tables;
    add_flags(&tables->launch_flags, chosen, framework);
    for (size_t i = 0; i < cases->count && i < MOST_LAYOUTS_WITH_FLAGS; i++)
        add_flags(&tables->layout_flags, &cases->at[i], framework);
}

static ssc_status search(ssc_task *task, const ssc_plan_request *request, ssc_shortlist *found,
                         ssc_error *error)
{
    const char *model = ssc_given(task, "model");
    ssc_search_budget budget = ssc_whole_budget(task);
    *found =
        ssc_search(task->arena, &request->job, &request->limits, (size_t)request->top, &budget);
    if (*budget.is_interrupted)
        return ssc_fail(error, SSC_EINTERRUPTED, "interrupted");
    if (budget.steps_left < 0)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: the search would exceed the limit of %d steps; allow fewer values, as "
                        "with --tp 1-8 --pp 1-16 --mbs 1,2,4",
                        model, SSC_MOST_SEARCH_STEPS);
    if (found->valid_count == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: no layout is possible: %s", model,
                        ssc_say_why_none_is_valid(task->arena, request));
    return SSC_OK;
}

static ssc_status plan(ssc_task *task, ssc_error *error)
{
    ssc_plan_request request;
    const ssc_calibration *calibration = NULL;
    SSC_TRY(ssc_read_plan_options(task, &request, error));
    SSC_TRY(set_up_job(task, &request, &calibration, error));
    ssc_shortlist found;
    SSC_TRY(search(task, &request, &found, error));
    describe_search(task, &request.job, &found, calibration->time_error);

    ssc_cases cases = cases_of(task, &request.job, calibration, &found);
    if (cases.count == 0)
        ssc_find_nothing_fits(task, &request, &found);
    else if ((size_t)request.chosen_row > cases.count)
        return ssc_reject(ssc_asked(task, "row"),
                          ssc_format(task->arena, "one of the %zu rows that fit", cases.count),
                          error);
    else
        list_flags(task, &cases, &cases.at[request.chosen_row - 1], request.limits.framework);
    SSC_TRY(ssc_list_predictions(task, &cases, error));
    const char *page = ssc_given(task, "output");
    return page ? ssc_write_page(task, page, error) : SSC_OK;
}

const ssc_command ssc_plan_command = {
    .name = "plan",
    .operands = "",
    .purpose = "the parallel layouts that fit a model on N devices, best first",
    .examples =
        "stepscope plan --model models/dense-8b.json --gpus 64 --device H100 --global-batch 512 "
        "--seq-len 8192\n"
        "stepscope plan --model models/dense-8b.json --gpus 64 --device H100 --global-batch 512 "
        "--seq-len 8192 --tp 1-8 --zero 2,3 --framework torchtitan\n"
        "stepscope plan --model models/dense-8b.json --gpus 256 --device H100 --global-batch 512 "
        "--seq-len 8192 --calibration cluster.json --plot plan.png\n",
    .options = ssc_plan_options,
    .writes = {{"output", &ssc_page_file}, {"debug-csv", &ssc_debug_csv_file}},
    .contents = {.shown = {"predictions", "launch_flags", "search"}, .put_text = ssc_put_plan},
    .run = plan,
};
