#include "store/reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/database.h"
#include "store/overwriting.h"

#define RESERVE_NAME "reserve"
#define PAGES_WORTH_FREEING 256

static int note_log_size(void *argument, sqlite3 *connection, const char *name, int pages)
{
    struct store *store = argument;

    (void)connection, (void)name;
    store->log_pages = pages;
    return SQLITE_OK;
}

/* Closing any descriptor of the database drops SQLite's locks, so this one stays open. */
void reserve_attach(struct store *store)
{
    store->database_file = openat(store->folder, DATABASE_NAME, O_WRONLY | O_CLOEXEC);
    sqlite3_wal_hook(store->sql.connection, note_log_size, store);
}

/* Where a file system cannot do this, the reserve file is all there is. */
static void own_blocks(struct store *store)
{
    AUTO_CLOSE int log = openat(store->folder, DATABASE_LOG_NAME, O_WRONLY | O_CLOEXEC);
    struct stat status;

    fallocate(log, FALLOC_FL_KEEP_SIZE, 0, store->space.reserve);
    if (fstat(store->database_file, &status) == 0)
        fallocate(store->database_file, FALLOC_FL_KEEP_SIZE, status.st_size,
                  store->space.reserve / 4);
}

void reserve_checkpoint(struct store *store)
{
    bool is_nearly_full = space_for_submissions(store->space) <= 0;
    /* Truncating gives the log's blocks away, so that waits for room. */
    bool wipes = store->log_has_secrets && !is_nearly_full && !store->has_pruned_jobs &&
                 !store->has_free_pages;

    bool shrinks = is_nearly_full
                       ? store->freed_pages > 0
                       : store->freed_pages >= PAGES_WORTH_FREEING && !store->has_free_pages;

    if (wipes || shrinks ||
        (int64_t)store->log_pages * DATABASE_PAGE_BYTES >= store->space.reserve / 2) {
        int mode = wipes ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_PASSIVE;

        if (sqlite3_wal_checkpoint_v2(store->sql.connection, NULL, mode, NULL, NULL) == SQLITE_OK)
            store->log_has_secrets &= !wipes;
        store->log_pages = 0;
        if (shrinks || !store->has_free_pages)
            store->freed_pages = 0;
    } else if (store->first_round_is_stored) {
        return;
    }
    own_blocks(store);
}

void reserve_release(struct store *store)
{
    unlinkat(store->folder, RESERVE_NAME, 0);
    store->has_reserve = false;
    own_blocks(store);
}

static void take(struct store *store)
{
    overwriting_convert(store->folder, RESERVE_NAME);
    AUTO_CLOSE int file =
        openat(store->folder, RESERVE_NAME, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

    store->has_reserve = file >= 0 && posix_fallocate(file, 0, store->space.reserve) == 0;
}

void reserve_review(struct store *store)
{
    struct space *space = &store->space;

    *space = space_measure(store->folder);
    if (!store->has_reserve && faccessat(store->folder, RESERVE_NAME, F_OK, 0) == 0) {
        take(store);
    } else if (!store->has_reserve) {
        space->free -= space->reserve;
        if (space->free > space->reserve)
            take(store);
    }
    if (store->has_reserve && space->free < space->reserve / 2)
        reserve_release(store);
}
