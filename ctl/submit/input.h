/* The entries of a list or batch file. Bad input ends the program, naming the file and line. */
#pragma once

#include <stdint.h>

#include "common/bytes.h"
#include "common/memory.h"

struct input {
    const char *name;
    int file;
    char separator;
    struct bytes buffer;
    size_t start;
    bool ended;
    int64_t count;         /* of the entries read so far */
    ARRAY(int64_t) blanks; /* for each blank line, the position of the entry after it */
};

#define AUTO_INPUT __attribute__((cleanup(input_close)))

/* "-" is standard input. With '\n' as the separator, a BOM, a CR before it and blank lines are
 * dropped. With '\0' entries are exact. */
struct input input_open(const char *path, char separator);
/* The next entry, valid until the next call, or NULL at the end. */
const char *input_next(struct input *input, size_t *size);
/* The line of the entry at a position, which counts from 0. */
int64_t input_line(const struct input *input, int64_t position);
_Noreturn void input_fail(const struct input *input, int64_t position, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void input_close(struct input *input);
