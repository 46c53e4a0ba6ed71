#include "tests/bench/harness.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/memory.h"

static char *folder;
static double work_scale;
static int folder_descriptor;
static posix_spawn_file_actions_t redirections;
static volatile sig_atomic_t is_interrupted;

static pid_t spawn(char *const *words)
{
    pid_t process;

    errno = posix_spawnp(&process, words[0], &redirections, NULL, words, environ);
    if (errno)
        err(EXIT_FAILURE, "cannot run %s (see 'make bench-deps')", words[0]);
    return process;
}

pid_t script_start(const char *script)
{
    return spawn((char *const[]){"/bin/sh", "-ec", (char *)script, NULL});
}

void script_try(const char *script)
{
    waitpid(script_start(script), NULL, 0);
}

static void print_last_messages(void)
{
    char *const words[] = {"/bin/sh", "-c", "tail -n 5 messages >&2", NULL};
    pid_t process;

    if (posix_spawn(&process, words[0], NULL, NULL, words, environ) == 0)
        waitpid(process, NULL, 0);
}

static bool reap(pid_t process, const char *command, int options)
{
    int status = 0;
    pid_t ended = waitpid(process, &status, options);

    if (is_interrupted)
        errx(EXIT_FAILURE, "interrupted");
    if (ended < 0 || status != 0) {
        print_last_messages();
        errx(EXIT_FAILURE, "this failed: %s", command);
    }
    return ended > 0;
}

bool script_has_ended(pid_t process, const char *script)
{
    return reap(process, script, WNOHANG);
}

#define FORMAT_INTO(text, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        if (vasprintf(&(text), format, arguments) < 0)                                             \
            abort();                                                                               \
        va_end(arguments);                                                                         \
    } while (0)

double run_script(const char *format, ...)
{
    AUTO_FREE char *script = NULL;

    FORMAT_INTO(script, format);
    double start = seconds_now();
    reap(script_start(script), script, 0);
    return seconds_now() - start;
}

double run_program(const char *format, ...)
{
    AUTO_FREE char *command = NULL;
    ARRAY(char *) words = {0};

    FORMAT_INTO(command, format);
    AUTO_FREE char *copy = xstrdup(command);
    for (char *rest = copy; rest;)
        *ARRAY_ADD(words) = strsep(&rest, " ");
    *ARRAY_ADD(words) = NULL;
    double start = seconds_now();
    reap(spawn(words.items), command, 0);
    double seconds = seconds_now() - start;
    free(words.items);
    return seconds;
}

double sync_delay(void)
{
    const char *text = getenv("BENCH_SYNC_DELAY");
    char *end = "";
    double delay_ms = text ? strtod(text, &end) : 0;

    if (*end || !(delay_ms >= 0))
        errx(EXIT_FAILURE, "SYNC_DELAY is a number of milliseconds, such as 15");
    return delay_ms;
}

void slow_syncs_begin(double delay_ms)
{
    AUTO_FREE char *text = xformat("%f", delay_ms);
    const char *library = getenv("SLOW_SYNCS");

    if (delay_ms == 0)
        return;
    if (!library || access(library, R_OK) < 0)
        errx(EXIT_FAILURE, "SLOW_SYNCS does not name slow_syncs.so");
    setenv("LD_PRELOAD", library, true);
    setenv("SLOW_SYNC_MS", text, true);
}

void slow_syncs_end(void)
{
    unsetenv("LD_PRELOAD");
    unsetenv("SLOW_SYNC_MS");
}

double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void settle(void)
{
    if (syncfs(folder_descriptor) < 0)
        err(EXIT_FAILURE, "cannot sync %s", folder);
}

long scaled(long count)
{
    long result = (long)((double)count * work_scale + 0.5);

    return result > 0 ? result : 1;
}

const char *harness_folder(void)
{
    return folder;
}

static void remove_folder(void)
{
    waitpid(spawn((char *const[]){"rm", "-rf", folder, NULL}), NULL, 0);
}

static void enter_folder(const char *parent)
{
    AUTO_FREE char *absolute = realpath(parent, NULL);
    struct statfs disk;

    if (!absolute || statfs(absolute, &disk) < 0)
        err(EXIT_FAILURE, "%s", parent);
    if (disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC)
        errx(EXIT_FAILURE, "%s is in memory, where syncs are free; set BENCH_FOLDER", parent);
    folder = xformat("%s/execgroupd-bench.XXXXXX", absolute);
    if (!mkdtemp(folder) || chdir(folder) < 0)
        err(EXIT_FAILURE, "%s", folder);
    atexit(remove_folder);
    folder_descriptor = open(".", O_RDONLY | O_CLOEXEC);
}

static void on_signal(int number)
{
    is_interrupted = number;
}

void harness_open(const char *built, const char *parent, double scale)
{
    AUTO_FREE char *path = xformat("%s:/usr/bin:/bin", built);

    work_scale = scale;
    setenv("PATH", path, true);
    setenv("LC_ALL", "C", true);
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    enter_folder(parent);
    posix_spawn_file_actions_init(&redirections);
    posix_spawn_file_actions_addopen(&redirections, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&redirections, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&redirections, STDERR_FILENO, "messages",
                                     O_WRONLY | O_CREAT | O_APPEND, 0600);
}
