/* Keeping the store usable on a full disk. The database and its log own blocks past their ends,
 * which no other writer can take; a reserve file is given up for what that does not cover. */
#pragma once

#include "store/state.h"

/* Once the database is open. Close `database_file` only after the database. */
void reserve_attach(struct store *store);

/* Measures the free space, less the reserve's share, and takes or gives up the reserve. */
void reserve_review(struct store *store);
void reserve_release(struct store *store);

/* After a commit: checkpoints when the log has used half of its blocks, or holds what it should
 * not. */
void reserve_checkpoint(struct store *store);
