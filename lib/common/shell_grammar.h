/* Reads the commands of a shell script, to know what each word is to its command. */
#pragma once

#include "common/shell_scan.h"

/* Returns where another argument of the last command would go, or NULL. */
const char *scan_commands(struct scan *scan, bool is_enclosed);
