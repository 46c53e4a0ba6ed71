/* Varlink's messages: JSON objects, each ended by a NUL. */
#pragma once

#include <jansson.h>

#include "api/known_env.h"
#include "common/bytes.h"
#include "common/problem.h"
#include "common/ranges.h"

/* A call with a method's name, within the limits of size and nesting; else NULL. */
json_t *message_parse(const char *text, size_t size, uint32_t uid, struct known_env *known,
                      struct problem *problem);

/* Both take `parameters`. */
void message_add_reply(struct bytes *output, json_t *parameters, bool continues);
void message_add_error(struct bytes *output, const char *error, json_t *parameters);
/* The answer to a submission. It is the most frequent by far, and so is written without a tree. */
void message_add_submitted(struct bytes *output, struct range ids, bool existing);
void message_add_problem(struct bytes *output, const struct problem *problem);

/* A string of text that may have been cut in mid-character, or may not be UTF-8 at all. */
json_t *message_text(const char *text);
