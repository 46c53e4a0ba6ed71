/* What makes this the one daemon of its state folder and socket, and the record of how it ended. */
#pragma once

#include "api/server.h"
#include "api/user_names.h"
#include "arguments.h"
#include "listener.h"
#include "process.h"

enum {
    LISTENER_MAIN,
    LISTENER_LASTING, /* in the state folder, if the main one goes at logout */
};

struct instance_lock {
    const char *state_path;
    int state; /* the folder, locked; or -1 */
    struct listener listeners[LISTENERS_MAX];
    int outcome; /* the record, locked; or -1 */
    gid_t socket_gid;
    mode_t socket_mode;
    struct bytes made_folders; /* string list */
    bool made_host_mark;
};

#define LISTENERS_FOREACH(each, lock)                                                              \
    for (struct listener * (each) = (lock)->listeners;                                             \
         (each) < (lock)->listeners + LISTENERS_MAX && (each)->path; (each)++)

void instance_lock_init(struct instance_lock *lock, const struct arguments *arguments,
                        struct kept_descriptors kept);
struct kept_descriptors instance_lock_descriptors(const struct instance_lock *lock);
/* Takes whatever it was not handed. */
bool instance_lock_take(struct instance_lock *lock, struct problem *problem);
const char *instance_lock_socket_for_jobs(const struct instance_lock *lock);
/* Opens the socket to the settings' socket_group, or closes it to all but its owner. */
bool instance_lock_set_socket_access(struct instance_lock *lock,
                                     const struct daemon_settings *settings,
                                     struct user_names **names, struct problem *problem);
/* Before accepting work: no waiter may mistake the last daemon's end for this one's. */
void instance_lock_remove_outcome(struct instance_lock *lock);
/* A new socket for a listener whose file is gone, or -1. */
int instance_lock_bind_again(struct instance_lock *lock, const char *path, struct problem *problem);

/* After a start that failed: removes the socket, and the folders it made if they are empty. */
void instance_lock_undo(struct instance_lock *lock);
/* On termination, before the store forgets the shutdown, so that no crash can undo both. Readers
 * of the record are held up until instance_lock_release. */
void instance_lock_write_outcome(struct instance_lock *lock, const struct scheduler *scheduler);
/* With the store closed. A new daemon can then start. */
void instance_lock_release(struct instance_lock *lock);
