/* How many jobs each user has in each group and phase. */
#pragma once

#include "scheduler/admission.h"
#include "store/state.h"

/* After the groups. */
void accounts_load(struct store *store);
void accounts_unload(struct store *store);
/* Writes the counts that changed, and adds the counts of their groups to the round. */
void accounts_save(struct store *store, struct round *round);

struct account *accounts_find(const struct store *store, int64_t id);
/* Makes it if it is new. */
struct account *accounts_of(struct store *store, struct stored_group *group, uint32_t uid);
void accounts_count(struct account *account, enum phase phase, int64_t change);
void accounts_count_unmade(struct account *account, int64_t change);
/* Deletes a group's accounts, unless it has jobs. */
bool accounts_delete(struct store *store, struct stored_group *group);

/* Whether the selector's group and user cover it. */
bool accounts_selected(const struct account *account, const struct selector *selector);
/* Jobs in these phases, in the accounts that the selector covers. */
int64_t accounts_sum(const struct store *store, const struct selector *selector, uint32_t phases);

/* The admission check, against the counts as they stand. */
bool accounts_admit(struct store *store, const struct arrival *arrival, struct problem *problem);
