/* The one check for every way into a group's queue: a submission, a move from another group, a
 * retry, the revival of a skipped job, and a schedule's firing. */
#pragma once

#include "model/round.h"

/* The jobs that are to enter one group. */
struct arrival {
    int64_t group;
    uint32_t uid;
    int64_t jobs;
    int64_t jobs_of_user; /* that this adds to the user's, in all groups */
    int64_t slots;        /* the most that one takes; 0 if they were admitted before */
    const struct ranges *closed_groups; /* whose `allow` leaves out whoever asks */
    const char *resources;              /* that each asks for; NULL if they were checked before */
    bool is_firing;                     /* which must not prolong a quiet period */
};

/* The queue that they are to enter. */
struct queue_state {
    const char *name;
    const struct group_settings *settings;
    int64_t size;
    bool removed;
    enum life life, daemon_life;
    const struct problem *runner_trouble;
    const struct ledger *ledger;
    int64_t queued, queued_by_user, max_queued_per_user;
};

bool admission_check(const struct arrival *arrival, const struct queue_state *queue,
                     struct problem *problem);
