#include "runner/cgroup.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"
#include "common/text.h"

#define DAEMON_CGROUP "daemon"
#define DAEMON_CPU_WEIGHT 1000
#define FREEZE_WAIT_MS 1000

static bool is_service_process(void)
{
    const char *pid = getenv("SYSTEMD_EXEC_PID");

    return pid && strtol(pid, NULL, 10) == getpid();
}

/* Where systemd mounts version 2: alone, or beside version 1. */
static const char *find_mount(void)
{
    static const char *const places[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"};
    struct statfs status;

    for (size_t i = 0; i < LENGTH(places); i++)
        if (statfs(places[i], &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC)
            return places[i];
    return NULL;
}

/* The path of this process's cgroup, or NULL. */
static char *find_own(void)
{
    static const char marker[] = "\n0::";
    AUTO_BYTES struct bytes lines = {0};
    const char *mount = find_mount();

    bytes_add_text(&lines, "\n");
    file_read_all(AT_FDCWD, "/proc/self/cgroup", &lines);
    const char *own = strstr(bytes_text(&lines), marker);
    if (!mount || !own)
        return NULL;
    own += strlen(marker);
    return xformat("%s%.*s", mount, (int)strcspn(own, "\n"), own);
}

static bool cut_last_name(char *path, const char *name)
{
    char *last = path ? strrchr(path, '/') : NULL;

    if (!last || strcmp(last + 1, name) != 0)
        return false;
    *last = '\0';
    return true;
}

/* After `execctl restart` the daemon is in its own cgroup already. */
static int open_unit(void)
{
    AUTO_FREE char *path = find_own();

    cut_last_name(path, DAEMON_CGROUP);
    return path ? folder_open(AT_FDCWD, path) : -1;
}

static bool has_mark(int cgroup, const char *attribute)
{
    char value;

    return fgetxattr(cgroup, attribute, &value, 1) == 1 && value == '1';
}

static bool is_delegated(int cgroup)
{
    struct stat status;

    if (faccessat(cgroup, ".", W_OK, 0) < 0 || faccessat(cgroup, "cgroup.procs", W_OK, 0) < 0)
        return false;
    return has_mark(cgroup, "user.delegate") || has_mark(cgroup, "trusted.delegate") ||
           (geteuid() != 0 && fstat(cgroup, &status) == 0 && status.st_uid == geteuid());
}

int cgroup_open_delegated(void)
{
    int cgroup = is_service_process() ? open_unit() : -1;

    if (cgroup >= 0 && !is_delegated(cgroup))
        cleanup_close(&cgroup);
    return cgroup;
}

int cgroup_make(int unit, const char *name)
{
    return mkdirat(unit, name, 0755) == 0 || errno == EEXIST ? folder_open(unit, name) : -1;
}

bool cgroup_set(int cgroup, const char *file, int64_t value)
{
    AUTO_FREE char *text = xformat("%" PRId64, value);

    return file_write_text(cgroup, file, text);
}

int64_t cgroup_get(int cgroup, const char *file, const char *key)
{
    AUTO_BYTES struct bytes text = {0};

    return file_read_all(cgroup, file, &text) ? lines_number(bytes_text(&text), key) : -1;
}

bool cgroup_has_controller(int unit, const char *controller)
{
    AUTO_BYTES struct bytes names = {0};

    if (!file_read_all(unit, "cgroup.controllers", &names) || names.size == 0)
        return false;
    names.data[names.size - 1] = '\0';
    return text_is_among(controller, strlen(controller), names.data);
}

static void move_members(int from, int to)
{
    AUTO_BYTES struct bytes pids = {0};

    file_read_all(from, "cgroup.procs", &pids);
    for (char *rest = pids.data, *pid; (pid = strsep(&rest, "\n")) && *pid;)
        file_write_text(to, "cgroup.procs", pid);
}

struct enforcement cgroup_enable(int unit, const char *controller)
{
    AUTO_FREE char *order = xformat("+%s", controller);

    if (unit < 0)
        return (struct enforcement){.obstacle = "no cgroup v2 is delegated to the daemon, as its "
                                                "systemd unit would do"};
    if (!cgroup_has_controller(unit, controller))
        return (struct enforcement){.obstacle = "the daemon's cgroup lacks the controller"};
    if (syscall(SYS_clone3, NULL, 0) < 0 && errno != EINVAL)
        return (struct enforcement){.obstacle = "a filter forbids the system call clone3"};
    AUTO_CLOSE int daemon = cgroup_make(unit, DAEMON_CGROUP);
    move_members(unit, daemon);
    if (!file_write_text(unit, "cgroup.subtree_control", order))
        return (struct enforcement){.obstacle = "the kernel refused to enable the controller"};
    cgroup_set(daemon, "cpu.weight", DAEMON_CPU_WEIGHT);
    return (struct enforcement){.is_on = true};
}

/* Only in a delegated unit does systemd run the command in .control. */
void cgroup_reset(void)
{
    AUTO_FREE char *path = find_own();
    AUTO_CLOSE int unit = cut_last_name(path, ".control") ? folder_open(AT_FDCWD, path) : -1;

    file_write_text(unit, "cgroup.subtree_control", "-memory");
    file_write_text(unit, "cgroup.subtree_control", "-cpu");
}

bool cgroup_join_daemon(int unit)
{
    AUTO_CLOSE int daemon = cgroup_make(unit, DAEMON_CGROUP);

    return cgroup_join(daemon);
}

pid_t cgroup_fork(int cgroup)
{
    struct clone_args arguments = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (uint64_t)cgroup};

    return (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));
}

bool cgroup_freeze(int cgroup, bool frozen)
{
    AUTO_CLOSE int events = openat(cgroup, "cgroup.events", O_RDONLY | O_CLOEXEC);
    char text[64] = "";

    if (!cgroup_set(cgroup, "cgroup.freeze", frozen))
        return false;
    if (frozen && pread(events, text, sizeof(text) - 1, 0) > 0 && !strstr(text, "frozen 1"))
        poll(&(struct pollfd){.fd = events, .events = POLLPRI}, 1, FREEZE_WAIT_MS);
    return true;
}

bool cgroup_join(int cgroup)
{
    return file_write_text(cgroup, "cgroup.procs", "0");
}

void cgroup_kill(int cgroup)
{
    file_write_text(cgroup, "cgroup.kill", "1");
}

int cgroup_open_cpu(int cgroup)
{
    return openat(cgroup, "cpu.stat", O_RDONLY | O_CLOEXEC);
}

int64_t cgroup_cpu_us(int cpu_file)
{
    char text[48] = "";

    if (cpu_file < 0 || pread(cpu_file, text, sizeof(text) - 1, 0) < 0)
        return -1;
    return lines_number(text, "usage_usec ");
}
