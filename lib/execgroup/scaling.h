/* The auto-scaling chooser. It sets the limit of a shared queue from the members' utilisation,
 * which it reads on the queue's timekeeper once a window, and not at all while the group is idle at
 * its minimum. */
#pragma once

#include <execgroup/chooser.h>

#include "shared_queue.h"

bool eg_chooser_is_auto_scaling(const struct eg_chooser *chooser);
/* 0 for any other kind of chooser. */
size_t eg_scaling_minimum(const struct eg_chooser *chooser);
/* -EINVAL if its options are not valid. The chooser must outlive the timekeeper's tasks. */
int eg_scaling_attach(struct eg_chooser *chooser, struct eg_shared_queue *shared);
