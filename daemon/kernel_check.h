/* Whether the kernel offers what the daemon and its runners cannot do without. */
#pragma once

#include <stdbool.h>

#include "common/problem.h"

/* Tries each call, since a container's filter can withhold what the kernel's version has. */
bool kernel_check(struct problem *problem);
