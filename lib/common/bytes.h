/* A growing run of bytes. It also holds string lists: strings end to end, each with its NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Zeroed is empty. Once anything was added, a NUL that `size` leaves out follows the data. */
struct bytes {
    char *data;
    size_t size;
    size_t capacity;
};

#define AUTO_BYTES __attribute__((cleanup(bytes_free)))

#define STRINGS_FOREACH(string, list)                                                              \
    for (const char *(string) = (list)->data; (string) && (string) < (list)->data + (list)->size;  \
         (string) += strlen(string) + 1)

void bytes_free(struct bytes *bytes);
void bytes_clear(struct bytes *bytes);
/* Grows by `size` bytes and gives their address, for the caller to fill. */
char *bytes_extend(struct bytes *bytes, size_t size);
void bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_add_text(struct bytes *bytes, const char *text);
void bytes_format(struct bytes *bytes, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
struct bytes bytes_copy(const struct bytes *bytes);
bool bytes_equal(const struct bytes *first, const struct bytes *second);
/* The data as a string; "" when empty. */
const char *bytes_text(const struct bytes *bytes);

void strings_add(struct bytes *list, const char *string);
size_t strings_count(const struct bytes *list);
/* The string after this one of the list. NULL after the last, and after NULL. */
const char *strings_next(const struct bytes *list, const char *string);
