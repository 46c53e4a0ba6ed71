#include "api/user_names.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <uthash.h>

#include "common/memory.h"
#include "common/text.h"

#define ENTRY_BYTES_MAX (64 << 20) /* of a group with all its members */

/* The key is the name of a user, @ and that of a group, or the number of a user. */
struct user_names {
    UT_hash_handle hh;
    char *key;
    bool is_known;
    bool has_failed; /* the name service gave an error instead of an answer */
    uint32_t id;
    char *name;           /* for a number */
    uint32_t primary_gid; /* of a user; not merged */
};

void user_names_forget(struct user_names **names)
{
    struct user_names *entry = *names;

    HASH_CLEAR(hh, *names);
    for (struct user_names *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry->key);
        free(entry->name);
        free(entry);
    }
}

static struct user_names *find(struct user_names *names, const char *key)
{
    struct user_names *entry;

    HASH_FIND_STR(names, key, entry);
    return entry;
}

static struct user_names *entry_for(struct user_names **names, const char *key)
{
    struct user_names *entry = find(*names, key);

    if (entry)
        return entry;
    entry = xalloc(sizeof(*entry));
    entry->key = xstrdup(key);
    HASH_ADD_KEYPTR(hh, *names, entry->key, strlen(key), entry);
    return entry;
}

static bool read_number(const char *name, uint32_t *id)
{
    int64_t number;

    if (!text_to_integer(name + (name[0] == '@'), 0, UINT32_MAX - 1, &number))
        return false;
    *id = (uint32_t)number;
    return true;
}

static int ask_with_buffer(struct user_names *entry, char *buffer, size_t size)
{
    struct passwd user_entry, *user = NULL;
    struct group group_entry, *group = NULL;
    uint32_t uid;
    int error =
        entry->key[0] == '@' ? getgrnam_r(entry->key + 1, &group_entry, buffer, size, &group)
        : read_number(entry->key, &uid) ? getpwuid_r(uid, &user_entry, buffer, size, &user)
                                        : getpwnam_r(entry->key, &user_entry, buffer, size, &user);

    entry->is_known = user || group;
    entry->id = user ? user->pw_uid : group ? group->gr_gid : 0;
    entry->primary_gid = user ? user->pw_gid : 0;
    if (user && text_is_utf8(user->pw_name, strlen(user->pw_name)))
        entry->name = xstrdup(user->pw_name);
    return error;
}

static const struct user_names *ask(struct user_names **names, const char *key)
{
    struct user_names *entry = find(*names, key);
    int error = ERANGE;

    if (entry)
        return entry;
    entry = entry_for(names, key);
    for (size_t size = 4096; error == ERANGE && size <= ENTRY_BYTES_MAX; size *= 4) {
        AUTO_FREE char *buffer = xalloc(size);

        error = ask_with_buffer(entry, buffer, size);
    }
    entry->has_failed = error != 0 && error != ENOENT;
    return entry;
}

void user_names_ask_user(struct user_names **names, uint32_t uid)
{
    AUTO_FREE char *key = xformat("%" PRIu32, uid);

    ask(names, key);
}

static void ask_groups(const char *name, gid_t primary, struct bytes *groups)
{
    int count = 64, room;

    do {
        room = count;
        bytes_clear(groups);
        bytes_extend(groups, (size_t)room * sizeof(gid_t));
    } while (getgrouplist(name, primary, (void *)groups->data, &count) < 0 && count > room);
    groups->size = (size_t)count * sizeof(gid_t);
}

void user_names_describe_user(uint32_t uid, struct system_user *user)
{
    AUTO_FREE char *key = xformat("%" PRIu32, uid);
    struct user_names *names = NULL;
    const struct user_names *entry = ask(&names, key);

    user->was_looked_up = !entry->has_failed;
    if (entry->name) {
        bytes_add_text(&user->name, entry->name);
        ask_groups(entry->name, entry->primary_gid, &user->groups);
    }
    user_names_forget(&names);
}

void user_names_ask_list(struct user_names **names, const struct bytes *list)
{
    uint32_t id;

    STRINGS_FOREACH(name, list)
        if (!read_number(name, &id))
            ask(names, name);
}

void user_names_merge(struct user_names **names, const struct user_names *answers)
{
    for (const struct user_names *answer = answers; answer; answer = answer->hh.next) {
        struct user_names *entry = entry_for(names, answer->key);

        if (answer->has_failed)
            continue;
        free(entry->name);
        entry->name = xstrdup(answer->name);
        entry->id = answer->id;
        entry->is_known = answer->is_known;
    }
}

bool user_names_has_user(struct user_names *names, uint32_t uid)
{
    char key[16];

    snprintf(key, sizeof(key), "%" PRIu32, uid);
    return find(names, key) != NULL;
}

void user_names_list_users(const struct user_names *names, struct ranges *uids)
{
    uint32_t uid;

    for (const struct user_names *entry = names; entry; entry = entry->hh.next)
        if (read_number(entry->key, &uid))
            ranges_add(uids, uid, uid);
}

const char *user_names_of_user(struct user_names **names, uint32_t uid)
{
    char key[16];

    snprintf(key, sizeof(key), "%" PRIu32, uid);
    const struct user_names *entry = entry_for(names, key);
    return entry->name ? entry->name : entry->key;
}

bool user_names_recall(struct user_names *names, const char *name, uint32_t *id)
{
    if (read_number(name, id))
        return true;
    const struct user_names *entry = find(names, name);
    if (entry)
        *id = entry->id;
    return entry && entry->is_known;
}

bool user_names_resolve(struct user_names **names, const char *name, uint32_t *id,
                        struct problem *problem)
{
    bool is_group = name[0] == '@';

    if (!read_number(name, id))
        ask(names, name);
    return user_names_recall(*names, name, id) ||
           problem_set(problem, PROBLEM_INVALID, "this system has no %s '%.100s'",
                       is_group ? "user group" : "user", name + is_group);
}

bool user_names_resolve_group(struct user_names **names, const char *name, uint32_t *gid,
                              struct problem *problem)
{
    AUTO_FREE char *marked = xformat("@%s", name);

    return user_names_resolve(names, marked, gid, problem);
}

bool user_names_check_list(struct user_names **names, const struct bytes *list,
                           struct problem *problem)
{
    uint32_t id;

    STRINGS_FOREACH(name, list)
        if (!user_names_resolve(names, name, &id, problem))
            return problem_set(problem, PROBLEM_INVALID, "allow: %s", problem->message);
    return true;
}

bool user_names_list_includes(struct user_names **names, const struct bytes *list,
                              const struct identity *identity)
{
    uint32_t id = 0;

    STRINGS_FOREACH(name, list)
        if (user_names_recall(*names, name, &id) &&
            (name[0] == '@' ? identity_is_in_group(identity, id) : identity->uid == id))
            return true;
    return false;
}
