/* Which jobs a worker serves, what it holds, and when it ends. */
#include "tests/e2e/workers.h"
#include "tests/support/users.h"

#define MACHINE "[daemon]\ncores = 2\ngpus = 0 1\nresources = licence=1\nkill_grace = 1h\n"
#define OTHER "[group other]\nchildren = 2\n"

static void start(const char *configuration)
{
    worker_install();
    daemon_start(configuration);
}

E2E(a_worker_serves_only_jobs_that_would_start_the_same_process)
{
    static const char *const differences[] = {"--env A=1", "--cwd sub", "--cores 1", "-g other"};

    start(MACHINE "[group default]\nchildren = 8\n" OTHER);
    sh("mkdir sub");
    pid_t first = worker_pid("", "worker");

    for (size_t i = 0; i < LENGTH(differences); i++)
        assert_int_not_equal(
            sh_number(textf("execctl run --worker --item 'echo $$' %s worker", differences[i])),
            first);
    assert_int_not_equal(worker_pid("", "sh worker"), first);
    assert_int_equal(worker_pid("--timeout 1h --key k --priority 3 --label l", "worker"), first);
    assert_int_equal(worker_ends(), 0);
}

/* Bash gives a command another SHLVL in a pipeline or a subshell, and another _ behind a wrapper.
 */
E2E(one_worker_serves_all_calls_of_a_script_and_of_its_jobs)
{
    start(ONE_CHILD OTHER);
    file_write("script", "set -e -- execctl run --worker --item true worker\n"
                         "\"$@\"; (\"$@\"); : | \"$@\"; x=$(\"$@\"); timeout 1h \"$@\"\n"
                         "cd /; cd \"$OLDPWD\"; \"$@\"\n"
                         "for job in 1 2 3 4; do execctl run -g other \"$@\"; done\n");
    sh("bash script");
    expect_group("default", "{'jobs':{'succeeded':10}}");
    assert_int_equal(worker_starts(), 1);
    sh("execctl run -g other execctl run --worker "
       "--item 'echo \"<$EXECGROUP_JOB_ID$EXECGROUP_ATTEMPT>\" $EXECGROUP_GROUP' worker",
       .out = "<> default\n");
}

E2E(other_jobs_prefer_a_child_without_a_worker)
{
    start(TWO_CHILDREN);
    pid_t worker = worker_pid("", "worker");

    sh("for i in 1 2 3; do execctl run printenv EXECGROUP_CHILD; done", .out = "1\n1\n1\n");
    assert_int_equal(worker_pid("", "worker"), worker);
}

E2E(key_hash_keeps_a_key_on_one_worker)
{
    start("[group default]\nchildren = 4\nchooser = key-hash\n");
    sh("execctl run --worker --param k=1..8 --param n=1..20 --key {k} "
       "--shell 'while read -r k n; do echo $k $$; echo 0 >&3; done' "
       "| sort -u >served");
    sh("wc -l <served", .out = "8\n");
    assert_in_range(sh_number("cut -d' ' -f2 served | sort -u | wc -l"), 2, 4);
}

E2E(a_worker_ends_after_worker_idle)
{
    start(ONE_CHILD "worker_idle = 50ms\n");
    pid_t worker = worker_pid("", "worker");

    wait_until(worker_ends() == 1 && !pid_is_alive(worker));
    sh_until("execctl status", .out_lacks = "worker)");
    assert_int_not_equal(worker_pid("", "worker"), worker);
}

E2E(without_idle_time_a_worker_still_serves_what_is_queued)
{
    start(ONE_CHILD "worker_idle = 0\n");
    sh("yes true | head -20 | execctl run --worker --key k --each - worker");
    wait_until(worker_ends() == 1);
    assert_int_equal(worker_starts(), 1);
}

