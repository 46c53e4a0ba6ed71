/* Batch files: a JSON object per line, with argv, a name and options by their long names. */
#pragma once

#include "ctl/submit/list_file.h"

/* Appends to a string list each job's Options as JSON, with the names in its dependencies turned
 * into positions. */
void batch_read(struct list_file *list, struct bytes *jobs);
