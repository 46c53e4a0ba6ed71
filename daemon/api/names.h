/* The names of the system's users and user groups. */
#pragma once

#include "api/identity.h"
#include "common/problem.h"

/* Remembers names and numbers, as a look-up can go over the network. NULL is empty. */
struct names;

void names_forget(struct names **names);
/* Its number if it has no name. Valid until names_forget. */
const char *names_of_user(struct names **names, uint32_t uid);
/* A user's name or number or, after an @, a group's. */
bool names_resolve(struct names **names, const char *name, uint32_t *id, struct problem *problem);
bool names_resolve_group(struct names **names, const char *name, uint32_t *gid,
                         struct problem *problem);

/* For a group's `allow`. */
bool names_check_list(struct names **names, const struct bytes *list, struct problem *problem);
bool names_list_includes(struct names **names, const struct bytes *list,
                         const struct identity *identity);
