/* How bytes and messages travel as JSON. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "common/bytes.h"

#define WIRE_INTERFACE "io.execgroup"

/* A string if the bytes are UTF-8 without NUL, else {"base64": "..."}. */
json_t *wire_from_bytes(const char *data, size_t size);
/* Appends the bytes of either form. False for any other value. */
bool wire_to_bytes(const json_t *value, struct bytes *output);

/* The same between an array and a string list. An entry that holds a NUL is refused. */
json_t *wire_from_strings(const struct bytes *list);
bool wire_to_strings(const json_t *array, struct bytes *list);

/* Appends the compact JSON of any value, with further flags of json_dumps. */
void wire_add_json(const json_t *value, size_t flags, struct bytes *output);
/* Appends the JSON of what wire_from_bytes gives. */
void wire_add_string(const char *string, struct bytes *output);
/* The same for a message, with its closing NUL. */
void wire_encode(const json_t *message, struct bytes *output);
