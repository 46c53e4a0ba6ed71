#include "api/name_lookups.h"

#include <stdlib.h>

#include "model/selector.h"

/* How long a reply waits for a user's name before it gives their number. */
#define TIMEOUT_SECONDS 1

struct lookup {
    struct background_task task;
    struct ranges uids;
    struct bytes names;
    struct user_names *answers;

    struct lookups *lookups;
    LIST_ENTRY(lookup) link;
    uint64_t serial;
    struct event *timeout; /* pending until replies stop waiting */
};

void lookups_remove_waiter(struct lookup_waiter *waiter)
{
    if (waiter->is_listed)
        LIST_REMOVE(waiter, link);
    waiter->is_listed = false;
}

static bool add_waiter(struct lookups *lookups, struct lookup_waiter *waiter)
{
    lookups_remove_waiter(waiter);
    LIST_INSERT_HEAD(&lookups->waiters, waiter, link);
    waiter->is_listed = true;
    return false;
}

static void wake_waiters(struct lookups *lookups)
{
    for (struct lookup_waiter *waiter; (waiter = LIST_FIRST(&lookups->waiters));) {
        lookups_remove_waiter(waiter);
        event_active(waiter->wake, EV_TIMEOUT, 0);
    }
}

static void on_timeout(evutil_socket_t unused, short what, void *lookups)
{
    (void)unused, (void)what;
    wake_waiters(lookups);
}

static void ask(struct background_task *task)
{
    struct lookup *lookup = CONTAINER_OF(task, struct lookup, task);

    ARRAY_FOREACH(range, lookup->uids.list)
        for (int64_t uid = range->first; uid <= range->last; uid++)
            user_names_ask_user(&lookup->answers, (uint32_t)uid);
    user_names_ask_list(&lookup->answers, &lookup->names);
}

static void detach(struct lookup *lookup)
{
    LIST_REMOVE(lookup, link);
    event_free(lookup->timeout);
}

static void take_answers(struct background_task *task)
{
    struct lookup *lookup = CONTAINER_OF(task, struct lookup, task);

    detach(lookup);
    user_names_merge(lookup->lookups->names, lookup->answers);
    wake_waiters(lookup->lookups);
}

static void lookup_free(struct background_task *task)
{
    struct lookup *lookup = CONTAINER_OF(task, struct lookup, task);

    ranges_free(&lookup->uids);
    bytes_free(&lookup->names);
    user_names_forget(&lookup->answers);
    free(lookup);
}

/* Takes both lists. Gives the look-up's serial number. */
static uint64_t begin(struct lookups *lookups, struct ranges uids, struct bytes names)
{
    static uint64_t last_serial;
    struct lookup *lookup = xalloc(sizeof(*lookup));

    *lookup = (struct lookup){
        .task = {.work = ask, .done = take_answers, .free = lookup_free},
        .uids = uids,
        .names = names,
        .lookups = lookups,
        .serial = ++last_serial,
        .timeout = evtimer_new(lookups->base, on_timeout, lookups),
    };
    evtimer_add(lookup->timeout, &(struct timeval){.tv_sec = TIMEOUT_SECONDS});
    LIST_INSERT_HEAD(&lookups->pending, lookup, link);
    background_run(lookups->background, &lookup->task);
    return last_serial;
}

void lookups_name_users(struct lookups *lookups, const struct ranges *uids)
{
    struct ranges copy = ranges_copy(uids);

    ARRAY_FOREACH(range, uids->list)
        for (int64_t uid = range->first; uid <= range->last; uid++)
            user_names_of_user(lookups->names, (uint32_t)uid);
    ranges_merge(&copy);
    begin(lookups, copy, (struct bytes){0});
}

void lookups_resolve(struct lookups *lookups, const struct bytes *names)
{
    const struct lookup *lookup;

    LIST_FOREACH(lookup, &lookups->pending, link)
        if (bytes_equal(&lookup->names, names))
            return;
    begin(lookups, (struct ranges){0}, bytes_copy(names));
}

bool lookups_await_user(struct lookups *lookups, struct lookup_waiter *waiter, uint32_t uid,
                        bool is_essential)
{
    const struct lookup *lookup;

    LIST_FOREACH(lookup, &lookups->pending, link)
        if ((uid == EVERY_USER ? lookup->uids.list.count > 0
                               : ranges_contain(&lookup->uids, uid)) &&
            (is_essential || evtimer_pending(lookup->timeout, NULL)))
            return add_waiter(lookups, waiter);
    return true;
}

bool lookups_await_names(struct lookups *lookups, struct lookup_waiter *waiter,
                         const struct bytes *names)
{
    const struct lookup *lookup;

    if (!waiter->request)
        waiter->request = begin(lookups, (struct ranges){0}, bytes_copy(names));
    LIST_FOREACH(lookup, &lookups->pending, link)
        if (lookup->serial == waiter->request)
            return add_waiter(lookups, waiter);
    waiter->request = 0;
    return true;
}

void lookups_abandon(struct lookups *lookups)
{
    while (!LIST_EMPTY(&lookups->pending))
        detach(LIST_FIRST(&lookups->pending));
}
