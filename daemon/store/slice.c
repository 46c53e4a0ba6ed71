/* Time slices: they bound how long any one piece of work keeps the store. */
#include "store/state.h"

/* Once a part of a round has taken this long, what is still to come in it gets the least slices. */
#define PART_MS 10
#define UNITS_PER_LOOK 32
/* Keeps a transaction within what is left of a nearly full disk. */
#define UNITS_WHEN_NEARLY_FULL 64

void slices_begin(struct store *store)
{
    store->part_ends_at_ms = clock_steady_ms() + PART_MS;
}

void slice_begin(struct store *store, int64_t length_ms)
{
    int64_t now_ms = clock_steady_ms();

    store->slice = (__typeof__(store->slice)){
        .ends_at_ms = now_ms > store->part_ends_at_ms ? 0 : now_ms + length_ms};
}

void slice_count(struct store *store, int64_t units)
{
    store->slice.units += units;
}

bool slice_is_over(struct store *store)
{
    if (++store->slice.units - store->slice.units_at_look >= UNITS_PER_LOOK) {
        bool is_nearly_full = space_for_submissions(store->space) < 0;

        store->slice.units_at_look = store->slice.units;
        store->slice.is_over |= clock_steady_ms() >= store->slice.ends_at_ms ||
                                (is_nearly_full && store->slice.units >= UNITS_WHEN_NEARLY_FULL);
    }
    return store->slice.is_over || store->sql.error;
}
