/* What a runner has in the file system: its socket, book and cgroup, and its job's output. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "runner/runner.h"

#define FILE_TIME_MS 20

struct cgroup_name {
    char text[sizeof("runner-") + RUNNER_NAME_LENGTH];
};

/* Through the folder's descriptor, since its path may not fit in an address. */
static struct sockaddr_un socket_address(const struct runner *runner)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s",
             runner->host->state_folder, runner_path(runner->name, RUNNER_FILE_SOCKET).text);
    return address;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int runner_listen(const struct runner *runner)
{
    struct sockaddr_un address = socket_address(runner);
    int listener = new_socket();

    if (listener >= 0 && (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
                          listen(listener, SOMAXCONN) < 0))
        cleanup_close(&listener);
    return listener;
}

int runner_connect(const struct runner *runner)
{
    struct sockaddr_un address = socket_address(runner);
    int connection = new_socket();

    if (connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof(address)) < 0)
        cleanup_close(&connection);
    return connection;
}

static struct cgroup_name cgroup_name(const struct runner *runner)
{
    struct cgroup_name name;

    snprintf(name.text, sizeof(name.text), "runner-%s", runner->name);
    return name;
}

int runner_open_cgroup(const struct runner *runner)
{
    return openat(runner->host->cgroup, cgroup_name(runner).text,
                  O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int runner_make_cgroup(const struct runner *runner)
{
    if (mkdirat(runner->host->cgroup, cgroup_name(runner).text, 0755) < 0)
        return -1;
    return runner_open_cgroup(runner);
}

void runner_remove_file(const struct runner *runner, enum runner_file file)
{
    unlinkat(runner->host->state_folder, runner_path(runner->name, file).text, 0);
}

static bool has_file(const struct runner *runner, enum runner_file file)
{
    return faccessat(runner->host->state_folder, runner_path(runner->name, file).text, F_OK, 0) ==
               0 ||
           errno != ENOENT;
}

/* A runner that makes or takes back its book has the link only while it has the first name. */
static bool has_lost_file(const struct runner *runner)
{
    return !has_file(runner, RUNNER_FILE_SOCKET) ||
           (has_file(runner, RUNNER_FILE_LINK) && !has_file(runner, RUNNER_FILE_BOOK) &&
            has_file(runner, RUNNER_FILE_LINK));
}

/* Looks at the files only if the folder has changed. Its time is coarse, so a recent one may be
 * the time of the next change too. */
static bool has_lost_files(struct runner_host *host, struct timespec changed)
{
    const struct runner *runner;

    if (memcmp(&changed, &host->checked_change, sizeof(changed)) == 0)
        return false;
    LIST_FOREACH(runner, &host->runners, siblings)
        if (runner->state == RUNNER_LIVE && has_lost_file(runner))
            return true;
    if (llabs(clock_wall_ms() - changed.tv_sec * 1000 - changed.tv_nsec / 1000000) > FILE_TIME_MS)
        host->checked_change = changed;
    return false;
}

bool runner_files_are_intact(void *argument, struct problem *problem)
{
    struct runner_host *host = argument;
    struct stat status;
    bool is_lost = fstatat(host->state_folder, BOOKS_FOLDER, &status, 0) < 0 ||
                           fstatat(host->state_folder, RUNNERS_FOLDER, &status, 0) < 0
                       ? errno == ENOENT
                       : has_lost_files(host, status.st_ctim);

    return !is_lost ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "files were deleted from " RUNNERS_FOLDER "/ or " BOOKS_FOLDER "/ in the "
                       "state folder; run 'execctl restart' once the running jobs have ended");
}

/* The socket goes last: while it is there, a later daemon finds the rest. */
void runner_remove_traces(const struct runner *runner)
{
    unlinkat(runner->host->cgroup, cgroup_name(runner).text, AT_REMOVEDIR);
    for (enum runner_file file = 0; file < RUNNER_FILE_COUNT; file++)
        runner_remove_file(runner, file);
}
