/* What a group may do to its thread executors, beyond the public calls. */
#pragma once

#include <execgroup/load.h>

#include "shared_queue.h"

/* Has it take tasks again, if it has terminated and nobody has a reference to that promise. */
bool eg_thread_executor_restart(struct eg_executor *executor);

struct eg_worker *eg_thread_executor_worker(struct eg_executor *executor);
struct eg_member *eg_thread_executor_member(struct eg_executor *executor);
struct eg_timers *eg_thread_executor_timers(struct eg_executor *executor);

/* Adds its counts to `load`. False if it is another kind of executor. */
bool eg_thread_executor_add_load(struct eg_executor *executor, struct eg_load *load);
