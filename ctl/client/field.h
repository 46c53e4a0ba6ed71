/* The fields of a JSON object. One that is missing or null reads as "", 0 or false. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Two loops, so `break` does not leave it. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ELEMENTS_FOREACH(element, array)                                                           \
    for (size_t element##_index = 0; element##_index < json_array_size(array); element##_index++)  \
        for (json_t *element = json_array_get(array, element##_index); element; element = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool field_given(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);

    return value && !json_is_null(value);
}

static inline const char *field_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));

    return text ? text : "";
}

static inline bool field_is(const json_t *object, const char *name, const char *text)
{
    return strcmp(field_text(object, name), text) == 0;
}

static inline int64_t field_number(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

/* Of an integer too. */
static inline double field_real(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static inline bool field_flag(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

static inline void field_set_number(json_t *object, const char *name, int64_t number)
{
    json_object_set_new(object, name, json_integer(number));
}

/* Adds to an array field, which it makes if need be. Takes the reference to `value`. */
static inline void field_append(json_t *object, const char *name, json_t *value)
{
    if (!json_object_get(object, name))
        json_object_set_new(object, name, json_array());
    json_array_append_new(json_object_get(object, name), value);
}
