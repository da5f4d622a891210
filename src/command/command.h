/* Commands. Each is declared once, and the command line, its help and the manual page follow from
 * that. A new one is one file and one row in registry.c. */
#ifndef SSC_COMMAND_COMMAND_H
#define SSC_COMMAND_COMMAND_H

#include "command/options.h"
#include "io/sink.h"
#include "render/output.h"

/* Gates: the options that make a command exit with 3. One passes only if it has seen all that was
 * recorded. Ranks that were never recorded do not count, since profiling a few is common. */
typedef struct {
    bool is_set, is_tripped;
    ssc_diagnostic unread; /* the first sign of input that was not read; without an id if none */
} ssc_gate;

/* Looks for such a sign in a run that was analysed. */
void ssc_gate_review(ssc_gate *gate, const ssc_job *job);
/* Applies --fail-on to the findings. */
void ssc_gate_judge(ssc_gate *gate, const ssc_options *options, const ssc_analysis *analysis);
/* Fails if it is set and not tripped, though input was left unread. */
SSC_CHECKED ssc_status ssc_gate_check(const ssc_gate *gate, ssc_error *error);

typedef struct ssc_task ssc_task;

/* An option of one command's own. Commands that share a name agree on whether it has a value. */
typedef struct {
    const char *name;
    const char *value; /* as help shows it; NULL for a switch */
    const char *purpose;
    ssc_occurrence occurs;
} ssc_option;

// clang-format off
#define SSC_PAGE_OPTION {"output", "FILE.html", "also write the result as an HTML report", SSC_OPTIONAL}
#define SSC_STATED_JOB_OPTIONS \
    {"device", "NAME", "take the peaks from this built-in device, or FILE.json", SSC_OPTIONAL}, \
    {"model", "CONFIG", "count FLOPs from this Hugging Face config.json, not from shapes", SSC_OPTIONAL}, \
    {"global-batch", "N", "with --model: sequences in a step, over all ranks", SSC_OPTIONAL}, \
    {"seq-len", "N", "with --model: tokens in a sequence", SSC_OPTIONAL}, \
    {"precision", "NAME", "with --model: bf16 (default), fp16, fp8, fp4, tf32 or fp32", SSC_OPTIONAL}
// clang-format on

/* An option that names a file to write. */
typedef struct {
    const char *option;
    const ssc_file_kind *kind;
} ssc_written_file;

typedef struct {
    const char *name, *operands, *purpose;
    const char *examples;       /* lines that each start with "stepscope " */
    const ssc_option *options;  /* ended by one without a name; or NULL */
    bool reads_profiles;        /* and so takes the options about them */
    bool only_reads;            /* and so takes none about their analysis */
    ssc_written_file writes[2]; /* their places are checked before the work begins */
    ssc_contents contents;
    /* Fills task->result, and writes the files that were asked for. */
    ssc_status (*run)(ssc_task *task, ssc_error *error);
} ssc_command;

/* Ended by NULL. The first is the summary. */
extern const ssc_command *const ssc_commands[];

SSC_CHECKED ssc_status ssc_find_command(const char *name, const ssc_command **command,
                                        ssc_error *error);
/* NULL unless it is one of the command's own. */
const ssc_option *ssc_find_option(const ssc_command *command, const char *name);
/* `option` may be NULL. */
bool ssc_command_shares(const ssc_command *command, const ssc_profile_option *option);
/* Fills the tables `commands` and `options`. */
void ssc_describe_commands(ssc_tables *tables);

/* One use of a command. It lives as long as the run that it gives, but for the first three. */
struct ssc_task {
    const char *const *operands;
    size_t operand_count;
    const ssc_options *options;

    ssc_arena *arena;
    const ssc_command *command;
    ssc_settings settings;
    ssc_thresholds thresholds;
    /* Its tables and findings are the run's, and so are the notes of its job, which starts empty.
     */
    ssc_analysis *result;
    SSC_VEC(ssc_sink *) outputs;
    ssc_gate gate;
    const char *input; /* names the paths, if the result is the analysis of one job; else NULL */
    const ssc_task *compared[2]; /* for `diff`: finished tasks that stand for its operands */
};

/* Gives a task, which has its arena, command, operands and options, its settings and an empty
 * result. */
void ssc_task_begin(ssc_task *task);
/* Checks the options against the command, and runs it. */
SSC_CHECKED ssc_status ssc_task_run(ssc_task *task, ssc_error *error);
/* Completes the result's tables. A command that renders them itself calls this first. */
void ssc_task_conclude(ssc_task *task);

/* ---- Profiles ---- */

/* An analysis of an empty job, for a command that looks at a second run. */
ssc_analysis *ssc_task_new_analysis(ssc_task *task);
/* Reads the profiles in `paths` into an empty analysis, and analyses them. */
SSC_CHECKED ssc_status ssc_task_analyse(ssc_task *task, ssc_analysis *analysis,
                                        const char *const *paths, size_t path_count,
                                        ssc_error *error);
/* Fills an empty analysis from the result of `finished`, which is only read, and must outlive the
 * task. */
void ssc_task_borrow(ssc_task *task, ssc_analysis *analysis, const ssc_task *finished);
/* ssc_task_analyse() for the operands and the result: all that most commands do. */
SSC_CHECKED ssc_status ssc_analyse_operands(ssc_task *task, ssc_error *error);
/* The same for a command that has SSC_STATED_JOB_OPTIONS. */
SSC_CHECKED ssc_status ssc_analyse_stated_job(ssc_task *task, ssc_error *error);

/* ---- Files ---- */

/* Opens a file for output, unless one of another kind is there. The command closes it; its files
 * appear together once it has succeeded. */
SSC_CHECKED ssc_status ssc_task_create(ssc_task *task, const char *path, const ssc_file_kind *kind,
                                       ssc_sink **sink, ssc_error *error);

/* ---- The options that were given ---- */

/* The last value, or NULL; "" for a switch that is on. It lives as long as the run. */
const char *ssc_given(const ssc_task *task, const char *name);
/* The same, for the readers of values in options.h. */
static inline ssc_setting ssc_asked(const ssc_task *task, const char *name)
{
    return (ssc_setting){name, ssc_given(task, name)};
}

/* The same for one operand, of an option that is SSC_PER_OPERAND. */
ssc_setting ssc_asked_of(const ssc_task *task, const char *name, size_t operand);
/* Every value, in order. */
ssc_option_values ssc_all_given(const ssc_task *task, const char *name);

/* Fails if an option is not the command's, is missing, or does not match the operands. */
SSC_CHECKED ssc_status ssc_check_options(const ssc_task *task, ssc_error *error);
/* Fails if an option has two values and the command can heed only one. */
SSC_CHECKED ssc_status ssc_check_repeats(const ssc_command *command, const ssc_options *options,
                                         ssc_error *error);

/* Pages as files. */
extern const ssc_file_kind ssc_page_file;

/* Concludes the task and writes its result as an HTML page, so a command calls this last. Adds a
 * row to the table `report`. */
SSC_CHECKED ssc_status ssc_write_page(ssc_task *task, const char *path, ssc_error *error);

/* These also work on runs that are open already. */
extern const ssc_command ssc_diff_command, ssc_sql_command;

/* In place of ssc_task_run(), for a task whose one operand is a query: answers it from `finished`,
 * which is only read, and keeps no pointer into that. */
SSC_CHECKED ssc_status ssc_query_task(ssc_task *task, const ssc_task *finished, ssc_error *error);

#endif
