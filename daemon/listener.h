/* A listening socket and its file. */
#pragma once

#include <sys/types.h>

#include "common/bytes.h"
#include "common/problem.h"

struct listener {
    char *path; /* NULL if there is no such listener */
    int socket; /* or -1 */
};

enum listener_file {
    LISTENER_MISSING,
    LISTENER_STALE, /* nobody listens on it */
    LISTENER_OURS,
    LISTENER_TAKEN,   /* by another process */
    LISTENER_UNKNOWN, /* errno says why */
};

/* What a client that connects to the path finds. */
enum listener_file listener_probe(const char *path);
/* A new socket at the path, in place of a stale one, or -1. Adds the folders that it makes to
 * `made_folders`. */
int listener_bind(const char *path, struct bytes *made_folders, struct problem *problem);
/* Removes the file too, unless that is another process's by now. */
void listener_close(struct listener *listener);
