/* A cache of the names and numbers of the system's users and user groups. */
#pragma once

#include "api/identity.h"
#include "common/problem.h"
#include "common/ranges.h"
#include "model/permit.h"

/* The answers of the name service so far, "no such name" included. NULL is empty. */
struct user_names;

void user_names_forget(struct user_names **names);
/* Newer answers replace older ones, unless they are errors. */
void user_names_merge(struct user_names **names, const struct user_names *answers);

/* These go by the answers at hand. A name is a user's or, after an @, a group's; or a number. */
bool user_names_recall(struct user_names *names, const char *name, uint32_t *id);
/* Whether the list, a group's `allow`, has that user or one of their groups. */
bool user_names_list_includes(struct user_names **names, const struct bytes *list,
                              const struct identity *identity);
/* Its number if it has no name. Valid until the next merge. */
const char *user_names_of_user(struct user_names **names, uint32_t uid);
/* Both are about the users who have been given to user_names_of_user. */
bool user_names_has_user(struct user_names *names, uint32_t uid);
void user_names_list_users(const struct user_names *names, struct ranges *uids);

/* These ask for each answer that is not at hand, which can take any time. On the loop they need
 * names that api/name_lookups.h has fetched. */
void user_names_ask_user(struct user_names **names, uint32_t uid);
/* Goes past the cache. */
void user_names_describe_user(uint32_t uid, struct system_user *user);
void user_names_ask_list(struct user_names **names, const struct bytes *list);
bool user_names_resolve(struct user_names **names, const char *name, uint32_t *id,
                        struct problem *problem);
bool user_names_resolve_group(struct user_names **names, const char *name, uint32_t *gid,
                              struct problem *problem);
bool user_names_check_list(struct user_names **names, const struct bytes *list,
                           struct problem *problem);
