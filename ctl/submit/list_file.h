/* The entries of a list or batch file. Bad input ends the program, naming the file and line. */
#pragma once

#include <stdint.h>

#include "common/bytes.h"
#include "common/memory.h"

struct list_file {
    const char *name;
    int file;
    char separator;
    struct bytes buffer;
    size_t start;
    bool ended;
    int64_t count;         /* of the entries read so far */
    ARRAY(int64_t) blanks; /* for each blank line, the position of the entry after it */
};

#define AUTO_LIST_FILE __attribute__((cleanup(list_file_close)))

/* "-" is standard input. With '\n' as the separator, a BOM, a CR before it and blank lines are
 * dropped. With '\0' entries are exact. */
struct list_file list_file_open(const char *path, char separator);
/* The next entry, valid until the next call, or NULL at the end. */
const char *list_file_next(struct list_file *list, size_t *size);
/* In place of entries, all of the text less a BOM. It lasts as long as the list. */
const char *list_file_whole_text(struct list_file *list);
/* The line of the entry at a position, which counts from 0. */
int64_t list_file_line(const struct list_file *list, int64_t position);
/* Appends the file's name and that line. */
void list_file_locate(const struct list_file *list, int64_t position, struct bytes *place);
_Noreturn void list_file_fail(const struct list_file *list, int64_t position, const char *format,
                              ...) __attribute__((format(printf, 3, 4)));
void list_file_close(struct list_file *list);
