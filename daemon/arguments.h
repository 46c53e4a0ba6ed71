/* Reads the daemon's command line. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Paths are absolute, with defaults filled in. */
struct arguments {
    char *configuration, *socket, *state;
    bool configuration_is_optional; /* it is the default one */
    bool daemonize, check_configuration;
    bool check_restart;     /* with the configuration */
    int64_t running_format; /* of the running daemon's database, or 0 */
};

#define ARGUMENTS_CONTINUE (-1)

/* Returns the status to exit with, having printed what there is to say, or ARGUMENTS_CONTINUE. */
int arguments_parse(int count, char **words, struct arguments *arguments);
void arguments_free(struct arguments *arguments);
