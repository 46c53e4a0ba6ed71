/* The file in the state folder that names the host which has it open. On a network file system
 * neither the folder's lock nor a socket tells one host about another. */
#pragma once

#include "common/problem.h"

/* Each takes the path of the folder. */

/* Fails if another host's mark is there. */
bool host_mark_check(const char *folder, struct problem *problem);
/* The same, and puts this host's there. `is_new` says that there was none. */
bool host_mark_take(const char *folder, bool *is_new, struct problem *problem);
/* Leaves another host's alone. */
void host_mark_remove(const char *folder);
