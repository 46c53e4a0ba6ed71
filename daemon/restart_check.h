/* Before a restart: whether the program on disk can take over from the daemon that runs. */
#pragma once

#include "arguments.h"
#include "common/problem.h"

/* In the running daemon. Blocks, for some seconds at most. A refusal is in that program's words. */
bool restart_check_ask(char *program, const struct arguments *arguments, struct problem *problem);
/* In the new program. Changes nothing, and needs no lock on the state. */
bool restart_check_answer(const struct arguments *arguments, struct problem *problem);
