/* Whether this daemon can work with the runner program on disk, and with the runners that another
 * daemon has. Nothing here changes or disturbs them. */
#pragma once

#include "common/problem.h"

/* Runs the program to see that it has this daemon's version. Blocks for a few seconds at most. */
bool compatibility_check_program(struct problem *problem);

bool compatibility_check_runners(int state_folder, struct problem *problem);
/* Fails for a protocol that this daemon does not speak. */
bool compatibility_check_protocol(const char *runner_name, uint32_t version,
                                  struct problem *problem);
