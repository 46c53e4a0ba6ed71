/* From what was submitted to the argv that is run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/bytes.h"

struct command {
    const struct bytes *words; /* string list */
    bool shell;
    const char *item; /* if set, the words are a template */
    int64_t ordinal;  /* of the item, from 1 */
};

/* Appends to a string list. In a template {} is the item, {.} the item without its extension,
 * {/} its last part, {//} its folder, {/.} its last part without extension and {#} its ordinal;
 * with none of these the item is appended.
 *
 * For a shell the item reaches the script only as a parameter, so no quoting around a placeholder
 * can make code of it. */
void command_build(const struct command *command, struct bytes *argv);
/* No less than the size of the argv that any item of this length makes of a template. */
size_t command_size_bound(const struct bytes *words, size_t item_length);
