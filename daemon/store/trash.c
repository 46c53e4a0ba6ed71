#include "store/trash.h"

#include <dirent.h>
#include <execgroup/executor.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/files.h"

#define TRASH_FOLDER "trash"
/* A file up to this size takes a few milliseconds, and its space is back when the caller is done.
 */
#define DELETED_AT_ONCE_BYTES (16 << 20)
#define SMALL_FILE_BYTES (256 << 10)

struct trash {
    int state;
    struct eg_executor *thread;
    atomic_bool is_closing;
};

static void empty(void *argument)
{
    struct trash *trash = argument;
    int descriptor = openat(trash->state, TRASH_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);

    if (!folder)
        return;
    for (const struct dirent *entry; !trash->is_closing && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            output_files_remove(descriptor, entry->d_name);
    closedir(folder);
}

/* Without a thread the store stalls, but the space comes back. */
static void begin_emptying(struct trash *trash)
{
    if (eg_executor_execute(trash->thread, empty, trash) != 0)
        empty(trash);
}

struct trash *trash_open(int state)
{
    const struct eg_thread_executor_options options = {.name = "trash", .never_spins = true};
    struct trash *trash = xalloc(sizeof(*trash));

    trash->state = state;
    if (eg_thread_executor_new(&options, &trash->thread) != 0)
        abort();
    if (faccessat(state, TRASH_FOLDER, F_OK, 0) == 0)
        begin_emptying(trash);
    return trash;
}

void trash_close(struct trash *trash)
{
    if (!trash)
        return;
    trash->is_closing = true;
    eg_executor_free(trash->thread);
    free(trash);
}

static bool move_in(const struct trash *trash, const char *path, ino_t inode)
{
    AUTO_FREE char *target = xformat(TRASH_FOLDER "/%ju", (uintmax_t)inode);

    mkdirat(trash->state, TRASH_FOLDER, 0700);
    return renameat(trash->state, path, trash->state, target) == 0;
}

static int64_t put(struct trash *trash, const char *path, int64_t most_at_once)
{
    struct stat status;

    if (fstatat(trash->state, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    /* On a full disk even a move can fail. */
    if ((S_ISDIR(status.st_mode) || status.st_size > most_at_once) &&
        move_in(trash, path, status.st_ino)) {
        begin_emptying(trash);
        return 0;
    }
    output_files_remove(trash->state, path);
    return status.st_size;
}

int64_t trash_put(struct trash *trash, const char *path)
{
    return put(trash, path, DELETED_AT_ONCE_BYTES);
}

void trash_put_quickly(struct trash *trash, const char *path)
{
    put(trash, path, SMALL_FILE_BYTES);
}
