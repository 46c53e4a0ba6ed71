/* Who is calling, and what they may do. Identity comes from the socket's peer credentials alone. */
#pragma once

#include <stdint.h>

#include "common/bytes.h"

struct identity {
    uint32_t uid, gid;
    int32_t pid;
    int64_t terminal;    /* 0 until identity_terminal has found it */
    struct bytes groups; /* gid_t array */
};

bool identity_of_peer(int socket, struct identity *identity);
/* Names the caller's session, and so its terminal or script; 0 if that cannot be told. */
int64_t identity_terminal(struct identity *identity);

bool identity_is_in_group(const struct identity *identity, uint32_t gid);
/* Root and the daemon's owner. */
bool identity_is_admin(const struct identity *identity);
