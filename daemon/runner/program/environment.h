/* A job's environment, as execve takes it. */
#pragma once

#include "common/bytes.h"

/* The entries of two string lists and, unless NULL, one more; of those with one name, the last. The
 * array points into these, ends in NULL and is the caller's to free. */
char **environment_merge(const struct bytes *first, const struct bytes *second, const char *last);

/* The value, or NULL. */
const char *environment_find(char *const *environment, const char *name);
