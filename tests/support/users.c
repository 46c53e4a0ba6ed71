#include "tests/support/users.h"

#include "tests/support/e2e.h"

static void add_command(const char *name, uid_t uid, const char *groups)
{
    file_write(
        sandbox_path(textf("bin/%s", name)),
        textf("#!/bin/sh\nexec setpriv --reuid %d --regid %d %s \"$@\"\n", uid, uid, groups));
    sh(textf("chmod 755 $SANDBOX/bin/%s", name));
}

void users_create(void)
{
    test_require_root("act as other users");
    sandbox_share();
    add_command("alice", ALICE, textf("--groups %d,%d", SOCKET_GID, ALICES_TEAM_GID));
    add_command("bob", BOB, textf("--groups %d", SOCKET_GID));
    add_command("mallory", MALLORY, "--clear-groups");
}

void users_share_daemon(const char *configuration)
{
    users_create();
    daemon_start(textf("[daemon]\nsocket_group = %d\n%s", SOCKET_GID, configuration));
}

/* A peer's credentials are the effective ones at the time of connecting. */
struct peer *users_connect(uid_t uid)
{
    gid_t own_gid = getegid();

    assert_true(setegid(uid == MALLORY ? MALLORY : SOCKET_GID) == 0 && seteuid(uid) == 0);
    struct peer *peer = peer_try_connect();
    assert_true(seteuid(0) == 0 && setegid(own_gid) == 0);
    return peer;
}
