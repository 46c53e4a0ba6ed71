/* Aligned columns on stdout. A long table is printed in parts, and columns then only widen. The
 * titles come again before a part that brings a new column. Only on a terminal is anything cut. */
#pragma once

#include <stdint.h>

#include "common/bytes.h"
#include "common/memory.h"
#include "ctl/view/terminal.h"

enum {
    TABLE_MAX_COLUMNS = 12
};

/* A column without any text is left out. */
struct column {
    const char *title;
    bool to_right;
    bool elastic;  /* cut short to fit a terminal, sparing what differs between rows */
    bool is_prose; /* which is cut in the middle instead */
    bool may_fold; /* on a terminal, a text that all rows share is given once, above the titles */
};

struct cell {
    size_t offset;
    int width;
    enum color color;
};

/* Set `columns`, which end with a NULL title, and zero the rest. */
struct table {
    const struct column *columns;
    int widths[TABLE_MAX_COLUMNS];
    struct bytes first_row[TABLE_MAX_COLUMNS];
    bool varies[TABLE_MAX_COLUMNS];
    size_t next_column, rows;
    size_t titled_columns;
    struct bytes texts;
    ARRAY(struct cell) cells;
};

#define AUTO_TABLE __attribute__((cleanup(table_free)))

/* Each fills the next cell, row by row. Text is escaped. */
void table_add(struct table *table, const char *text);
void table_add_colored(struct table *table, enum color color, const char *text);
void table_add_number(struct table *table, int64_t number);
void table_format(struct table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints the rows that were added since the last call. */
void table_print(struct table *table);
void table_free(struct table *table);
