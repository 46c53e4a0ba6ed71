/* From the words of a command line to an invocation. A mistake ends the program. */
#pragma once

#include "ctl/cli/invocation.h"

/* Reads the words that follow words[0]. */
void parser_read(struct invocation *invocation, const struct command *command, int count,
                 char **words);
void parser_check_operands(const struct invocation *invocation);
