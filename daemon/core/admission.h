/* The last word on a request before it goes to the store. It comes when the round begins, so that
 * no shutdown can end between it and the commit. */
#pragma once

#include "core/group.h"

/* Readies the scheduler and the request for one step, or sets the request's problem. */
void admission_prepare(struct scheduler *scheduler, struct request *request);
/* Whether the group takes jobs now. */
bool admission_check_group(const struct group *group, struct problem *problem);
