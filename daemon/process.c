#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory.h"
#include "log/log.h"

/* Its value is "PID" or "PID detached". Later versions must go on reading it. */
#define KEPT_VARIABLE "EXECGROUPD_HANDOVER"

enum {
    KEPT_STATE = 3,
    KEPT_LISTENER,
    KEPT_LASTING_LISTENER, /* closed if there is none */
    KEPT_END,
};

static void take_kept_descriptors(struct process *process)
{
    const char *variable = getenv(KEPT_VARIABLE);
    char *rest = NULL;
    bool is_ours = variable && strtol(variable, &rest, 10) == getpid();

    close_range(is_ours ? KEPT_END : KEPT_STATE, ~0U, 0);
    if (is_ours) {
        close_range(KEPT_STATE, KEPT_END - 1, CLOSE_RANGE_CLOEXEC);
        process->kept = (struct kept_descriptors){KEPT_STATE, KEPT_LISTENER, -1};
        if (fcntl(KEPT_LASTING_LISTENER, F_GETFD) >= 0)
            process->kept.lasting_listener = KEPT_LASTING_LISTENER;
        process->is_detached = *rest != '\0';
    }
    unsetenv(KEPT_VARIABLE);
}

void process_prepare(struct process *process)
{
    *process = (struct process){.parent = -1, .kept = {-1, -1, -1}};
    take_kept_descriptors(process);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        if (fcntl(standard, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            abort();
    if (process->is_detached)
        log_detach();
    process->program = realpath("/proc/self/exe", NULL);
    umask(077);
    sigemptyset(&process->signals);
    sigaddset(&process->signals, SIGTERM);
    sigaddset(&process->signals, SIGINT);
    sigaddset(&process->signals, SIGHUP);
    sigprocmask(SIG_SETMASK, &process->signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    getrlimit(RLIMIT_NOFILE, &process->job_files);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){process->job_files.rlim_max, process->job_files.rlim_max});
}

static int status_of(pid_t child)
{
    int status = 0;

    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        ;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool process_daemonize(struct process *process, struct problem *problem)
{
    int ends[2];
    char ready;
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;

    if (child < 0)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "cannot go into the background: %s",
                           strerror(errno));
    if (child > 0) {
        close(ends[1]);
        sigprocmask(SIG_UNBLOCK, &process->signals, NULL);
        _exit(read(ends[0], &ready, 1) == 1 ? EXIT_SUCCESS : status_of(child));
    }
    close(ends[0]);
    process->parent = ends[1];
    setsid();
    return true;
}

void process_report_ready(struct process *process)
{
    if (process->parent < 0)
        return;
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int standard = STDIN_FILENO; null >= 0 && standard <= STDERR_FILENO; standard++)
        dup2(null, standard);
    log_detach();
    process->is_detached = true;
    if (chdir("/") < 0 || write(process->parent, "", 1) < 0)
        log_message(LOG_WARNING, "cannot leave the starting process: %s", strerror(errno));
    cleanup_close(&process->parent);
}

struct command_line process_command_line(char *program, const struct arguments *arguments,
                                         char *option)
{
    struct command_line line = {
        {program, "--socket", arguments->socket, "--state-dir", arguments->state}};
    int count = 5;

    if (!arguments->configuration_is_optional) {
        line.words[count++] = "--config";
        line.words[count++] = arguments->configuration;
    }
    line.words[count] = option;
    return line;
}

void process_replace(const struct process *process, const struct arguments *arguments,
                     struct kept_descriptors kept)
{
    AUTO_FREE char *variable = xformat("%d%s", getpid(), process->is_detached ? " detached" : "");
    struct command_line line = process_command_line(process->program, arguments, NULL);

    /* First out of the way, as any may have another's number. */
    int state = fcntl(kept.state, F_DUPFD_CLOEXEC, KEPT_END);
    int listener = fcntl(kept.listener, F_DUPFD_CLOEXEC, KEPT_END);
    int lasting_listener = fcntl(kept.lasting_listener, F_DUPFD_CLOEXEC, KEPT_END);
    dup2(state, KEPT_STATE);
    dup2(listener, KEPT_LISTENER);
    if (lasting_listener >= 0)
        dup2(lasting_listener, KEPT_LASTING_LISTENER);
    else
        close(KEPT_LASTING_LISTENER);
    setenv(KEPT_VARIABLE, variable, 1);
    setrlimit(RLIMIT_NOFILE, &process->job_files);
    execv(line.words[0], line.words);
    log_message(LOG_ERR, "cannot execute %s: %s", line.words[0], strerror(errno));
}
