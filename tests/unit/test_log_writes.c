/* The database's log, whose writes are gathered. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/log_writes.h"
#include "store/sql.h"
#include "tests/support/test.h"

#define ADD_PAGES(count)                                                                           \
    "WITH RECURSIVE numbers (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM numbers LIMIT " #count  \
    ") INSERT INTO pages SELECT n, zeroblob(3000) FROM numbers;"

static char folder[] = "/dev/shm/execgroup-log-XXXXXX";
static char *path;
static struct sql sql;

/* It never folds the log in, so what is read after opening comes from there. */
static void open_database(const char *vfs)
{
    assert_int_equal(
        sqlite3_open_v2(path, &sql.connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, vfs), 0);
    sqlite3_db_config(sql.connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, vfs != NULL, NULL);
    sql_script(&sql, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                     "PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS pages (number, data)");
}

static int start(void **state)
{
    (void)state;
    memset(folder + sizeof(folder) - 7, 'X', 6);
    path = xformat("%s/database", mkdtemp(folder));
    open_database(log_writes_vfs());
    return 0;
}

static int stop(void **state)
{
    (void)state;
    sql_close(&sql);
    unlink(path);
    free(path);
    return rmdir(folder);
}

static void expect_sum_after_reopening(int64_t sum)
{
    sql_close(&sql);
    open_database(NULL);
    assert_int_equal(sql_integer(&sql, "SELECT sum(number) FROM pages"), sum);
    assert_int_equal(sql_integer(&sql, "SELECT quick_check = 'ok' FROM pragma_quick_check"), 1);
    assert_string_equal(sql.cause, "");
}

/* -1 where the kernel does not count them. */
static long count_writes(void)
{
    FILE *file = fopen("/proc/self/io", "re");
    char text[512] = "";

    if (!file)
        return -1;
    assert_true(fread(text, 1, sizeof(text) - 1, file) > 0);
    fclose(file);
    return strtol(strstr(text, "syscw:") + strlen("syscw:"), NULL, 10);
}

TEST_WITH(a_commit_is_one_write, start, stop)
{
    long before = count_writes();

    sql_script(&sql, ADD_PAGES(10));
    assert_true(before < 0 || count_writes() == before + 1);
    expect_sum_after_reopening(55);
}

TEST_WITH(pages_that_left_the_cache_are_read_back_rewritten_and_rolled_back, start, stop)
{
    sql_script(&sql, "PRAGMA cache_size = 4; BEGIN;" ADD_PAGES(100));
    assert_int_equal(sql_integer(&sql, "SELECT sum(number) FROM pages"), 5050);
    sql_script(&sql, "UPDATE pages SET number = 2 * number; COMMIT;"
                     "BEGIN;" ADD_PAGES(20) "ROLLBACK;" ADD_PAGES(2) "BEGIN;" ADD_PAGES(20));
    expect_sum_after_reopening(2 * 5050 + 3);
}
