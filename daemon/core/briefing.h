/* What a runner is told of a job: its claim, completed from the settings of its group. */
#pragma once

#include "core/group.h"

/* The launch points into the briefing, the claim and the group. */
struct briefing {
    struct launch launch;
    struct bytes argv, env;
};

#define AUTO_BRIEFING __attribute__((cleanup(briefing_free)))

void briefing_write(struct briefing *briefing, const struct group *group,
                    const struct claim *claim);
/* Whether the group's briefings can be written only once a job has its child. */
bool briefing_needs_child(const struct group *group);
void briefing_free(struct briefing *briefing);
