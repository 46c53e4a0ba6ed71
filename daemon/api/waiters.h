/* How calls that wait hear of what has happened. */
#pragma once

#include "api/call.h"

void wait_note_changes(struct server *server, const struct round *round);
/* Has every wait look again, as its jobs may now be left in a terminated group. */
void wait_recount(struct server *server);

void inspect_note_changes(struct server *server, const struct round *round);
/* With 0, every job's. */
void inspect_wake_followers(struct server *server, int64_t job);

void events_note_changes(struct server *server, const struct round *round);
void events_note_group(struct server *server, const struct group_state *group, const char *what);

/* Without a group, everyone who awaits anything. */
void lifecycle_answer_awaits(struct server *server, const struct group_state *group);
void lifecycle_conclude(struct server *server, uint64_t number, const struct problem *problem);

/* Why nobody should wait for a job that is left in this group. */
void wait_describe_stranding(const struct group_state *group, struct problem *problem);
