/* Making folders, and saying why something could not be done to a path. */
#pragma once

#include <sys/types.h>

#include "common/bytes.h"
#include "common/problem.h"

/* With its parents. Adds those that it makes to the string list `made`. */
bool folders_make(const char *path, mode_t mode, struct bytes *made);
/* Sets the problem "cannot ACTION PATH" with errno's cause. Returns false. */
bool folders_refuse(struct problem *problem, const char *action, const char *path);
