#include "api/identity.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/processes.h"

#define PID_BITS 22

bool identity_of_peer(int socket, struct identity *identity)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return false;
    *identity = (struct identity){.uid = peer.uid, .gid = peer.gid, .pid = peer.pid};
    size = 0;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) == 0)
        return true;
    return errno == ERANGE && getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS,
                                         bytes_extend(&identity->groups, size), &size) == 0;
}

/* /proc counts starts in ticks of this length, so reading it again sooner would tell no more. */
#define TICK_MS 10

static uint64_t start_of_leader(pid_t session)
{
    static struct {
        pid_t session;
        uint64_t start;
        int64_t read_at_ms;
    } latest;
    int64_t now_ms = clock_steady_ms();
    struct process_entry leader;

    if (session != latest.session || now_ms - latest.read_at_ms >= TICK_MS) {
        latest.session = session;
        latest.start = process_read(session, &leader) ? leader.start_ticks : 0;
        latest.read_at_ms = now_ms;
    }
    return latest.start;
}

/* The leader's start tells apart sessions whose number was given out twice. */
int64_t identity_terminal(struct identity *identity)
{
    pid_t session = identity->pid > 0 && !identity->terminal ? getsid(identity->pid) : -1;

    if (session < 0)
        return identity->terminal;
    return identity->terminal = (int64_t)((start_of_leader(session) + 1) << PID_BITS) + session;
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
