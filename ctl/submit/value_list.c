#include "ctl/submit/value_list.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/limits.h"
#include "common/text.h"
#include "ctl/view/message.h"

#define NUMBER_MAX INT64_C(999999999999999999)
#define NAME_SIGNS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static void add_run(struct value_list *list, struct value_run run)
{
    *ARRAY_ADD(list->runs) = run;
    list->count = MIN(list->count + run.count, NUMBER_MAX);
}

void value_list_read_file(struct value_list *list, const char *path, char separator)
{
    size_t size;

    list->file = list_file_open(path, separator);
    for (const char *line; (line = list_file_next(&list->file, &size));) {
        if (list->file.count > LIMIT_SUBMISSION_ITEMS)
            list_file_fail(&list->file, list->file.count - 1, "a list holds at most %d items",
                           LIMIT_SUBMISSION_ITEMS);
        bytes_add(&list->stored, line, size + 1);
    }
    bytes_add_text(&list->title, list->file.name);
    strings_add(&list->names, "");
    list->width = 1;
    add_run(list, (struct value_run){.count = list->file.count});
}

void value_list_read_table(struct value_list *list, const char *path, const char *command)
{
    csv_file_read(&list->table, path, command);
    bytes_add_text(&list->title, list->table.name);
    list->names = bytes_copy(&list->table.columns);
    list->width = strings_count(&list->names);
    list->stored = list->table.cells;
    list->table.cells = (struct bytes){0};
    add_run(list, (struct value_run){.count = (int64_t)list->table.lines.count});
}

/* Such as 0.1..0.5 or 1.., which must not pass as one value, but not a path such as .. */
static bool looks_like_range(const char *text)
{
    return strstr(text, "..") && !text[strspn(text, "0123456789.-+e ")] &&
           strpbrk(text, "0123456789");
}

static int padding_of(const char *number)
{
    const char *digits = number + (*number == '-');

    return digits[0] == '0' && digits[1] ? (int)strlen(number) : 0;
}

/* FIRST..LAST or FIRST..LAST..STEP, as between a shell's braces. */
static bool read_range(const char *text, struct value_run *run)
{
    AUTO_FREE char *first = xstrdup(text);
    char *second = strstr(first, "..") + 2, *third = strstr(second, "..");
    int64_t last, step = 1;

    second[-2] = '\0';
    if (third)
        *third = '\0';
    if (!text_to_integer(first, -NUMBER_MAX, NUMBER_MAX, &run->first) ||
        !text_to_integer(second, -NUMBER_MAX, NUMBER_MAX, &last) ||
        (third && (!text_to_integer(third + 2, -NUMBER_MAX, NUMBER_MAX, &step) || step == 0)))
        return false;
    run->count = llabs(last - run->first) / llabs(step) + 1;
    run->step = last < run->first ? -llabs(step) : llabs(step);
    if (padding_of(first) || padding_of(second))
        run->width = (int)MAX(strlen(first), strlen(second));
    return true;
}

static void add_value(struct value_list *list, const char *text)
{
    struct value_run run = {.count = 1};

    if (!looks_like_range(text))
        strings_add(&list->stored, text);
    else if (!read_range(text, &run))
        fail(EX_USAGE,
             "%s: '%.80s' is not a range of whole numbers such as 1..5 or 0..100..10; list the "
             "values with commas",
             list->title.data, text);
    add_run(list, run);
}

static void add_values(struct value_list *list, const char *text)
{
    AUTO_BYTES struct bytes value = {0};

    do {
        if (*text && *text != ',') {
            text += strncmp(text, "\\,", 2) == 0;
            bytes_add(&value, text, 1);
        } else {
            add_value(list, bytes_text(&value));
            bytes_clear(&value);
        }
    } while (*text++);
}

void value_list_read_param(struct value_list *list, const char *definition)
{
    size_t length = strspn(definition, NAME_SIGNS);

    if (definition[length] != '=' || !(isalpha((unsigned char)*definition) || *definition == '_'))
        fail(EX_USAGE,
             "--param: '%.80s' is not NAME=a,b,c or NAME=1..5, with a name of letters, digits, _ "
             "and - that begins with a letter",
             definition);
    bytes_format(&list->title, "--param %.*s", (int)length, definition);
    bytes_format(&list->names, "%.*s%c", (int)length, definition, '\0');
    list->width = 1;
    if (!definition[length + 1])
        fail(EX_USAGE, "%s has no values", list->title.data);
    add_values(list, definition + length + 1);
}

void value_list_free(struct value_list *list)
{
    bytes_free(&list->title);
    bytes_free(&list->names);
    bytes_free(&list->stored);
    free(list->runs.items);
    if (list->file.name)
        list_file_close(&list->file);
    csv_file_free(&list->table);
}

static void measure_row(struct value_list *list)
{
    list->size = 0;
    for (size_t i = 0; !list->runs.items[list->run].step && i < list->width; i++)
        list->size += strlen(list->stored.data + list->start + list->size) + 1;
}

void value_list_rewind(struct value_list *list)
{
    list->run = list->start = 0;
    list->in_run = 0;
    measure_row(list);
}

bool value_list_advance(struct value_list *list)
{
    list->start += list->size;
    if (++list->in_run == list->runs.items[list->run].count) {
        list->run++;
        list->in_run = 0;
    }
    if (list->run == list->runs.count) {
        value_list_rewind(list);
        return false;
    }
    measure_row(list);
    return true;
}

void value_list_add_row(const struct value_list *list, struct bytes *values)
{
    const struct value_run *run = &list->runs.items[list->run];

    if (run->step)
        bytes_format(values, "%0*" PRId64 "%c", run->width, run->first + run->step * list->in_run,
                     '\0');
    else
        bytes_add(values, list->stored.data + list->start, list->size);
}

void value_list_locate(const struct value_list *list, int64_t index, struct bytes *text)
{
    if (list->file.name)
        list_file_locate(&list->file, index, text);
    else if (list->table.name)
        bytes_format(text, "%s, line %" PRIu32, list->title.data, list->table.lines.items[index]);
    else
        bytes_format(text, "%s, value %" PRId64, list->title.data, index + 1);
}
