#include "store/activity.h"

#define BLOCK_IDS 1024 /* the stored blocks have this size */
/* A block's time is written this far ahead, so that few commits write it. */
#define MARGIN_MS 250

void activity_note(struct store *store, int64_t job, int64_t at_ms)
{
    if (store->activity.block == job / BLOCK_IDS && at_ms <= store->activity.latest_at_ms)
        return;
    sql_run(&store->sql,
            "INSERT INTO activity VALUES (?1, ?2 + ?3) "
            "ON CONFLICT DO UPDATE SET latest_at = ?2 + ?3 WHERE latest_at < ?2",
            INT(job / BLOCK_IDS), INT(at_ms), INT(MARGIN_MS));
    store->activity.block = job / BLOCK_IDS;
    store->activity.latest_at_ms = at_ms;
}

struct range activity_seek(struct store *store, int64_t job, int64_t since_at_ms, bool backwards)
{
    int64_t found = backwards ? sql_integer(&store->sql,
                                            "SELECT block + 1 FROM activity WHERE block <= ? "
                                            "AND latest_at >= ? ORDER BY block DESC",
                                            INT(job / BLOCK_IDS), INT(since_at_ms))
                              : sql_integer(&store->sql,
                                            "SELECT block + 1 FROM activity WHERE block >= ? "
                                            "AND latest_at >= ? ORDER BY block",
                                            INT(job / BLOCK_IDS), INT(since_at_ms));

    if (!found)
        return backwards ? (struct range){0} : (struct range){JOB_ID_MAX + 1, JOB_ID_MAX + 1};
    return (struct range){(found - 1) * BLOCK_IDS, found * BLOCK_IDS - 1};
}
