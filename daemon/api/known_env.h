/* Spares parsing an environment again. It is most of a submission, and a script sends the same one
 * every time. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "common/bytes.h"

/* The latest that came. */
struct known_env {
    uint32_t uid; /* no other user can tell from the speed what it holds */
    struct bytes text;
    json_t *list;
};

/* What json_loadb gives when it rejects duplicate keys, except that the job's `env` may be shared
 * with other messages and must not be changed. */
json_t *known_env_parse(struct known_env *known, uint32_t uid, const char *text, size_t size,
                        json_error_t *error);
void known_env_free(struct known_env *known);
