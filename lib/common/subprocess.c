#include "common/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/processes.h"

static int spawn(pid_t *pid, char *const words[], int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    int error = posix_spawnp(pid, words[0], &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* Gives 0 or an errno. */
static int await_exit(pid_t pid, int patience_ms)
{
    struct process_entry process;
    AUTO_CLOSE int pidfd = process_read(pid, &process) ? process_open(&process) : -1;

    if (pidfd < 0)
        return errno == ESRCH ? 0 : errno;
    for (int64_t end_ms = clock_steady_ms() + patience_ms, left_ms;
         (left_ms = end_ms - clock_steady_ms()) > 0;)
        if (poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, (int)left_ms) > 0)
            return 0;
    return ETIMEDOUT;
}

void subprocess_read(int output, struct bytes *text)
{
    char block[16384];

    fcntl(output, F_SETFL, O_NONBLOCK);
    ssize_t count = read(output, block, sizeof(block));
    if (count > 0)
        bytes_add(text, block, (size_t)count - (block[count - 1] == '\n'));
}

int subprocess_start(char *const words[], pid_t *pid, int *output)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;
    AUTO_CLOSE int reader = ends[0], writer = ends[1];
    int error = spawn(pid, words, writer);

    *output = error ? -1 : descriptor_take(&reader);
    return error;
}

int subprocess_run(char *const words[], int patience_ms, int *status, struct bytes *text)
{
    AUTO_CLOSE int output = -1;
    pid_t pid = 0;
    int error = subprocess_start(words, &pid, &output);
    if (error)
        return error;
    error = await_exit(pid, patience_ms);
    if (error)
        kill(-pid, SIGKILL);
    while (waitpid(pid, status, 0) < 0 && errno == EINTR)
        continue;
    subprocess_read(output, text);
    return error;
}
