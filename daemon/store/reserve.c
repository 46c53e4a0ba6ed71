#include "store/reserve.h"

#include <fcntl.h>
#include <unistd.h>

#define RESERVE_NAME "reserve"

void reserve_release(struct store *store)
{
    unlinkat(store->folder, RESERVE_NAME, 0);
    store->has_reserve = false;
}

static void take(struct store *store)
{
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
