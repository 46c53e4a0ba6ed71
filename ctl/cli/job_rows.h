/* The table of job options, as rows for a command line or a batch file. */
#pragma once

#include "ctl/cli/option.h"

const struct option_row *job_rows_all(void);
const struct option_row *job_rows_editable(void);
