/* The output files of stored attempts: finding what is kept, and deleting it. */
#pragma once

#include "store/state.h"

int64_t outputs_stamp(const struct job *job);

/* Opens what is kept, which the caller closes either way, and corrects the attempt's result by it:
 * `output_bytes` become the bytes on disk, and `output_error` covers every loss. Fails with errno.
 */
bool outputs_open(struct store *store, const struct job *job, struct attempt_record *attempt,
                  struct kept_stream kept[STREAM_COUNT]);
/* After that, the index of those streams; -1 if they have none. */
int outputs_open_index(struct store *store, const struct job *job,
                       const struct attempt_record *attempt, struct kept_stream kept[STREAM_COUNT]);
/* The correction alone. */
void outputs_measure(struct store *store, const struct job *job, struct attempt_record *attempt);

/* Deletes one attempt's output, in a few milliseconds whatever its size. Counts towards the slice.
 */
void outputs_delete(struct store *store, struct output_key key,
                    const struct attempt_record *attempt);
/* Before a job's next attempt may start. A restored database may have forgotten that it ran. */
void outputs_clear_next(struct store *store, const struct job *job);
/* Deletes the folder that held a job's output, once no job in it is stored. */
void outputs_delete_folder(struct store *store, int64_t job);
