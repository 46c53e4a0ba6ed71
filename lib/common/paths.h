/* Where things are by default. Every result is the caller's to free. */
#pragma once

#include <stdbool.h>

#include "common/problem.h"

#define SYSTEM_SOCKET "/run/execgroupd/control"

/* Root's paths, or the XDG equivalents for other users. Without XDG_RUNTIME_DIR a user's socket is
 * in the default state folder. NULL if the user has no home folder to put them in. */
char *path_default_socket(void);
char *path_default_state(void);
char *path_default_configuration(void);
/* The default socket of a daemon that was started with XDG_RUNTIME_DIR if we lack it, as under
 * cron, or without it if we have it. NULL if there is no such place, as for root. */
char *path_other_socket(void);

/* The record that a daemon leaves beside its socket when it has terminated:
 * {"outcome": Outcome, "groups": {NAME: Outcome}}. The daemon holds an exclusive flock on it
 * until a new daemon can start. */
char *path_outcome(const char *socket_path);

/* A helper program: beside the running one, or in ../libexec/execgroupd from there. NULL if
 * neither exists. */
char *path_helper(const char *name);

/* Fails if the path is too long for a Unix socket. */
bool path_check_socket(const char *path, struct problem *problem);
