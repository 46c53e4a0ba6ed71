/* Identities and environments, each stored once and kept while a job uses it. */
#pragma once

#include "store/state.h"

/* The id of an equal context, or of a new one. The caller must then count its uses. */
int64_t contexts_intern(struct store *store, const struct context *context);
/* These are valid until the next call here for another id. */
const struct context *contexts_get(struct store *store, int64_t id);
const struct worker_context *contexts_get_for_workers(struct store *store, int64_t id);
void contexts_count_uses(struct store *store, int64_t id, int64_t change);
/* Before each commit. */
void contexts_save_uses(struct store *store);
void contexts_unload(struct store *store);
