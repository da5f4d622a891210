#include "command/planner/predictions.h"
#include "render/screens/screens.h"

static ssc_status predict(ssc_task *task, ssc_error *error)
{
    if (task->operand_count > 1)
        return ssc_fail(error, SSC_EUSAGE, "predict takes one CSV of runs");
    ssc_cases cases = {0};
    SSC_TRY(ssc_read_cases(task, &cases, error));
    return ssc_list_predictions(task, &cases, error);
}

static const ssc_option options[] = {
    SSC_MODELS_OPTION, SSC_CALIBRATION_OPTION, SSC_EVERY_DEVICE_OPTION, SSC_DEBUG_CSV_OPTION, {0},
};

const ssc_command ssc_predict_command = {
    .name = "predict",
    .operands = "RUNS.csv",
    .purpose = "step time and peak memory for each row of layouts",
    .examples = "stepscope predict runs.csv --models models/\n"
                "stepscope predict runs.csv --models models/ --calibration cluster.json\n"
                "stepscope predict runs.csv --models models/ --device B200 --format csv\n",
    .options = options,
    .writes = {{"debug-csv", &ssc_debug_csv_file}},
    .contents = {.shown = {"predictions"}, .put_text = ssc_put_predictions},
    .run = predict,
};
