#include "model/capacity.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"

enum scope {
    OF_CHILD,
    OF_GROUP,
    OF_DAEMON,
};

static void describe_child(const struct needs *needs, const struct ledger_row *row,
                           struct bytes *text)
{
    (void)row;
    bytes_format(text, "waiting for child %" PRId32, needs->child);
}

static void describe_children(const struct needs *needs, const struct ledger_row *row,
                              struct bytes *text)
{
    int64_t wanted = needs->amounts[CAPACITY_CHILDREN];

    if (wanted == 1)
        bytes_add_text(text, "waiting for a free child");
    else
        bytes_format(text, "waiting for %" PRId64 " free children (%" PRId64 " now)", wanted,
                     MAX(row->limit - row->used, 0));
}

static void describe_running(const struct needs *needs, const struct ledger_row *row,
                             struct bytes *text)
{
    (void)needs;
    bytes_format(text, "waiting, as the daemon is at max_running (%" PRId64 ")", row->limit);
}

static void describe_cause(const struct needs *needs, const struct ledger_row *row,
                           struct bytes *text)
{
    (void)needs;
    bytes_format(text, "waiting, as %s", row->cause);
}

static const struct kind {
    enum scope scope;
    int64_t default_limit;
    void (*describe_lack)(const struct needs *, const struct ledger_row *, struct bytes *);
} kinds[CAPACITY_KINDS] = {
    [CAPACITY_CHILD] = {OF_CHILD, 1, describe_child},
    [CAPACITY_CHILDREN] = {OF_GROUP, NEVER, describe_children},
    [CAPACITY_RUNNING] = {OF_DAEMON, NEVER, describe_running},
    [CAPACITY_PROCESSES] = {OF_DAEMON, NEVER, describe_cause},
};

static struct ledger_row unused_row(enum capacity_kind kind, int64_t group, int32_t child)
{
    enum scope scope = kinds[kind].scope;

    return (struct ledger_row){scope == OF_DAEMON ? 0 : group, kind, scope == OF_CHILD ? child : 0,
                               .limit = kinds[kind].default_limit};
}

static int64_t compare(const struct ledger_row *one, const struct ledger_row *other)
{
    return one->group != other->group ? one->group - other->group
           : one->kind != other->kind ? (int64_t)one->kind - other->kind
                                      : one->child - other->child;
}

/* Gives the row's place, or where it belongs. */
static bool find(const struct ledger *ledger, const struct ledger_row *key, size_t *place)
{
    size_t high = ledger->rows.count;

    for (*place = 0; *place < high;) {
        size_t middle = (*place + high) / 2;

        if (compare(&ledger->rows.items[middle], key) < 0)
            *place = middle + 1;
        else
            high = middle;
    }
    return *place < ledger->rows.count && compare(&ledger->rows.items[*place], key) == 0;
}

static struct ledger_row *find_or_add(struct ledger *ledger, struct ledger_row key)
{
    size_t place;

    if (!find(ledger, &key, &place)) {
        struct ledger_row *row = ARRAY_ADD(ledger->rows);

        for (; row > ledger->rows.items + place; row--)
            *row = row[-1];
        *row = key;
    }
    return &ledger->rows.items[place];
}

struct ledger_row *ledger_set_limit(struct ledger *ledger, enum capacity_kind kind, int64_t group,
                                    int64_t limit)
{
    struct ledger_row *row = find_or_add(ledger, unused_row(kind, group, 0));

    row->limit = limit;
    return row;
}

void ledger_book(struct ledger *ledger, const struct needs *needs, int64_t times)
{
    for (enum capacity_kind kind = 0; kind < CAPACITY_KINDS; kind++)
        if (times && needs->amounts[kind])
            find_or_add(ledger, unused_row(kind, needs->group, needs->child))->used +=
                times * needs->amounts[kind];
}

void ledger_forget_group(struct ledger *ledger, int64_t group)
{
    size_t kept = 0;

    ARRAY_FOREACH(row, ledger->rows)
        if (row->group != group)
            ledger->rows.items[kept++] = *row;
    ledger->rows.count = kept;
}

void ledger_copy(struct ledger *copy, const struct ledger *ledger)
{
    copy->rows.count = 0;
    ARRAY_FOREACH(row, ledger->rows)
        *ARRAY_ADD(copy->rows) = *row;
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->rows.items);
    *ledger = (struct ledger){0};
}

struct ledger_row ledger_row(const struct ledger *ledger, enum capacity_kind kind,
                             const struct needs *needs)
{
    struct ledger_row key = unused_row(kind, needs->group, needs->child);
    size_t place;

    return find(ledger, &key, &place) ? ledger->rows.items[place] : key;
}

int64_t ledger_used(const struct ledger *ledger, enum capacity_kind kind)
{
    return ledger_row(ledger, kind, &(struct needs){0}).used;
}

/* The first kind that would be exceeded if they were booked so many times more. */
static enum capacity_kind first_exceeded(const struct ledger *ledger, const struct needs *needs,
                                         int64_t times)
{
    for (enum capacity_kind kind = 0; kind < CAPACITY_KINDS; kind++) {
        if (!needs->amounts[kind])
            continue;
        struct ledger_row row = ledger_row(ledger, kind, needs);

        if (row.used + times * needs->amounts[kind] > row.limit)
            return kind;
    }
    return CAPACITY_KINDS;
}

enum capacity_kind ledger_lack(const struct ledger *ledger, const struct needs *needs)
{
    return first_exceeded(ledger, needs, 1);
}

bool ledger_is_exceeded(const struct ledger *ledger, const struct needs *needs)
{
    return first_exceeded(ledger, needs, 0) != CAPACITY_KINDS;
}

/* A job that a resize or a new chooser has left too big takes what there is. */
struct needs needs_of_job(const struct ledger *ledger, const struct job *job)
{
    struct needs needs = {
        job->group, job->queue, {[CAPACITY_RUNNING] = 1, [CAPACITY_PROCESSES] = 1}};
    int64_t most = job->queue >= 0 ? 1 : ledger_row(ledger, CAPACITY_CHILDREN, &needs).limit;

    needs.amounts[CAPACITY_CHILD] = job->queue >= 0;
    needs.amounts[CAPACITY_CHILDREN] = MAX(MIN(job->slots, most), 1);
    return needs;
}

struct needs needs_of_hook(int64_t group)
{
    return needs_of_child(group, QUEUE_HOOKS);
}

struct needs needs_of_child(int64_t group, int32_t child)
{
    return (struct needs){group, child, {[CAPACITY_CHILD] = 1, [CAPACITY_CHILDREN] = child >= 0}};
}

struct needs needs_besides_children(struct needs needs)
{
    needs.amounts[CAPACITY_CHILD] = needs.amounts[CAPACITY_CHILDREN] = 0;
    return needs;
}

bool capacity_is_shared(enum capacity_kind kind)
{
    return kinds[kind].scope == OF_DAEMON;
}

void capacity_describe_lack(enum capacity_kind kind, const struct needs *needs,
                            const struct ledger_row *row, struct bytes *text)
{
    kinds[kind].describe_lack(needs, row, text);
}
