/* Polls, since a job's files are often on a network file system, which reports no changes. */
#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier): for nftw()
#include "cli/cli.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { POLL_MS = 250, MOST_OPEN_FOLDERS = 16 };

/* nftw()'s visitor is given no context. */
static uint64_t fingerprint;

/* Our own output, if it is sent into the folder, must not count as a change. */
static bool is_own_output(const struct stat *file)
{
    struct stat output;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &output) == 0 && output.st_dev == file->st_dev &&
            output.st_ino == file->st_ino)
            return true;
    return false;
}

static uint64_t stamp_of(const struct stat *file)
{
    const uint64_t parts[] = {file->st_ino, (uint64_t)file->st_size, (uint64_t)file->st_mtim.tv_sec,
                              (uint64_t)file->st_mtim.tv_nsec};
    uint64_t stamp = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        stamp = (stamp ^ parts[i]) * UINT64_C(0x9E3779B97F4A7C15);
    return stamp;
}

static int add_file(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    bool is_hidden = place->level && path[place->base] == '.';
    if (kind == FTW_F && S_ISREG(file->st_mode) && !is_hidden && !is_own_output(file))
        fingerprint += stamp_of(file);
    return cli_is_ending();
}

static uint64_t fingerprint_of(const cli_request *request)
{
    fingerprint = 0;
    for (size_t i = 0; i < request->operand_count; i++)
        fingerprint += nftw(request->operands[i], add_file, MOST_OPEN_FOLDERS, 0) == 0;
    return fingerprint;
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Rests at least as long as the work took, to leave the job's host in peace. */
static void rest(int64_t worked_ms)
{
    int64_t until_ms = now_ms() + worked_ms;
    do
        nanosleep(&(struct timespec){.tv_nsec = POLL_MS * 1000000L}, NULL);
    while (!cli_is_ending() && now_ms() < until_ms);
}

static void make_room(const cli_request *request)
{
    if (request->format && strcmp(request->format, "text") != 0)
        return;
    fputs(cli_wants_color() ? "\033[H\033[2J" : "\n", stdout);
}

ssc_status cli_follow(const cli_request *request, cli_run_fn *run, bool *tripped_gate,
                      ssc_error *error)
{
    ssc_error told = {""};
    bool has_run = false, has_shown = false;
    for (uint64_t seen = 0; !cli_is_ending();) {
        int64_t start_ms = now_ms();
        uint64_t current = fingerprint_of(request);
        if (!has_run || current != seen) {
            has_run = true;
            seen = current;
            if (has_shown)
                make_room(request);
            ssc_status status = run(request, tripped_gate, error);
            if (status == SSC_EINTERRUPTED)
                break;
            if (*tripped_gate || (status != SSC_OK && status != SSC_EINPUT))
                return status;
            if (status == SSC_EINPUT && strcmp(told.message, error->message) != 0)
                fprintf(stderr, "stepscope: waiting: %s\n", error->message);
            told = status == SSC_OK ? (ssc_error){""} : *error;
            has_shown |= status == SSC_OK;
        }
        rest(now_ms() - start_ms);
    }
    /* A gate that is still waiting has not passed. */
    *error = told;
    return request->has_gate && *told.message ? SSC_EINPUT : SSC_OK;
}
