#include "tests/model/slices.h"

#include "store/state.h"
#include "tests/support/test.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int64_t __wrap_clock_steady_ms(void);
bool __wrap_slice_is_over(struct store *store);
bool __real_slice_is_over(struct store *store);

static struct {
    int64_t now_ms, tick_ms, most_weight, weight;
    bool is_working;
} pace;

int64_t __wrap_clock_steady_ms(void)
{
    pace.weight = 1 + (int64_t)test_random((uint64_t)pace.most_weight);
    return pace.now_ms += pace.is_working ? pace.tick_ms : 0;
}

bool __wrap_slice_is_over(struct store *store)
{
    slice_count(store, pace.weight - 1);
    pace.is_working = true;
    bool is_over = __real_slice_is_over(store);

    pace.is_working = false;
    return is_over;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void slices_set_pace(int64_t tick_ms, int64_t most_weight)
{
    pace.tick_ms = tick_ms;
    pace.most_weight = most_weight;
}
