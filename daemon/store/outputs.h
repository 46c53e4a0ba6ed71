/* The output of stored attempts, in their rows or in files: finding what is kept, and deleting it.
 */
#pragma once

#include "store/state.h"

int64_t outputs_stamp(const struct job *job);

/* Whether all of the attempt's output is in its row. If so, `output` has it, in the form of
 * model/short_output.h. */
bool outputs_load_short(struct store *store, int64_t job, int32_t attempt, struct bytes *output);

/* Opens what is kept, and its index unless `index` is NULL. The caller closes them either way.
 * Short output comes as sealed files in memory. Corrects the attempt's result: `output_bytes`
 * become the bytes that are kept, and `output_error` covers every loss. Fails with errno. */
bool outputs_open(struct store *store, const struct job *job, struct attempt_record *attempt,
                  struct kept_stream kept[STREAM_COUNT], int *index);
/* The correction alone. */
void outputs_measure(struct store *store, const struct job *job, struct attempt_record *attempt);

/* Deletes one attempt's output, in a few milliseconds whatever its size. Counts towards the slice.
 */
void outputs_delete(struct store *store, struct output_key key,
                    const struct attempt_record *attempt);
/* After a commit, deletes the files of the short output that it has stored. */
void outputs_delete_copies(struct store *store);
/* Before a job's next attempt may start. A restored database may have forgotten that it ran. */
void outputs_clear_next(struct store *store, const struct job *job);
/* Deletes the folder that held a job's output, once no job in it is stored. */
void outputs_delete_folder(struct store *store, int64_t job);
