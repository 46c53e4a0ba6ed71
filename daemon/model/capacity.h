/* The ledger: how much there is of everything that jobs need, and how much of it is taken. */
#pragma once

#include "common/memory.h"
#include "model/job.h"

/* In the order in which a lack is reported. Each has a row in `kinds`, in capacity.c. */
enum capacity_kind {
    CAPACITY_CHILD,     /* one child, for the jobs in its own run queue */
    CAPACITY_CHILDREN,  /* of a group */
    CAPACITY_RUNNING,   /* max_running */
    CAPACITY_PROCESSES, /* the jobs that the daemon's own limits have room for */
    CAPACITY_KINDS,
};

/* What a job or a hook takes while it runs. */
struct needs {
    int64_t group;
    int32_t child; /* negative for any, but for QUEUE_HOOKS */
    int64_t amounts[CAPACITY_KINDS];
};

struct ledger_row {
    int64_t group; /* 0 for a kind that all groups share */
    enum capacity_kind kind;
    int32_t child;
    int64_t limit, used;
    const char *cause; /* of the limit, for a kind whose lack needs explaining; lasts for ever */
};

/* Zeroed is empty, and has each kind's default limit. */
struct ledger {
    ARRAY(struct ledger_row) rows; /* sorted */
};

/* `group` is ignored for a kind that all groups share. */
struct ledger_row *ledger_set_limit(struct ledger *ledger, enum capacity_kind kind, int64_t group,
                                    int64_t limit);
/* With `times` -1 it gives them back. */
void ledger_book(struct ledger *ledger, const struct needs *needs, int64_t times);
void ledger_forget_group(struct ledger *ledger, int64_t group);
/* Replaces `copy`. */
void ledger_copy(struct ledger *copy, const struct ledger *ledger);
void ledger_free(struct ledger *ledger);

/* The row that these needs draw on for one kind. */
struct ledger_row ledger_row(const struct ledger *ledger, enum capacity_kind kind,
                             const struct needs *needs);
/* Of a kind that all groups share. */
int64_t ledger_used(const struct ledger *ledger, enum capacity_kind kind);
/* The first kind of which too little is left, or CAPACITY_KINDS. */
enum capacity_kind ledger_lack(const struct ledger *ledger, const struct needs *needs);
/* Whether more is taken than there is, as after a limit was lowered, of anything that they need. */
bool ledger_is_exceeded(const struct ledger *ledger, const struct needs *needs);

struct needs needs_of_job(const struct ledger *ledger, const struct job *job);
struct needs needs_of_hook(int64_t group);
/* What one child takes while it is busy, and the rest, which goes with the job. */
struct needs needs_of_child(int64_t group, int32_t child);
struct needs needs_besides_children(struct needs needs);

bool capacity_is_shared(enum capacity_kind kind);
/* Appends "waiting for ...". */
void capacity_describe_lack(enum capacity_kind kind, const struct needs *needs,
                            const struct ledger_row *row, struct bytes *text);
