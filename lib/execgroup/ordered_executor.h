/* An executor without a thread. While it has tasks, one task of a sharing group runs them. */
#pragma once

#include <execgroup/load.h>

/* Adds its counts to `load`. False if it is another kind of executor. */
bool eg_ordered_executor_add_load(struct eg_executor *executor, struct eg_load *load);
