/* The keys of a [group] section, as rows for a command line. */
#pragma once

#include "ctl/cli/option.h"

const struct option_row *setting_rows(void);
