#include "roster.h"
#include "promise_private.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void eg_roster_discard(const struct eg_roster *roster, struct eg_executor *const *children,
                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        eg_executor_shutdown(children[i]);
    for (size_t i = 0; i < count && roster->owns_children; i++)
        eg_executor_free(children[i]);
}

/* With room to grow, so that the tables which are kept take little more than the last. */
static struct eg_table *table_new(size_t size)
{
    struct eg_table *table;
    if (size > (PTRDIFF_MAX - sizeof *table) / sizeof *table->children / 2)
        return NULL;
    table = calloc(1, sizeof *table + 2 * size * sizeof *table->children);
    if (table)
        table->capacity = 2 * size;
    return table;
}

struct eg_table *eg_roster_make_room(struct eg_roster *roster, size_t size)
{
    struct eg_table *old = roster->table;
    if (old && size <= old->capacity && !(roster->counts_readers && old->has_retired_slots))
        return old;
    struct eg_table *table = table_new(size);
    if (!table)
        return NULL;
    if (old) {
        memcpy(table->children, old->children, old->living * sizeof *old->children);
        table->count = old->count;
        table->living = old->living;
        table->older = old;
        old->retired_in = roster->epoch;
    }
    roster->table = table;
    return table;
}

static bool note_retired(struct eg_roster *roster, struct eg_executor *const *children,
                         size_t count)
{
    struct eg_retired_child *retired =
        reallocarray(roster->retired, roster->retired_count + count, sizeof *retired);
    if (!retired)
        return false;
    roster->retired = retired;
    for (size_t i = 0; i < count; i++)
        retired[roster->retired_count++] = (struct eg_retired_child){children[i], roster->epoch};
    return true;
}

int eg_roster_retire(struct eg_roster *roster, size_t size)
{
    struct eg_table *table = roster->table;
    size_t count = table->count;
    if (roster->owns_children && !note_retired(roster, table->children + size, count - size))
        return -ENOMEM;
    table->count = table->living = size;
    table->has_retired_slots = true;
    roster->retirements++;
    while (count-- > size)
        eg_executor_shutdown(table->children[count]);
    return 0;
}

/* Two advances show that each half has been empty since. */
static bool is_out_of_reach(struct eg_roster *roster, uint64_t retired_in)
{
    while (roster->epoch < retired_in + 2 && roster->readers[(roster->epoch + 1) % 2] == 0)
        roster->epoch++;
    return roster->epoch >= retired_in + 2;
}

static void free_tables(struct eg_table *table)
{
    for (struct eg_table *older; table; table = older) {
        older = table->older;
        free(table);
    }
}

static void reap_tables(struct eg_roster *roster)
{
    struct eg_table *newer = roster->table;
    while (newer->older && !is_out_of_reach(roster, newer->older->retired_in))
        newer = newer->older;
    free_tables(newer->older);
    newer->older = NULL;
}

void eg_roster_reap(struct eg_roster *roster)
{
    if (!roster->counts_readers)
        return;
    reap_tables(roster);
    for (size_t i = roster->retired_count; i-- > 0;) {
        struct eg_retired_child retired = roster->retired[i];
        if (eg_promise_is_settled(retired.child->termination) &&
            is_out_of_reach(roster, retired.retired_in)) {
            roster->retired[i] = roster->retired[--roster->retired_count];
            eg_executor_free(retired.child);
        }
    }
}

void eg_roster_destroy(struct eg_roster *roster)
{
    struct eg_table *table = roster->table;
    if (table)
        eg_roster_discard(roster, table->children, table->living);
    for (size_t i = 0; i < roster->retired_count; i++)
        eg_executor_free(roster->retired[i].child);
    free(roster->retired);
    free_tables(table);
}
