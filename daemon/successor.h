/* The running daemon's side of a restart: asks the program on disk whether it can take over. */
#pragma once

#include "arguments.h"
#include "common/problem.h"

/* Blocks, for some seconds at most. A refusal is in that program's words. */
bool successor_ask(char *program, const struct arguments *arguments, struct problem *problem);
