#include "store/file_check.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "store/database.h"

#define SAVED_NAME DATABASE_NAME ".saved"
/* Ending a watch takes milliseconds, which only a busy store wins back. */
#define ROUNDS_BEFORE_WATCH 32

enum fate {
    INTACT,
    OVERWRITTEN,
    DELETED,
    REPLACED,
};

/* A network file system may change the time of a file some while after the write. */
static bool has_exact_times(int folder)
{
    static const uint32_t types[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC};
    struct statfs system = {0};

    fstatfs(folder, &system);
    for (size_t i = 0; i < LENGTH(types); i++)
        if ((uint32_t)system.f_type == types[i])
            return true;
    return false;
}

static bool look(int folder, const char *path, const struct checked_file *file,
                 struct statx *status)
{
    unsigned int wanted = STATX_INO | STATX_SIZE | (file->uses_times ? STATX_MTIME : 0);

    return statx(folder, path, 0, wanted, status) == 0;
}

static struct checked_file find(const char *folder_path, const char *name, bool uses_times)
{
    struct checked_file file = {name, xformat("%s/%s", folder_path, name), uses_times,
                                .writes = -1};

    look(AT_FDCWD, file.path, &file, &file.status);
    return file;
}

void file_check_begin(struct file_check *check, int folder, const char *folder_path)
{
    bool uses_times = has_exact_times(folder);

    *check = (struct file_check){folder, find(folder_path, DATABASE_NAME, uses_times),
                                 .log = find(folder_path, DATABASE_LOG_NAME, uses_times)};
}

/* Once a file's time has been asked for, Linux changes it at the very next write, which can make
 * the sync a third slower. So the log is watched in place of that, where inotify has room. */
static void watch(struct checked_file *file)
{
    file->writes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    file->mark = inotify_add_watch(file->writes, file->path, IN_MODIFY);
    if (file->mark < 0)
        cleanup_close(&file->writes);
    else
        file->uses_times = false;
}

/* Closing the queue waits until the kernel has freed the watch, so that is begun early. */
static void unwatch(struct checked_file *file, bool uses_times)
{
    if (file->writes >= 0)
        inotify_rm_watch(file->writes, file->mark);
    file->uses_times = uses_times;
}

static bool was_written(const struct checked_file *file, const struct statx *now)
{
    const struct statx *known = &file->status;
    int queued = 0;

    if (file->writes >= 0)
        ioctl(file->writes, FIONREAD, &queued);
    return queued > 0 || now->stx_size != known->stx_size ||
           (file->uses_times && (now->stx_mtime.tv_sec != known->stx_mtime.tv_sec ||
                                 now->stx_mtime.tv_nsec != known->stx_mtime.tv_nsec));
}

/* `path` is absolute or within the folder. Other errors are the disk's, and left to SQLite. */
static enum fate fate_of(const struct file_check *check, const struct checked_file *file,
                         const char *path)
{
    const struct statx *known = &file->status;
    struct statx now;

    if (!look(check->folder, path, file, &now))
        return errno == ENOENT || errno == ENOTDIR || errno == ESTALE ? DELETED : INTACT;
    if (now.stx_ino != known->stx_ino || now.stx_dev_major != known->stx_dev_major ||
        now.stx_dev_minor != known->stx_dev_minor)
        return REPLACED;
    return was_written(file, &now) ? OVERWRITTEN : INTACT;
}

static void note(const struct file_check *check, struct checked_file *file)
{
    char events[8 * sizeof(struct inotify_event)];
    struct statx now;

    while (file->writes >= 0 && read(file->writes, events, sizeof(events)) == sizeof(events))
        continue;
    if (look(check->folder, file->name, file, &now) && now.stx_ino == file->status.stx_ino)
        file->status = now;
}

void file_check_note_writes(struct file_check *check, bool is_last)
{
    if (is_last)
        unwatch(&check->log, check->database.uses_times);
    else if (++check->rounds == ROUNDS_BEFORE_WATCH)
        watch(&check->log);
    note(check, &check->database);
    note(check, &check->log);
}

static bool refuse(const char *path, enum fate fate, const char *remedy, struct problem *problem)
{
    static const char *const words[] = {
        [OVERWRITTEN] = "changed by another program",
        [DELETED] = "deleted or moved",
        [REPLACED] = "replaced",
    };

    return problem_set(problem, PROBLEM_UNAVAILABLE,
                       "%s was %s while the daemon was running; 'execctl restart' %s", path,
                       words[fate], remedy);
}

bool file_check_passes(struct file_check *check, struct sql *sql, struct problem *problem)
{
    static const char *const remedies[] = {
        [OVERWRITTEN] = "goes on with what is there now",
        [DELETED] = "writes it out again if its folder is there",
        [REPLACED] = "goes on with the new one, and keeps the old as " SAVED_NAME,
    };
    enum fate fate = fate_of(check, &check->database, check->database.path);

    if (fate != INTACT)
        return refuse(check->database.path, fate, remedies[fate], problem);
    fate = fate_of(check, &check->log, check->log.path);
    if (fate == INTACT)
        return true;
    if (fate == OVERWRITTEN)
        return refuse(check->log.path, fate, remedies[fate], problem);
    sqlite3_wal_checkpoint(sql->connection, NULL);
    note(check, &check->database);
    return refuse(check->log.path, fate, "makes a new one", problem);
}

static bool save_copy(const struct file_check *check, struct sql *sql)
{
    AUTO_FREE char *path = xformat("/proc/self/fd/%d/" SAVED_NAME, check->folder);
    sqlite3 *copy = NULL;

    unlinkat(check->folder, SAVED_NAME, 0);
    sqlite3_backup *backup = sqlite3_open(path, &copy) == SQLITE_OK
                                 ? sqlite3_backup_init(copy, "main", sql->connection, "main")
                                 : NULL;
    bool is_whole = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;

    sqlite3_backup_finish(backup);
    sqlite3_close(copy);
    return is_whole;
}

/* The log goes, as it would damage any other database that it was applied to. */
static void rescue(const struct file_check *check, struct sql *sql, enum fate log)
{
    if (!save_copy(check, sql))
        return;
    if (log == INTACT)
        unlinkat(check->folder, DATABASE_LOG_NAME, 0);
    renameat2(check->folder, SAVED_NAME, check->folder, DATABASE_NAME, RENAME_NOREPLACE);
    fsync(check->folder);
}

void file_check_end(struct file_check *check, struct sql *sql)
{
    if (!check->database.path)
        return;
    enum fate database = fate_of(check, &check->database, DATABASE_NAME);
    enum fate log = fate_of(check, &check->log, DATABASE_LOG_NAME);

    if (database != INTACT || log == OVERWRITTEN)
        sqlite3_db_config(sql->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (database == DELETED || database == REPLACED)
        rescue(check, sql, log);
    free(check->database.path);
    free(check->log.path);
    cleanup_close(&check->log.writes);
}
