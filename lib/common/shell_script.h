/* Reads a shell script and turns each placeholder into a reference to a variable, quoted to suit
 * its place. Items are never part of the script, so a misreading cannot make syntax of one. */
#pragma once

#include "common/shell_scan.h"

/* Fills a script that has only its form and values, and is to be freed either way. Without
 * `is_bash`, any POSIX shell may run it. With `takes_item` and no placeholder, the values become
 * its last command's last arguments. */
bool script_read(struct script *script, const char *source, bool is_bash, bool takes_item,
                 struct problem *problem);
void script_free(struct script *script);
