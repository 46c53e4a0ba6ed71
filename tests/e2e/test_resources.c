/* Booking cores, memory, GPUs and named resources; reservations; fair share. */
#include "tests/support/e2e.h"
#include "tests/support/users.h"

#define MACHINE(lines) "[daemon]\ncores = 4\nmemory = 8G\n" lines GROUPS
#define GROUPS "[group default]\nchildren = 8\n[group other]\nchildren = 8\n"

static void expect_reason(int id, const char *part)
{
    sh_until(textf("execctl show --json %d | jq -r .reason", id), .out_has = part);
}

E2E(a_job_is_told_what_it_has_booked)
{
    daemon_start(MACHINE("gpus = 0 1 3\nresources = licence=2 db=1\n"));
    sh("execctl run --cores 3 --memory 1.5G --gpus 2 --use licence=2 --use db --shell "
       "'echo $EXECGROUP_CORES $OMP_NUM_THREADS $EXECGROUP_MEMORY $CUDA_VISIBLE_DEVICES'",
       .out = "3 3 1610612736 0,1\n");
    expect_job(1, "{'cores':3,'memory':1610612736,'gpus':2,'use':['licence=2','db=1'],"
                  "'devices':'0,1'}");
    sh("OMP_NUM_THREADS=7 execctl run --cores 2 printenv OMP_NUM_THREADS", .out = "7\n");
    sh("execctl run --cores 3 execctl run --cores 1 printenv OMP_NUM_THREADS", .out = "1\n");
    sh("execctl run printenv EXECGROUP_CORES", .status = 1);
    sh("execctl run --cores 3 --memory 1G execctl run "
       "printenv EXECGROUP_CORES EXECGROUP_MEMORY OMP_NUM_THREADS",
       .status = 1, .out = "");
}

E2E(what_could_never_fit_is_refused)
{
    static const char *const requests[] = {"--cores 5", "--memory 9G", "--gpus 2",   "--use db=2",
                                           "--use dv",  "--gpus 1.5",  "--memory 40"};

    daemon_start(MACHINE("gpus = 0\nresources = db=1\n"));
    sh("execctl submit --hold true");
    for (size_t i = 0; i < LENGTH(requests); i++) {
        sh(textf("execctl submit %s true", requests[i]), .status = 64);
        sh(textf("execctl edit 1 %s", requests[i]), .status = 64);
    }
    sh("printf '%s\\n' '{\"argv\":[\"true\"]}' '{\"argv\":[\"true\"],\"cores\":5}' | "
       "execctl submit --batch -",
       .status = 65, .err_has = "line 2: the job can never fit");
    expect_states("", "queued");
}

E2E(bookings_hold_across_groups_and_a_crash)
{
    daemon_start(MACHINE("gpus = a b\n"));
    sh("execctl submit --memory 5G --gpus 1 gate a; execctl submit -g other --memory 5G gate b");
    gate_await("a", 1);
    sh("execctl group set default --remote true");
    daemon_kill();
    daemon_start(NULL);
    expect_reason(2, "waiting for 5.0 GiB of memory (3.0 GiB free)");
    sh("execctl run -g other --gpus 1 printenv CUDA_VISIBLE_DEVICES", .out = "b\n");
    assert_int_equal(gate_arrivals("b"), 0);
    gate_open("a");
    gate_await("b", 1);
    gate_open("b");
}

E2E(only_a_job_that_cannot_delay_the_first_passes_it)
{
    daemon_start(MACHINE(""));
    sh("execctl submit --cores 2 --timeout 1h gate a");
    gate_await("a", 1);
    sh("execctl submit --cores 4 gate wide; execctl submit -g other --cores 1 true;"
       "execctl submit --cores 1 --timeout 2h true");
    sh("execctl run --cores 1 --timeout 10m true; execctl run --memory 1G true; execctl run true");
    expect_reason(2, "waiting for 4 cores (2 free), 0 ahead; starts by 2");
    expect_reason(3, "waiting behind job 2, which needs 4 cores");
    sh("execctl list --json --all 1-2 | jq -s '.[1].starts_by_ms - .[0].started_at_ms | "
       ". > 3605000 and . < 3615000'",
       .out = "true\n");
    gate_open("a");
    gate_await("wide", 1);
    expect_states("3-4", "queued queued");
    gate_open("wide");
    sh("execctl wait --all");
}

E2E(a_reload_that_shrinks_the_machine_overbooks_nothing_and_stalls_nothing)
{
    daemon_start(MACHINE(""));
    sh("execctl submit --cores 3 gate a; execctl submit --cores 4 true");
    gate_await("a", 1);
    daemon_configure("[daemon]\ncores = 2\n" GROUPS);
    sh("execctl reload; execctl submit --cores 1 true");
    expect_reason(2, "the machine now has only 2");
    expect_reason(3, "waiting for 1 core (0 free)");
    gate_open("a");
    sh("execctl wait 3; execctl shutdown --wait default || test $? = 1");
    sh("execctl start default; execctl edit 2 --cores 2; execctl wait 2");
}

E2E(a_retry_of_what_can_no_longer_fit_is_refused)
{
    daemon_start(MACHINE("[group far]\nremote = true\n"));
    sh("execctl run -g far --cores 5 false", .status = 1);
    sh("execctl group set far --remote false");
    sh("execctl retry 1", .status = 64, .err_has = "job 1: the job can never fit");
    expect_states("", "failed");
}

E2E(a_shutdown_does_not_wait_behind_a_job_that_needs_what_a_suspended_one_holds)
{
    daemon_start(MACHINE(""));
    sh("execctl submit --cores 2 gate a");
    gate_await("a", 1);
    sh("execctl suspend 1; execctl submit --cores 4 true; execctl submit -g other --cores 1 true");
    sh("execctl shutdown --wait other", .err_has = "1 job stayed stored");
    sh("execctl cancel 1");
}

E2E(a_group_gives_defaults_and_a_remote_one_books_nothing)
{
    daemon_start(MACHINE("[group big]\ncores = 4\n[group far]\nremote = true\ntimeout = 90s\n"));
    sh("execctl run -g big printenv EXECGROUP_CORES", .out = "4\n");
    sh("execctl run -g big --cores 0 printenv EXECGROUP_CORES", .status = 1);
    sh("EXECGROUP_MEMORY=5 execctl run -g far --cores 64 --gpus 8 --shell "
       "'echo $EXECGROUP_CORES,$EXECGROUP_MEMORY,$EXECGROUP_GPUS,$EXECGROUP_TIMEOUT'",
       .out = "64,,8,90\n");
    sh("execctl submit -g far --hold --cores 64 true; execctl edit 4 -g default", .status = 64);
}

E2E(the_user_who_has_used_least_goes_first_also_after_a_restart)
{
    users_share_daemon("cores = 1\n" ONE_CHILD);
    sh("alice execctl run sleep 1.5; execctl pause default");
    daemon_restart();
    sh("for user in alice alice alice bob bob; do $user execctl submit sleep 0.01; done");
    sh("alice execctl edit 4 --first", .status = 77);
    sh("execctl edit 4 --first; execctl resume default; execctl wait 2-6");
    sh("execctl list --json --all --user all 2-6 | jq -sc 'sort_by(.started_at_ms) | map(.id)'",
       .out = "[4,5,6,2,3]\n");
}
