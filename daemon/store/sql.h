/* Running SQL. The first error sticks: from then on statements do nothing and queries find no rows,
 * so callers carry on unchecked and the round is rolled back at its end. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/ranges.h"

struct statement;

struct sql {
    sqlite3 *connection;
    struct statement *statements;
    int error; /* SQLite's primary code */
    char cause[200];
};

struct sql_value {
    int type;
    int64_t integer;
    const void *data;
    size_t size;
};

#define INT(value) ((struct sql_value){.type = SQLITE_INTEGER, .integer = (int64_t)(value)})
/* An empty blob, and a NULL string, are stored as NULL. */
#define BLOB(bytes) ((struct sql_value){SQLITE_BLOB, 0, (bytes)->data, (bytes)->size})
#define STRING(text) sql_string(text)

static inline struct sql_value sql_string(const char *text)
{
    return (struct sql_value){SQLITE_BLOB, 0, text, text ? strlen(text) : 0};
}

/* Where a column is read to: an integer, a bool, bytes, ranges or an array of char. */
struct sql_target {
    enum {
        TARGET_INTEGER,
        TARGET_BOOL,
        TARGET_BYTES,
        TARGET_RANGES,
        TARGET_TEXT
    } type;
    uint32_t size;
    void *address;
};

/* clang-format off */
#define TARGET_TYPE(place)                                                                         \
    _Generic((place), bool: TARGET_BOOL, struct bytes: TARGET_BYTES,                               \
             struct ranges: TARGET_RANGES, char *: TARGET_TEXT, default: TARGET_INTEGER)
/* clang-format on */
#define TO(place) ((struct sql_target){TARGET_TYPE(place), sizeof(place), &(place)})

struct rows {
    struct sql *sql;
    sqlite3_stmt *statement;
    int column;
};

#define AUTO_ROWS __attribute__((cleanup(rows_close)))

#define SQL_VALUES(...)                                                                            \
    (const struct sql_value[]){{0}, __VA_ARGS__} + 1,                                              \
        LENGTH(((const struct sql_value[]){{0}, __VA_ARGS__})) - 1

/* `text` must be a literal: its address names the prepared statement. The values are not copied. */
#define sql_query(sql, text, ...) sql_prepare(sql, "" text, SQL_VALUES(__VA_ARGS__))
/* The first column of the first row; 0 if there is none. */
#define sql_integer(sql, text, ...) rows_only_integer(sql_query(sql, text, __VA_ARGS__))
#define sql_run(sql, text, ...) ((void)sql_integer(sql, text, __VA_ARGS__))

/* Both step to the next row and read its columns. Without one they are false, and write nothing.
 * rows_first also closes the query. */
#define rows_read(rows, ...) rows_fill(rows, (const struct sql_target[]){__VA_ARGS__, {0}})
#define rows_first(rows, ...) rows_fill_once(rows, (const struct sql_target[]){__VA_ARGS__, {0}})

struct rows sql_prepare(struct sql *sql, const char *text, const struct sql_value *values,
                        size_t count);
/* Runs any number of statements, to their end, without keeping them. */
void sql_script(struct sql *sql, const char *script);
/* Makes the connection's last error stick. */
void sql_fail(struct sql *sql);
/* The same for data that breaks the store's own rules. */
void sql_fail_damaged(struct sql *sql, const char *what);
void sql_close(struct sql *sql);

bool rows_next(struct rows *rows);
/* These read one column after another. */
int64_t rows_integer(struct rows *rows);
/* Replaces the bytes. */
void rows_bytes(struct rows *rows, struct bytes *bytes);
bool rows_fill(struct rows *rows, const struct sql_target *targets);
bool rows_fill_once(struct rows rows, const struct sql_target *targets);
int64_t rows_only_integer(struct rows rows);
void rows_close(struct rows *rows);
