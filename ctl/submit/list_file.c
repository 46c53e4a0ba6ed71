#include "ctl/submit/list_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/limits.h"
#include "ctl/submit/stored_input.h"
#include "ctl/view/message.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    READ_BYTES = 64 << 10,
    LONGEST_ENTRY = LIMIT_MESSAGE_BYTES / 2,
};

struct list_file list_file_open(const char *path, char separator)
{
    bool standard = strcmp(path, "-") == 0;
    struct list_file list = {.name = standard ? "standard input" : path,
                             .file = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC),
                             .separator = separator};

    if (list.file < 0)
        fail(EX_DATAERR, "cannot open %s: %s", path, strerror(errno));
    if (standard)
        stored_input_reserve_standard();
    bytes_extend(&list.buffer, 0);
    return list;
}

static void read_more(struct list_file *list)
{
    struct bytes *buffer = &list->buffer;

    buffer->size -= list->start;
    memmove(buffer->data, buffer->data + list->start, buffer->size);
    list->start = 0;
    char *space = bytes_extend(buffer, READ_BYTES);
    ssize_t size = TEMP_FAILURE_RETRY(read(list->file, space, READ_BYTES));
    if (size < 0)
        fail(EX_DATAERR, "cannot read %s: %s", list->name, strerror(errno));
    buffer->size -= READ_BYTES - (size_t)size;
    list->ended = size == 0;
    if (list->ended && buffer->size > 0)
        bytes_add(buffer, &list->separator, 1);
}

static char *next_piece(struct list_file *list, size_t *size)
{
    for (;;) {
        char *start = list->buffer.data + list->start;
        char *end = memchr(start, list->separator, list->buffer.size - list->start);

        if (end) {
            *end = '\0';
            *size = (size_t)(end - start);
            list->start += *size + 1;
            return start;
        }
        if (list->ended)
            return NULL;
        if (list->buffer.size - list->start > LONGEST_ENTRY)
            list_file_fail(list, list->count, "it is longer than %d MiB", LONGEST_ENTRY >> 20);
        read_more(list);
    }
}

static void refuse_utf16(const struct list_file *list, const char *start)
{
    if (strncmp(start, "\xff\xfe", 2) == 0 || strncmp(start, "\xfe\xff", 2) == 0)
        list_file_fail(list, 0,
                       "the text is UTF-16; save it as UTF-8, or convert it with "
                       "'iconv -f UTF-16 -t UTF-8'");
}

/* A BOM can start any line of files that were joined with cat. */
static char *clean_line(const struct list_file *list, char *line, size_t *size)
{
    if (list->count == 0 && list->blanks.count == 0)
        refuse_utf16(list, line);
    if (strlen(line) < *size)
        list_file_fail(
            list, list->count,
            "it has a NUL byte; save UTF-16 as UTF-8, or give -0 for a list from -print0");
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        line += strlen(BYTE_ORDER_MARK);
        *size -= strlen(BYTE_ORDER_MARK);
    }
    while (*size > 0 && line[*size - 1] == '\r')
        line[--*size] = '\0';
    if (memchr(line, '\r', *size))
        list_file_fail(list, list->count,
                       "it has a carriage return inside; end lines with LF or CRLF");
    return line;
}

const char *list_file_next(struct list_file *list, size_t *size)
{
    for (char *entry; (entry = next_piece(list, size));) {
        if (list->separator == '\n')
            entry = clean_line(list, entry, size);
        if (list->separator == '\0' || entry[strspn(entry, " \t")]) {
            list->count++;
            return entry;
        }
        *ARRAY_ADD(list->blanks) = list->count;
    }
    return NULL;
}

const char *list_file_whole_text(struct list_file *list)
{
    struct bytes *text = &list->buffer;

    while (!list->ended) {
        size_t checked = text->size;

        read_more(list);
        text->data[text->size] = '\0';
        refuse_utf16(list, text->data);
        if (strlen(text->data + checked) < text->size - checked)
            fail(EX_DATAERR, "%s is not text; save it as CSV in UTF-8", list->name);
    }
    bool is_marked = strncmp(text->data, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
    return text->data + (is_marked ? strlen(BYTE_ORDER_MARK) : 0);
}

int64_t list_file_line(const struct list_file *list, int64_t position)
{
    int64_t line = position + 1;

    ARRAY_FOREACH(blank, list->blanks)
        line += *blank <= position;
    return line;
}

void list_file_locate(const struct list_file *list, int64_t position, struct bytes *place)
{
    bytes_format(place, "%s, %s %" PRId64, list->name, list->separator ? "line" : "item",
                 list_file_line(list, position));
}

void list_file_fail(const struct list_file *list, int64_t position, const char *format, ...)
{
    AUTO_BYTES struct bytes place = {0};
    va_list arguments;
    char cause[1024];

    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    list_file_locate(list, position, &place);
    fail(EX_DATAERR, "%s: %s; nothing was submitted", place.data, cause);
}

void list_file_close(struct list_file *list)
{
    if (list->file != STDIN_FILENO)
        close(list->file);
    bytes_free(&list->buffer);
    free(list->blanks.items);
}
