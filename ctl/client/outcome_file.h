/* The file that a daemon leaves when it terminates. One that crashed leaves none. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

bool outcome_file_exists(const char *socket_path);
/* Waits until the daemon that wrote it has released its state folder. NULL if there is no whole
 * record by root or this user. */
json_t *outcome_file_read(const char *socket_path);
