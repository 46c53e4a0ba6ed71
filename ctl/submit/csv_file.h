/* A table with a header, as spreadsheets save it. Bad input ends the program, naming the line. */
#pragma once

#include <stdint.h>

#include "common/bytes.h"
#include "common/memory.h"

struct csv_file {
    const char *name;
    struct bytes columns;  /* string list */
    struct bytes cells;    /* string list, row after row */
    ARRAY(uint32_t) lines; /* where each row begins */
};

/* "-" is standard input. `command` is the text in which {COLUMN} may be written: the header is the
 * row that has most of the columns named there, whose letter case is then the command's. */
void csv_file_read(struct csv_file *table, const char *path, const char *command);
void csv_file_free(struct csv_file *table);
