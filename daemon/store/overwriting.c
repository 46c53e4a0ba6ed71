#include "store/overwriting.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/memory.h"
#include "model/space.h"

static bool is_on_btrfs(int file)
{
    struct statfs system;

    return fstatfs(file, &system) == 0 && (uint32_t)system.f_type == BTRFS_SUPER_MAGIC;
}

static bool copies_on_write(int file, int *flags)
{
    return is_on_btrfs(file) && ioctl(file, FS_IOC_GETFLAGS, flags) == 0 && !(*flags & FS_NOCOW_FL);
}

void overwriting_enable(int file)
{
    int flags;

    if (copies_on_write(file, &flags))
        ioctl(file, FS_IOC_SETFLAGS, &(int){(flags & ~(FS_COMPR_FL | FS_NOCOMP_FL)) | FS_NOCOW_FL});
}

/* copy_file_range would share the blocks instead. */
static bool copy(int from, int to, off_t size)
{
    for (off_t done = 0; done < size;)
        if (sendfile(to, from, &done, (size_t)(size - done)) <= 0)
            return false;
    return fsync(to) == 0;
}

static void replace(int folder, const char *name, int file, off_t size)
{
    AUTO_FREE char *draft_name = xformat("%s.copy", name);

    unlinkat(folder, draft_name, 0);
    if (space_for_submissions(space_measure(folder)) <= size)
        return;
    AUTO_CLOSE int draft =
        openat(folder, draft_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    overwriting_enable(draft);
    if (copy(file, draft, size) && renameat(folder, draft_name, folder, name) == 0)
        fsync(folder);
    else
        unlinkat(folder, draft_name, 0);
}

void overwriting_convert(int folder, const char *name)
{
    struct stat status;
    int flags;

    if (!is_on_btrfs(folder))
        return;
    AUTO_CLOSE int file = openat(folder, name, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (!copies_on_write(file, &flags) || fstat(file, &status) < 0)
        return;
    if (status.st_size == 0 && status.st_blocks == 0)
        overwriting_enable(file);
    else
        replace(folder, name, file, status.st_size);
}
