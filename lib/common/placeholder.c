#include "common/placeholder.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>

#include "common/limits.h"
#include "common/memory.h"

/* In braces like the others, so that a shell's script is read alike whatever the marker is. */
#define ENCODED_MARKER "{\1}"
#define DIGITS "0123456789"

static const char *const suffixes[PLACEHOLDER_COUNT] = {
    [PLACEHOLDER_ITEM] = "",     [PLACEHOLDER_STEM] = ".",       [PLACEHOLDER_BASE] = "/",
    [PLACEHOLDER_FOLDER] = "//", [PLACEHOLDER_BASE_STEM] = "/.", [PLACEHOLDER_ORDINAL] = "#",
};

static void substitute(const char *text, const char *from, const char *to, struct bytes *output)
{
    bytes_extend(output, 0);
    for (const char *found; from && to && (found = strstr(text, from));) {
        bytes_add(output, text, (size_t)(found - text));
        bytes_add_text(output, to);
        text = found + strlen(from);
    }
    bytes_add_text(output, text);
}

void placeholder_encode_marker(const struct item_form *form, const char *text, struct bytes *output)
{
    substitute(text, form->marker, ENCODED_MARKER, output);
}

void placeholder_decode_marker(const struct item_form *form, const char *text, struct bytes *output)
{
    substitute(text, ENCODED_MARKER, form->marker, output);
}

/* The part whose suffix and closing brace `text` starts with, or PLACEHOLDER_COUNT. */
static enum placeholder_part part_at(const char *text)
{
    enum placeholder_part part = 0;

    for (; part < PLACEHOLDER_COUNT; part++) {
        size_t length = strlen(suffixes[part]);

        if (strncmp(text, suffixes[part], length) == 0 && text[length] == '}')
            break;
    }
    return part;
}

/* The length of the number in a {2} or {2.} at `text`, or 0. */
static size_t number_at(const char *text)
{
    size_t digits = text[1] == '0' ? 0 : strspn(text + 1, DIGITS);

    return digits > 0 && digits < 10 && part_at(text + 1 + digits) < PLACEHOLDER_ORDINAL ? digits
                                                                                         : 0;
}

static size_t position_of_number(const struct item_form *form, size_t number)
{
    if (number > item_form_values(form) || number > LIMIT_ITEM_INPUTS)
        return 0;
    for (int wants_name = 0; wants_name <= 1; wants_name++) {
        size_t position = 1;

        STRINGS_FOREACH(name, &form->names) {
            if ((*name != '\0') == wants_name && --number == 0)
                return position;
            position++;
        }
    }
    return number;
}

/* Gives the length of the longest name that fits the placeholder at `text`, or 0. */
static size_t name_at(const struct item_form *form, const char *text, size_t *found)
{
    size_t longest = 0, position = 0;

    STRINGS_FOREACH(name, &form->names) {
        size_t length = strlen(name);

        position++;
        if (length <= longest || strncmp(text + 1, name, length) != 0 ||
            part_at(text + 1 + length) >= PLACEHOLDER_ORDINAL)
            continue;
        longest = length;
        *found = position;
    }
    return longest;
}

static size_t read_braces(const struct item_form *form, const char *text, struct placeholder *which)
{
    size_t length = name_at(form, text, &which->position);

    if (length == 0 && (length = number_at(text)) > 0 &&
        !(which->position = position_of_number(form, strtoul(text + 1, NULL, 10))))
        return 0;
    which->part = part_at(text + 1 + length);
    return which->part < PLACEHOLDER_COUNT ? length + strlen(suffixes[which->part]) + 2 : 0;
}

size_t placeholder_at(const struct item_form *form, const char *text, struct placeholder *found)
{
    struct placeholder which = {0};
    size_t length = strlen(ENCODED_MARKER);

    if (*text != '{' || (form->marker && strncmp(text, ENCODED_MARKER, length) != 0))
        return 0;
    if (!form->marker)
        length = read_braces(form, text, &which);
    if (found)
        *found = which;
    return length;
}

/* The same for a place in `text`, where what comes before it counts. */
static size_t placeholder_within(const struct item_form *form, const char *text, const char *at,
                                 struct placeholder *found)
{
    size_t length = placeholder_at(form, at, found);

    return length > 0 && found->position > 0 && at > text && at[-1] == '$' ? 0 : length;
}

static bool is_bare(struct placeholder which)
{
    return which.position == 0 && which.part != PLACEHOLDER_ORDINAL;
}

static size_t count(const struct item_form *form, const char *text, bool only_bare)
{
    struct placeholder which;
    size_t found = 0;

    for (const char *at = text; (at = strchr(at, '{')); at++)
        found += placeholder_within(form, text, at, &which) > 0 && (!only_bare || is_bare(which));
    return found;
}

