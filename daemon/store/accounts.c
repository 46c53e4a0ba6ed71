#include "store/accounts.h"

#include "store/claimed.h"
#include "store/groups.h"

#define UNMADE_ROW (-1) /* in place of a phase */

struct account *accounts_find(const struct store *store, int64_t id)
{
    return (uint64_t)id < store->accounts_by_id.count ? store->accounts_by_id.items[id] : NULL;
}

static struct user_count *user_count_of(struct store *store, uint32_t uid)
{
    struct user_count *user;

    HASH_FIND(hh, store->users, &uid, sizeof(uid), user);
    if (!user) {
        user = xalloc(sizeof(*user));
        user->uid = uid;
        HASH_ADD(hh, store->users, uid, sizeof(uid), user);
    }
    return user;
}

static struct account *add(struct store *store, int64_t id, struct stored_group *group,
                           uint32_t uid)
{
    struct account *account = xalloc(sizeof(*account));
    struct account **place = ARRAY_ADD(group->accounts);

    *account = (struct account){id, group, uid, .user = user_count_of(store, uid)};
    *ARRAY_ADD(store->accounts) = account;
    while (store->accounts_by_id.count <= (size_t)id)
        *ARRAY_ADD(store->accounts_by_id) = NULL;
    store->accounts_by_id.items[id] = account;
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
    int64_t id = 0;
    while (accounts_find(store, id))
        id++;
    struct account *account = add(store, id, group, uid);
    sql_run(&store->sql, "INSERT INTO accounts VALUES (?, ?, ?)", INT(account->id),
            INT(group->state.id), INT(uid));
    return account;
}

static void load_counts(struct store *store)
{
    AUTO_ROWS struct rows rows = sql_query(&store->sql, "SELECT account, phase, jobs FROM tallies");

    for (int64_t id, phase, jobs; rows_read(&rows, TO(id), TO(phase), TO(jobs));) {
        struct account *account = accounts_find(store, id);

        if (!account || phase < UNMADE_ROW || phase >= PHASE_COUNT)
            sql_fail_damaged(&store->sql, "a count belongs to nothing");
        else if (phase == UNMADE_ROW)
            accounts_count_unmade(account, account->saved_unmade = jobs);
        else
            accounts_count(account, phase, account->saved[phase] = jobs);
    }
}

void accounts_load(struct store *store)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT id, grp, uid FROM accounts ORDER BY id");

    for (int64_t id, group_id, uid; rows_read(&rows, TO(id), TO(group_id), TO(uid));) {
        struct stored_group *group = groups_find(store, group_id);

        if (!group || id < 0 || id > INT32_MAX / 64)
            sql_fail_damaged(&store->sql, "a group or an account is missing");
        else
            add(store, id, group, (uint32_t)uid);
    }
    load_counts(store);
    STORED_GROUPS_FOREACH(group, store)
        group->counts_changed = true;
    ARRAY_FOREACH(account, store->accounts)
        (*account)->claims_changed = false;
}

void accounts_unload(struct store *store)
{
    HASH_FREE_ALL(store->users, free);
    ARRAY_FOREACH(account, store->accounts)
        free(*account);
    store->accounts.count = store->accounts_by_id.count = 0;
}

bool accounts_delete(struct store *store, struct stored_group *group)
{
    size_t kept = 0;

    ARRAY_FOREACH(account, group->accounts)
        if (phases_sum((*account)->jobs, PHASES_ALL) + (*account)->unmade > 0)
            return false;
    ARRAY_FOREACH(account, store->accounts)
        if ((*account)->group != group)
            store->accounts.items[kept++] = *account;
    store->accounts.count = kept;
    ARRAY_FOREACH(account, group->accounts) {
        sql_run(&store->sql, "DELETE FROM tallies WHERE account = ?", INT((*account)->id));
        sql_run(&store->sql, "DELETE FROM accounts WHERE id = ?", INT((*account)->id));
        store->accounts_by_id.items[(*account)->id] = NULL;
        free(*account);
    }
    group->accounts.count = 0;
    return true;
}

