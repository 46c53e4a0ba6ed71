/* Tells the calls that wait of changes to jobs, groups and the daemon. */
#pragma once

#include "api/call.h"

void wait_note_changes(struct server *server, const struct round *round);
/* Has every wait look again, as its jobs may now be left in a terminated group. */
void wait_recount(struct server *server);

void inspect_note_changes(struct server *server, const struct round *round);
/* With 0, every job's. */
void inspect_wake_followers(struct server *server, int64_t job);

/* Without a round, every call looks again. */
void list_output_note_changes(struct server *server, const struct round *round);

void events_note_changes(struct server *server, const struct round *round);
void events_note_suspension(struct server *server, const struct claim *claim);
void events_note_group(struct server *server, const struct group_state *group, const char *what);

/* Without a group, everyone who awaits anything. */
void lifecycle_answer_awaits(struct server *server, const struct group_state *group);
/* Answers the call that began this one of the server's tasks. An empty problem is success. */
void lifecycle_answer_task(struct server *server, uint64_t number, const struct problem *problem);

/* Ends a call that waits for a job of a terminated group or, with NULL, a terminated daemon. */
void wait_fail_terminated(struct call *call, const struct group_state *group);
