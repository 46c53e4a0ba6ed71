#include "tests/support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "tests/support/sandbox.h"

static ARRAY(struct process *) started;
static volatile sig_atomic_t interruption;

static void note_interruption(int signal_number)
{
    interruption = signal_number;
}

void process_take_charge(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGINT, note_interruption);
    signal(SIGTERM, note_interruption);
    signal(SIGHUP, note_interruption);
}

void process_exit_if_interrupted(void)
{
    if (interruption)
        _exit(128 + interruption);
}

static void redirect(int descriptor, const char *path, int flags)
{
    if (dup2(open(path, flags, 0644), descriptor) < 0)
        _exit(125);
}

static _Noreturn void become(const struct process *process, uid_t uid)
{
    setsid();
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, process->out_path, O_WRONLY | O_CREAT | O_APPEND);
    redirect(STDERR_FILENO, process->err_path, O_WRONLY | O_CREAT | O_APPEND);
    closefrom(STDERR_FILENO + 1);
    if (uid == 0 || (setgroups(0, NULL) == 0 && setgid(uid) == 0 && setuid(uid) == 0))
        execl("/bin/sh", "sh", "-ec", process->command, NULL);
    perror("cannot start the shell");
    _exit(125);
}

struct process *process_start(const char *command, uid_t uid)
{
    struct process *process = sandbox_own(xalloc(sizeof(*process)), free);

    process->command = textf("%s", command);
    process->out_path = sandbox_path(textf("%zu.out", started.count));
    process->err_path = sandbox_path(textf("%zu.err", started.count));
    process->pid = fork();
    if (process->pid == 0)
        become(process, uid);
    assert_true(process->pid > 0);
    *ARRAY_ADD(started) = process;
    return process;
}

/* Takes orphans too, as init would. False once there is no child at all. */
static bool reap(void)
{
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        ARRAY_FOREACH(each, started) {
            if ((*each)->pid != pid || (*each)->ended)
                continue;
            (*each)->ended = true;
            (*each)->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    }
    return pid == 0;
}

bool process_is_running(struct process *process)
{
    reap();
    return !process->ended;
}

bool process_wait(struct process *process, int64_t limit_ms)
{
    AUTO_CLOSE int handle = process->ended ? -1 : pidfd_open(process->pid, 0);
    int64_t deadline = process_now() + limit_ms;

    while (process_is_running(process) && !interruption && process_now() < deadline)
        poll(&(struct pollfd){.fd = handle, .events = POLLIN}, 1, 10);
    return process->ended;
}

void process_signal(struct process *process, int signal_number)
{
    assert_true(process_is_running(process));
    assert_int_equal(kill(process->pid, signal_number), 0);
}

bool pid_is_alive(pid_t pid)
{
    AUTO_CLOSE int handle = pidfd_open(pid, 0);

    assert_true(pid > 0);
    return handle >= 0 && poll(&(struct pollfd){.fd = handle, .events = POLLIN}, 1, 0) == 0;
}

int64_t process_now(void)
{
    return clock_steady_ms();
}

void process_pause(struct place place, int64_t began, const char *what)
{
    int64_t waited = process_now() - began;

    if (interruption || waited > PATIENCE_MS)
        test_fail(place, "gave up waiting for: %s", what);
    poll(NULL, 0, waited < 100 ? 2 : 20);
    reap();
}

/* The id of a child cannot be reused until it is reaped, so `parent` must not reap meanwhile. */
static void visit_children(pid_t parent, void (*visit)(pid_t child))
{
    glob_t lists = {0};

    glob(textf("/proc/%d/task/*/children", parent), 0, NULL, &lists);
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        char *rest = (char *)file_read(lists.gl_pathv[i]);

        for (long pid; (pid = strtol(rest, &rest, 10)) > 0;)
            visit((pid_t)pid);
    }
    globfree(&lists);
}

static void stop_with_descendants(pid_t pid)
{
    kill(pid, SIGSTOP);
    visit_children(pid, stop_with_descendants);
}

void process_stop_all(void)
{
    visit_children(getpid(), stop_with_descendants);
}

static void kill_child(pid_t pid)
{
    kill(pid, SIGKILL);
}

void process_end_all(void)
{
    while (reap()) {
        visit_children(getpid(), kill_child);
        poll(NULL, 0, 1);
    }
    started.count = 0;
}
