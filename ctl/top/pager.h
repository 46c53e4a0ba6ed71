/* Shows a job's whole log in the user's pager. */
#pragma once

#include "ctl/top/model.h"

/* Returns when the pager has ended. If it could not run, the notice says so. */
void pager_show_log(struct model *model, int64_t id);
