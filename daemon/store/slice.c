#include "store/state.h"

#define SLICE_MS 5
#define UNITS_PER_LOOK 32
/* Keeps a transaction within what is left of a nearly full disk. */
#define UNITS_WHEN_CRAMPED 64

void slice_begin(struct store *store)
{
    store->slice_units = 0;
    store->slice_needs_look = false;
    store->slice_ends_at_ms = clock_steady_ms() + SLICE_MS;
}

void slice_shorten(struct store *store)
{
    store->slice_ends_at_ms = 0;
}

void slice_note_long_unit(struct store *store)
{
    store->slice_needs_look = true;
}

bool slice_is_over(struct store *store)
{
    if (store->sql.error || store->slice_units < 0)
        return true;
    if (++store->slice_units % UNITS_PER_LOOK != 0 && !store->slice_needs_look)
        return false;
    store->slice_needs_look = false;
    bool cramped = space_for_submissions(store->space) < 0;
    if (clock_steady_ms() >= store->slice_ends_at_ms ||
        (cramped && store->slice_units >= UNITS_WHEN_CRAMPED))
        store->slice_units = -1;
    return store->slice_units < 0;
}
