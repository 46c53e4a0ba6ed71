/* What clients ask of the store. A request takes one step in each round that carries it; its owner
 * sends it again until it is finished, so long work never holds up the rest. */
#pragma once

#include <sys/queue.h>

#include "common/problem.h"
#include "core/plan.h"
#include "core/selector.h"
#include "core/view.h"

enum request_kind {
    REQUEST_BARRIER, /* finishes once everything before it is stored */
    REQUEST_STAGE,   /* these three are a struct submission */
    REQUEST_SUBMIT,
    REQUEST_DISCARD,
    REQUEST_CANCEL, /* these six are a struct amendment */
    REQUEST_RETRY,
    REQUEST_HOLD,
    REQUEST_RELEASE,
    REQUEST_EDIT,
    REQUEST_PRUNE,
    REQUEST_LIST,
    REQUEST_SHOW,
    REQUEST_OUTPUT,
    REQUEST_CENSUS,
    REQUEST_KIND_COUNT,
};

struct request {
    TAILQ_ENTRY(request) link;
    enum request_kind kind;
    uint32_t uid; /* of whoever asks */
    /* Called on the scheduler's thread after each step. */
    void (*stepped)(struct request *request);
    struct problem problem;
    bool finished;
    bool durable; /* it has taken effect, and a failing store no longer fails it */
};

TAILQ_HEAD(request_queue, request);

static inline bool request_is_over(const struct request *request)
{
    return request->finished || request->problem.kind != PROBLEM_NONE;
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
    struct plan plan;
    struct bytes request_id, unique;
    int64_t max_fails;
    int64_t batch;          /* the store's name for the staged parts; 0 before the first */
    struct problem refusal; /* applies unless it repeats an accepted submission */

    struct range ids;
    bool existing;
};

/* Jobs that clients are still waiting for or reading. */
struct pins {
    struct ranges ids;
    ARRAY(struct selector) filters;
};

struct amendment {
    struct request request;
    struct selector selector;
    int64_t cursor; /* the last id that was dealt with */
    bool walked;
    int64_t matched, changed;

    /* Retry */
    struct ranges closed_groups; /* whose `allow` leaves the caller out */

    /* Edit */
    struct bytes options;
    int64_t target_group; /* 0: unchanged */
    int64_t last;         /* what `last` means in its dependencies */
    int64_t next_id;      /* where their ranges stop; 0 until they are checked */

    /* Prune */
    int64_t ended_before_ms;
    int64_t most_matches; /* NEVER, or this many of those that ended first */
    int64_t passed_over;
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
    bool wants_descriptors;

    struct attempt_record attempt; /* output_bytes are the sizes of the files */
    int descriptors[STREAM_COUNT]; /* -1 for none */
    struct bytes data[STREAM_COUNT];
};

/* Counts the selected jobs. Those up to `cursor` are counted as of the round that passed them. */
struct census {
    struct request request;
    struct selector selector;
    int64_t cursor;
    int64_t found[JOB_STATE_COUNT]; /* by this step */
    int64_t stranded_in;            /* a terminated group that holds an unfinished one */
    struct job_view view;           /* if the selector is one id */
};

void submission_free(struct submission *submission);
void amendment_free(struct amendment *amendment);
void pins_free(struct pins *pins);
bool pins_hold(const struct pins *pins, const struct job_facts *job);
