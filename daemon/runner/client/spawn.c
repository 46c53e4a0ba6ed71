/* Makes a runner's process. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "runner/client/runner.h"

/* `given` is indexed by the number that each has in the runner. They are copied above those numbers
 * first, so that putting one in its place overwrites no other. Gives 0 or an errno. */
static int plan_descriptors(posix_spawn_file_actions_t *actions, const int given[RUNNER_FD_END],
                            struct descriptors *copies)
{
    int place = RUNNER_FD_DAEMON, failed = 0;

    for (; place < RUNNER_FD_END && given[place] >= 0; place++) {
        int copy = fcntl(given[place], F_DUPFD_CLOEXEC, RUNNER_FD_END);

        if (copy < 0)
            return errno;
        copies->items[copies->count++] = copy;
        failed |= posix_spawn_file_actions_adddup2(actions, copy, place);
    }
    failed |= posix_spawn_file_actions_addclosefrom_np(actions, place);
    for (place = STDIN_FILENO; place <= STDERR_FILENO; place++)
        failed |= posix_spawn_file_actions_addopen(actions, place, "/dev/null",
                                                   place == STDIN_FILENO ? O_RDONLY : O_WRONLY, 0);
    return failed ? ENOMEM : 0;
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

static int spawn_program(struct runner *runner, const int given[RUNNER_FD_END], pid_t *pid)
{
    char *arguments[] = {RUNNER_PROGRAM, runner->name, NULL}, *environment[] = {NULL};
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", RUNNER_FD_PROGRAM);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    struct descriptors copies = {0};

    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    plan_signals(&attributes);
    int error = plan_descriptors(&actions, given, &copies);
    if (!error)
        error = posix_spawn(pid, path, &actions, &attributes, arguments, environment);
    descriptors_close(&copies);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* The pid is still ours: only the loop reaps. Jobs inherit the limit. */
static int open_process(struct runner *runner, pid_t pid)
{
    if (prlimit(pid, RLIMIT_NOFILE, &runner->host->job_files, NULL) == 0 &&
        process_read(pid, &runner->process) &&
        (runner->pidfd = process_open(&runner->process)) >= 0)
        return 0;
    int error = errno;
    kill(pid, SIGKILL);
    return error;
}

static int connect_and_spawn(struct runner *runner, pid_t *pid)
{
    AUTO_FREE char *path = runner_socket_path(runner);
    AUTO_CLOSE int listener = socket_listen(path);
    int pair[2];

    if (listener < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return errno;
    runner->socket = pair[0];
    AUTO_CLOSE int far_end = pair[1], cgroup = runner_make_cgroup(runner);
    const int given[RUNNER_FD_END] = {
        [RUNNER_FD_DAEMON] = far_end,
        [RUNNER_FD_LISTENER] = listener,
        [RUNNER_FD_STATE] = runner->host->state_folder,
        [RUNNER_FD_PROGRAM] = runner->host->program,
        [RUNNER_FD_CGROUP] = cgroup,
    };
    return spawn_program(runner, given, pid);
}

int runner_spawn(struct runner *runner)
{
    pid_t pid = 0;
    int error = connect_and_spawn(runner, &pid);

    return error ? error : open_process(runner, pid);
}
