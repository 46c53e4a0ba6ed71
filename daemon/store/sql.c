#include "store/sql.h"

#include <errno.h>
#include <stdio.h>

#include "model/hash_table.h"

struct statement {
    UT_hash_handle hh;
    const char *text;
    sqlite3_stmt *prepared;
};

/* SQLite reports a read that fails with EIO as damage. It may pass, which damage does not. */
static bool take_read_error(struct sql *sql)
{
    if (errno != EIO)
        return false;
    sql->error = SQLITE_IOERR;
    snprintf(sql->cause, sizeof(sql->cause), "disk I/O error (%s)", strerror(EIO));
    return true;
}

void sql_fail(struct sql *sql)
{
    if (sql->error || take_read_error(sql))
        return;
    int code = sqlite3_errcode(sql->connection) & 0xff;
    int system_error = code == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(sql->connection);
    bool from_system = code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN;

    sql->error = code ? code : SQLITE_ERROR;
    if (from_system && system_error)
        snprintf(sql->cause, sizeof(sql->cause), "%s (%s)", sqlite3_errmsg(sql->connection),
                 strerror(system_error));
    else
        snprintf(sql->cause, sizeof(sql->cause), "%s", sqlite3_errmsg(sql->connection));
}

void sql_fail_damaged(struct sql *sql, const char *what)
{
    if (sql->error || take_read_error(sql))
        return;
    sql->error = SQLITE_CORRUPT;
    snprintf(sql->cause, sizeof(sql->cause), "%s", what);
}

static sqlite3_stmt *find_statement(struct sql *sql, const char *text)
{
    struct statement *statement;
    sqlite3_stmt *prepared;

    HASH_FIND_PTR(sql->statements, &text, statement);
    if (statement)
        return statement->prepared;
    errno = 0;
    if (sqlite3_prepare_v3(sql->connection, text, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL)) {
        sql_fail(sql);
        return NULL;
    }
    statement = xalloc(sizeof(*statement));
    statement->text = text;
    statement->prepared = prepared;
    HASH_ADD_PTR(sql->statements, text, statement);
    return prepared;
}

static int bind(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
    if (value->type == SQLITE_INTEGER)
        return sqlite3_bind_int64(statement, index, value->integer);
    if (value->size == 0)
        return sqlite3_bind_null(statement, index);
    return sqlite3_bind_blob64(statement, index, value->data, value->size, SQLITE_STATIC);
}

struct rows sql_prepare(struct sql *sql, const char *text, const struct sql_value *values,
                        size_t count)
{
    struct rows rows = {.sql = sql, .statement = sql->error ? NULL : find_statement(sql, text)};

    for (size_t i = 0; rows.statement && i < count; i++)
        if (bind(rows.statement, (int)i + 1, &values[i]) != SQLITE_OK)
            sql_fail(sql);
    return rows;
}

void sql_script(struct sql *sql, const char *script)
{
    errno = 0;
    if (!sql->error && sqlite3_exec(sql->connection, script, NULL, NULL, NULL) != SQLITE_OK)
        sql_fail(sql);
}

static void free_statement(struct statement *statement)
{
    sqlite3_finalize(statement->prepared);
    free(statement);
}

void sql_close(struct sql *sql)
{
    HASH_FREE_ALL(sql->statements, free_statement);
    sqlite3_close(sql->connection);
    sql->connection = NULL;
}

bool rows_next(struct rows *rows)
{
    if (rows->sql->error)
        return false;
    errno = 0;
    int status = sqlite3_step(rows->statement);
    rows->column = 0;
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        sql_fail(rows->sql);
    return status == SQLITE_ROW;
}

int64_t rows_integer(struct rows *rows)
{
    return sqlite3_column_int64(rows->statement, rows->column++);
}

void rows_bytes(struct rows *rows, struct bytes *bytes)
{
    const void *data = sqlite3_column_blob(rows->statement, rows->column);

    bytes_clear(bytes);
    if (data)
        bytes_add(bytes, data, (size_t)sqlite3_column_bytes(rows->statement, rows->column));
    rows->column++;
}

static void read_text(struct rows *rows, const struct sql_target *target)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, rows->column++);

    if (target->type == TARGET_TEXT) {
        snprintf(target->address, target->size, "%s", text ? text : "");
    } else {
        ranges_free(target->address);
        ranges_add_text(target->address, text);
    }
}

bool rows_fill(struct rows *rows, const struct sql_target *targets)
{
    if (!rows_next(rows))
        return false;
    for (const struct sql_target *to = targets; to->address; to++) {
        if (to->type == TARGET_INTEGER && to->size == sizeof(int64_t))
            *(int64_t *)to->address = rows_integer(rows);
        else if (to->type == TARGET_INTEGER)
            *(int32_t *)to->address = (int32_t)rows_integer(rows);
        else if (to->type == TARGET_BOOL)
            *(bool *)to->address = rows_integer(rows);
        else if (to->type == TARGET_BYTES)
            rows_bytes(rows, to->address);
        else
            read_text(rows, to);
    }
    return true;
}

bool rows_fill_once(struct rows rows, const struct sql_target *targets)
{
    bool has_row = rows_fill(&rows, targets);

    rows_close(&rows);
    return has_row;
}

int64_t rows_only_integer(struct rows rows)
{
    int64_t value = 0;

    rows_first(rows, TO(value));
    return value;
}

void rows_close(struct rows *rows)
{
    sqlite3_reset(rows->statement);
}
