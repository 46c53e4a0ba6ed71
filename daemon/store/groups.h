/* The stored groups and shutdowns, and their copy in memory. */
#pragma once

#include "store/state.h"

#define STORED_GROUPS_FOREACH(each, store)                                                         \
    for (struct stored_group * (each) = (store)->groups; (each); (each) = (each)->hh.next)

/* Reads them into memory, and adds their states to a round. */
void groups_load(struct store *store, struct round *snapshot);
void groups_unload(struct store *store);
/* Writes the round's groups and the daemon's shutdown. */
void groups_save(struct store *store);
/* Points each group at its part of the round's plan. */
void groups_attach_plan(struct store *store);

struct stored_group *groups_find(const struct store *store, int64_t id);
struct stored_group *groups_find_name(const struct store *store, const char *name);
void groups_set_reassign(struct store *store, struct stored_group *group, int64_t from);
/* A removed group that has no accounts left. */
void groups_delete(struct store *store, struct stored_group *group);
