#include "runner/program/descendants.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"

static void add_children(pid_t parent, struct pids *pids)
{
    AUTO_FREE char *path = xformat("/proc/%d/task", parent);
    AUTO_BYTES struct bytes threads = {0}, children = {0};

    folder_list(AT_FDCWD, path, &threads);
    STRINGS_FOREACH(thread, &threads) {
        AUTO_FREE char *file = xformat("%s/%s/children", path, thread);

        file_read_all(AT_FDCWD, file, &children);
    }
    char *rest = (char *)bytes_text(&children);
    for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
        *ARRAY_ADD(pids->all) = child;
}

struct pids descendants_list(void)
{
    struct pids pids = {0};

    add_children(getpid(), &pids);
    for (size_t parent = 0; parent < pids.all.count; parent++) {
        size_t kept = pids.all.count;

        add_children(pids.all.items[parent], &pids);
        for (size_t i = kept; i < pids.all.count; i++)
            if (syscall(SYS_kcmp, pids.all.items[parent], pids.all.items[i], KCMP_VM, 0, 0) != 0)
                pids.all.items[kept++] = pids.all.items[i];
        pids.all.count = kept;
    }
    return pids;
}
