/* Batch files: a JSON object per line, with argv, a name and options by their long names. */
#pragma once

#include "ctl/submit/upload.h"

/* Adds every job of the file, with the names in its dependencies turned into positions. */
void batch_read(struct list_file *list, struct upload *upload);
