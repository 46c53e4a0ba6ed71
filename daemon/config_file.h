/* Reading the configuration file. */
#pragma once

#include "api/user_names.h"
#include "arguments.h"
#include "scheduler/admin.h"

/* Reads the file that the arguments name, and adds the users and groups in it to `names`. The
 * caller frees the configuration, even after a problem, which names the file and the line. */
bool config_file_read(const struct arguments *arguments, struct configuration *configuration,
                      struct user_names **names, struct problem *problem);
