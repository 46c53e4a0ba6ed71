/* A cache of the names and numbers of the system's users and user groups. */
#pragma once

#include "api/identity.h"
#include "common/problem.h"
#include "common/ranges.h"
#include "model/permit.h"

/* The answers of the name service so far, "no such name" included. NULL is empty. */
struct names;

void names_forget(struct names **names);
/* Newer answers replace older ones, unless they are errors. */
void names_merge(struct names **names, const struct names *answers);

/* These go by the answers at hand. A name is a user's or, after an @, a group's; or a number. */
bool names_recall(struct names *names, const char *name, uint32_t *id);
/* Whether the list, a group's `allow`, has that user or one of their groups. */
bool names_list_includes(struct names **names, const struct bytes *list,
                         const struct identity *identity);
/* Its number if it has no name. Valid until the next merge. */
const char *names_of_user(struct names **names, uint32_t uid);
/* Both are about the users who have been given to names_of_user. */
bool names_has_user(struct names *names, uint32_t uid);
void names_list_users(const struct names *names, struct ranges *uids);

/* These ask for each answer that is not at hand, which can take any time. On the loop they need
 * names that api/name_lookups.h has fetched. */
void names_ask_user(struct names **names, uint32_t uid);
/* Goes past the cache. */
void names_describe_user(uint32_t uid, struct system_user *user);
void names_ask_list(struct names **names, const struct bytes *list);
bool names_resolve(struct names **names, const char *name, uint32_t *id, struct problem *problem);
bool names_resolve_group(struct names **names, const char *name, uint32_t *gid,
                         struct problem *problem);
bool names_check_list(struct names **names, const struct bytes *list, struct problem *problem);
