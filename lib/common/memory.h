/* Allocation that aborts when memory runs out, and scoped clean-up. Not for libexecgroup. */
#pragma once

#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define AUTO_FREE __attribute__((cleanup(cleanup_free)))
#define AUTO_CLOSE __attribute__((cleanup(cleanup_close)))

/* A growing array. Zeroed is empty; the owner frees `items`. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Adds an element, which may move the others, and gives its address. */
#define ARRAY_ADD(array)                                                                           \
    ((array).items =                                                                               \
         array_grow((array).items, (array).count, &(array).capacity, sizeof(*(array).items)),      \
     &(array).items[(array).count++])

#define ARRAY_FOREACH(item, array)                                                                 \
    for (__typeof__(*(array).items) *(item) = (array).items;                                       \
         (item) && (item) < (array).items + (array).count; (item)++)

/* Zeroed memory. */
void *xalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xrealloc(void *memory, size_t size) __attribute__((returns_nonnull));
/* NULL stays NULL. */
char *xstrdup(const char *text);
char *xformat(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Makes room for one element more than `count`. */
void *array_grow(void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

void cleanup_free(void *pointer_to_pointer);
/* Closes a descriptor unless it is negative, sets it to -1 and keeps errno. */
void cleanup_close(int *descriptor);

/* Moves a new descriptor out of the place of a closed stdin, stdout or stderr, so that nothing is
 * printed into it. -1 stays, with its errno. */
int descriptor_past_standard(int descriptor);

/* Takes a descriptor away from its owner, such as an AUTO_CLOSE variable. */
static inline int descriptor_take(int *descriptor)
{
    int taken = *descriptor;

    *descriptor = -1;
    return taken;
}
