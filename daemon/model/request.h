/* What clients ask of the store. A request takes one step in each round that carries it; the
 * scheduler sends it again until it is over, so long work never holds up the rest. */
#pragma once

#include <sys/queue.h>

#include "common/problem.h"
#include "model/capacity.h"
#include "model/outline.h"
#include "model/output.h"
#include "model/selector.h"
#include "model/view.h"

enum request_kind {
    REQUEST_BARRIER, /* finishes once everything before it is stored */
    REQUEST_STAGE,   /* these three are a struct submission */
    REQUEST_SUBMIT,
    REQUEST_DISCARD,
    REQUEST_CANCEL, /* from here to REQUEST_PRUNE they are a struct amendment */
    REQUEST_SUSPEND,
    REQUEST_CONTINUE,
    REQUEST_SIGNAL,
    REQUEST_REQUEUE,
    REQUEST_RETRY,
    REQUEST_HOLD,
    REQUEST_RELEASE,
    REQUEST_EDIT,
    REQUEST_PRUNE,
    REQUEST_LIST,
    REQUEST_SHOW,
    REQUEST_OUTPUT,
    REQUEST_LIST_OUTPUT, /* model/output_listing.h */
    REQUEST_FIND_UNIQUE, /* model/unique_query.h */
    REQUEST_COUNT,
    REQUEST_STUCK_SEARCH,
    REQUEST_SCHEDULE_ADD, /* the rest are in model/schedule.h */
    REQUEST_SCHEDULE_REMOVE,
    REQUEST_SCHEDULE_PAUSE,
    REQUEST_SCHEDULE_RESUME,
    REQUEST_SCHEDULE_RUN,
    REQUEST_SCHEDULE_SHOW,
    REQUEST_SCHEDULE_LIST,
    REQUEST_KIND_COUNT,
};

#define REQUEST_BIT(kind) (1U << (kind))

struct request {
    TAILQ_ENTRY(request) link;
    enum request_kind kind;
    uint32_t uid; /* of whoever asks */
    /* If set, called on the scheduler's thread once it is over. */
    void (*answered)(struct request *request);
    void *owner;
    bool is_paged;    /* it is answered after each step, and goes on only if it is sent again */
    bool is_optional; /* no client waits for it, so it fails if the daemon stops */
    struct problem problem;
    bool finished;
    bool durable;      /* it has taken effect, and a failing store no longer fails it */
    bool waits;        /* for a job to end, so its next step needs no round of its own */
    bool is_postponed; /* its user's turn in this round was over before its step */
};

TAILQ_HEAD(request_queue, request);

static inline bool request_is_over(const struct request *request)
{
    return request->finished || request->problem.kind != PROBLEM_NONE;
}

static inline bool request_changes_jobs(const struct request *request)
{
    return request->kind >= REQUEST_CANCEL && request->kind <= REQUEST_EDIT;
}

/* The numbers are stored. */
enum submission_form {
    FORM_SINGLE,
    FORM_ITEMS, /* entries is a string list of items */
    FORM_JOBS,  /* entries is the options of one job after another */
};

struct submission {
    struct request request;
    struct context context;
    struct bytes options; /* shared, without what the context holds */
    enum submission_form form;
    struct bytes entries; /* not staged yet */
    struct outline outline;
    struct input *input; /* until the scheduler takes it; may be NULL */
    bool takes_terminal, is_scheduled;
    struct bytes request_id, unique;
    int64_t max_fails;
    int64_t batch;               /* the store's name for the staged parts; 0 before the first */
    struct ranges closed_groups; /* whose `allow` leaves the caller out */

    struct range ids;
    bool existing;
};

/* Jobs that clients are still waiting for or reading. */
struct pins {
    struct ranges ids;
    ARRAY(struct selector) filters;
};

struct selection_count {
    int64_t jobs, cursor;
    bool is_complete;
};

/* Why a running job could not be steered. */
struct refusal {
    int64_t job; /* 0 for none */
    enum steering_outcome outcome;
};

/* The scheduler's part of an amendment, which it writes while the store has the rest. */
struct runner_answers {
    int64_t awaited, due_ms;
    int64_t unchanged, refused;
    struct refusal first_refusal;
};

struct cycle_check;

struct amendment {
    struct request request;
    struct selector selector;
    struct ranges closed_groups; /* whose `allow` leaves the caller out */
    bool awaits_ends;            /* of the running jobs that it cancels */

    /* For running jobs */
    int64_t signal;
    struct ranges unsteerable; /* those whose runners take no orders */
    struct runner_answers answers;
    struct refusal refusal; /* the first */

