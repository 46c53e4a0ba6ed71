/* An item: the values that one job of a batch fills its template with. */
#pragma once

#include <stdint.h>

#include "common/bytes.h"
#include "common/problem.h"

/* What the items of a submission are like. Zeroed is one value each. */
struct item_form {
    struct bytes names; /* a string list with one for each value; "" for a value without a name */
    const char *marker; /* if set, it stands for {}, and nothing else is a placeholder */
    int64_t max_items;  /* if positive, an item is up to this many values without names */
    int64_t numbered;   /* if 1, an item's ordinal comes before its values */
    int64_t omit_item;  /* if 1, a command without a placeholder is left as it is */
    bool is_for_worker; /* items go to a worker's input, and the command has no placeholder */
};

struct item {
    const char *text; /* the first value */
    int64_t ordinal;  /* from 1 */
    size_t more;      /* values that follow it, as in a string list */
};

/* How many values a full item has, and how many strings hold it. */
size_t item_form_values(const struct item_form *form);
size_t item_form_strings(const struct item_form *form);

/* The first item of a string list that ends at `end`, as a view without its last NUL. */
struct bytes item_cut(const struct item_form *form, const char *strings, const char *end);
/* Reads such a view, into which the item points. */
struct item item_read(const struct item_form *form, const struct bytes *strings, int64_t ordinal);
/* Whether such a view has as many strings as the form asks. */
bool item_is_whole(const struct item_form *form, const struct bytes *strings);
/* By its position, from 1. "" past the last. */
const char *item_value(const struct item *item, size_t position);
/* Appends the values as one text: tabs join them for a worker or if any has a name, else blanks. */
void item_describe(const struct item_form *form, const struct item *item, struct bytes *text);
/* Refuses an item whose end or values a worker could not tell. */
bool item_check_for_worker(const struct item *item, bool is_nul_ended, struct problem *problem);
