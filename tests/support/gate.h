/* Gates hold jobs without sleeping: the command `gate NAME` blocks until the test opens NAME, then
 * exits 0. A gate needs no setting up. */
#pragma once

#include <sys/types.h>

#include "tests/support/test.h"

/* Arguments of `execctl submit` for a job that waits at a gate and, on TERM, at gate `warned`. */
#define SLOW_TO_END(name) "--shell 'trap \"gate warned; exit 1\" TERM; gate " name " & wait'"

/* Lets through everyone who waits or comes later. */
void gate_open(const char *name);
/* Lets `count` through. */
void gate_admit(const char *name, size_t count);
int gate_arrivals(const char *name);
/* Waits for the `count`th arrival and gives its process id. */
#define gate_await(name, count) gate_await_at(HERE, name, count)

pid_t gate_await_at(struct place place, const char *name, int count);
