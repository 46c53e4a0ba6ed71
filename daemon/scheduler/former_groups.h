/* The ids of removed groups. A new group of the same name takes the id, and with it any jobs that
 * the old one left behind. */
#pragma once

#include <stdint.h>

/* A hash table; NULL is empty. */
struct former_group;

void former_groups_add(struct former_group **table, const char *name, int64_t id);
/* Forgets the name and gives its id, or 0. */
int64_t former_groups_take(struct former_group **table, const char *name);
void former_groups_forget(struct former_group **table, int64_t id);
void former_groups_free(struct former_group **table);
