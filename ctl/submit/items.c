#include "ctl/submit/items.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/limits.h"
#include "ctl/view/message.h"

#define GROUP_BYTES_MAX                                                                            \
    (1 << 20) /* half of what Linux usually gives a command and its variables                      \
               */

static int64_t rows_per_item(const struct items *items)
{
    return items->form.max_items > 0 ? items->form.max_items : 1;
}

static void add_name(struct items *items, const struct value_list *input, const char *name)
{
    STRINGS_FOREACH(earlier, &items->form.names)
        if (*name && strcmp(earlier, name) == 0)
            fail(EX_USAGE, "%s: another input is also named '%s'", input->title.data, name);
    strings_add(&items->form.names, name);
}

void items_name_values(struct items *items)
{
    ARRAY_FOREACH(input, items->inputs)
        STRINGS_FOREACH(name, &input->names)
            add_name(items, input, name);
    size_t values = strings_count(&items->form.names);

    if (values > LIMIT_ITEM_INPUTS)
        fail(EX_USAGE, "a batch has at most %d inputs and columns", LIMIT_ITEM_INPUTS);
    if (items->form.max_items > 0 && values > 1)
        fail(EX_USAGE, "--max-items takes one list, but there are %zu inputs or columns", values);
    if (items->form.max_items > 0 || items->form.names.size == 1)
        bytes_free(&items->form.names);
}

static int64_t count_pairs(const struct items *items)
{
    const struct value_list *first = items->inputs.items;

    ARRAY_FOREACH(input, items->inputs)
        if (input->count != first->count)
            fail(EX_DATAERR,
                 "--link needs inputs of one length, but %s has %" PRId64 " and %s has %" PRId64
                 "; nothing was submitted",
                 first->title.data, first->count, input->title.data, input->count);
    return first->count;
}

/* As a real number, which cannot wrap around and is exact far beyond any limit. */
static double count_combinations(const struct items *items)
{
    double product = 1;

    ARRAY_FOREACH(input, items->inputs)
        product = input->count > 0 ? product * (double)input->count : 0;
    return product;
}

void items_count(struct items *items, int64_t limit)
{
    int64_t each = rows_per_item(items);
    double rows = items->are_linked ? (double)count_pairs(items) : count_combinations(items);

    if (rows > (double)(limit * each))
        fail(EX_DATAERR,
             "the inputs make %.15g jobs, but a submission%s takes at most %" PRId64
             "; nothing was submitted",
             rows / (double)each,
             limit < LIMIT_SUBMISSION_ITEMS ? " whose jobs differ in their options" : "", limit);
    items->rows = (int64_t)rows;
    items->count = (items->rows + each - 1) / each;
}

void items_free(struct items *items)
{
    ARRAY_FOREACH(input, items->inputs)
        value_list_free(input);
    free(items->inputs.items);
    bytes_free(&items->form.names);
    bytes_free(&items->values);
}

void items_rewind(struct items *items)
{
    ARRAY_FOREACH(input, items->inputs)
        value_list_rewind(input);
    items->rows_taken = items->item.ordinal = 0;
}

/* Returns how many values it added. */
static size_t take_row(struct items *items)
{
    size_t values = 0;

    ARRAY_FOREACH(input, items->inputs) {
        value_list_add_row(input, &items->values);
        values += input->width;
    }
    for (size_t i = items->inputs.count; i-- > 0;)
        if (value_list_advance(&items->inputs.items[i]) && !items->are_linked)
            break;
    items->rows_taken++;
    return values;
}

bool items_next(struct items *items)
{
    size_t values = 0;

    if (items->rows_taken == items->rows)
        return false;
    bytes_clear(&items->values);
    for (int64_t left = rows_per_item(items); left > 0 && items->rows_taken < items->rows; left--)
        values += take_row(items);
    items->item = (struct item){items->values.data, items->item.ordinal + 1, values - 1};
    if (items->form.max_items > 1 && items->values.size > GROUP_BYTES_MAX)
        items_fail(items, "the items of one job exceed 1 MiB; lower --max-items");
    return true;
}

void items_locate(const struct items *items, int64_t ordinal, struct bytes *text)
{
    int64_t row = (ordinal - 1) * rows_per_item(items), period = items->rows;

    if (rows_per_item(items) > 1)
        bytes_add_text(text, "the job that begins at ");
    ARRAY_FOREACH(input, items->inputs) {
        period = items->are_linked ? 1 : period / input->count;
        bytes_add_text(text, input == items->inputs.items ? "" : " with ");
        value_list_locate(input, row / period % input->count, text);
    }
}

void items_fail(const struct items *items, const char *cause)
{
    AUTO_BYTES struct bytes place = {0};

    items_locate(items, items->item.ordinal, &place);
    fail(EX_DATAERR, "%s: %s; nothing was submitted", place.data, cause);
}
