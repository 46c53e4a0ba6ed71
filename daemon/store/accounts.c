#include "store/accounts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "store/groups.h"

struct account *accounts_find(const struct store *store, int64_t id)
{
    return id >= 0 && (size_t)id < store->accounts.count ? store->accounts.items[id] : NULL;
}

/* Ids are given out in order, from 0, and no account is ever deleted. */
static struct account *add(struct store *store, struct stored_group *group, uint32_t uid)
{
    struct account *account = xalloc(sizeof(*account));
    struct account **place = ARRAY_ADD(group->accounts);

    *account = (struct account){.id = (int64_t)store->accounts.count, .group = group, .uid = uid};
    *ARRAY_ADD(store->accounts) = account;
    for (; place > group->accounts.items && place[-1]->uid > uid; place--)
        *place = place[-1];
    *place = account;
    return account;
}

struct account *accounts_of(struct store *store, struct stored_group *group, uint32_t uid)
{
    ARRAY_FOREACH(account, group->accounts)
        if ((*account)->uid == uid)
            return *account;
    struct account *account = add(store, group, uid);
    sql_run(&store->sql, "INSERT INTO accounts VALUES (?, ?, ?)", INT(account->id), INT(group->id),
            INT(uid));
    return account;
}

static void load_tallies(struct store *store)
{
    AUTO_ROWS struct rows rows = sql_query(&store->sql, "SELECT account, phase, jobs FROM tallies");

    while (rows_next(&rows)) {
        struct account *account = accounts_find(store, rows_integer(&rows));
        int64_t phase = rows_integer(&rows);

        if (!account || phase < 0 || phase >= PHASE_COUNT)
            sql_fail_damaged(&store->sql, "a count belongs to nothing");
        else
            account->jobs[phase] = account->saved[phase] = rows_integer(&rows);
    }
}

void accounts_load(struct store *store)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT id, grp, uid FROM accounts ORDER BY id");

    while (rows_next(&rows)) {
        int64_t id = rows_integer(&rows);
        struct stored_group *group = groups_find(store, rows_integer(&rows));

        if (!group || (size_t)id != store->accounts.count)
            sql_fail_damaged(&store->sql, "a group or an account is missing");
        else
            add(store, group, (uint32_t)rows_integer(&rows));
    }
    load_tallies(store);
    STORED_GROUPS_FOREACH(group, store)
        group->counts_changed = true;
}

void accounts_unload(struct store *store)
{
    ARRAY_FOREACH(account, store->accounts)
        free(*account);
    store->accounts.count = 0;
}

static void save_account(struct store *store, struct account *account, struct tally *tally)
{
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (account->jobs[phase] != account->saved[phase])
            sql_run(&store->sql, "REPLACE INTO tallies VALUES (?, ?, ?)", INT(account->id),
                    INT(phase), INT(account->jobs[phase]));
        account->saved[phase] = account->jobs[phase];
        tally->jobs[phase] += account->jobs[phase];
    }
}

void accounts_save(struct store *store, struct round *round)
{
    STORED_GROUPS_FOREACH(group, store) {
        if (!group->counts_changed)
            continue;
        struct tally *tally = ARRAY_ADD(round->tallies);
        *tally = (struct tally){
            .group = group->id,
            .hooks = group->hooks,
            .top_priority = group->top_priority,
        };
        ARRAY_FOREACH(account, group->accounts)
            save_account(store, *account, tally);
        group->counts_changed = false;
        group->top_priority = INT64_MIN;
    }
}

void accounts_count(struct account *account, enum phase phase, int64_t change)
{
    account->jobs[phase] += change;
    account->group->counts_changed = true;
}

bool accounts_selected(const struct account *account, const struct selector *selector)
{
    return (!selector->group || selector->group == account->group->id) &&
           (selector->uid == EVERY_USER || selector->uid == account->uid);
}

int64_t accounts_sum(const struct store *store, const struct selector *selector, uint32_t phases)
{
    int64_t sum = 0;

    ARRAY_FOREACH(account, store->accounts)
        if (accounts_selected(*account, selector))
            sum += phases_sum((*account)->jobs, phases);
    return sum;
}

bool accounts_check_group_room(const struct stored_group *group, int64_t more,
                               struct problem *problem)
{
    ARRAY_FOREACH(account, group->accounts)
        more += phases_sum((*account)->jobs, PHASES_QUEUED);
    return more <= group->settings.max_queued ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "the queue of group '%s' is full: its max_queued is %" PRId64,
                       group->name.data, group->settings.max_queued);
}

bool accounts_check_user_room(const struct store *store, uint32_t uid, int64_t more,
                              struct problem *problem)
{
    const struct selector own = selector_of_user(uid);

    return accounts_sum(store, &own, PHASES_QUEUED) + more <= store->round->max_queued_per_user ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "your queue is full: max_queued_per_user is %" PRId64,
                       store->round->max_queued_per_user);
}
