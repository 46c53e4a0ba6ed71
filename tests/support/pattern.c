#include "tests/support/pattern.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/sandbox.h"

static void release_json(void *value)
{
    json_decref(value);
}

const char *requote(const char *text)
{
    char *copy = (char *)textf("%s", text);

    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

json_t *parse_json(const char *text)
{
    return sandbox_own(json_loads(text, JSON_DECODE_ANY, NULL), release_json);
}

json_t *parse_json_lines(const char *text)
{
    json_t *rows = sandbox_own(json_array(), release_json);

    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        if (json_array_append_new(rows, json_loadb(text, (size_t)(end - text), 0, NULL)) != 0)
            return NULL;
    return *text ? NULL : rows;
}

static bool matches(json_t *pattern, const json_t *value);

static bool object_matches(json_t *pattern, const json_t *value)
{
    const char *key;
    json_t *field;

    json_object_foreach(pattern, key, field)
        if (!matches(field, json_object_get(value, key)))
            return false;
    return json_is_object(value);
}

static bool array_matches(json_t *pattern, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(pattern); i++)
        if (!matches(json_array_get(pattern, i), json_array_get(value, i)))
            return false;
    return json_is_array(value) && json_array_size(value) == json_array_size(pattern);
}

static bool matches(json_t *pattern, const json_t *value)
{
    const char *text = json_string_value(pattern);

    if (json_is_object(pattern))
        return object_matches(pattern, value);
    if (json_is_array(pattern))
        return array_matches(pattern, value);
    if (text && strcmp(text, "*") == 0)
        return value && !json_is_null(value);
    if (text && text[0] == '~')
        return json_is_string(value) && strcasestr(json_string_value(value), text + 1);
    return json_equal(pattern, value);
}

bool pattern_matches(const char *pattern, const json_t *value)
{
    json_t *parsed = parse_json(requote(pattern));

    if (!parsed)
        test_fail(HERE, "this pattern is not JSON: %s", pattern);
    return matches(parsed, value);
}

void pattern_expect(struct place place, const json_t *value, const char *pattern)
{
    if (pattern_matches(pattern, value))
        return;
    const char *actual = sandbox_own(json_dumps(value, JSON_ENCODE_ANY), free);
    test_fail(place, "expected JSON like %s\nbut got %.4000s", pattern, actual ? actual : "none");
}

json_t *value_at(const json_t *value, const char *path)
{
    char *rest = (char *)textf("%s", path);

    for (const char *step; value && (step = strsep(&rest, "."));)
        value = json_is_array(value) ? json_array_get(value, strtoul(step, NULL, 10))
                                     : json_object_get(value, step);
    return (json_t *)value;
}

int64_t number_at(const json_t *value, const char *path)
{
    const json_t *number = value_at(value, path);

    if (!json_is_integer(number))
        test_fail(HERE, "there is no integer at %s", path);
    return json_integer_value(number);
}
