#include "store/file_check.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "store/database.h"

#define SAVED_NAME DATABASE_NAME ".saved"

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

static struct checked_file find(const char *folder_path, const char *name)
{
    struct checked_file file = {name, .path = xformat("%s/%s", folder_path, name)};

    stat(file.path, &file.status);
    return file;
}

void file_check_begin(struct file_check *check, int folder, const char *folder_path)
{
    *check = (struct file_check){folder, has_exact_times(folder), find(folder_path, DATABASE_NAME),
                                 find(folder_path, DATABASE_LOG_NAME)};
}

/* `path` is absolute or within the folder. Other errors are the disk's, and left to SQLite. */
static enum fate fate_of(const struct file_check *check, const struct checked_file *file,
                         const char *path)
{
    const struct stat *known = &file->status;
    struct stat now;

    if (fstatat(check->folder, path, &now, 0) < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ESTALE ? DELETED : INTACT;
    if (now.st_ino != known->st_ino || now.st_dev != known->st_dev)
        return REPLACED;
    bool is_later = now.st_mtim.tv_sec != known->st_mtim.tv_sec ||
                    now.st_mtim.tv_nsec != known->st_mtim.tv_nsec;
    return now.st_size != known->st_size || (is_later && check->trusts_times) ? OVERWRITTEN
                                                                              : INTACT;
}

static void note(const struct file_check *check, struct checked_file *file)
{
    struct stat now;

    if (fstatat(check->folder, file->name, &now, 0) == 0 && now.st_ino == file->status.st_ino)
        file->status = now;
}

void file_check_note_writes(struct file_check *check)
{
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
}
