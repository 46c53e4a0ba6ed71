#include "common/item.h"

#include <stdlib.h>

size_t item_form_values(const struct item_form *form)
{
    if (form->max_items > 0)
        return (size_t)form->max_items;
    return form->names.size > 0 ? strings_count(&form->names) : 1;
}

size_t item_form_strings(const struct item_form *form)
{
    return item_form_values(form) + (form->numbered == 1);
}

struct bytes item_cut(const struct item_form *form, const char *strings, const char *end)
{
    const char *at = strings;

    for (size_t left = item_form_strings(form); left > 0 && at < end; left--)
        at += strlen(at) + 1;
    return (struct bytes){.data = (char *)strings, .size = (size_t)(at - strings) - 1};
}

struct item item_read(const struct item_form *form, const struct bytes *strings, int64_t ordinal)
{
    struct item item = {bytes_text(strings), ordinal, 0};
    const char *end = item.text + strings->size;

    for (const char *at = item.text; (at += strlen(at)) < end; at++)
        item.more++;
    if (form->numbered != 1 || item.more == 0)
        return item;
    return (struct item){item_value(&item, 2), strtoll(item.text, NULL, 10), item.more - 1};
}

const char *item_value(const struct item *item, size_t position)
{
    const char *value = item->text;

    if (position > item->more + 1)
        return "";
    while (position-- > 1)
        value += strlen(value) + 1;
    return value;
}

void item_describe(const struct item_form *form, const struct item *item, struct bytes *text)
{
    bool has_names = form->names.size > strings_count(&form->names);
    const char *value = item->text;

    bytes_add_text(text, value);
    for (size_t left = item->more; left > 0; left--) {
        value += strlen(value) + 1;
        bytes_add_text(text, has_names || form->is_for_worker ? "\t" : " ");
        bytes_add_text(text, value);
    }
}

bool item_check_for_worker(const struct item *item, bool is_nul_ended, struct problem *problem)
{
    const char *value = item->text;

    for (size_t i = 0; i <= item->more; i++, value += strlen(value) + 1) {
        if (!is_nul_ended && strchr(value, '\n'))
            return problem_set(problem, PROBLEM_INVALID,
                               "the item has a newline, so it needs -0 and a worker that reads up "
                               "to each NUL");
        if (item->more > 0 && strchr(value, '\t'))
            return problem_set(problem, PROBLEM_INVALID,
                               "a value has a tab, which divides the values of a worker's item");
    }
    return true;
}

bool item_is_whole(const struct item_form *form, const struct bytes *strings)
{
    size_t count = item_read(&(struct item_form){0}, strings, 0).more + 1;
    size_t full = item_form_strings(form);

    return count == full || (form->max_items > 0 && count < full && count > (form->numbered == 1));
}
