#include "machine/figures.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#include "common/files.h"
#include "common/memory.h"

#define MIB (INT64_C(1) << 20)
#define NO_LIMIT INT64_MAX

static struct bytes read_file(const char *folder, const char *name)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    struct bytes text = {0};

    file_read_all(AT_FDCWD, path, &text);
    return text;
}

/* The file's first or second number. "max", -1 and a missing file all mean no limit. */
static int64_t read_limit(const char *folder, const char *name, bool is_second)
{
    AUTO_BYTES struct bytes text = read_file(folder, name);
    const char *start = bytes_text(&text);
    int64_t limit = strtoll(is_second ? strchrnul(start, ' ') : start, NULL, 10);

    return limit > 0 ? limit : NO_LIMIT;
}

/* These two know the names of cgroup v2 and of v1. */
static int64_t cores_of_cgroup(const char *folder)
{
    int64_t quota =
        MIN(read_limit(folder, "cpu.max", false), read_limit(folder, "cpu.cfs_quota_us", false));
    int64_t period =
        MIN(read_limit(folder, "cpu.max", true), read_limit(folder, "cpu.cfs_period_us", false));

    return quota == NO_LIMIT ? NO_LIMIT : (quota - 1) / period + 1;
}

static int64_t memory_of_cgroup(const char *folder)
{
    return MIN(read_limit(folder, "memory.max", false),
               read_limit(folder, "memory.limit_in_bytes", false));
}

/* In a container the lower folders may be missing, and the top one has its limits. */
static int64_t lowest_on_path(const char *mount, char *path, int64_t (*limit_of)(const char *))
{
    int64_t lowest = limit_of(mount);

    for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
        AUTO_FREE char *folder = xformat("%s%s", mount, path);

        lowest = MIN(lowest, limit_of(folder));
    }
    return lowest;
}

/* Each line reads ID:CONTROLLERS:PATH, and v1 is mounted under its controllers' names. */
static int64_t lowest_of_cgroups(const char *root, int64_t (*limit_of)(const char *folder))
{
    AUTO_BYTES struct bytes lines = read_file(root, "proc/self/cgroup");
    int64_t lowest = NO_LIMIT;

    for (char *rest = lines.data, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");

        if (!line)
            continue;
        AUTO_FREE char *mount = xformat("%s/sys/fs/cgroup/%s", root, controllers);
        int64_t limit = lowest_on_path(mount, line, limit_of);

        lowest = MIN(lowest, limit);
    }
    return lowest;
}

int64_t machine_cores(const char *root)
{
    cpu_set_t set;
    int64_t usable = sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set) : get_nprocs();
    int64_t quota = lowest_of_cgroups(root, cores_of_cgroup);

    return MIN(usable, quota);
}

/* A unit with ProcSubset=pid has no such file, and then nothing is held back for it. */
static int64_t read_meminfo(const char *root, const char *key)
{
    AUTO_BYTES struct bytes text = read_file(root, "proc/meminfo");
    const char *line = strstr(bytes_text(&text), key);

    return line ? strtoll(line + strlen(key), NULL, 10) * 1024 : NO_LIMIT;
}

int64_t machine_memory(const char *root)
{
    int64_t installed = read_meminfo(root, "MemTotal:");
    int64_t allowed = lowest_of_cgroups(root, memory_of_cgroup), total = MIN(installed, allowed);
    int64_t margin = MIN(MAX(total / 16, 256 * MIB), 4096 * MIB);

    return total - MIN(margin, total / 4);
}

double machine_load(const char *root)
{
    AUTO_BYTES struct bytes text = read_file(root, "proc/loadavg");

    return strtod(bytes_text(&text), NULL);
}

int64_t machine_free_memory(const char *root)
{
    return read_meminfo(root, "MemAvailable:");
}
