#include "store/owners.h"

#include "store/state.h"

void owners_list(struct store *store, struct ranges *uids)
{
    AUTO_ROWS struct rows rows = sql_query(&store->sql, "SELECT DISTINCT uid FROM accounts");

    while (rows_next(&rows)) {
        int64_t uid = rows_integer(&rows);

        ranges_add(uids, uid, uid);
    }
}
