/* One input of a batch: the lines of --each, the values of --param or the rows of --table. Bad
 * input ends the program. */
#pragma once

#include "ctl/submit/csv_file.h"
#include "ctl/submit/list_file.h"

/* Rows that follow each other: numbers, which take no memory, or so many of the stored ones. */
struct value_run {
    int64_t count;
    int64_t first, step; /* the step is 0 for stored rows */
    int width;           /* to which zeros pad a number */
};

struct value_list {
    struct bytes title;  /* for messages */
    struct bytes names;  /* string list, one for each value of a row; "" for --each */
    struct bytes stored; /* string list */
    ARRAY(struct value_run) runs;
    size_t width;
    int64_t count;
    struct list_file file; /* these two know the lines, if it came from either */
    struct csv_file table;

    /* The current row. */
    size_t run, start, size; /* the last two in `stored` */
    int64_t in_run;
};

/* Each fills a zeroed list. */
void value_list_read_file(struct value_list *list, const char *path, char separator);
void value_list_read_param(struct value_list *list, const char *definition);
void value_list_read_table(struct value_list *list, const char *path, const char *command);
void value_list_free(struct value_list *list);

/* These are for a list that is not empty. Past the last row comes the first, and false. */
void value_list_rewind(struct value_list *list);
bool value_list_advance(struct value_list *list);
/* Appends the current row to a string list. */
void value_list_add_row(const struct value_list *list, struct bytes *values);
/* Appends where the row at `index`, from 0, came from. */
void value_list_locate(const struct value_list *list, int64_t index, struct bytes *text);
