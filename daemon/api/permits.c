#include "api/permits.h"

#include <stdlib.h>

struct user_lookup {
    struct background_task task;
    struct permit permit; /* the task fills its user; it has a group unless it is for a call */

    struct server *server;
    LIST_ENTRY(user_lookup) link;
    struct call *call; /* NULL once it has ended */
    struct system_user *target;
    void (*then)(struct call *call);
};

static bool is_admin(uint32_t uid)
{
    return identity_is_admin(&(struct identity){.uid = uid});
}

static struct access access_by_list(struct user_names *names, const struct bytes *list,
                                    uint32_t uid)
{
    struct access access = {.needs_group = true};
    uint32_t id;

    STRINGS_FOREACH(name, list) {
        if (!user_names_recall(names, name, &id))
            continue;
        if (name[0] == '@')
            ranges_add(&access.gids, id, id);
        else if (id == uid)
            access.needs_group = false;
    }
    ranges_merge(&access.gids);
    return access;
}

static void add_access(struct server *server, const struct group_state *group,
                       struct permit *permit)
{
    const struct daemon_settings *settings = status_of_daemon(server->scheduler).settings;
    AUTO_BYTES struct bytes list = {0};

    bytes_format(&list, "@%s%c", bytes_text(&settings->socket_group), '\0');
    permit->to_socket = access_by_list(server->names, &list, permit->uid);
    if (group && group->settings.allow.size > 0)
        permit->to_group = access_by_list(server->names, &group->settings.allow, permit->uid);
}

/* Takes the permit, and leaves it zeroed. */
static void grant(struct server *server, struct permit *permit)
{
    const struct group_state *group =
        status_group_by_name(server->scheduler, permit->group_name, &(struct problem){0});

    permit->group = group ? group->id : 0;
    if (!is_admin(permit->uid))
        add_access(server, group, permit);
    scheduler_add_permit(server->scheduler, *permit);
    *permit = (struct permit){0};
}

static void ask(struct background_task *task)
{
    struct permit *permit = &CONTAINER_OF(task, struct user_lookup, task)->permit;

    user_names_describe_user(permit->uid, &permit->user);
}

static void take_answer(struct background_task *task)
{
    struct user_lookup *lookup = CONTAINER_OF(task, struct user_lookup, task);

    LIST_REMOVE(lookup, link);
    if (lookup->permit.group_name) {
        grant(lookup->server, &lookup->permit);
    } else if (lookup->call) {
        *lookup->target = lookup->permit.user;
        lookup->permit.user = (struct system_user){0};
        lookup->then(lookup->call);
    }
}

static void lookup_free(struct background_task *task)
{
    struct user_lookup *lookup = CONTAINER_OF(task, struct user_lookup, task);

    permit_free(&lookup->permit);
    free(lookup);
}

static void begin(struct server *server, struct user_lookup wanted)
{
    struct user_lookup *lookup = xalloc(sizeof(*lookup));

    *lookup = wanted;
    lookup->task = (struct background_task){.work = ask, .done = take_answer, .free = lookup_free};
    lookup->server = server;
    LIST_INSERT_HEAD(&server->user_lookups, lookup, link);
    background_run(server->options.background, &lookup->task);
}

static bool is_under_way(const struct server *server, const struct permit *wanted)
{
    const struct user_lookup *lookup;

    LIST_FOREACH(lookup, &server->user_lookups, link)
        if (lookup->permit.uid == wanted->uid && lookup->permit.group_name &&
            strcmp(lookup->permit.group_name, wanted->group_name) == 0)
            return true;
    return false;
}

void permits_answer(struct server *server, const struct round *round)
{
    ARRAY_FOREACH(wanted, round->wanted_permits) {
        if (is_under_way(server, wanted))
            continue;
        struct permit permit = {.uid = wanted->uid, .group_name = xstrdup(wanted->group_name)};

        if (is_admin(permit.uid))
            grant(server, &permit);
        else
            begin(server, (struct user_lookup){.permit = permit});
    }
}

void permits_look_up(struct call *call, uint32_t uid, struct system_user *user,
                     void (*then)(struct call *call))
{
    if (is_admin(uid)) {
        then(call);
        return;
    }
    call->overlaps = false;
    begin(call->server,
          (struct user_lookup){.permit.uid = uid, .call = call, .target = user, .then = then});
}

void permits_forget_call(struct call *call)
{
    struct user_lookup *lookup;

    LIST_FOREACH(lookup, &call->server->user_lookups, link)
        if (lookup->call == call)
            lookup->call = NULL;
}
