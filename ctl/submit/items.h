/* The items of a batch, which are made from its inputs one at a time and never kept. */
#pragma once

#include "common/item.h"
#include "ctl/submit/value_list.h"

/* Add the inputs and set the form's max_items, then name the values and count. */
struct items {
    ARRAY(struct value_list) inputs;
    bool are_linked;
    struct item_form form;
    int64_t rows, count; /* a row has one from each input; an item has up to max_items rows */

    int64_t rows_taken;
    struct item item; /* the current one, in `values` */
    struct bytes values;
};

/* Inputs that do not fit together end the program, and so do more than `limit` items. */
void items_name_values(struct items *items);
void items_count(struct items *items, int64_t limit);
void items_free(struct items *items);

/* To before the first, if there is any. */
void items_rewind(struct items *items);
bool items_next(struct items *items);
/* Appends where the item with this ordinal came from. */
void items_locate(const struct items *items, int64_t ordinal, struct bytes *text);
/* Ends the program over the current one. */
_Noreturn void items_fail(const struct items *items, const char *cause);
