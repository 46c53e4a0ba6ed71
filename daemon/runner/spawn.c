/* Makes a runner's process. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runner/runner.h"

/* Indexed by the number that each has in the runner. All lie above those numbers, so that putting
 * one in its place overwrites no other. */
struct handover {
    int descriptors[RUNNER_FD_END];
};

static void handover_close(struct handover *handover)
{
    for (int place = RUNNER_FD_DAEMON; place < RUNNER_FD_END; place++)
        if (handover->descriptors[place] >= RUNNER_FD_END)
            cleanup_close(&handover->descriptors[place]);
}

static bool handover_add(struct handover *handover, int place, int descriptor)
{
    if (descriptor < 0)
        return false;
    handover->descriptors[place] = fcntl(descriptor, F_DUPFD_CLOEXEC, RUNNER_FD_END);
    return handover->descriptors[place] >= 0;
}

static bool handover_fill(struct handover *handover, struct runner *runner)
{
    AUTO_CLOSE int listener = runner_listen(runner);
    int pair[2];

    if (listener < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return false;
    runner->socket = pair[0];
    AUTO_CLOSE int far_end = pair[1];
    AUTO_CLOSE int cgroup = runner_make_cgroup(runner);
    return handover_add(handover, RUNNER_FD_DAEMON, far_end) &&
           handover_add(handover, RUNNER_FD_LISTENER, listener) &&
           handover_add(handover, RUNNER_FD_STATE, runner->host->state_folder) &&
           handover_add(handover, RUNNER_FD_PROGRAM, runner->host->program) &&
           (cgroup < 0 || handover_add(handover, RUNNER_FD_CGROUP, cgroup));
}

static bool plan_descriptors(posix_spawn_file_actions_t *actions, const struct handover *handover)
{
    int place = RUNNER_FD_DAEMON, failed = 0;

    for (; place < RUNNER_FD_END && handover->descriptors[place] >= RUNNER_FD_END; place++)
        failed |= posix_spawn_file_actions_adddup2(actions, handover->descriptors[place], place);
    failed |= posix_spawn_file_actions_addclosefrom_np(actions, place);
    for (place = STDIN_FILENO; place <= STDERR_FILENO; place++)
        failed |= posix_spawn_file_actions_addopen(actions, place, "/dev/null",
                                                   place == STDIN_FILENO ? O_RDONLY : O_WRONLY, 0);
    return !failed;
}

/* The runner takes its signals from a signalfd, so it starts with all of them blocked. */
static void plan_signals(posix_spawnattr_t *attributes)
{
    sigset_t all;

    /* sigfillset leaves out glibc's own two, which posix_spawn would then set to be ignored. */
    memset(&all, 0xff, sizeof(all));
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setsigmask(attributes, &all);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
}

static int spawn_program(struct runner *runner, const struct handover *handover, pid_t *pid)
{
    char *arguments[] = {RUNNER_PROGRAM, runner->name, NULL}, *environment[] = {NULL};
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", RUNNER_FD_PROGRAM);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int error = ENOMEM;

    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    plan_signals(&attributes);
    if (plan_descriptors(&actions, handover))
        error = posix_spawn(pid, path, &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* The pid is still ours: only the loop reaps. Jobs inherit the limit. */
static int take_hold(struct runner *runner, pid_t pid)
{
    if (prlimit(pid, RLIMIT_NOFILE, &runner->host->job_files, NULL) == 0 &&
        process_read(pid, &runner->process) &&
        (runner->pidfd = process_open(&runner->process)) >= 0)
        return 0;
    int error = errno;
    kill(pid, SIGKILL);
    return error;
}

int runner_spawn(struct runner *runner)
{
    struct handover handover = {0};
    pid_t pid = 0;
    int error = handover_fill(&handover, runner) ? spawn_program(runner, &handover, &pid) : errno;

    handover_close(&handover);
    return error ? error : take_hold(runner, pid);
}
