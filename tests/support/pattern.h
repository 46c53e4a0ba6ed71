/* Checks on JSON. A pattern is JSON written with ' for ". An object matches one with at least its
 * fields, an array one of the same length, '~text' any string that contains the text in either
 * case, and '*' anything but null. Values returned here last until teardown. */
#pragma once

#include <jansson.h>

#include "tests/support/test.h"

#define expect_json(value, pattern) pattern_expect(HERE, value, pattern)

bool pattern_matches(const char *pattern, const json_t *value);
void pattern_expect(struct place place, const json_t *value, const char *pattern);

/* The text with " for each '. */
const char *requote(const char *text);
/* NULL unless it is all JSON. */
json_t *parse_json(const char *text);
json_t *parse_json_lines(const char *text);
/* Follows a path such as "groups.0.name". NULL if nothing is there. */
json_t *value_at(const json_t *value, const char *path);
/* Fails the test unless there is one. */
int64_t number_at(const json_t *value, const char *path);
