/* What makes this the one daemon of its state folder and socket, and the record of how it ended. */
#pragma once

#include "api/names.h"
#include "api/server.h"
#include "arguments.h"
#include "listener.h"
#include "process.h"

enum {
    LISTENER_MAIN,
    LISTENER_LASTING, /* in the state folder, if the main one goes at logout */
};

struct premises {
    const char *state_path;
    int state; /* the folder, locked; or -1 */
    struct listener listeners[LISTENERS_MAX];
    int outcome; /* the record, locked; or -1 */
    gid_t socket_gid;
    mode_t socket_mode;
    struct bytes made_folders; /* string list */
    bool made_host_mark;
};

#define LISTENERS_FOREACH(each, premises)                                                          \
    for (struct listener * (each) = (premises)->listeners;                                         \
         (each) < (premises)->listeners + LISTENERS_MAX && (each)->path; (each)++)

void premises_init(struct premises *premises, const struct arguments *arguments,
                   struct handover handover);
struct handover premises_handover(const struct premises *premises);
/* Takes whatever it was not handed. */
bool premises_take(struct premises *premises, struct problem *problem);
const char *premises_socket_for_jobs(const struct premises *premises);
/* Opens the socket to the settings' socket_group, or closes it to all but its owner. */
bool premises_admit(struct premises *premises, const struct daemon_settings *settings,
                    struct names **names, struct problem *problem);
/* Before accepting work: no waiter may mistake the last daemon's end for this one's. */
void premises_withdraw_outcome(struct premises *premises);
/* A new socket for a listener whose file is gone, or -1. */
int premises_bind_again(struct premises *premises, const char *path, struct problem *problem);

/* After a start that failed: removes the socket, and the folders it made if they are empty. */
void premises_give_back(struct premises *premises);
/* On termination, before the store forgets the shutdown, so that no crash can undo both. Readers
 * of the record are held up until premises_leave. */
void premises_record_outcome(struct premises *premises, const struct scheduler *scheduler);
/* With the store closed. A successor can then start. */
void premises_leave(struct premises *premises);
