/* Refuses a call from inside a job that waits for what can happen only after that job has ended. */
#pragma once

#include "api/call.h"

struct deadlocks *deadlocks_new(struct server *server);
/* The call has begun to wait for these jobs. The selector's parts must last as long as the call. */
void deadlocks_watch(struct call *call, const struct selector *jobs);
/* Has the waits of jobs looked at again. */
void deadlocks_note_change(struct deadlocks *deadlocks);
void deadlocks_free(struct deadlocks *deadlocks);
