#include "api/identity.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

bool identity_of_peer(int socket, struct identity *identity)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return false;
    *identity = (struct identity){.uid = peer.uid, .gid = peer.gid};
    size = 0;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) == 0)
        return true;
    return errno == ERANGE && getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS,
                                         bytes_extend(&identity->groups, size), &size) == 0;
}

bool identity_is_in_group(const struct identity *identity, uint32_t gid)
{
    const gid_t *groups = (const void *)identity->groups.data;

    for (size_t i = 0; i < identity->groups.size / sizeof(gid_t); i++)
        if (groups[i] == gid)
            return true;
    return identity->gid == gid;
}

bool identity_is_admin(const struct identity *identity)
{
    return identity->uid == 0 || identity->uid == geteuid();
}
