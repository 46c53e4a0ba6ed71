/* Passes orders for running jobs to their runners, and counts the answers. The store selects the
 * jobs, and a request is answered only once the runners have said what they did. */
#pragma once

#include "scheduler/state.h"

/* Before the store sees the request: names the jobs whose runners take no orders. */
void steering_prepare(const struct scheduler *scheduler, struct amendment *amendment);
void steering_send(struct scheduler *scheduler, const struct job_order *order);
/* For a request that the store is done with. False while it must wait for runners; else its counts
 * are now final. */
bool steering_conclude(struct scheduler *scheduler, struct request *request);

/* Sets the timer for answers that are awaited. */
void steering_review(struct scheduler *scheduler);

void steering_hear(struct child *child, const struct status_message *message);
/* The child's runner is gone, and will answer nothing more. */
void steering_note_gone(struct child *child);

/* Continues the group's suspended jobs, as a drain would wait for them for ever. */
void steering_continue_all(struct group *group);
void steering_list_suspended(const struct scheduler *scheduler, struct ranges *jobs);
