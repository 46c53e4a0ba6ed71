/* A short `make torture`, and proof that its verdict can be bad. */
#include "tests/support/injection.h"
#include "tests/torture/firings.h"
#include "tests/torture/ordeal.h"

E2E(kills_lose_and_repeat_nothing)
{
    verdict_expect_clean(ordeal_kills((struct ordeal){.blows = 25, .jobs_per_blow = 40}));
}

E2E(faults_in_single_calls_lose_and_repeat_nothing)
{
    verdict_expect_clean(ordeal_each_call(40));
}

E2E(power_cuts_lose_and_repeat_nothing)
{
    verdict_expect_clean(ordeal_power_cuts((struct ordeal){.blows = 3, .jobs_per_blow = 200}));
}

E2E(each_firing_makes_one_job_under_kills)
{
    verdict_expect_clean(firings_ordeal(15, POWER_STAYED_ON, NULL));
}

E2E(each_firing_makes_one_job_under_power_cuts)
{
    verdict_expect_clean(firings_ordeal(3, POWER_WAS_CUT, NULL));
}

E2E(the_verdict_catches_a_firing_that_is_forgotten)
{
    struct verdict verdict =
        firings_ordeal(2, POWER_STAYED_ON,
                       "sqlite3 $SANDBOX/state/jobs.db 'UPDATE schedules SET fired = fired - 1'");

    assert_true(verdict.twice > 0 && verdict.wrong > 0);
}

/* Sabotage does no harm when every blow happens to fall between jobs, or just after a checkpoint.
 */
static void expect_harm(bool (*does_harm)(void))
{
    for (int tries = 1; !does_harm(); tries++) {
        assert_true(tries < 8);
        sandbox_renew();
    }
}

static bool forgetting_runners_repeats_jobs(void)
{
    struct verdict verdict = ordeal_kills(
        (struct ordeal){.blows = 15,
                        .jobs_per_blow = 40,
                        .sabotage = "cd $SANDBOX/state; rm -f journals/* runners/*.book"});

    return verdict.twice > 0;
}

E2E(the_verdict_catches_a_daemon_that_forgets_its_runners)
{
    expect_harm(forgetting_runners_repeats_jobs);
}

static bool faking_syncs_loses_jobs(void)
{
    struct verdict verdict = ordeal_power_cuts((struct ordeal){
        .blows = 1,
        .jobs_per_blow = 100,
        .daemon = injection_command("fdatasync", "retval=0",
                                    EVERY_THREAD " -P $SANDBOX/state/jobs.db-wal"),
    });

    return verdict.lost > 0;
}

E2E(the_verdict_catches_a_daemon_that_does_not_sync)
{
    expect_harm(faking_syncs_loses_jobs);
}

static struct verdict verdict_after(const struct workload *workload, const char *tampering)
{
    struct verdict verdict = {0};

    sh(tampering);
    verdict_add(&verdict, workload, POWER_STAYED_ON);
    return verdict;
}

E2E(the_verdict_counts_each_kind_of_fault)
{
    struct workload *workload = workload_plan(1, 60);

    daemon_start(NULL);
    workload_submit_next(workload);
    sh_finish(workload_start_waiter(workload), .status = 0);
    verdict_expect_clean(verdict_after(workload, "cp ledger true-ledger"));
    assert_int_equal(verdict_after(workload, "head -n 1 true-ledger >>ledger").twice, 1);
    assert_true(verdict_after(workload, "tac true-ledger >ledger").wrong > 0);
    assert_true(verdict_after(workload, ": >ledger").wrong > 0);
    file_write("told", requote("{'type':'job','id':1,'state':'cancelled'}\n"));
    assert_int_equal(verdict_after(workload, "cp true-ledger ledger").wrong, 1);
    daemon_stop();
    sh("sqlite3 $SANDBOX/state/jobs.db 'UPDATE attempts SET output = NULL'");
    daemon_start(NULL);
    assert_true(verdict_after(workload, "rm told").wrong);
    assert_int_equal(verdict_after(workload, "execctl prune 60").lost, 1);
}
