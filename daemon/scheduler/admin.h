/* Adding, changing and removing groups, by hand and from the configuration. Each call is in force
 * when it returns and stored with the next round. */
#pragma once

#include "scheduler/scheduler.h"

struct configured_group {
    char *name;
    struct group_settings settings;
};

struct configuration {
    struct daemon_settings daemon;
    ARRAY(struct configured_group) groups;
};

void configuration_init(struct configuration *configuration);
void configuration_free(struct configuration *configuration);

/* Groups that have left the file are removed, or kept as if added by hand while they have
 * unfinished jobs. */
void admin_apply(struct scheduler *scheduler, const struct configuration *configuration);

/* `given` must be valid settings. */
bool admin_add(struct scheduler *scheduler, const char *name, const struct bytes *given,
               struct problem *problem);
/* These take the id of a group that exists. */
void admin_set(struct scheduler *scheduler, int64_t id, const struct bytes *given);
bool admin_remove(struct scheduler *scheduler, int64_t id, struct problem *problem);
bool admin_pause(struct scheduler *scheduler, int64_t id, struct problem *problem);
bool admin_resume(struct scheduler *scheduler, int64_t id, struct problem *problem);
bool admin_start(struct scheduler *scheduler, int64_t id, struct problem *problem);
