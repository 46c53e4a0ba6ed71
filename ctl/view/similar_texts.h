/* Shortens one of several similar texts to what tells it from the others. */
#pragma once

#include <stddef.h>

#include "common/bytes.h"

/* Appends texts[index] in at most `columns`, and returns how many it takes. Words and parts of
 * paths that the texts around it share are left out first. The texts have been escaped. */
int similar_texts_shorten(const char *const *texts, size_t count, size_t index, int columns,
                          struct bytes *output);
