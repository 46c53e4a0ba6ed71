#include "store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/embed.h"
#include "model/space.h"
#include "store/log_writes.h"
#include "store/overwriting.h"

#define APPLICATION_ID 0x65786771 /* "exgq" */
#define DRAFT_NAME DATABASE_NAME ".new"
/* Up to this size every page is checked at start-up; past it, pages are checked as they are read,
 * so that start-up does not grow with the store. */
#define FULL_CHECK_BYTES (4 << 20)

EMBED_TEXT(store_schema, "daemon/store/schema.sql");

static void open_connection(struct sql *sql, const char *folder_path, const char *name, int flags)
{
    AUTO_FREE char *path = xformat("%s/%s", folder_path, name);

    *sql = (struct sql){0};
    if (sqlite3_open_v2(path, &sql->connection, flags | SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        log_writes_vfs()) != SQLITE_OK)
        sql_fail(sql);
}

bool database_refuse(const struct sql *sql, const char *folder_path, struct problem *problem)
{
    if (sql->error == SQLITE_CORRUPT || sql->error == SQLITE_NOTADB)
        return problem_set(problem, PROBLEM_INVALID,
                           "%s/" DATABASE_NAME " is damaged and was left as it is: %s; restore it, "
                           "or move the state folder away to start afresh",
                           folder_path, sql->cause);
    return problem_set(problem, PROBLEM_UNAVAILABLE, "cannot use %s/" DATABASE_NAME ": %s",
                       folder_path, sql->cause);
}

/* It gets its name only when it is whole, so an empty file is always a damaged one. */
static bool create(int folder, const char *folder_path, struct problem *problem)
{
    AUTO_FREE char *script =
        xformat("PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL;"
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF;"
                "BEGIN; %s; PRAGMA application_id = %d;"
                "PRAGMA user_version = %d; COMMIT; PRAGMA journal_mode = WAL",
                DATABASE_PAGE_BYTES, store_schema, APPLICATION_ID, DATABASE_FORMAT);
    struct sql sql;

    unlinkat(folder, DRAFT_NAME, 0);
    overwriting_convert(folder, DRAFT_NAME);
    open_connection(&sql, folder_path, DRAFT_NAME, SQLITE_OPEN_CREATE);
    sql_script(&sql, script);
    sql_close(&sql);
    if (!sql.error && fchmodat(folder, DRAFT_NAME, 0600, 0) == 0 &&
        renameat(folder, DRAFT_NAME, folder, DATABASE_NAME) == 0 && fsync(folder) == 0)
        return true;
    problem_set(problem, PROBLEM_UNAVAILABLE, "cannot create %s/" DATABASE_NAME ": %s", folder_path,
                sql.error ? sql.cause : strerror(errno));
    unlinkat(folder, DRAFT_NAME, 0);
    return false;
}

static void check_pages(struct sql *sql)
{
    AUTO_BYTES struct bytes verdict = {0};

    if (!rows_first(sql_query(sql, "PRAGMA quick_check(1)"), TO(verdict)))
        return;
    const char *last_line = strrchr(bytes_text(&verdict), '\n');
    if (strcmp(bytes_text(&verdict), "ok") != 0)
        sql_fail_damaged(sql, last_line ? last_line + 1 : bytes_text(&verdict));
    /* Few of the pages that it has read will be wanted again. */
    sqlite3_db_release_memory(sql->connection);
    malloc_trim(0);
}

static bool verify(struct sql *sql, off_t size, const char *folder_path, struct problem *problem)
{
    sql_script(sql, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA cell_size_check = ON");
    int64_t format = sql_integer(sql, "PRAGMA user_version");
    if (format > DATABASE_FORMAT)
        return problem_set(problem, PROBLEM_INVALID,
                           "%s/" DATABASE_NAME " has format version %" PRId64 ", from a newer "
                           "execgroupd; this one reads up to %d, and left it as it is",
                           folder_path, format, DATABASE_FORMAT);
    if (format < 1 || sql_integer(sql, "PRAGMA application_id") != APPLICATION_ID)
        sql_fail_damaged(sql, "it is not a database of execgroupd");
    if (size <= FULL_CHECK_BYTES)
        check_pages(sql);
    return !sql->error || database_refuse(sql, folder_path, problem);
}

static void tune(struct sql *sql, int folder)
{
    AUTO_FREE char *script = xformat("PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
                                     "PRAGMA secure_delete = FAST; PRAGMA cache_size = -4096;"
                                     "PRAGMA journal_size_limit = %" PRId64,
                                     space_measure(folder).reserve);

    /* Otherwise binding a value that a partial index mentions prepares the statement again. */
    sqlite3_db_config(sql->connection, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    sql_script(sql, script);
}

bool database_open(struct sql *sql, int folder, const char *folder_path, struct problem *problem)
{
    struct stat status = {.st_size = DATABASE_PAGE_BYTES};
    bool has_log = faccessat(folder, DATABASE_LOG_NAME, F_OK, 0) == 0;

    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (fstatat(folder, DATABASE_NAME, &status, 0) < 0 && errno == ENOENT) {
        if (has_log)
            sql_fail_damaged(sql, "it is missing, but its log is there");
        else if (!create(folder, folder_path, problem))
            return false;
    }
    /* A checkpoint that was cut off can leave part of a page, which the log then makes whole. */
    if (status.st_size < DATABASE_PAGE_BYTES || (status.st_size % DATABASE_PAGE_BYTES && !has_log))
        sql_fail_damaged(sql, "it is truncated");
    if (sql->error)
        return database_refuse(sql, folder_path, problem);
    overwriting_convert(folder, DATABASE_NAME);
    overwriting_convert(folder, DATABASE_LOG_NAME);
    open_connection(sql, folder_path, DATABASE_NAME, 0);
    if (sql->error)
        return database_refuse(sql, folder_path, problem);
    sqlite3_db_config(sql->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, (int)has_log, NULL);
    if (!verify(sql, status.st_size, folder_path, problem))
        return false;
    tune(sql, folder);
    return true;
}
