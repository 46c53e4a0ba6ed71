/* What a runner has in the file system: its socket, journal and cgroup. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "runner/cgroup.h"
#include "runner/client/runner.h"

#define FILE_TIME_MS 20

/* Through the folder's descriptor, since its path may not fit in an address. */
char *runner_socket_path(const struct runner *runner)
{
    return xformat("/proc/self/fd/%d/%s", runner->host->state_folder,
                   runner_path(runner->name, RUNNER_FILE_SOCKET).text);
}

int runner_make_cgroup(const struct runner *runner)
{
    AUTO_FREE char *name = xformat(RUNNER_CGROUP, runner->name);

    return cgroup_make(runner->host->cgroup, name);
}

int runner_open_job_cgroup(const struct runner *runner)
{
    AUTO_FREE char *shared = xformat(RUNNER_CGROUP, runner->name);
    AUTO_FREE char *separate = xformat(JOB_CGROUP, runner->name);
    AUTO_FREE char *events = xformat("%s/cgroup.events", separate);
    int unit = runner->host->cgroup;

    return folder_open(unit, cgroup_get(unit, events, "populated ") > 0 ? separate : shared);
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

/* The hard link is made after the journal and removed before it, so it is looked for twice. */
static bool has_lost_file(const struct runner *runner)
{
    return !has_file(runner, RUNNER_FILE_SOCKET) ||
           (has_file(runner, RUNNER_FILE_HARD_LINK) && !has_file(runner, RUNNER_FILE_JOURNAL) &&
            has_file(runner, RUNNER_FILE_HARD_LINK));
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
    bool is_lost = fstatat(host->state_folder, JOURNALS_FOLDER, &status, 0) < 0 ||
                           fstatat(host->state_folder, RUNNERS_FOLDER, &status, 0) < 0
                       ? errno == ENOENT
                       : has_lost_files(host, status.st_ctim);

    return !is_lost ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "files were deleted from " RUNNERS_FOLDER "/ or " JOURNALS_FOLDER "/ in the "
                       "state folder; run 'execctl restart' once the running jobs have ended");
}

/* The socket goes last: while it is there, a later daemon finds the rest. */
void runner_remove_files(const struct runner *runner)
{
    AUTO_FREE char *shared = xformat(RUNNER_CGROUP, runner->name);
    AUTO_FREE char *separate = xformat(JOB_CGROUP, runner->name);

    unlinkat(runner->host->cgroup, separate, AT_REMOVEDIR);
    unlinkat(runner->host->cgroup, shared, AT_REMOVEDIR);
    for (enum runner_file file = 0; file < RUNNER_FILE_COUNT; file++)
        runner_remove_file(runner, file);
}
