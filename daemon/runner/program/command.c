#include "runner/program/command.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <limits.h>
#include <paths.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "runner/cgroup.h"
#include "runner/program/environment.h"
#include "runner/program/input.h"
#include "runner/program/job_cgroup.h"
#include "runner/program/job_memory.h"
#include "runner/program/resources.h"
#include "runner/protocol/answers.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

struct failure {
    pid_t pid;
    int32_t step, error;
};

/* All that the new process needs, since after vfork it may not allocate. */
struct command {
    const struct launch *launch;
    const int *outputs;
    int answers;
    char **arguments; /* with a spare place in front, for the shell */
    char **environment;
    const char *path;
    struct resources resources;
    bool changes_identity;
    int failures;
};

static struct context own;
/* One pipe for all jobs, read only after an exit that it may explain. */
static int failure_pipe[2];

bool command_prepare(void)
{
    int count = getgroups(0, NULL);

    own.uid = geteuid();
    own.gid = getegid();
    return count >= 0 &&
           getgroups(count, (void *)bytes_extend(&own.groups, count * sizeof(gid_t))) == count &&
           pipe2(failure_pipe, O_CLOEXEC | O_NONBLOCK) == 0;
}

/* LAUNCH_OK tells of a lack of input, with which the command still runs. */
static void report_failure(const struct command *command, enum launch_step step, int error)
{
    struct failure failure = {.pid = getpid(), .step = step, .error = error};

    /* If this is lost, the exit code still shows the failure. */
    (void)!write(command->failures, &failure, sizeof(failure));
}

