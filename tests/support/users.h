/* A root daemon that several users share. None of them has an account. The commands `alice`, `bob`
 * and `mallory` run their arguments as that user; mallory is not in the socket's group. */
#pragma once

#include "tests/support/peer.h"

enum {
    SOCKET_GID = 60100,
    ALICES_TEAM_GID = 60200,
    ALICE = 61001,
    BOB = 61002,
    MALLORY = 61003,
};

/* Skips the test unless it runs as root. */
void users_create(void);
/* The same, and starts the daemon. `configuration` goes on from the [daemon] section. */
void users_share_daemon(const char *configuration);
/* NULL if the socket's mode keeps that user out. */
struct peer *users_connect(uid_t uid);
