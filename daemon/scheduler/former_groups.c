#include "scheduler/former_groups.h"

#include <stdlib.h>
#include <uthash.h>

#include "common/memory.h"

struct former_group {
    UT_hash_handle hh;
    int64_t id;
    char name[];
};

void former_groups_add(struct former_group **table, const char *name, int64_t id)
{
    struct former_group *entry = xalloc(sizeof(*entry) + strlen(name) + 1);

    former_groups_take(table, name);
    entry->id = id;
    memcpy(entry->name, name, strlen(name) + 1);
    HASH_ADD_STR(*table, name, entry);
}

int64_t former_groups_take(struct former_group **table, const char *name)
{
    struct former_group *entry;

    HASH_FIND_STR(*table, name, entry);
    if (!entry)
        return 0;
    int64_t id = entry->id;
    HASH_DEL(*table, entry);
    free(entry);
    return id;
}

void former_groups_forget(struct former_group **table, int64_t id)
{
    const struct former_group *entry = *table;

    while (entry && entry->id != id)
        entry = entry->hh.next;
    if (entry)
        former_groups_take(table, entry->name);
}

void former_groups_free(struct former_group **table)
{
    struct former_group *entry = *table;

    HASH_CLEAR(hh, *table);
    for (struct former_group *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
}
