/* A group's children, which any thread reads without a lock while one thread changes them.
 *
 * Usually readers need nothing more than atomic loads: the children are a pool's, and they and the
 * tables last as long as the group. But a factory's children are destroyed after they retire, and a
 * chooser that reads the table needs one that does not change. In those groups a slot is written
 * once, readers count themselves in and out, and what was retired is freed only when all who could
 * have seen it have left. Nobody waits for that. */
#pragma once

#include <stdatomic.h>

#include <execgroup/executor.h>

struct eg_table {
    /* The children in the group. */
    atomic_size_t count;
    /* Those that are not retired: in a sharing group, the spare ones too. */
    atomic_size_t living;
    bool has_retired_slots;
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

/* Starts zeroed, but for the two flags. */
struct eg_roster {
    _Atomic(struct eg_table *) table;
    bool counts_readers;
    /* They are a factory's. This needs `counts_readers`. */
    bool owns_children;
    /* Advances after children leave the table, and before they are shut down. */
    atomic_size_t retirements;

    /* Readers count in the epoch's half. It advances only when the other half is empty. */
    _Atomic uint64_t epoch;
    atomic_size_t readers[2];
    /* Only children that it owns. */
    struct eg_retired_child *retired;
    atomic_size_t retired_count;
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
    if (roster->counts_readers) {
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

static inline struct eg_executor *eg_table_child(const struct eg_table *table, size_t index)
{
    return __atomic_load_n(&table->children[index], __ATOMIC_ACQUIRE);
}

/* The rest is for one thread at a time. */

static inline void eg_table_set_child(struct eg_table *table, size_t index,
                                      struct eg_executor *child)
{
    __atomic_store_n(&table->children[index], child, __ATOMIC_RELEASE);
}

/* The living children, with slots to write after them up to `size`. NULL if there is no memory. */
struct eg_table *eg_roster_make_room(struct eg_roster *roster, size_t size);
/* Takes the children from `size` on out of the table, and shuts them down. */
int eg_roster_retire(struct eg_roster *roster, size_t size);
/* Shuts down children that never entered the group, and awaits and destroys those it owns. */
void eg_roster_discard(const struct eg_roster *roster, struct eg_executor *const *children,
                       size_t count);
/* Frees what is retired, has terminated and cannot be in use. */
void eg_roster_reap(struct eg_roster *roster);
void eg_roster_destroy(struct eg_roster *roster);