    /* Edit */
    struct bytes options;
    int64_t target_group;   /* 0: unchanged */
    struct outline outline; /* of its new dependencies */

    int64_t matched, changed;
    int64_t refused;      /* named jobs that could not be changed as asked */
    int64_t left_skipped; /* dependents that a retry could not queue again */

    /* The store's progress. */
    int64_t last_id; /* when it began; later jobs are not selected */
    size_t stage;
    int64_t cursor; /* the last id that this stage has dealt with */
    bool walked;
    uint32_t latest_owner;           /* of the job that it came to last */
    struct selection_count selected; /* the jobs that are to get new dependencies */
    struct selection_count moving;   /* those yet to move; once complete, their room is reserved */
    bool is_changing_waits;
    struct cycle_check *check;
    void (*free_check)(struct cycle_check *check);

    /* Prune */
    bool is_dry_run;
    int64_t ended_before_ms;
    int64_t keeps;        /* NEVER, or so many finished jobs of each user */
    int64_t next_uid;     /* whose jobs are to be counted next */
    int64_t most_matches; /* NEVER, or this many of those that ended first */
    int64_t schedule;     /* not 0: it prunes the excess of each schedule from this id on */
    int64_t passed_over;
    int64_t dependent; /* of the next job, up to which none is unfinished */
    struct pins pins;
    int64_t next_end_ms; /* no job that was too young ended before this */
};

enum listing_scope {
    LIST_USUAL,
    LIST_ALL,
    LIST_LATEST,
};

struct place;

struct listing {
    struct request request;
    struct selector selector;
    enum listing_scope scope;
    bool wants_commands; /* its views have only argv, item and context */
    int64_t limit;

    /* The store's progress. It first counts back to find where the listing begins. */
    bool bounded;
    int64_t cursor, counted;
    int64_t finished_from, queued_until; /* further bounds on ids; 0 for none */
    struct place *places;                /* allocated */

    ARRAY(struct job_view) page;
    int64_t omitted;
};

/* For REQUEST_SHOW and REQUEST_OUTPUT. */
struct inspection {
    struct request request;
    struct selector selector; /* of one id */
    struct job_view view;

    int32_t wanted_attempt; /* 0: the latest */
    int64_t offsets[STREAM_COUNT];
    bool wants_data; /* of the first pieces, from the offsets */
    bool wants_index;

    struct attempt_record attempt; /* output_bytes are what is kept */
    struct kept_stream kept[STREAM_COUNT];
    struct bytes data[STREAM_COUNT];
    int index; /* a descriptor; 0 or less for none */
};

/* Counts the selected jobs. Those up to `cursor` are counted as of the round that passed them. */
struct job_count {
    struct request request;
    struct selector selector;
    int64_t cursor;
    int64_t found[JOB_STATE_COUNT]; /* by this step */
    int64_t stranded_in;            /* a terminated group that holds an unfinished one */
    struct job_view view;           /* if the selector is one id */
};

/* Finds a selected job that can never end or, without `seeks_stuck`, one that can. A job is stuck
 * if it is so by the three fields below, or waits for one that is stuck. */
struct stuck_search {
    struct request request;
    struct selector selector;
    bool seeks_stuck;
    uint32_t stuck_phases;
    struct ranges stuck_jobs;
    struct ledger ledger; /* with only what is never given back */

    int64_t cursor;
    struct cycle_search cycles;
    int64_t found; /* 0 for none */
};

static inline struct submission *submission_of(struct request *request)
{
    return CONTAINER_OF(request, struct submission, request);
}

static inline struct amendment *amendment_of(struct request *request)
{
    return CONTAINER_OF(request, struct amendment, request);
}

/* What it tells running jobs, if anything. An edit does if it changes the time limit alone. */
struct steering amendment_steering(const struct amendment *amendment);
/* The phases of the jobs that it may change. */
uint32_t amendment_phases(const struct amendment *amendment);
/* Whether it changes a job that it selects. */
bool amendment_applies(const struct amendment *amendment, const struct job *job);
/* Whether it has selected a job and is yet to come to it. */
bool amendment_is_pending(const struct amendment *amendment, const struct job *job);
bool stuck_search_calls_stuck(const struct stuck_search *search, const struct job *job);

void stuck_search_free(struct stuck_search *search);
void submission_free(struct submission *submission);
void amendment_free(struct amendment *amendment);
void pins_free(struct pins *pins);
bool pins_hold(const struct pins *pins, const struct job_facts *job);
