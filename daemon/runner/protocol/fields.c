#include "runner/protocol/fields.h"

#include <stdlib.h>

#define SHORT_HEADER 2
#define LONG_HEADER (SHORT_HEADER + sizeof(uint32_t))
#define LONG_SIZE_MARK 255

/* NOLINTBEGIN(misc-no-recursion): as deep as the tables nest, whatever the input */

struct span {
    const char *data;
    size_t size;
};

static void *member_of(const struct field *field, const void *record)
{
    char *member = (char *)record + field->offset;

    return field->is_pointer ? *(void **)(void *)member : member;
}

static int32_t *count_of(const struct field *list, const void *record)
{
    return (int32_t *)(void *)((char *)record + list->count_offset);
}

static uint64_t load_number(const struct field *field, const void *member)
{
    if (field->kind == FIELD_FLAG)
        return *(const bool *)member;
    if (field->kind == FIELD_UNSIGNED)
        return field->size == 4 ? *(const uint32_t *)member : *(const uint64_t *)member;
    int64_t value = field->size == 4 ? *(const int32_t *)member : *(const int64_t *)member;
    return value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;
}

static void write_number(uint64_t number, struct bytes *output)
{
    char digits[sizeof(number)];
    size_t size = 0;

    for (; number; number >>= 8)
        digits[size++] = (char)(number & 0xff);
    bytes_add(output, digits, size);
}

static void write_descriptor(int descriptor, struct bytes *output, struct descriptors *along)
{
    if (descriptor <= 0)
        return;
    if (along->count == SOCKET_DESCRIPTORS_MAX)
        abort();
    along->items[along->count++] = descriptor;
    write_number(along->count, output);
}

static void write_bytes(const struct bytes *bytes, struct bytes *output)
{
    bytes_add(output, bytes->data, bytes->size);
    bytes_add(output, "", bytes->size > 0);
}

static void write_value(const struct field *field, const void *member, struct bytes *output,
                        struct descriptors *along)
{
    if (field->table)
        fields_write(field->table, member, output, along);
    else if (field->kind == FIELD_BYTES)
        write_bytes(member, output);
    else if (field->kind == FIELD_TEXT)
        bytes_add(output, member, strnlen(member, field->size - 1));
    else if (field->kind == FIELD_DESCRIPTOR)
        write_descriptor(*(const int *)member, output, along);
    else
        write_number(load_number(field, member), output);
}

static void write_field(const struct field *field, const void *member, struct bytes *output,
                        struct descriptors *along)
{
    size_t start = output->size;

    *bytes_extend(output, SHORT_HEADER) = (char)field->tag;
    write_value(field, member, output, along);
    uint32_t size = (uint32_t)(output->size - start - SHORT_HEADER);
    output->data[start + 1] = (char)(size < LONG_SIZE_MARK ? size : LONG_SIZE_MARK);
    if (size == 0 && field->kind != FIELD_LIST) {
        output->data[output->size = start] = '\0';
    } else if (size >= LONG_SIZE_MARK) {
        bytes_extend(output, sizeof(size));
        memmove(output->data + start + LONG_HEADER, output->data + start + SHORT_HEADER, size);
        memcpy(output->data + start + SHORT_HEADER, &size, sizeof(size));
    }
}

/* Most numbers are, and they are left out. */
static bool is_zero(const struct field *field, const void *member)
{
    return field->kind <= FIELD_FLAG && load_number(field, member) == 0;
}

void fields_write(const struct field *table, const void *record, struct bytes *output,
                  struct descriptors *along)
{
    for (const struct field *field = table; field->kind; field++) {
        const char *member = member_of(field, record);
        int32_t count = field->kind == FIELD_LIST ? *count_of(field, record) : 1;

        if (field->is_pointer ? !member : is_zero(field, member))
            continue;
        for (int32_t i = 0; i < count; i++)
            write_field(field, member + (size_t)i * field->size, output, along);
    }
}

static bool read_number(const struct field *field, void *member, struct span value)
{
    uint64_t number = 0;

    if (value.size > field->size)
        return false;
    for (size_t i = 0; i < value.size; i++)
        number |= (uint64_t)(unsigned char)value.data[i] << 8 * i;
    if (field->kind == FIELD_SIGNED)
        number = number & 1 ? ~(number >> 1) : number >> 1;
    if (field->kind == FIELD_FLAG)
        *(bool *)member = number != 0;
    else if (field->size == 4)
        *(uint32_t *)member = (uint32_t)number;
    else
        *(uint64_t *)member = number;
    return true;
}

static bool read_descriptor(int *member, struct span value, const struct descriptors *along)
{
    size_t place = value.size == 1 ? (unsigned char)value.data[0] : 0;

    *member = along && place > 0 && place <= along->count ? along->items[place - 1] : -1;
    return place > 0;
}

static bool read_bytes(struct bytes *member, struct span value)
{
    if (value.size == 0 || value.data[value.size - 1] != '\0')
        return false;
    *member = (struct bytes){.data = (char *)value.data, .size = value.size - 1};
    return true;
}

static bool read_text(const struct field *field, char *member, struct span value)
{
    if (value.size >= field->size)
        return false;
    memcpy(member, value.data, value.size);
    return true;
}

static bool read_field(const struct field *field, void *record, struct span value,
                       const struct descriptors *along)
{
    char *member = member_of(field, record);

    if (field->kind == FIELD_LIST) {
        if ((size_t)*count_of(field, record) == field->capacity)
            return false;
        member += (size_t)(*count_of(field, record))++ * field->size;
    }
    if (field->table)
        return fields_read(field->table, member, value.data, value.size, along);
    if (field->kind == FIELD_BYTES)
        return read_bytes((void *)member, value);
    if (field->kind == FIELD_TEXT)
        return read_text(field, member, value);
    if (field->kind == FIELD_DESCRIPTOR)
        return read_descriptor((void *)member, value, along);
    return read_number(field, member, value);
}

/* Finds the value of the field that `input` starts with. False if it is cut short. */
static bool find_value(struct span input, struct span *value)
{
    if (input.size < SHORT_HEADER)
        return false;
    uint32_t size = (unsigned char)input.data[1];
    size_t header = size == LONG_SIZE_MARK ? LONG_HEADER : SHORT_HEADER;
    if (input.size < header)
        return false;
    if (header == LONG_HEADER)
        memcpy(&size, input.data + SHORT_HEADER, sizeof(size));
    *value = (struct span){input.data + header, size};
    return size <= input.size - header;
}

bool fields_read(const struct field *table, void *record, const char *input, size_t size,
                 const struct descriptors *along)
{
    struct span value;

    for (size_t done = 0; done < size; done = (size_t)(value.data - input) + value.size) {
        const struct field *field = table;

        while (field->kind && field->tag != (unsigned char)input[done])
            field++;
        if (!find_value((struct span){input + done, size - done}, &value) ||
            (field->kind && !read_field(field, record, value, along)))
            return false;
    }
    return true;
}

size_t fields_max_size(const struct field *table)
{
    size_t total = 0;

    for (const struct field *field = table; field->kind; field++) {
        size_t size = field->table ? fields_max_size(field->table) : field->size;

        size += size < LONG_SIZE_MARK ? SHORT_HEADER : LONG_HEADER;
        total += field->kind == FIELD_LIST ? size * field->capacity : size;
    }
    return total;
}

/* NOLINTEND(misc-no-recursion) */
