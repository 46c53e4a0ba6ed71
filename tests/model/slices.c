#include "tests/model/slices.h"

#include "store/state.h"
#include "tests/support/test.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int64_t __wrap_clock_steady_ms(void);
bool __wrap_slice_is_over(struct store *store);
bool __real_slice_is_over(struct store *store);

static struct {
    int64_t now_ms, tick_ms, most_weight, weight;
} pace;

int64_t __wrap_clock_steady_ms(void)
{
    pace.weight = 1 + (int64_t)test_random((uint64_t)pace.most_weight);
    return pace.now_ms += pace.tick_ms;
}

bool __wrap_slice_is_over(struct store *store)
{
    slice_count(store, pace.weight - 1);
    return __real_slice_is_over(store);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void slices_set_pace(int64_t tick_ms, int64_t most_weight)
{
    pace.tick_ms = tick_ms;
    pace.most_weight = most_weight;
}