static void save_count(struct store *store, const struct account *account, int64_t row,
                       int64_t count, int64_t *saved)
{
    bool has_ids = row == PHASE_CLAIMED && account->claims_changed;
    AUTO_BYTES struct bytes ids = {0};

    if (has_ids)
        claimed_format(store, account, &ids);
    if (has_ids || count != *saved)
        sql_run(&store->sql, "REPLACE INTO tallies VALUES (?, ?, ?, ?)", INT(account->id), INT(row),
                INT(count), BLOB(&ids));
    *saved = count;
}

static void save_account(struct store *store, struct account *account, struct group_counts *counts)
{
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        save_count(store, account, phase, account->jobs[phase], &account->saved[phase]);
        counts->jobs[phase] += account->jobs[phase];
    }
    save_count(store, account, UNMADE_ROW, account->unmade, &account->saved_unmade);
    account->claims_changed = false;
}

void accounts_save(struct store *store, struct round *round)
{
    STORED_GROUPS_FOREACH(group, store) {
        if (!group->counts_changed)
            continue;
        struct group_counts *counts = ARRAY_ADD(round->counts);
        *counts = (struct group_counts){
            .group = group->state.id,
            .hooks = group->hooks,
            .top_priority = group->top_priority,
        };
        ARRAY_FOREACH(account, group->accounts)
            save_account(store, *account, counts);
        group->counts_changed = false;
        group->top_priority = INT64_MIN;
    }
}

static void count_queued(struct account *account, int64_t change)
{
    account->group->queued += change;
    account->user->queued += change;
    account->group->counts_changed = true;
}

void accounts_count(struct account *account, enum phase phase, int64_t change)
{
    account->jobs[phase] += change;
    account->claims_changed |= phase == PHASE_CLAIMED;
    count_queued(account, phase_in(phase, PHASES_QUEUED) ? change : 0);
}

void accounts_count_unmade(struct account *account, int64_t change)
{
    account->unmade += change;
    count_queued(account, change);
}

bool accounts_selected(const struct account *account, const struct selector *selector)
{
    return (!selector->group || selector->group == account->group->state.id) &&
           selector_covers_user(selector, account->uid);
}

int64_t accounts_sum(const struct store *store, const struct selector *selector, uint32_t phases)
{
    int64_t sum = 0;

    ARRAY_FOREACH(account, store->accounts)
        if (accounts_selected(*account, selector))
            sum += phases_sum((*account)->jobs, phases);
    return sum;
}

/* For the jobs that edits are yet to move into the group. */
static int64_t reserved_room(const struct store *store, int64_t group)
{
    int64_t jobs = 0;

    ARRAY_FOREACH(edit, store->amendments)
        if ((*edit)->target_group == group && (*edit)->moving.is_complete && !(*edit)->walked &&
            !request_is_over(&(*edit)->request))
            jobs += (*edit)->moving.jobs;
    return jobs;
}

bool accounts_admit(struct store *store, const struct arrival *arrival, struct problem *problem)
{
    const struct stored_group *group = groups_find(store, arrival->group);

    if (!group)
        return problem_set(problem, PROBLEM_NO_GROUP, "the group has been removed");
    return admission_check(arrival,
                           &(struct queue_state){
                               .name = group->state.name,
                               .settings = &group->state.settings,
                               .size = group->state.size,
                               .removed = group->state.removed,
                               .life = group->state.drain.life,
                               .daemon_life = store->round->life,
                               .runner_trouble = store->round->runner_trouble,
                               .ledger = &store->round->plan.ledger,
                               .queued = group->queued + reserved_room(store, arrival->group),
                               .queued_by_user = user_count_of(store, arrival->uid)->queued,
                               .max_queued_per_user = store->round->max_queued_per_user,
                           },
                           problem);
}
