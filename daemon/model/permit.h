/* What a user may do now. A schedule outlives the connection that added it, so its user's rights
 * are looked up anew for each round in which it fires. */
#pragma once

#include "common/ranges.h"
#include "model/launch.h"

/* What the name service says of a uid. Zeroed if it was not asked, or gave an error. */
struct system_user {
    bool was_looked_up;
    struct bytes name;   /* empty if there is no such user */
    struct bytes groups; /* gid_t array */
};

/* Whether a list of users and user groups lets one user in. Zeroed, it does. */
struct access {
    bool needs_group; /* one of `gids` */
    struct ranges gids;
};

/* Lets the due schedules of one user in one group fire, or be refused. */
struct permit {
    uint32_t uid;
    char *group_name;
    int64_t group; /* 0 if there is none of that name */
    struct system_user user;
    struct access to_socket, to_group;
};

/* Takes from a context the user groups that its user has left between the two look-ups. Fails if
 * the user is gone, or has left the context's primary group. */
bool system_user_update_context(const struct system_user *before, const struct system_user *now,
                                struct context *context, struct problem *problem);
bool access_admits(const struct access *access, const struct context *context);

void system_user_free(struct system_user *user);
void permit_free(struct permit *permit);
