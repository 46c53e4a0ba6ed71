/* `make torture`. tests/e2e/test_crash_torture.c is the short version. */
#include "tests/torture/firings.h"
#include "tests/torture/ordeal.h"

E2E(kills)
{
    verdict_expect_clean(ordeal_kills((struct ordeal){.blows = 300, .jobs_per_blow = 40}));
}

E2E(firings_under_kills)
{
    verdict_expect_clean(firings_ordeal(200, POWER_STAYED_ON, NULL));
}

E2E(firings_under_power_cuts)
{
    verdict_expect_clean(firings_ordeal(20, POWER_WAS_CUT, NULL));
}

E2E(each_call)
{
    verdict_expect_clean(ordeal_each_call(1));
}

E2E(power_cuts)
{
    verdict_expect_clean(ordeal_power_cuts((struct ordeal){.blows = 20, .jobs_per_blow = 200}));
}
