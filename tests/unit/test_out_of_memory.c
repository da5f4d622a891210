/* Fails the Nth allocation. The linker sends the library's calls here (--wrap), and those of
 * jansson, SQLite, libyaml and zstd too where they can be linked statically.
 *
 * Trying every N takes the square of their number, so most commands try each N that is reached by a
 * new chain of calls. With STEPSCOPE_EVERY_ALLOCATION set, all try every N. */
#include "../fuzz/unpack.h"
#include "api/arrow.h"
#include "base/names.h"
#include "digest/envelope.h"
#include "io/folder.h"
#include "stepscope.h"
#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <xxhash.h>

enum { MOST_ALLOCATIONS = 1 << 18, CHAIN_CALLS = 10 };

static atomic_long allocation_count, doomed = -1, live_blocks;
static int64_t *chains; /* a hash for each allocation, while they are recorded; or NULL */

static bool must_fail(void)
{
    long n = allocation_count++;
    if (chains && n < MOST_ALLOCATIONS) {
        void *callers[CHAIN_CALLS];
        size_t count = (size_t)backtrace(callers, CHAIN_CALLS);
        chains[n] = (int64_t)XXH3_64bits(callers, count * sizeof *callers);
    }
    if (n == doomed)
        errno = ENOMEM;
    return n == doomed;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);
void __real_free(void *block), __wrap_free(void *block);
char *__wrap_strdup(const char *text);

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    if (!block)
        return __wrap_malloc(size);
    return must_fail() ? NULL : __real_realloc(block, size);
}

void __wrap_free(void *block)
{
    live_blocks -= block != NULL;
    __real_free(block);
}

