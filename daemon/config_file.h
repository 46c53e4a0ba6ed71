/* Reading the configuration file. */
#pragma once

#include "schedule/admin.h"

/* Fills an initialised configuration. An optional file may be missing, or its path NULL. The
 * problem names the file and the line. */
bool config_file_read(const char *path, bool is_optional, struct configuration *configuration,
                      struct problem *problem);