E2E(a_job_that_wants_what_a_worker_holds_starts_once_that_is_gone)
{
    static const char *const cases[][3] = {
        {"", "", "a free child"},
        {"--cores 2", "-g other --cores 1", "1 core (0 free)"},
        {"--gpus 2", "-g other --gpus 0.5", "0.5 of a GPU (0 of 2 free)"},
        {"--use licence", "-g other --use licence", "1 of licence (0 free)"},
        {"-g hashed", "-g hashed", "child 0"},
    };

    start(MACHINE ONE_CHILD OTHER "[group hashed]\nchildren = 1\nchooser = key-hash\n");
    for (int i = 0; i < (int)LENGTH(cases); i++) {
        const char *gate = textf("exit%d", i);

        sh(textf("execctl run --worker --item true %s worker %s", cases[i][0], gate));
        sh(textf("execctl submit %s true", cases[i][1]));
        gate_await(gate, 1);
        expect_job(2 * i + 2, textf("{'state':'queued','reason':'~waiting for %s, until an idle "
                                    "worker has exited'}",
                                    cases[i][2]));
        sh("execctl status", .out_has = "(exiting worker)");
        gate_open(gate);
        sh("execctl wait last");
    }
}

E2E(only_as_many_workers_end_as_are_in_the_way)
{
    start(MACHINE TWO_CHILDREN OTHER);
    sh("for a in 1 2; do execctl run --worker --item true --cores 1 --env A=$a worker; done");
    sh("execctl run -g other true; execctl run -g other --use licence true");
    assert_int_equal(worker_ends(), 0);
    sh("execctl run -g other --cores 1 true");
    assert_int_equal(worker_ends(), 1);
}

E2E(a_worker_that_ignores_its_end_of_input_is_ended_after_kill_grace)
{
    start(ONE_CHILD "kill_grace = 50ms\n");
    pid_t worker = worker_pid("", "worker never");

    sh(textf("execctl run test ! -e /proc/%d", worker));
}

E2E(a_worker_keeps_its_gpu)
{
    start(MACHINE TWO_CHILDREN OTHER);
    sh("execctl submit -g other --gpus 1 gate a");
    gate_await("a", 1);
    sh("execctl run --worker --gpus 1 --item 'echo $CUDA_VISIBLE_DEVICES' worker", .out = "1\n");
    gate_open("a");
    sh("execctl wait 1; execctl run --worker --gpus 1 --item true worker");
    expect_job(3, "{'devices':'1'}");
    assert_int_equal(worker_starts(), 1);
}

E2E(later_items_do_not_starve_a_job_that_needs_their_cores)
{
    start(MACHINE TWO_CHILDREN OTHER);
    sh("yes 'gate a' | head -2 | execctl submit --worker --cores 1 --each - worker");
    gate_await("a", 2);
    sh("execctl submit -g other --cores 2 touch wide");
    sh("yes 'test -e wide' | head -300 | execctl submit --worker --cores 1 --each - worker");
    gate_open("a");
    sh("execctl wait --all");
}

E2E(workers_end_when_their_child_group_or_resources_go)
{
    start(MACHINE);
    sh("execctl group add g --children 2");
    sh("for a in 1 2; do execctl run -g g --worker --item true --env A=$a worker; done");
    sh("execctl group set g --children 1");
    wait_until(worker_ends() == 1);
    sh("execctl group remove g");
    wait_until(worker_ends() == 2);
    sh("execctl run --worker --item true --cores 2 worker");
    daemon_configure("[daemon]\ncores = 1\n");
    sh("execctl reload");
    wait_until(worker_ends() == 3);
}

E2E(a_changed_group_gets_a_new_worker)
{
    start(ONE_CHILD);
    sh("for a in 1 2; do execctl group set default --env A=$a 2>/dev/null\n"
       "execctl run --worker --item 'echo $A' worker; done",
       .out = "1\n2\n");
}

E2E(termination_waits_for_workers)
{
    start(MACHINE OTHER);
    sh("execctl run -g other --worker --item true worker a; execctl shutdown other");
    gate_await("a", 1);
    sh("execctl await other --timeout 50ms", .status = 75);
    gate_open("a");
    sh("execctl await other; execctl run --worker --item true worker b; execctl shutdown");
    pid_t worker = gate_await("b", 1);

    sh("execctl await --timeout 50ms", .status = 75);
    gate_open("b");
    sh("execctl await");
    assert_false(pid_is_alive(worker));
    daemon_await_exit();
}

