#include "store/claimed.h"

struct claimed_job {
    UT_hash_handle hh;
    struct job job;
};

static struct claimed_job *find(const struct store *store, int64_t id)
{
    struct claimed_job *claimed;

    HASH_FIND(hh, store->claimed, &id, sizeof(id), claimed);
    return claimed;
}

static void is_claimed(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    sqlite3_result_int(context,
                       find(sqlite3_user_data(context), sqlite3_value_int64(values[0])) != NULL);
}

void claimed_register(struct store *store)
{
    if (sqlite3_create_function(store->sql.connection, "is_claimed", 1, SQLITE_UTF8, store,
                                is_claimed, NULL, NULL) != SQLITE_OK)
        sql_fail(&store->sql);
}

static void free_claimed(struct claimed_job *claimed)
{
    job_free(&claimed->job);
    free(claimed);
}

void claimed_unload(struct store *store)
{
    HASH_FREE_ALL(store->claimed, free_claimed);
}

void claimed_note(struct store *store, const struct job *job)
{
    struct claimed_job *claimed = find(store, job->id);

    if (claimed) {
        HASH_DEL(store->claimed, claimed);
        free_claimed(claimed);
    }
    if (job->phase != PHASE_CLAIMED)
        return;
    claimed = xalloc(sizeof(*claimed));
    job_assign(&claimed->job, job);
    HASH_ADD(hh, store->claimed, job.id, sizeof(job->id), claimed);
}

const struct job *claimed_find(const struct store *store, int64_t id)
{
    const struct claimed_job *claimed = find(store, id);

    return claimed ? &claimed->job : NULL;
}

enum phase claimed_phase(const struct store *store, int64_t id, enum phase stored)
{
    return stored == PHASE_READY && find(store, id) ? PHASE_CLAIMED : stored;
}

static bool is_of(const struct claimed_job *claimed, const struct account *account)
{
    return claimed->job.group == account->group->state.id && claimed->job.uid == account->uid;
}

void claimed_format(const struct store *store, const struct account *account, struct bytes *ranges)
{
    AUTO_RANGES struct ranges ids = {0};

    for (const struct claimed_job *each = store->claimed; each; each = each->hh.next)
        if (is_of(each, account))
            ranges_add(&ids, each->job.id, each->job.id);
    ranges_merge(&ids);
    ranges_format(&ids, ranges);
}

int64_t claimed_count(const struct store *store, const struct account *account, struct range ids)
{
    int64_t count = 0;

    for (const struct claimed_job *each = store->claimed; each; each = each->hh.next)
        count += is_of(each, account) && each->job.id >= ids.first && each->job.id <= ids.last;
    return count;
}

int64_t claimed_seek(const struct store *store, const struct account *account, int64_t from,
                     bool backwards)
{
    int64_t nearest = 0, sign = backwards ? -1 : 1;

    for (const struct claimed_job *each = store->claimed; each; each = each->hh.next)
        if (is_of(each, account) && sign * each->job.id >= sign * from &&
            (!nearest || sign * each->job.id < sign * nearest))
            nearest = each->job.id;
    return nearest;
}
