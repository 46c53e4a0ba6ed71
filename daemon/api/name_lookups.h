/* Asks the name service in the background, so that only the calls that need a name wait for it. */
#pragma once

#include "api/background.h"
#include "api/user_names.h"
#include "common/ranges.h"

struct lookup;

/* Zeroed but for its first three members, it is ready for use. */
struct lookups {
    struct event_base *base;
    struct background *background;
    struct user_names **names; /* where the answers go */
    LIST_HEAD(, lookup) pending;
    LIST_HEAD(, lookup_waiter) waiters;
};

/* One for each client. */
struct lookup_waiter {
    struct event *wake; /* activated when it should ask again */
    LIST_ENTRY(lookup_waiter) link;
    bool is_listed;
    uint64_t request; /* the look-up that it has begun, or 0 */
};

/* Begin to learn the names of users, or the numbers of a string list of names. */
void lookups_name_users(struct lookups *lookups, const struct ranges *uids);
void lookups_resolve(struct lookups *lookups, const struct bytes *names);

/* Each of these says whether the request can go ahead. If not, the waiter will be woken. */

/* `uid` may be EVERY_USER. Unless the name `is_essential`, a number will do after a while. */
bool lookups_await_user(struct lookups *lookups, struct lookup_waiter *waiter, uint32_t uid,
                        bool is_essential);
/* The names are looked up afresh, once. */
bool lookups_await_names(struct lookups *lookups, struct lookup_waiter *waiter,
                         const struct bytes *names);

void lookups_remove_waiter(struct lookup_waiter *waiter);
/* Before the background is freed. */
void lookups_abandon(struct lookups *lookups);
