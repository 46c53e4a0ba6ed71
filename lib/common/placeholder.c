#include "common/placeholder.h"

#include <inttypes.h>
#include <libgen.h>

#include "common/memory.h"

static const char *const spellings[PLACEHOLDER_COUNT] = {
    [PLACEHOLDER_ITEM] = "{}",     [PLACEHOLDER_STEM] = "{.}",       [PLACEHOLDER_BASE] = "{/}",
    [PLACEHOLDER_FOLDER] = "{//}", [PLACEHOLDER_BASE_STEM] = "{/.}", [PLACEHOLDER_ORDINAL] = "{#}",
};

size_t placeholder_at(const char *text, enum placeholder *which)
{
    for (enum placeholder each = 0; *text == '{' && each < PLACEHOLDER_COUNT; each++) {
        size_t length = strlen(spellings[each]);

        if (strncmp(text, spellings[each], length) != 0)
            continue;
        if (which)
            *which = each;
        return length;
    }
    return 0;
}

size_t placeholder_count(const char *text)
{
    size_t count = 0;

    for (; (text = strchr(text, '{')); text++)
        count += placeholder_at(text, NULL) > 0;
    return count;
}

const char *placeholder_spelling(enum placeholder which)
{
    return spellings[which];
}

void placeholder_add_value(struct bytes *output, enum placeholder which, const struct item *item)
{
    const char *slash = strrchr(item->text, '/');
    const char *base = slash ? slash + 1 : item->text, *dot = strrchr(base, '.');
    bool is_base = which == PLACEHOLDER_BASE || which == PLACEHOLDER_BASE_STEM;
    const char *start = is_base ? base : item->text;

    if (which == PLACEHOLDER_ORDINAL) {
        bytes_format(output, "%" PRId64, item->ordinal);
    } else if (which == PLACEHOLDER_FOLDER) {
        AUTO_FREE char *copy = xstrdup(item->text);
        bytes_add_text(output, dirname(copy));
    } else if (dot && (which == PLACEHOLDER_STEM || which == PLACEHOLDER_BASE_STEM)) {
        bytes_add(output, start, (size_t)(dot - start));
    } else {
        bytes_add_text(output, start);
    }
}

void placeholder_replace_all(struct bytes *output, const char *text, const struct item *item)
{
    while (*text) {
        enum placeholder which;
        size_t length = placeholder_at(text, &which);

        if (length > 0) {
            placeholder_add_value(output, which, item);
        } else {
            length = 1 + strcspn(text + 1, "{");
            bytes_add(output, text, length);
        }
        text += length;
    }
}
