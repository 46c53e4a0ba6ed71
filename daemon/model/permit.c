#include "model/permit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/types.h>

#define GIDS_FOREACH(gid, list)                                                                    \
    for (const gid_t *(gid) = (const void *)(list)->data;                                          \
         (gid) && (const char *)(gid) < (list)->data + (list)->size; (gid)++)

static bool is_member(const struct system_user *user, gid_t wanted)
{
    GIDS_FOREACH(gid, &user->groups)
    if (*gid == wanted)
        return true;
    return false;
}

/* A group that a process had from elsewhere than the name service cannot be taken away there. */
static bool has_left(const struct system_user *before, const struct system_user *now, gid_t gid)
{
    return is_member(before, gid) && !is_member(now, gid);
}

bool system_user_update_context(const struct system_user *before, const struct system_user *now,
                                struct context *context, struct problem *problem)
{
    struct bytes kept = {0};

    if (!now->was_looked_up || before->name.size == 0)
        return true;
    if (!bytes_equal(&before->name, &now->name))
        return problem_set(problem, PROBLEM_FORBIDDEN,
                           "its user, '%s', has been deleted or renamed", before->name.data);
    if (has_left(before, now, context->gid))
        return problem_set(problem, PROBLEM_FORBIDDEN,
                           "its user has left the user group %" PRIu32 " that it runs as",
                           context->gid);
    GIDS_FOREACH(gid, &context->groups)
    if (!has_left(before, now, *gid))
        bytes_add(&kept, gid, sizeof(*gid));
    bytes_free(&context->groups);
    context->groups = kept;
    return true;
}

bool access_admits(const struct access *access, const struct context *context)
{
    GIDS_FOREACH(gid, &context->groups)
    if (ranges_contain(&access->gids, *gid))
        return true;
    return !access->needs_group || ranges_contain(&access->gids, context->gid);
}

void system_user_free(struct system_user *user)
{
    bytes_free(&user->name);
    bytes_free(&user->groups);
}

void permit_free(struct permit *permit)
{
    free(permit->group_name);
    system_user_free(&permit->user);
    ranges_free(&permit->to_socket.gids);
    ranges_free(&permit->to_group.gids);
}
