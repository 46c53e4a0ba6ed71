/* The record that a daemon leaves when it terminates. One that crashed leaves none. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

bool record_exists(const char *socket_path);
/* Waits until the daemon that wrote it has made way for a successor. NULL if there is no whole
 * record by root or this user. */
json_t *record_read(const char *socket_path);
