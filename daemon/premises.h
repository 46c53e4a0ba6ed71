/* What makes this the one daemon of its state folder and socket, and the record of how it ended. */
#pragma once

#include "core/scheduler.h"

struct premises {
    const char *state_path, *socket_path;
    int state;                 /* the folder, locked; or -1 */
    int listener;              /* or -1 */
    int outcome;               /* the record, locked; or -1 */
    struct bytes made_folders; /* string list */
};

/* Takes whichever of the two descriptors it was not handed. */
bool premises_take(struct premises *premises, struct problem *problem);
/* Opens the socket to the settings' socket_group, or closes it to all but its owner. */
bool premises_admit(const struct premises *premises, const struct daemon_settings *settings,
                    struct problem *problem);
/* Before accepting work: no waiter may mistake the last daemon's end for this one's. */
void premises_withdraw_outcome(const struct premises *premises);

/* After a start that failed: removes the socket, and the folders it made if they are empty. */
void premises_give_back(struct premises *premises);
/* On termination, before the store forgets the shutdown, so that no crash can undo both. Readers
 * of the record are held up until premises_leave. */
void premises_record_outcome(struct premises *premises, const struct scheduler *scheduler);
/* With the store closed. A successor can then start. */
void premises_leave(struct premises *premises);
