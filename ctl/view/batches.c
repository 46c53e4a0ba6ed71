#include "ctl/view/batches.h"

#include <inttypes.h>
#include <stdio.h>

#include "ctl/client/field.h"

static struct phrase pair(const json_t *batch, const char *first, char between, const char *second)
{
    struct phrase phrase = {""};

    if (field_given(batch, first))
        snprintf(phrase.text, sizeof(phrase.text), "%" PRId64 "%c%" PRId64,
                 field_number(batch, first), between, field_number(batch, second));
    return phrase;
}

struct phrase batch_ids(const json_t *batch)
{
    return pair(batch, "first", '-', "last");
}

struct phrase batch_done(const json_t *batch)
{
    return pair(batch, "done", '/', "total");
}

struct duration_text batch_time_left(const json_t *batch)
{
    if (!field_given(batch, "left_ms"))
        return (struct duration_text){"-"};
    return duration_format(field_number(batch, "left_ms") / 1000 * 1000 + 1000);
}

void batch_describe(const json_t *batch, struct bytes *output)
{
    static const char *const titles[] = {"user", "label", "name"};
    const json_t *argv = json_object_get(batch, "argv");

    for (size_t i = 0; i < sizeof(titles) / sizeof(*titles); i++)
        if (field_given(batch, titles[i]))
            bytes_format(output, "%s: ", field_text(batch, titles[i]));
    if (json_array_size(argv) > 0)
        describe_command_briefly(argv, output);
    else
        bytes_add_text(output, argv ? "(a command for each job)" : "(another user's)");
}
