/* Whether a database that another daemon holds could be opened, and migrated if need be. */
#pragma once

#include "common/problem.h"

/* `format` is what that daemon says, or 0 to go by the file, whose header may lag behind its log.
 * Not for a process that has the database open: closing the file drops its locks. */
bool readiness_check(int folder, const char *folder_path, int64_t format, struct problem *problem);