E2E(a_drain_runs_queued_items_and_ends_workers_that_have_none)
{
    start(TWO_CHILDREN OTHER);
    sh("execctl run -g other --worker --item true worker");
    sh("{ echo 'gate a'; yes true | head -50; } | execctl submit --worker --key k --each - worker");
    gate_await("a", 1);
    sh("execctl shutdown default; execctl shutdown --quiet-period 1h other");
    wait_until(worker_ends() == 1);
    gate_open("a");
    sh("execctl await default; execctl wait 2-52");
    assert_int_equal(worker_starts(), 2);
    assert_int_equal(worker_ends(), 2);
}

E2E(a_stop_ends_idle_workers)
{
    start(ONE_CHILD);
    pid_t worker = worker_pid("", "worker");

    daemon_stop();
    assert_false(pid_is_alive(worker));
    assert_int_equal(worker_ends(), 1);
}

E2E(a_deadline_interrupts_one_item_and_leaves_the_rest_queued)
{
    start(ONE_CHILD);
    sh("printf 'gate a\\ntrue\\n' | execctl submit --worker --each - worker");
    gate_await("a", 1);
    sh("execctl shutdown default --timeout 0 --wait", .status = 1);
    expect_states("", "interrupted queued");
}

static void restart(void)
{
    sh("execctl restart");
}

static void crash(void)
{
    daemon_kill();
    daemon_start(NULL);
}

static void expect_bookings_to_outlast(void (*replace_daemon)(void))
{
    start(MACHINE ONE_CHILD OTHER);
    pid_t idle = worker_pid("--cores 2", "worker never");

    replace_daemon();
    sh(textf("execctl run -g other --cores 2 test ! -e /proc/%d", idle));
    sh("execctl submit --worker --cores 2 --item 'gate a; echo done' worker exit");
    gate_await("a", 1);
    replace_daemon();
    sh("execctl submit -g other --cores 2 --shell 'test ! -e /proc/$(tail -1 starts)'");
    gate_open("a");
    sh("execctl logs -f 3", .out = "done\n");
    gate_await("exit", 1);
    expect_job(4, "{'reason':'~until an idle worker has exited'}");
    gate_open("exit");
    sh("execctl wait 4");
}

E2E(what_a_worker_holds_is_not_given_out_after_a_crash)
{
    expect_bookings_to_outlast(crash);
}

E2E(what_a_worker_holds_is_not_given_out_after_a_restart)
{
    expect_bookings_to_outlast(restart);
}

E2E(no_item_is_lost_or_repeated_in_a_crash)
{
    start(TWO_CHILDREN);
    sh("seq 600 | sed 's/.*/echo & >>ran/; 300s/$/; gate a/' | "
       "execctl submit --worker --each - worker");
    gate_await("a", 1);
    crash();
    gate_open("a");
    sh("execctl wait --all; sort -n ran >sorted; seq 600 | cmp - sorted");
}

E2E(users_neither_share_nor_see_each_others_workers)
{
    worker_install();
    users_share_daemon(ONE_CHILD);
    sh("alice execctl run --clean-env --worker --item 'id -u' /bin/sh worker",
       .out = textf("%d\n", ALICE));
    sh("alice execctl status", .out_has = "(idle worker) /bin/sh worker");
    sh("bob execctl status", .out_has = "(idle worker)", .out_lacks = "/bin/sh");
    sh("bob execctl status --json", .out_has = "idle_worker", .out_lacks = "/bin/sh");
    sh("bob execctl run --clean-env --worker --item 'id -u' /bin/sh worker",
       .out = textf("%d\n", BOB));
}

E2E(a_users_items_do_not_hold_up_another_user)
{
    worker_install();
    users_share_daemon(ONE_CHILD);
    sh("touch order; chmod 666 order");
    sh("{ echo 'gate a'; yes 'echo alice >>order' | head -100; } | "
       "alice execctl submit --worker --each - worker");
    gate_await("a", 1);
    sh("bob execctl submit --shell 'echo bob >>order'");
    gate_open("a");
    sh("execctl wait --all --user all; head -1 order", .out = "bob\n");
}
