/* The standard inputs that submitters have handed over, each kept until its job has ended. They do
 * not outlive the daemon, so after a restart clients hand them over again. */
#pragma once

#include <uthash.h>

#include "scheduler/scheduler.h"

struct input {
    UT_hash_handle hh;
    int64_t job;
    uint32_t uid;
    struct input_source source;
    void (*release)(struct input *input); /* closes and frees it */
};

/* NULL if there is none. */
struct input *inputs_find(const struct scheduler *scheduler, int64_t job);
/* Takes the input, for a job that has not ended. */
void inputs_add(struct scheduler *scheduler, int64_t job, struct input *input);
/* Before a stored round's claims are dispatched: adds the inputs of its new jobs, and releases
 * those of the jobs that have ended. */
void inputs_follow_round(struct scheduler *scheduler, struct round *round);
void inputs_release_all(struct scheduler *scheduler);

/* At start-up: gives the clients of the previous daemon some time to come back. */
void inputs_expect(struct scheduler *scheduler);
/* Whether the claim lacks an input that may still come. */
bool inputs_are_expected(const struct scheduler *scheduler, const struct claim *claim);