size_t placeholder_count(const struct item_form *form, const char *text)
{
    return count(form, text, false);
}

size_t placeholder_count_bare(const struct item_form *form, const char *text)
{
    return count(form, text, true);
}

size_t placeholder_find_stray(const struct item_form *form, const char *text, const char **start)
{
    for (const char *at = text; !form->marker && (at = strchr(at, '{')); at++) {
        if (!number_at(at) || (at > text && strchr("$\\", at[-1])) ||
            placeholder_at(form, at, NULL))
            continue;
        *start = at;
        return strcspn(at, "}") + 1;
    }
    return 0;
}

void placeholder_spell(const struct item_form *form, struct placeholder which, struct bytes *text)
{
    const char *name = which.position > 0 ? form->names.data : NULL;
    size_t number = name ? 1 : which.position;

    for (size_t position = 1; name && position < which.position; position++) {
        number += !*name;
        name = strings_next(&form->names, name);
    }
    if (form->marker)
        bytes_add_text(text, form->marker);
    else if (name && *name)
        bytes_format(text, "{%s%s}", name, suffixes[which.part]);
    else
        bytes_format(text, "{%.0zu%s}", item_form_values(form) > 1 ? number : 0,
                     suffixes[which.part]);
}

size_t placeholder_next_bare(const struct item_form *form, size_t position, size_t values)
{
    bool all_count = true;
    size_t at = 0;

    STRINGS_FOREACH(name, &form->names) {
        if (++at > position && !*name)
            return at;
        all_count &= *name != '\0';
    }
    return all_count && position < values ? position + 1 : 0;
}

static void add_part(struct bytes *output, enum placeholder_part part, const char *value)
{
    const char *slash = strrchr(value, '/');
    const char *base = slash ? slash + 1 : value, *dot = strrchr(base, '.');
    const char *start = part == PLACEHOLDER_BASE || part == PLACEHOLDER_BASE_STEM ? base : value;

    if (part == PLACEHOLDER_FOLDER) {
        AUTO_FREE char *copy = xstrdup(value);
        bytes_add_text(output, dirname(copy));
    } else if (dot && (part == PLACEHOLDER_STEM || part == PLACEHOLDER_BASE_STEM)) {
        bytes_add(output, start, (size_t)(dot - start));
    } else {
        bytes_add_text(output, start);
    }
}

void placeholder_add_value(struct bytes *output, struct placeholder which, const struct item *item)
{
    if (which.part == PLACEHOLDER_ORDINAL)
        bytes_format(output, "%" PRId64, item->ordinal);
    else
        add_part(output, which.part, item_value(item, which.position));
}

/* A walk over the values for which a bare placeholder stands. Zeroed is before the first. */
struct bare_value {
    size_t position;
    const char *text;
};

static bool next_bare(const struct item_form *form, const struct item *item,
                      struct bare_value *value)
{
    size_t next = placeholder_next_bare(form, value->position, item->more + 1);

    if (value->position == 0)
        *value = (struct bare_value){1, item->text};
    for (; value->position < next; value->position++)
        value->text += strlen(value->text) + 1;
    return next > 0;
}

static void add_joined(struct bytes *output, const struct item_form *form,
                       enum placeholder_part part, const struct item *item)
{
    const char *separator = "";

    for (struct bare_value value = {0}; next_bare(form, item, &value); separator = " ") {
        bytes_add_text(output, separator);
        add_part(output, part, value.text);
    }
}

/* With `bare`, the bare ones stand for that value alone. */
static void replace(struct bytes *output, const struct item_form *form, const char *text,
                    const struct item *item, const struct bare_value *bare)
{
    for (const char *at = text; *at;) {
        struct placeholder which;
        size_t length = placeholder_within(form, text, at, &which);

        if (length == 0) {
            length = 1 + strcspn(at + 1, "{");
            bytes_add(output, at, length);
        } else if (!is_bare(which)) {
            placeholder_add_value(output, which, item);
        } else if (bare) {
            add_part(output, which.part, bare->text);
        } else {
            add_joined(output, form, which.part, item);
        }
        at += length;
    }
}

void placeholder_replace_all(struct bytes *output, const struct item_form *form, const char *text,
                             const struct item *item)
{
    replace(output, form, text, item, NULL);
}

void placeholder_add_words(struct bytes *list, const struct item_form *form, const char *word,
                           const struct item *item)
{
    bool repeats = item->more > 0 && placeholder_count_bare(form, word) > 0;

    for (struct bare_value value = {0}; next_bare(form, item, &value);) {
        replace(list, form, word, item, &value);
        bytes_add(list, "", 1);
        if (!repeats)
            break;
    }
}
