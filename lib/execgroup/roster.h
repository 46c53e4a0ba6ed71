/* A group's children, which any thread reads without a lock while one thread changes them.
 *
 * A slot of a table is written once, so a reader never sees it change. The library's own children,
 * and their tables, last as long as the group: readers need nothing more. A factory's children are
 * destroyed after they retire, so readers count themselves in and out, and what was retired is
 * freed only when all who could have seen it have left. Nobody waits for that. */
#pragma once

#include <stdatomic.h>

#include <execgroup/executor.h>

struct eg_table {
    /* The children in the group. */
    atomic_size_t count;
    /* The slots that were ever written. */
    atomic_size_t filled;
    size_t capacity;
    /* The table that this one replaced, if it is not freed yet. */
    struct eg_table *older;
    uint64_t retired_in;
    struct eg_executor *children[];
};

struct eg_retired_child {
    struct eg_executor *child;
    uint64_t retired_in;
};

/* Starts zeroed, but for `keeps_children`. */
struct eg_roster {
    _Atomic(struct eg_table *) table;
    bool keeps_children;

    /* Readers count in the epoch's half. It advances only when the other half is empty. */
    _Atomic uint64_t epoch;
    atomic_size_t readers[2];
    struct eg_retired_child *retired;
    atomic_size_t retired_count;
    /* Advances after children leave the table, and before they are shut down. */
    atomic_size_t retirements;
};

/* The table and its children stay valid until eg_roster_leave(). */
struct eg_reader {
    struct eg_table *table;
    atomic_size_t *count;
};

#define EG_READER __attribute__((cleanup(eg_roster_leave))) const struct eg_reader

static inline struct eg_reader eg_roster_enter(const struct eg_roster *roster)
{
    atomic_size_t *count = NULL;
    if (!roster->keeps_children) {
        count = (atomic_size_t *)&roster->readers[roster->epoch % 2];
        ++*count;
    }
    return (struct eg_reader){roster->table, count};
}

static inline void eg_roster_leave(const struct eg_reader *reader)
{
    if (reader->count)
        --*reader->count;
}

/* How many of the table's children take tasks: those in the group, and any that are kept. */
static inline size_t eg_roster_living(const struct eg_roster *roster, const struct eg_table *table)
{
    return roster->keeps_children ? table->filled : table->count;
}

/* The rest is for one thread at a time. */

/* The living children, with unwritten slots after them up to `size`. NULL if there is no memory. */
struct eg_table *eg_roster_make_room(struct eg_roster *roster, size_t size);
/* Takes the children from `size` on out of a roster that does not keep them, and shuts them down.
 */
int eg_roster_retire(struct eg_roster *roster, size_t size);
/* Frees what is retired, has terminated and cannot be in use. */
void eg_roster_reap(struct eg_roster *roster);
void eg_roster_destroy(struct eg_roster *roster);

/* Shuts them all down, so that they drain side by side, then awaits and destroys each. */
void eg_children_destroy(struct eg_executor **children, size_t count);
