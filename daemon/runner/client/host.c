#include "runner/client/host.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/paths.h"
#include "runner/cgroup.h"
#include "runner/client/runner.h"

static void on_child_exited(evutil_socket_t signal, short what, void *argument)
{
    (void)signal, (void)what;
    runner_host_reap(argument);
}

char *runner_find_program(struct problem *problem)
{
    char *path = path_helper(RUNNER_PROGRAM);

    if (!path)
        problem_set(problem, PROBLEM_UNAVAILABLE,
                    "cannot find " RUNNER_PROGRAM " beside this program or in "
                    "../libexec/execgroupd; install it there");
    return path;
}

/* Held open, so that an upgrade on disk cannot give this daemon runners of another version. */
static bool open_program(struct runner_host *host, struct problem *problem)
{
    AUTO_FREE char *path = runner_find_program(problem);

    if (!path)
        return false;
    host->program = open(path, O_PATH | O_CLOEXEC);
    return host->program >= 0 ||
           problem_set(problem, PROBLEM_UNAVAILABLE, "cannot open %s: %m", path);
}

/* Synced, since a journal that a power cut took away would say that nothing had started. */
static bool make_folder(struct runner_host *host, int state_folder, struct problem *problem)
{
    host->state_folder = folder_open(state_folder, ".");
    if (host->state_folder < 0 ||
        (mkdirat(host->state_folder, RUNNERS_FOLDER, 0700) < 0 && errno != EEXIST) ||
        (mkdirat(host->state_folder, JOURNALS_FOLDER, 0700) < 0 && errno != EEXIST) ||
        fsync(host->state_folder) < 0)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "cannot make " RUNNERS_FOLDER "/ and " JOURNALS_FOLDER
                           "/ in the state folder: %m");
    return true;
}

static bool become_reaper(struct runner_host *host, struct problem *problem)
{
    host->child_exited = evsignal_new(host->base, SIGCHLD, on_child_exited, host);
    if (!host->child_exited || evsignal_add(host->child_exited, NULL) < 0 ||
        prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "cannot watch for ended processes: %m");
    /* Some may have exited while the daemon re-executed itself. */
    runner_host_reap(host);
    return true;
}

static bool seed_names(struct runner_host *host, struct problem *problem)
{
    return getrandom(&host->next_name, sizeof(host->next_name), 0) == sizeof(host->next_name) ||
           problem_set(problem, PROBLEM_UNAVAILABLE, "cannot get a random number: %m");
}

static void enable_limits(struct runner_host *host)
{
    bool has_controllers =
        cgroup_has_controller(host->cgroup, "memory") || cgroup_has_controller(host->cgroup, "cpu");
    const char *obstacle = has_controllers ? unit_find_obstacle() : NULL;

    if (obstacle) {
        host->memory_limits.obstacle = host->core_limits.obstacle = obstacle;
        return;
    }
    host->memory_limits = cgroup_enable(host->cgroup, "memory");
    host->core_limits = cgroup_enable(host->cgroup, "cpu");
}

struct runner_host *runner_host_new(const struct runner_host_options *options,
                                    struct problem *problem)
{
    struct runner_host *host = xalloc(sizeof(*host));

    *host = (struct runner_host){
        .base = options->base,
        .state_folder = -1,
        .program = -1,
        .cgroup = cgroup_open_delegated(),
        .start_waiting = event_new(options->base, -1, 0, runners_start_waiting, host),
        .job_files = options->job_files,
    };
    enable_limits(host);
    runners_measure_limit(host);
    if (open_program(host, problem) && make_folder(host, options->state_folder, problem) &&
        seed_names(host, problem) && become_reaper(host, problem))
        return host;
    runner_host_free(host);
    return NULL;
}

void runner_host_free(struct runner_host *host)
{
    if (!host)
        return;
    while (!LIST_EMPTY(&host->runners))
        runner_free(LIST_FIRST(&host->runners));
    event_free(host->start_waiting);
    if (host->child_exited)
        event_free(host->child_exited);
    cleanup_close(&host->state_folder);
    cleanup_close(&host->program);
    cleanup_close(&host->cgroup);
    free(host);
}
