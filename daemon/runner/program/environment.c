#include "runner/program/environment.h"

#include "common/hash.h"
#include "common/memory.h"

struct merger {
    char **entries;
    size_t count;
    uint32_t *places; /* a hash table by name: an index of `entries` plus 1, or 0 */
    size_t place_count;
};

static bool has_name(const char *entry, const char *name, size_t length)
{
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

static void merge_entry(struct merger *merger, const char *entry)
{
    size_t length = (size_t)(strchrnul(entry, '=') - entry);
    size_t slot = hash_bytes(entry, length) % merger->place_count;

    while (merger->places[slot] &&
           !has_name(merger->entries[merger->places[slot] - 1], entry, length))
        slot = (slot + 1) % merger->place_count;
    if (!merger->places[slot])
        merger->places[slot] = (uint32_t)++merger->count;
    merger->entries[merger->places[slot] - 1] = (char *)entry;
}

char **environment_merge(const struct bytes *first, const struct bytes *second, const char *last)
{
    size_t most = strings_count(first) + strings_count(second) + 2;
    AUTO_FREE uint32_t *places = xalloc(2 * most * sizeof(*places));
    struct merger merger = {
        .entries = xalloc(most * sizeof(char *)),
        .places = places,
        .place_count = 2 * most,
    };

    STRINGS_FOREACH(entry, first)
        merge_entry(&merger, entry);
    STRINGS_FOREACH(entry, second)
        merge_entry(&merger, entry);
    if (last)
        merge_entry(&merger, last);
    return merger.entries;
}

const char *environment_find(char *const *environment, const char *name)
{
    size_t length = strlen(name);

    for (; *environment; environment++)
        if (has_name(*environment, name, length))
            return *environment + length + 1;
    return NULL;
}
