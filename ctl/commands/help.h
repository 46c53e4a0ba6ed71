/* --help, from the descriptors. */
#pragma once

#include "ctl/cli/command.h"

void help_print(const struct command *command);
/* Lists the commands of a family, or all of them for NULL. */
void help_print_overview(const char *family);
