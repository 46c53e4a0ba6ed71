/* The table of job options, as rows for a command line or a batch file. */
#pragma once

#include "ctl/cli/option.h"

const struct option_row *job_option_rows_all(void);
const struct option_row *job_option_rows_editable(void);
/* All of them, without the defaults that a copy of a job does not get. */
const struct option_row *job_option_rows_for_copy(void);
/* Those that can hold for every job of a schedule. */
const struct option_row *job_option_rows_for_schedule(void);

/* For the options that these rows have read: a time in the past may be a wrong year. */
void job_option_rows_warn_of_past(const json_t *job);
/* The reader of --use, which may be repeated. */
option_reader job_option_rows_read_use;
