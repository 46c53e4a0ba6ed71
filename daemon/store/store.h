/* The database of jobs and groups. One thread at a time may use a store. */
#pragma once

#include "model/round.h"

struct store;

/* `folder` is borrowed, and locked by the caller. Fills the snapshot, whose round the caller has
 * initialised. But for a migration, nothing that exists is changed before the first round. */
struct store *store_open(int folder, const char *folder_path, void (*progress)(const char *line),
                         struct snapshot *snapshot, struct problem *problem);
/* Adds those who have jobs. Before the first round. */
void store_list_users(struct store *store, struct ranges *uids);
/* Blocks on the disk. */
void store_run(struct store *store, struct round *round);
void store_close(struct store *store);
