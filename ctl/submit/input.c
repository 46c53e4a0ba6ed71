#include "ctl/submit/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/limits.h"
#include "ctl/view/message.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    READ_BYTES = 64 << 10,
    LONGEST_ENTRY = LIMIT_MESSAGE_BYTES / 2,
};

struct input input_open(const char *path, char separator)
{
    bool standard = strcmp(path, "-") == 0;
    struct input input = {.name = standard ? "standard input" : path,
                          .file = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC),
                          .separator = separator};

    if (input.file < 0)
        fail(EX_DATAERR, "cannot open %s: %s", path, strerror(errno));
    bytes_extend(&input.buffer, 0);
    return input;
}

static void read_more(struct input *input)
{
    struct bytes *buffer = &input->buffer;

    buffer->size -= input->start;
    memmove(buffer->data, buffer->data + input->start, buffer->size);
    input->start = 0;
    if (buffer->size > LONGEST_ENTRY)
        input_fail(input, input->count, "it is longer than %d MiB", LONGEST_ENTRY >> 20);
    char *space = bytes_extend(buffer, READ_BYTES);
    ssize_t size = TEMP_FAILURE_RETRY(read(input->file, space, READ_BYTES));
    if (size < 0)
        fail(EX_DATAERR, "cannot read %s: %s", input->name, strerror(errno));
    buffer->size -= READ_BYTES - (size_t)size;
    input->ended = size == 0;
    if (input->ended && buffer->size > 0)
        bytes_add(buffer, &input->separator, 1);
}

static char *next_piece(struct input *input, size_t *size)
{
    for (;;) {
        char *start = input->buffer.data + input->start;
        char *end = memchr(start, input->separator, input->buffer.size - input->start);

        if (end) {
            *end = '\0';
            *size = (size_t)(end - start);
            input->start += *size + 1;
            return start;
        }
        if (input->ended)
            return NULL;
        read_more(input);
    }
}

/* A BOM can start any line of files that were joined with cat. */
static char *clean_line(const struct input *input, char *line, size_t *size)
{
    bool first = input->count == 0 && input->blanks.count == 0;
    bool marked = strncmp(line, "\xff\xfe", 2) == 0 || strncmp(line, "\xfe\xff", 2) == 0;

    if (first && marked)
        input_fail(input, 0, "the text is UTF-16; save it as UTF-8");
    if (strlen(line) < *size)
        input_fail(input, input->count,
                   "it has a NUL byte; save UTF-16 as UTF-8, or give -0 for a list from -print0");
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        line += strlen(BYTE_ORDER_MARK);
        *size -= strlen(BYTE_ORDER_MARK);
    }
    while (*size > 0 && line[*size - 1] == '\r')
        line[--*size] = '\0';
    if (memchr(line, '\r', *size))
        input_fail(input, input->count,
                   "it has a carriage return inside; end lines with LF or CRLF");
    return line;
}

const char *input_next(struct input *input, size_t *size)
{
    for (char *entry; (entry = next_piece(input, size));) {
        if (input->separator == '\n')
            entry = clean_line(input, entry, size);
        if (input->separator == '\0' || entry[strspn(entry, " \t")]) {
            input->count++;
            return entry;
        }
        *ARRAY_ADD(input->blanks) = input->count;
    }
    return NULL;
}

int64_t input_line(const struct input *input, int64_t position)
{
    int64_t line = position + 1;

    ARRAY_FOREACH(blank, input->blanks)
        line += *blank <= position;
    return line;
}

void input_fail(const struct input *input, int64_t position, const char *format, ...)
{
    va_list arguments;
    char cause[1024];

    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    fail(EX_DATAERR, "%s, %s %" PRId64 ": %s; nothing was submitted", input->name,
         input->separator ? "line" : "item", input_line(input, position), cause);
}

void input_close(struct input *input)
{
    if (input->file != STDIN_FILENO)
        close(input->file);
    bytes_free(&input->buffer);
    free(input->blanks.items);
}
