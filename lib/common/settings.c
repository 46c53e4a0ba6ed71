#include "common/settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/limits.h"
#include "common/memory.h"
#include "common/setting_types.h"
#include "common/text.h"

_Static_assert(offsetof(struct group_settings, given) == 0 &&
                   offsetof(struct daemon_settings, given) == 0,
               "a pointer to settings also points to their given list");

const struct setting *settings_find(const struct setting *table, const char *key)
{
    for (const struct setting *row = table; row->key; row++)
        if (text_spells(key, row->key))
            return row;
    return NULL;
}

static bool refuse_key(const struct setting *table, const char *key, struct problem *problem)
{
    AUTO_BYTES struct bytes known = {0};

    for (const struct setting *row = table; row->key; row++)
        bytes_format(&known, "%s%s", row == table ? "" : ", ", row->key);
    return problem_set(problem, PROBLEM_INVALID, "unknown key '%.80s'; the keys are %s", key,
                       bytes_text(&known));
}

static bool parse(const struct setting *row, const char *text, union setting_value *value)
{
    *value = row->type->unset;
    if (!*text && !row->initial)
        return true;
    if (text_is_utf8(text, strlen(text)) && row->type->parse(*text ? text : row->initial, value))
        return !row->maximum || (value->number >= row->minimum && value->number <= row->maximum);
    if (row->type->owns_bytes)
        bytes_free(&value->bytes);
    return false;
}

static bool refuse_value(const struct setting *row, const char *text, struct problem *problem)
{
    problem_set(problem, PROBLEM_INVALID, "%s: '%.200s' is not %s", row->key, text,
                text_is_utf8(text, strlen(text)) ? row->type->expected : "UTF-8");
    if (row->maximum)
        problem_set(problem, PROBLEM_INVALID, "%s from %" PRId64 " to %" PRId64, problem->message,
                    row->minimum, row->maximum);
    return false;
}

static void release(const struct setting *row, void *settings)
{
    if (row->type->owns_bytes)
        bytes_free((void *)((char *)settings + row->offset));
}

static void remember(struct bytes *given, const char *key, const char *value)
{
    struct bytes others = {0};
    size_t length = strlen(key);

    STRINGS_FOREACH(entry, given)
        if (strncmp(entry, key, length) != 0 || entry[length] != '=')
            strings_add(&others, entry);
    if (*value)
        bytes_format(&others, "%s=%s%c", key, value, '\0');
    bytes_free(given);
    *given = others;
}

void settings_init(const struct setting *table, void *settings)
{
    *(struct bytes *)settings = (struct bytes){0};
    for (const struct setting *row = table; row->key; row++) {
        union setting_value value;

        if (!parse(row, "", &value))
            abort();
        memcpy((char *)settings + row->offset, &value, row->type->size);
    }
}

static bool assign(const struct setting *table, void *settings, const char *key, const char *value,
                   struct problem *problem)
{
    const struct setting *row = settings_find(table, key);
    union setting_value parsed;

    if (!row)
        return refuse_key(table, key, problem);
    if (!parse(row, value, &parsed))
        return refuse_value(row, value, problem);
    release(row, settings);
    memcpy((char *)settings + row->offset, &parsed, row->type->size);
    remember(settings, row->key, value);
    return true;
}

bool settings_set(const struct setting *table, void *settings, const char *key, const char *value,
                  struct problem *problem)
{
    const struct setting *row = settings_find(table, key);
    const char *doubt = row && row->type->doubt && *value ? row->type->doubt(value) : NULL;

    if (doubt)
        return problem_set(problem, PROBLEM_INVALID, "%s: '%.200s' %s", row->key, value, doubt);
    return assign(table, settings, key, value, problem);
}

bool settings_load(const struct setting *table, void *settings, const struct bytes *given,
                   struct problem *problem)
{
    STRINGS_FOREACH(entry, given) {
        AUTO_FREE char *copy = xstrdup(entry);
        char *value = copy;
        const char *key = strsep(&value, "=");

        if (!assign(table, settings, key, value ? value : "", problem))
            return false;
    }
    return true;
}

void settings_free(const struct setting *table, void *settings)
{
    bytes_free(settings);
    for (const struct setting *row = table; row->key; row++)
        release(row, settings);
}

bool group_name_check(const char *name, struct problem *problem)
{
    size_t length = 0;

    while (isalnum((unsigned char)name[length]) ||
           (length > 0 && name[length] && strchr("_.-", name[length])))
        length++;
    if (length > 0 && length <= LIMIT_GROUP_NAME_BYTES && name[length] == '\0')
        return true;
    return problem_set(problem, PROBLEM_INVALID,
                       "'%.100s' is not a group name: use up to %d letters, digits, _ . and -, "
                       "starting with a letter or digit",
                       name, LIMIT_GROUP_NAME_BYTES);
}
