#include "common/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}

void bytes_clear(struct bytes *bytes)
{
    bytes->size = 0;
    if (bytes->data)
        bytes->data[0] = '\0';
}

char *bytes_extend(struct bytes *bytes, size_t size)
{
    size_t needed = bytes->size + size + 1;

    if (!bytes->data || needed > bytes->capacity) {
        bytes->capacity = needed > 2 * bytes->capacity ? needed + 32 : 2 * bytes->capacity;
        bytes->data = xrealloc(bytes->data, bytes->capacity);
    }
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
    return bytes->data + bytes->size - size;
}

void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
    if (size > 0)
        memcpy(bytes_extend(bytes, size), data, size);
}

void bytes_add_text(struct bytes *bytes, const char *text)
{
    bytes_add(bytes, text, strlen(text));
}

void bytes_format(struct bytes *bytes, const char *format, ...)
{
    va_list arguments;
    char short_text[256];

    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(short_text, sizeof(short_text), format, arguments);
    va_end(arguments);
    if (length < sizeof(short_text)) {
        memcpy(bytes_extend(bytes, length), short_text, length);
        return;
    }
    va_start(arguments, format);
    vsnprintf(bytes_extend(bytes, length), length + 1, format, arguments);
    va_end(arguments);
}

struct bytes bytes_copy(const struct bytes *bytes)
{
    struct bytes copy = {0};

    bytes_add(&copy, bytes->data, bytes->size);
    return copy;
}

bool bytes_equal(const struct bytes *first, const struct bytes *second)
{
    return first->size == second->size &&
           memcmp(bytes_text(first), bytes_text(second), first->size) == 0;
}

const char *bytes_text(const struct bytes *bytes)
{
    return bytes->data ? bytes->data : "";
}

void strings_add(struct bytes *list, const char *string)
{
    bytes_add(list, string, strlen(string) + 1);
}

size_t strings_count(const struct bytes *list)
{
    size_t count = 0;

    STRINGS_FOREACH(string, list)
        count++;
    return count;
}

const char *strings_next(const struct bytes *list, const char *string)
{
    const char *next = string ? string + strlen(string) + 1 : NULL;

    return next && next < list->data + list->size ? next : NULL;
}
