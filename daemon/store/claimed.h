/* The claimed jobs, in memory. Their rows still say "ready", and their accounts store their ids, so
 * that a claim writes no row and no index. */
#pragma once

#include "store/state.h"

/* Gives SQL the function is_claimed(id). */
void claimed_register(struct store *store);
void claimed_unload(struct store *store);

/* Keeps a copy of a job that is claimed, and forgets any other. */
void claimed_note(struct store *store, const struct job *job);
const struct job *claimed_find(const struct store *store, int64_t id);
/* The phase of a job whose row has `stored`. */
enum phase claimed_phase(const struct store *store, int64_t id, enum phase stored);

/* These are of one account. */
void claimed_format(const struct store *store, const struct account *account, struct bytes *ranges);
int64_t claimed_count(const struct store *store, const struct account *account, struct range ids);
/* The nearest id from `from` on, or 0. */
int64_t claimed_seek(const struct store *store, const struct account *account, int64_t from,
                     bool backwards);
