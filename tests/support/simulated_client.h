/* What clients can ask of the simulation and see of it, without waiting for an answer. A test that
 * keeps to this knows nothing of how the scheduler is built. Options are name=value words. */
#pragma once

#include "tests/support/simulation.h"

struct simulated_call;

struct submit_call {
    uint32_t uid;
    const char *options;
    int64_t items;            /* a batch of so many alike, */
    const struct bytes *jobs; /* or a string list of each job's own options */
    int64_t max_fails;
    const char *closed_group; /* whose `allow` leaves the user out */
};

struct amend_call {
    enum request_kind kind;
    uint32_t uid;     /* 0 selects every user's jobs */
    struct range ids; /* this and the next three are zero for any */
    const char *group, *label;
    bool only_queued;
    const char *options, *closed_group;
    bool awaits_ends;
};

struct call_progress {
    bool has_selected;     /* an amendment has taken its first step */
    bool has_taken_effect; /* though its answer may wait for what follows from it */
    int64_t first_id;      /* of a submission, once it is accepted */
    int64_t jobs_refused;
    bool is_done, is_refused, is_refused_as_cycle;
};

struct simulated_call *client_submit(const struct submit_call *call);
struct simulated_call *client_amend(const struct amend_call *call);
struct call_progress client_progress(const struct simulated_call *call);
/* It must be over, or the daemon must have crashed. */
void client_forget(struct simulated_call *call);

void client_configure(const char *group, const char *settings);
void client_pause(const char *group, bool pauses);
void client_shut_down(const char *group, bool keep_queued, int64_t timeout_ms);
bool client_start(const char *group);

struct seen_group {
    int64_t id;
    int64_t jobs[JOB_STATE_COUNT], claimed;
    bool has_drained, has_terminated;
    int64_t job_of_hook; /* whose on_finish command runs, or 0 */
};

struct job_status {
    bool exists, is_held;
};

struct seen_group client_group(const char *name);
struct job_status client_job(int64_t id);
/* Of a running job. */
int client_slots_taken(const char *group, int64_t id);
bool client_sees_suspended(int64_t id);

bool client_round_is_under_way(void);
bool client_round_prunes(const struct round *round);
/* How long until the scheduler's next timer; huge if it has none. */
int64_t client_next_timer_ms(void);
