/* One step of each kind of request. Those that write run inside the round's transaction; those
 * that read run after its commit. */
#pragma once

#include "store/state.h"

void submissions_stage(struct store *store, struct request *request);
void submissions_submit(struct store *store, struct request *request);
void submissions_confirm(struct store *store, struct request *request);
void submissions_discard(struct store *store, struct request *request);
/* Sets its ids if its request id is that of an earlier one. */
bool submissions_find_request(struct store *store, struct submission *submission);
/* Deletes what clients of an earlier daemon left staged. */
void submissions_discard_all(struct store *store);

void amendments_apply(struct store *store, struct request *request);
void amendments_confirm(struct store *store, struct request *request);
void prune_apply(struct store *store, struct request *request);
void prune_confirm(struct store *store, struct request *request);

void schedules_add(struct store *store, struct request *request);
void schedules_remove(struct store *store, struct request *request);
void schedules_pause(struct store *store, struct request *request);
void schedules_resume(struct store *store, struct request *request);
void schedules_run(struct store *store, struct request *request);
void schedules_show(struct store *store, struct request *request);
void schedules_list(struct store *store, struct request *request);

void listing_read(struct store *store, struct request *request);
void inspection_show(struct store *store, struct request *request);
void inspection_read_output(struct store *store, struct request *request);
void output_listing_read(struct store *store, struct request *request);
void unique_lookup_step(struct store *store, struct request *request);
void counts_take(struct store *store, struct request *request);
void stuck_search_step(struct store *store, struct request *request);
