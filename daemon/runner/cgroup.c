#include "runner/cgroup.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"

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

static int open_own(void)
{
    static const char marker[] = "\n0::";
    AUTO_BYTES struct bytes lines = {0};
    const char *mount = find_mount();

    bytes_add_text(&lines, "\n");
    file_read_all(AT_FDCWD, "/proc/self/cgroup", &lines);
    const char *own = strstr(bytes_text(&lines), marker);
    if (!mount || !own)
        return -1;
    own += strlen(marker);
    AUTO_FREE char *path = xformat("%s%.*s", mount, (int)strcspn(own, "\n"), own);
    return folder_open(AT_FDCWD, path);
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
    int cgroup = is_service_process() ? open_own() : -1;

    if (cgroup >= 0 && !is_delegated(cgroup))
        cleanup_close(&cgroup);
    return cgroup;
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
    static const char key[] = "usage_usec ";
    char text[48] = "";

    if (cpu_file < 0 || pread(cpu_file, text, sizeof(text) - 1, 0) < 0 ||
        strncmp(text, key, strlen(key)) != 0)
        return -1;
    return strtoll(text + strlen(key), NULL, 10);
}
