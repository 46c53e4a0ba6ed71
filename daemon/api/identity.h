/* Who is calling, and what they may do. Identity comes from the socket's peer credentials alone. */
#pragma once

#include <stdint.h>

#include "common/bytes.h"

struct identity {
    uint32_t uid, gid;
    struct bytes groups; /* gid_t array */
};

bool identity_of_peer(int socket, struct identity *identity);
bool identity_is_in_group(const struct identity *identity, uint32_t gid);
/* Root and the daemon's owner. */
bool identity_is_admin(const struct identity *identity);