static _Noreturn void fail(const struct command *command, enum launch_step step, int error,
                           bool is_missing)
{
    report_failure(command, step, error);
    _exit(is_missing ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static bool means_missing(int error)
{
    return error == ENOENT || error == ENOTDIR;
}

/* It may be in its place already, once the runner has lost its daemon. */
static bool attach_answers(int answers)
{
    return answers < 0 ||
           (dup2(answers, WORKER_FD_ANSWERS) >= 0 && fcntl(WORKER_FD_ANSWERS, F_SETFD, 0) == 0);
}

static void set_up(const struct command *command)
{
    const struct launch *launch = command->launch;
    const struct bytes *cpus = launch->cpus;

    umask(launch->context->umask);
    if ((launch->input.is_terminal ? setsid() : setpgid(0, 0)) < 0 || !input_attach(launch) ||
        dup2(command->outputs[STREAM_STDOUT], STDOUT_FILENO) < 0 ||
        dup2(command->outputs[STREAM_STDERR], STDERR_FILENO) < 0 ||
        !attach_answers(command->answers))
        fail(command, LAUNCH_SETUP, errno, false);
    if (!resources_take_nice(&command->resources))
        fail(command, LAUNCH_NICE, errno, false);
    if (cpus->size > 0 && sched_setaffinity(0, cpus->size, (const void *)cpus->data) < 0)
        fail(command, LAUNCH_CPUS, errno, false);
}

/* The user can stop this process as soon as it is theirs, so it must hold nothing of root's. */
static bool close_other_descriptors(struct command *command)
{
    const int kept = (command->answers < 0 ? STDERR_FILENO : WORKER_FD_ANSWERS) + 1;

    if (command->failures != kept && dup3(command->failures, kept, O_CLOEXEC) < 0)
        return false;
    command->failures = kept;
    closefrom(kept + 1);
    return true;
}

/* The pipes become the user's, or the job could not open /dev/stdout. */
static bool give_pipes(const struct command *command)
{
    const struct context *context = command->launch->context;
    bool is_worker = command->answers >= 0;

    for (int pipe = is_worker ? STDIN_FILENO : STDOUT_FILENO;
         pipe <= (is_worker ? WORKER_FD_ANSWERS : STDERR_FILENO); pipe++)
        if (fchown(pipe, context->uid, context->gid) < 0)
            return false;
    return true;
}
static bool change_identity(struct command *command)
{
    const struct context *context = command->launch->context;

    /* To the calls below, -1 means "as it is". */
    errno = EINVAL;
    return context->uid != (uid_t)-1 && context->gid != (gid_t)-1 &&
           close_other_descriptors(command) && give_pipes(command) &&
           setgroups(context->groups.size / sizeof(gid_t), (const void *)context->groups.data) ==
               0 &&
           setresgid(context->gid, context->gid, context->gid) == 0 &&
           setresuid(context->uid, context->uid, context->uid) == 0;
}

/* Gives the errno. As with execvp, a file in no known format is a shell script. */
static int execute(const struct command *command, char *file)
{
    char **arguments = command->arguments, *name = arguments[0];

    execve(file, arguments, command->environment);
    if (errno != ENOEXEC)
        return errno;
    arguments[-1] = _PATH_BSHELL;
    arguments[0] = file;
    execve(_PATH_BSHELL, arguments - 1, command->environment);
    arguments[0] = name;
    return ENOEXEC;
}

/* An empty folder is the current one. */
static bool join_path(char file[PATH_MAX], const char *folder, size_t length, const char *name)
{
    if (length + strlen(name) + sizeof("./") > PATH_MAX)
        return false;
    char *end = length ? mempcpy(file, folder, length) : mempcpy(file, ".", 1);
    *end++ = '/';
    memcpy(end, name, strlen(name) + 1);
    return true;
}

/* Unlike execvp, this tells a command that cannot run from a folder that cannot be searched. */
static _Noreturn void search_and_execute(const struct command *command)
{
    const char *name = command->arguments[0];
    char file[PATH_MAX];
    int first_error = 0;

    for (const char *folder = command->path, *end; *name; folder = end + 1) {
        end = strchrnul(folder, ':');
        if (join_path(file, folder, (size_t)(end - folder), name) && access(file, F_OK) == 0) {
            int error = execute(command, file);

            first_error = first_error ? first_error : error;
        }
        if (*end == '\0')
            break;
    }
    fail(command, LAUNCH_EXEC, first_error ? first_error : ENOENT, !first_error);
}

static void do_without_input(const struct command *command)
{
    if (!input_break())
        fail(command, LAUNCH_SETUP, errno, false);
    report_failure(command, LAUNCH_OK, 0);
}

static void prepare_input(const struct command *command)
{
    const struct launch *launch = command->launch;

    if (launch->input.is_terminal && !input_take_terminal(&launch->input))
        fail(command, LAUNCH_TERMINAL, errno, false);
    if (launch->takes_input && !launch->input.is_terminal && !input_rewind(launch))
        do_without_input(command);
}

static _Noreturn void become_command(struct command *command)
{
    const struct context *context = command->launch->context;
    char *name = command->arguments[0];
    sigset_t none;

    set_up(command);
    if (own.uid != 0 && context->uid != own.uid)
        fail(command, LAUNCH_IDENTITY, EPERM, false);
    if (context->input.file && !input_load(&context->input))
        do_without_input(command);
    if (command->changes_identity && !change_identity(command))
        fail(command, LAUNCH_IDENTITY, errno, false);
    prepare_input(command);
    if (!resources_take_limits(&command->resources))
        fail(command, LAUNCH_SETUP, errno, false);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (chdir(context->cwd.data) < 0)
        fail(command, LAUNCH_DIRECTORY, errno, means_missing(errno));
    if (!strchr(name, '/'))
        search_and_execute(command);
    int error = execute(command, name);
    /* ENOENT is also the answer for a script whose interpreter is missing. */
    fail(command, LAUNCH_EXEC, error, means_missing(error) && access(name, F_OK) < 0);
}

/* Another user's process must not share memory with this one, nor be able to suspend it. */
static __attribute__((noinline)) pid_t make_process(struct command *command)
{
    int cgroup = job_cgroup_begin(command->launch, command->resources.nice);
    pid_t pid;

    job_memory_mark_children(true);
    if (cgroup >= 0)
        pid = cgroup_fork(cgroup);
    else if (command->changes_identity)
        pid = fork();
    else
        pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        become_command(command); /* NOLINT(clang-analyzer-unix.Vfork) */
    job_memory_mark_children(false);
    return pid;
}

static bool is_own_identity(const struct context *context)
{
    return context->uid == own.uid && context->gid == own.gid &&
           bytes_equal(&context->groups, &own.groups);
}

/* Only the runner knows who took an offer. NULL for an on_finish command. */
static char *name_child(struct ticket ticket)
{
    return ticket.attempt > 0 ? xformat("EXECGROUP_CHILD=%" PRId32, ticket.child) : NULL;
}

pid_t command_spawn(const struct launch *launch, const int outputs[STREAM_COUNT], int answers)
{
    AUTO_FREE char **arguments = xalloc((strings_count(launch->argv) + 2) * sizeof(char *));
    AUTO_FREE char *child = name_child(launch->ticket);
    AUTO_FREE char **environment =
        environment_merge(&launch->context->env, launch->extra_env, child);
    const char *path = environment_find(environment, "PATH");
    struct command command = {
        .launch = launch,
        .outputs = outputs,
        .answers = answers,
        .arguments = arguments + 1,
        .environment = environment,
        .path = path ? path : DEFAULT_PATH,
        .resources = resources_choose(launch),
        .changes_identity = own.uid == 0 && !is_own_identity(launch->context),
        .failures = failure_pipe[1],
    };
    size_t count = 0;

    STRINGS_FOREACH(argument, launch->argv)
        command.arguments[count++] = (char *)argument;
    return make_process(&command);
}

void command_explain(pid_t pid, struct result *result)
{
    struct failure failure;

    while (read(failure_pipe[0], &failure, sizeof(failure)) == sizeof(failure))
        if (failure.pid == pid) {
            result->lacked_input |= failure.step == LAUNCH_OK;
            result->failed_step = failure.step;
            result->launch_error = failure.error;
        }
}
