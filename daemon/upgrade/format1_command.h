/* The argv of a job that version 0.1 stored: its shell is /bin/sh, and its templates are simpler.
 */
#pragma once

#include <stdbool.h>

#include "common/placeholder.h"

/* Appends to a string list. The words are a template unless `item` is NULL. */
void format1_command_build(const struct bytes *words, bool shell, const struct item *item,
                           struct bytes *argv);
