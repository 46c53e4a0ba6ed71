#include "store/log_writes.h"

#include <sqlite3.h>
#include <string.h>

#include "common/bytes.h"

/* SQLite's own VFS takes less than 128 KiB at a time. */
#define GATHERED_MAX (120 << 10)

/* It follows the default VFS's own record of the file. */
struct gathered {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *direct;
    sqlite3_int64 offset;
    struct bytes data;
};

static sqlite3_vfs *default_vfs;

static struct gathered *gathered_of(sqlite3_file *file)
{
    return (struct gathered *)(void *)((char *)file + default_vfs->szOsFile);
}

/* What fails to be written is dropped: the error ends the transaction that it belongs to. */
static int flush(sqlite3_file *file)
{
    struct gathered *log = gathered_of(file);
    int size = (int)log->data.size;

    log->data.size = 0;
    return size ? log->direct->xWrite(file, log->data.data, size, log->offset) : SQLITE_OK;
}

static int write_log(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    struct gathered *log = gathered_of(file);
    bool continues = offset == log->offset + (sqlite3_int64)log->data.size &&
                     log->data.size + (size_t)size <= GATHERED_MAX;
    int status = continues ? SQLITE_OK : flush(file);

    if (status != SQLITE_OK)
        return status;
    log->offset = offset - (sqlite3_int64)log->data.size;
    bytes_add(&log->data, data, (size_t)size);
    return SQLITE_OK;
}

static int read_log(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
    struct gathered *log = gathered_of(file);
    int status = offset + size > log->offset ? flush(file) : SQLITE_OK;

    return status ? status : log->direct->xRead(file, data, size, offset);
}

static int sync_log(sqlite3_file *file, int flags)
{
    int status = flush(file);

    return status ? status : gathered_of(file)->direct->xSync(file, flags);
}

static int truncate_log(sqlite3_file *file, sqlite3_int64 size)
{
    int status = flush(file);

    return status ? status : gathered_of(file)->direct->xTruncate(file, size);
}

static int measure_log(sqlite3_file *file, sqlite3_int64 *size)
{
    int status = flush(file);

    return status ? status : gathered_of(file)->direct->xFileSize(file, size);
}

/* Every commit is synced, so anything that is left was rolled back. */
static int close_log(sqlite3_file *file)
{
    bytes_free(&gathered_of(file)->data);
    return gathered_of(file)->direct->xClose(file);
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *granted)
{
    int status = default_vfs->xOpen(default_vfs, name, file, flags, granted);
    struct gathered *log = gathered_of(file);

    (void)vfs;
    if (status != SQLITE_OK || !(flags & SQLITE_OPEN_WAL))
        return status;
    *log = (struct gathered){*file->pMethods, .direct = file->pMethods};
    log->methods.xWrite = write_log;
    log->methods.xRead = read_log;
    log->methods.xSync = sync_log;
    log->methods.xTruncate = truncate_log;
    log->methods.xFileSize = measure_log;
    log->methods.xClose = close_log;
    file->pMethods = &log->methods;
    return SQLITE_OK;
}

const char *log_writes_vfs(void)
{
    static sqlite3_vfs vfs;

    if (!default_vfs) {
        vfs = *(default_vfs = sqlite3_vfs_find(NULL));
        vfs.zName = "execgroupd";
        vfs.szOsFile += sizeof(struct gathered);
        vfs.xOpen = open_file;
        sqlite3_vfs_register(&vfs, false);
    }
    return vfs.zName;
}
