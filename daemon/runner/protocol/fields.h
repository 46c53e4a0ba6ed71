/* Writes a struct as tagged fields and reads it back, as a table of its members says.
 *
 * A field is a byte for its tag, its size, and its value. The size is one byte, or 255 and four
 * more. A writer leaves out what is zero or empty, and a reader skips tags that it does not know.
 * So a table may gain rows at any time, but a tag never gets another meaning. */
#pragma once

#include <stdint.h>

#include "common/bytes.h"
#include "common/socket.h"

enum field_kind {
    FIELD_END,
    FIELD_SIGNED,   /* 4 or 8 bytes wide; zigzag-coded, and then as an unsigned one */
    FIELD_UNSIGNED, /* 4 or 8 bytes wide; lowest byte first, without leading zeros */
    FIELD_FLAG,     /* a bool */
    FIELD_TEXT,     /* a char array with a NUL in it */
    FIELD_BYTES,    /* a struct bytes; it is read as a view of the input, with a NUL after it */
    FIELD_RECORD,   /* a struct with a table of its own */
    FIELD_LIST,     /* an array of those with an int32_t count; the tag comes once for each */
    /* An int that goes along on the socket. 0 is none; it is read as -1 if it did not arrive. */
    FIELD_DESCRIPTOR,
};

/* A table ends with a row of zeros. */
struct field {
    uint8_t tag;
    enum field_kind kind;
    size_t offset, size;
    const struct field *table; /* of a record, or of a list's items */
    bool is_pointer;           /* a reader fills what the member points to already */
    size_t count_offset, capacity;
};

#define MEMBER(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)
#define MEMBER_POINTER(type, member) .offset = offsetof(type, member), .is_pointer = true
#define MEMBER_LIST(type, items, count)                                                            \
    .offset = offsetof(type, items), .size = sizeof(((type *)0)->items[0]),                        \
    .count_offset = offsetof(type, count),                                                         \
    .capacity = sizeof(((type *)0)->items) / sizeof(((type *)0)->items[0])

/* Adds to `output`, and the descriptors to `along`, which borrows them. `along` may be NULL for a
 * table that has none, here and below. */
void fields_write(const struct field *table, const void *record, struct bytes *output,
                  struct descriptors *along);
/* Into a zeroed record, which borrows its descriptors from `along`. False if the input is cut short
 * or a value does not fit its member. */
bool fields_read(const struct field *table, void *record, const char *input, size_t size,
                 const struct descriptors *along);
/* The most that fields_write adds while every FIELD_BYTES is empty. */
size_t fields_max_size(const struct field *table);
