#include "api/names.h"

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <uthash.h>

#include "common/memory.h"
#include "common/text.h"

/* The key is a name that was resolved, or # and a uid that was named. */
struct names {
    UT_hash_handle hh;
    uint32_t id;
    char *key, *name;
};

void names_forget(struct names **names)
{
    struct names *entry = *names;

    HASH_CLEAR(hh, *names);
    for (struct names *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry->key);
        free(entry->name);
        free(entry);
    }
}

static struct names *find(struct names *names, const char *key)
{
    struct names *entry;

    HASH_FIND_STR(names, key, entry);
    return entry;
}

static struct names *remember(struct names **names, const char *key, uint32_t id, const char *name)
{
    struct names *entry = xalloc(sizeof(*entry));

    *entry = (struct names){.id = id, .key = xstrdup(key), .name = xstrdup(name)};
    HASH_ADD_KEYPTR(hh, *names, entry->key, strlen(key), entry);
    return entry;
}

const char *names_of_user(struct names **names, uint32_t uid)
{
    char key[16];

    snprintf(key, sizeof(key), "#%" PRIu32, uid);
    const struct names *entry = find(*names, key);
    if (entry)
        return entry->name;
    const struct passwd *user = getpwuid(uid);
    bool has_name = user && text_is_utf8(user->pw_name, strlen(user->pw_name));
    return remember(names, key, uid, has_name ? user->pw_name : key + 1)->name;
}

bool names_resolve(struct names **names, const char *name, uint32_t *id, struct problem *problem)
{
    bool is_group = name[0] == '@';
    const struct names *entry = find(*names, name);
    int64_t number;

    if (text_to_integer(name + is_group, 0, UINT32_MAX - 1, &number)) {
        *id = (uint32_t)number;
        return true;
    }
    const struct group *group = !entry && is_group ? getgrnam(name + 1) : NULL;
    const struct passwd *user = !entry && !is_group ? getpwnam(name) : NULL;
    if (group || user)
        entry = remember(names, name, group ? group->gr_gid : user->pw_uid, NULL);
    if (!entry)
        return problem_set(problem, PROBLEM_INVALID, "this system has no %s '%.100s'",
                           is_group ? "user group" : "user", name + is_group);
    *id = entry->id;
    return true;
}

bool names_resolve_group(struct names **names, const char *name, uint32_t *gid,
                         struct problem *problem)
{
    AUTO_FREE char *marked = xformat("@%s", name);

    return names_resolve(names, marked, gid, problem);
}

bool names_check_list(struct names **names, const struct bytes *list, struct problem *problem)
{
    uint32_t id;

    STRINGS_FOREACH(name, list)
        if (!names_resolve(names, name, &id, problem))
            return problem_set(problem, PROBLEM_INVALID, "allow: %s", problem->message);
    return true;
}

bool names_list_includes(struct names **names, const struct bytes *list,
                         const struct identity *identity)
{
    struct problem unused;
    uint32_t id = 0;

    STRINGS_FOREACH(name, list)
        if (names_resolve(names, name, &id, &unused) &&
            (name[0] == '@' ? identity_is_in_group(identity, id) : identity->uid == id))
            return true;
    return false;
}
