/* A Batch of Status, in words. */
#pragma once

#include "ctl/view/describe.h"

/* "17-216"; "" for another user's. */
struct phrase batch_ids(const json_t *batch);
/* "12/200" */
struct phrase batch_done(const json_t *batch);
/* In whole seconds; "-" if it is not known. */
struct duration_text batch_time_left(const json_t *batch);
/* Appends its user, label and name, as far as it has them, and its command. Not yet escaped. */
void batch_describe(const json_t *batch, struct bytes *output);
