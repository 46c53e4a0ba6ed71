#include "store/usage_rows.h"

#define MICROSECONDS 1e6

void usage_rows_load(struct store *store, struct round *snapshot)
{
    AUTO_ROWS struct rows rows = sql_query(&store->sql, "SELECT uid, used, counted_at FROM usage");

    for (int64_t uid, used, at_ms; rows_read(&rows, TO(uid), TO(used), TO(at_ms));)
        *ARRAY_ADD(snapshot->usage) =
            (struct usage_record){(uint32_t)uid, (double)used / MICROSECONDS, .at_ms = at_ms};
}

void usage_rows_save(struct store *store)
{
    ARRAY_FOREACH(record, store->round->usage)
        sql_run(&store->sql, "REPLACE INTO usage VALUES (?, ?, ?)", INT(record->uid),
                INT((int64_t)(record->seconds * MICROSECONDS)), INT(record->at_ms));
}