char *__wrap_strdup(const char *text)
{
    char *copy = __wrap_malloc(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier)

/* ---- One try ---- */

typedef struct {
    const char *input; /* a fuzzer's corpus, or a file in the tree; either goes in `bundle` */
    const char *format;
    const char *words[16]; /* the command, its operands, and pairs of an option and its value */
    bool tries_all;
    bool reads_digests; /* of the bundle, in DIGESTS */
} scenario;

/* The name of whatever file a command writes. */
#define OUTPUT "out"
#define DIGESTS "digests"

typedef struct {
    ssc_status status;
    ssc_error error;
    bool has_run; /* though rendering may have failed */
    uint64_t printed_hash;
} outcome;

static bool add_to_hash(void *hash, const char *bytes, size_t size_bytes)
{
    *(uint64_t *)hash = XXH3_64bits_withSeed(bytes, size_bytes, *(uint64_t *)hash);
    return true;
}

static ssc_status open_run(const scenario *scene, ssc_options *options, ssc_run **run,
                           ssc_error *error)
{
    const char *const *operands = scene->words + 1, *const *word = operands;
    while (*word && **word != '-')
        word++;
    size_t operand_count = (size_t)(word - operands);
    for (; *word; word += 2)
        SSC_TRY(ssc_options_set(options, word[0] + strlen("--"), word[1], error));
    return ssc_run_command(scene->words[0], operands, operand_count, options, run, error);
}

/* `n` is -1 for a try in which nothing fails. */
static outcome play(const scenario *scene, long n)
{
    outcome result = {SSC_ENOMEM, {"out of memory"}, false, 0};
    allocation_count = 0;
    doomed = n;
    ssc_run *run = NULL;
    ssc_options *options = ssc_options_new();
    if (options)
        result.status = open_run(scene, options, &run, &result.error);
    result.has_run = result.status == SSC_OK;
    ssc_view view = {.struct_size = sizeof view, .format = scene->format};
    if (result.has_run)
        result.status = ssc_render(run, &view, add_to_hash, &result.printed_hash, &result.error);
    ssc_run_close(run);
    ssc_options_free(options);
    doomed = -1;
    return result;
}

/* ---- What it leaves ---- */

static int open_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < 32; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

/* Of the files in `path`, hidden ones too. */
static int remove_files(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += unlinkat(dirfd(folder), entry->d_name, 0) == 0;
    if (folder)
        closedir(folder);
    return count;
}

static int remove_output(void)
{
    return remove_files(".") + remove_files(OUTPUT);
}

static bool is_whole_digest(ssc_arena *arena, const char *path)
{
    ssc_source *source;
    ssc_unsealed plain;
    return ssc_source_open(arena, path, NULL, &source, NULL) == SSC_OK &&
           ssc_unseal(arena, path, source, &plain, NULL) == SSC_OK;
}

/* `ingest` keeps those that it has finished, to go on from them. Drafts are not listed. */
static int count_whole_digests(ssc_arena *parent)
{
    ssc_arena *arena = ssc_arena_child(parent);
    ssc_path_list paths = {0};
    int count = 0;
    ssc_list_folder(arena, OUTPUT, &paths, NULL);
    SSC_EACH(path, paths)
        count += is_whole_digest(arena, *path);
    ssc_arena_free(arena);
    return count;
}

/* A library may do without the memory. Then nothing must differ from the usual outcome. */
static const char *fault_of_try(ssc_arena *arena, const scenario *scene, long n,
                                const outcome *usual, int usual_file_count)
{
    long blocks = live_blocks;
    int descriptors = open_descriptors();
    outcome result = play(scene, n);
    int resumable_count = count_whole_digests(arena);
    int file_count = remove_output();
    if (result.status != SSC_OK &&
        (result.status != SSC_ENOMEM || !strstr(result.error.message, "out of memory"))) {
        print_error("%s\n", result.error.message);
        return "another cause was given";
    }
    if (result.status == SSC_OK && result.printed_hash != usual->printed_hash)
        return "the result changed";
    if (file_count != (result.has_run ? usual_file_count : resumable_count))
        return "the wrong files were left";
    if (live_blocks != blocks)
        return "memory leaked";
    return open_descriptors() != descriptors ? "a descriptor leaked" : NULL;
}

/* ---- Every try ---- */

static void enter_bundle(ssc_arena *arena, const char *input)
{
    member file = {ssc_str_of(ssc_base_name(input)), {0}};
    bundle files = {.members = {&file, 1, 1}};
    if (strchr(input, '/'))
        file.content = read_whole(arena, input);
    else
        files = bundle_parse(
            arena, read_whole(arena, ssc_format(arena, "tests/fuzz/corpus/%s/sound", input)));
    unpack(arena, &files);
}

/* Returns the number of faults. `tried` holds the chains that other scenarios have had. */
static int fail_allocations(ssc_arena *arena, const scenario *scene, ssc_map *tried)
{
    static const scenario ingest = {.words = {"ingest", BUNDLE_FOLDER, "--output", DIGESTS}};
    enter_bundle(arena, scene->input);
    if (scene->reads_digests)
        assert_int_equal(play(&ingest, -1).status, SSC_OK);
    outcome usual = play(scene, -1); /* also lets libraries make what they keep for good */
    if (usual.status != SSC_OK)
        fail_msg("%s", usual.error.message);
    int file_count = remove_output(), fault_count = 0;

    int64_t *own_chains = chains = SSC_NEW(arena, int64_t, MOST_ALLOCATIONS);
    play(scene, -1);
    long count = allocation_count;
    chains = NULL;
    remove_output();
    assert_in_range(count, 50, MOST_ALLOCATIONS);

    bool tries_all = scene->tries_all || getenv("STEPSCOPE_EVERY_ALLOCATION");
    long try_count = 0;
    for (long n = 0; n < count; n++) {
        if (!tries_all && ssc_map_find(tried, own_chains[n]))
            continue;
        ssc_map_at(tried, own_chains[n]);
        try_count++;
        const char *fault = fault_of_try(arena, scene, n, &usual, file_count);
        if (fault && fault_count++ < 5)
            print_error("allocation %ld: %s\n", n, fault);
    }
    print_message("%s on %s: %ld of %ld allocations, %d faults\n", scene->words[0], scene->input,
                  try_count, count, fault_count);
    return fault_count;
}

#define READ "bundle", "--threads", "1"
#define READ_DIGESTS DIGESTS, "--threads", "1"
#define ODD "tests/data/odd-traces/"
#define MODEL "bundle/model.json"

static const scenario scenes[] = {
    /* With threads, an allocation has no fixed number. */
    {"trace", "text", .words = {"summary", "bundle", "--threads", "2"}, .tries_all = true},
    {"trace", "json", .words = {"steps", READ, "--by", "op", "--step-marker", "Step#[0-9]"}},
    {"trace", "csv", .words = {"kernels", READ}},
    {"trace", "markdown", .words = {"comm", READ}},
    {"trace", "text", .words = {"stragglers", READ}},
    {"trace", "text", .words = {"what-if", READ, "--fix-rank", "0"}},
    {"trace", "markdown", .words = {"diff", "bundle/rank0.json", READ, "--max-regression", "1"}},
    {"trace", "text", .words = {"report", READ, "--output", OUTPUT}},
    {"trace", "text", .words = {"timeline", READ, "--output", "out.gz"}},
    {"trace", "text", .words = {"measure", READ, "--output", OUTPUT}},
    {"trace", "text", .words = {"ingest", READ, "--output", OUTPUT}},
    {"trace", "csv", .words = {"ingest", READ, "--output", DIGESTS}, .reads_digests = true},
    {"trace", "json", .words = {"summary", READ_DIGESTS}, .reads_digests = true},
    {"minddata", "json", .words = {"input", READ_DIGESTS}, .reads_digests = true},
    {"smdebug", "json", .words = {"system", READ_DIGESTS}, .reads_digests = true},
    {"metrics", "json", .words = {"metrics", READ_DIGESTS}, .reads_digests = true},
    {"wrappers", "json",
     .words = {"sql", "SELECT name, median(duration_ns) FROM events GROUP BY 1", READ}},
    {"wrappers", "text",
     .words = {"sql", ".tables", READ, "--output", OUTPUT, "--with-events", ""}},
    {ODD "ok_zstd.json.zst", "json", .words = {"summary", READ}},
    {ODD "bad_quote_dict_in_name.json", "json", .words = {"summary", READ}},
    {ODD "ok_begin_end.json", "json", .words = {"steps", READ, "--by", "process"}},
    {"rules", "json",
     .words = {"summary", "bundle/trace.json", "--rules", "bundle/rules.json", "--threads", "1"}},
    {"xplane", "json", .words = {"summary", READ}},
    {"vendors", "json", .words = {"summary", READ}},
    {"tables", "json", .words = {"summary", READ}},
    {"sqlite", "json", .words = {"summary", READ}},
    {"optimeline", "json", .words = {"summary", READ}},
    {"minddata", "json", .words = {"input", READ, "--minddata-summary", OUTPUT}},
    {"smdebug", "text", .words = {"system", READ, "--set", "patience=2", "--set", "window=2"}},
    {"metrics", "text", .words = {"metrics", READ, "--baseline", "bundle/rank0.txt"}},
    {"xrt", "openmetrics", .words = {"metrics", READ}},
    {"runs", "json",
     .words = {"validate", "bundle/runs.csv", "--estimates", "bundle/estimates.csv", "--against",
               "bundle/before.json"}},
    {"settings", "json",
     .words = {"predict", "bundle/runs.csv", "--models", MODEL, "--device", "bundle/device.json",
               "--calibration", "bundle/calibration.json"}},
    {"settings", "text",
     .words = {"calibrate", "bundle/runs.csv", "--models", MODEL, "--device", "H100", "--output",
               OUTPUT}},
    {"settings", "text",
     .words = {"plan", "--model", MODEL, "--device", "H100", "--gpus", "2", "--global-batch", "1",
               "--seq-len", "512", "--debug-csv", OUTPUT}},
};

static void any_failed_allocation_is_reported_and_leaves_nothing(void **state)
{
    ssc_map tried = {.arena = *state};
    int fault_count = 0;
    for (size_t i = 0; i < SSC_COUNT(scenes); i++) {
        ssc_arena *arena = ssc_arena_child(*state);
        fault_count += fail_allocations(arena, &scenes[i], &tried);
        ssc_arena_free(arena);
    }
    assert_int_equal(fault_count, 0);
}

static ssc_status export_diff(const ssc_run *run)
{
    ssc_run *change;
    SSC_TRY(ssc_run_diff(run, run, NULL, &change, NULL));
    ssc_arrow_stream stream;
    ssc_status status = ssc_table_to_arrow(ssc_run_table(change, "diff"), &stream, NULL);
    ssc_run_close(change);
    SSC_TRY(status);
    ssc_arrow_schema schema;
    int fault = stream.get_schema(&stream, &schema);
    if (!fault)
        schema.release(&schema);
    stream.release(&stream);
    return fault == ENOMEM ? SSC_ENOMEM : SSC_OK;
}

static void the_same_holds_for_work_on_an_open_run(void **state)
{
    (void)state;
    long blocks = live_blocks, n = 0;
    ssc_run *run;
    const char *path = ODD "dir_base_time_differs";
    assert_int_equal(ssc_run_open(&path, 1, NULL, &run, NULL), SSC_OK);
    ssc_status status;
    do {
        allocation_count = 0;
        doomed = n++;
        status = export_diff(run);
    } while (status == SSC_ENOMEM);
    doomed = -1;
    assert_true(status == SSC_OK && allocation_count < n);
    ssc_run_close(run);
    assert_int_equal(live_blocks, blocks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(the_same_holds_for_work_on_an_open_run),
                                       TEST(any_failed_allocation_is_reported_and_leaves_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
