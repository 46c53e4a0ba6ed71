/* Lists a runner's descendants from the runner down, so that the cost does not grow with the
 * machine's other processes. */
#pragma once

#include <sys/types.h>

#include "common/memory.h"

struct pids {
    ARRAY(pid_t) all;
};

/* The caller frees the array. A child of vfork is left out, as it has its parent's memory. */
struct pids descendants_list(void);
