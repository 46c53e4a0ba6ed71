/* The ledger: how much there is of everything that jobs need, and how much of it is taken. */
#pragma once

#include "common/memory.h"
#include "model/job.h"
#include "model/needs.h"

struct ledger_row {
    int64_t group; /* 0 for a kind that all groups share */
    enum capacity_kind kind;
    int32_t key; /* as in a need */
    int64_t limit, used;
    /* Why the limit is so low; a text that lasts for ever, or NULL. A GPU that has one is there,
     * though its limit is 0. */
    const char *cause;
    bool is_remote;                     /* of a group's children: their jobs run elsewhere */
    char name[RESOURCE_NAME_BYTES + 1]; /* of a GPU or a named resource */
};

/* Zeroed is empty, and has each kind's default limit. */
struct ledger {
    ARRAY(struct ledger_row) rows; /* sorted */
    bool gpus_are_unknown;         /* the driver has yet to say which there are */
};

/* `group` is ignored for a kind that all groups share. The row is valid until the next change. */
struct ledger_row *ledger_set_limit(struct ledger *ledger, enum capacity_kind kind, int64_t group,
                                    int64_t limit);
struct ledger_row *ledger_set_named_limit(struct ledger *ledger, enum capacity_kind kind,
                                          const char *name, int64_t limit);
/* Leaves none of a kind that has names. What is booked stays so. */
void ledger_clear_limits(struct ledger *ledger, enum capacity_kind kind);
/* With `times` -1 it gives them back. GPUs must be placed. */
void ledger_book(struct ledger *ledger, const struct needs *needs, int64_t times);
void ledger_forget_group(struct ledger *ledger, int64_t group);
/* Replaces `copy`. */
void ledger_copy(struct ledger *copy, const struct ledger *ledger);
/* The same with nothing booked, and without the limits that have a passing cause. */
void ledger_copy_idle(struct ledger *copy, const struct ledger *ledger);
void ledger_free(struct ledger *ledger);

struct ledger_row ledger_row(const struct ledger *ledger, int64_t group, struct capacity_need need);
/* Of a kind that all groups share. */
int64_t ledger_used(const struct ledger *ledger, enum capacity_kind kind);
int64_t ledger_gpu_count(const struct ledger *ledger);

/* The CAPACITY_BIT of each kind of which too little is left. */
uint32_t ledger_lacks(const struct ledger *ledger, const struct needs *needs);
/* Whether more is taken than there is, as after a limit was lowered, of anything that they need. */
bool ledger_is_exceeded(const struct ledger *ledger, const struct needs *needs);
/* Picks the devices for its GPUs: for a share, the fullest that has room. False if too few have. */
bool ledger_place(const struct ledger *ledger, struct needs *needs);
/* The part of the needs of which too little is left. */
struct needs ledger_lacking(const struct ledger *ledger, const struct needs *needs);
/* Whether the resources would fit if no job ran and, with `ever`, no GPU were passed over. */
bool ledger_could_fit(const struct ledger *ledger, const struct needs *needs, bool ever);
/* The largest part of the machine's cores, memory or GPUs that they hold. A child counts as a core.
 */
double ledger_share(const struct ledger *ledger, const struct needs *needs);

bool ledger_is_remote(const struct ledger *ledger, int64_t group);
/* The job of a remote group books no resources. */
struct needs needs_of_job(const struct ledger *ledger, const struct job *job);
