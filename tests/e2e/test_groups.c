/* Groups, their choosers, and keys. */
#include "tests/support/e2e.h"

E2E(the_default_group_has_a_child_per_usable_cpu)
{
    daemon_start(NULL);
    sh("execctl status --json",
       .json = textf("{'pid':%d,'groups':[{'name':'default','state':'running',"
                     "'chooser':'next-idle','size':%d}]}",
                     daemon_pid(), (int)sh_number("nproc")));
    sh("execctl group remove default", .status = ANY_FAILURE, .err_has = "default");
}

E2E(a_child_costs_no_process_until_its_first_job)
{
    daemon_start("[group wide]\nchildren = 1024\n");
    sh(textf("pgrep -c -P %d", daemon_pid()), .status = 1, .out = "0\n");
    sh("execctl submit -g wide gate a");
    gate_await("a", 1);
    sh(textf("pgrep -c -P %d", daemon_pid()), .out = "1\n");
}

E2E(status_shows_what_each_child_does)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit gate a");
    gate_await("a", 1);
    sh("execctl run true");
    expect_group("default", "{'children':[{'index':0,'job':1},{'index':1,'job':null}],"
                            "'jobs':{'queued':0,'running':1,'succeeded':1}}");
    sh("execctl status", .out_has = "gate a");
}

E2E(next_idle_keeps_no_job_waiting_while_a_child_is_free)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit gate a");
    gate_await("a", 1);
    sh("seq 3 | execctl submit --wait --each - true");
    sh("execctl list --json 2-4", .rows = "[{'child':1},{'child':1},{'child':1}]");
}

E2E(next_idle_rotates_among_idle_children)
{
    daemon_start("[group default]\nchildren = 3\n");
    sh("for i in 1 2 3 4; do execctl run printenv EXECGROUP_CHILD; done", .out = "0\n1\n2\n0\n");
}

E2E(round_robin_is_strict_and_each_child_has_its_own_queue)
{
    daemon_start("[group default]\nchildren = 3\nchooser = round-robin\n");
    sh("execctl submit gate a; seq 6 | execctl submit --each - true; execctl wait 2 3 5 6");
    expect_states("1 4 7", "running queued queued");
    gate_open("a");
    sh("execctl wait 1-7; execctl list --json | jq -j .child", .out = "0120120");
}

E2E(key_hash_keeps_a_key_on_one_child_and_rotates_the_rest)
{
    const char *place_keys = "for key in a b c d e f g h i j k l; do\n"
                             "    execctl run --key $key printenv EXECGROUP_CHILD\n"
                             "done";

    daemon_start("[group default]\nchildren = 3\nchooser = key-hash\n");
    const char *places = sh(place_keys)->out;

    file_write("places", places);
    assert_true(sh_number("sort -u places | wc -l") > 1);
    sh("for i in 1 2 3; do execctl run printenv EXECGROUP_CHILD; done | sort", .out = "0\n1\n2\n");
    daemon_restart();
    sh(place_keys, .out = places);
}

E2E(jobs_of_one_key_run_singly_in_id_order_and_hold_up_no_others)
{
    daemon_start("[group default]\nchildren = 4\n");
    sh("execctl submit --key web gate a\n"
       "execctl submit --key web --shell 'echo 2 >>order'\n"
       "execctl submit --key web --priority 9 --shell 'echo 3 >>order'\n"
       "execctl run --key db true");
    await_states("", "running queued queued succeeded");
    gate_open("a");
    sh("execctl wait 1-3; cat order", .out = "2\n3\n");
}

E2E(a_key_keeps_its_order_across_retries)
{
    daemon_start(TWO_CHILDREN);
    file_write("job", "echo $EXECGROUP_JOB_ID >>order; [ $EXECGROUP_ATTEMPT = 3 ]");
    sh("for i in 1 2; do execctl submit --key k --retries 2 --retry-delay 20ms sh job; done");
    sh("execctl wait 1 2; cat order", .out = "1\n1\n1\n2\n2\n2\n");
}

E2E(a_key_belongs_to_one_group)
{
    daemon_start("[group other]\n");
    sh("execctl submit --key k gate a; execctl submit --key k -g other gate a");
    gate_await("a", 2);
}

E2E(a_busy_group_grows_at_once_and_shrinks_without_killing)
{
    daemon_start(ONE_CHILD);
    sh("execctl group add g --children 1; seq 3 | execctl submit -g g --each - gate a");
    gate_await("a", 1);
    sh("execctl group set g --children 3");
    gate_await("a", 3);
    sh("execctl group set g --children 1; seq 2 | execctl submit -g g --each - gate b");
    expect_states("", "running running running queued queued");
    gate_open("a");
    sh("execctl wait 1-3");
    gate_await("b", 1);
    await_group("g", "{'size':1,'children':[{'job':4}],'jobs':{'queued':1}}");
}

E2E(jobs_queued_for_a_retired_child_or_another_chooser_still_run)
{
    daemon_start(NULL);
    sh("execctl group add g --children 4 --chooser round-robin");
    sh("seq 12 | execctl submit -g g --each - gate a");
    gate_await("a", 4);
    sh("execctl group set g --children 2; execctl group set g --chooser key-hash");
    gate_open("a");
    sh("execctl wait 1-12");
    assert_int_equal(gate_arrivals("a"), 12);
}

E2E(a_group_is_removed_only_without_unfinished_jobs)
{
    daemon_start(NULL);
    sh("execctl group add spare; execctl submit -g spare --hold true");
    sh("execctl group add spare", .status = ANY_FAILURE, .err_has = "spare");
    sh("execctl group remove spare", .status = ANY_FAILURE, .err_has = "unfinished");
    sh("execctl release 1; execctl wait 1; execctl group remove spare");
    sh("execctl submit -g spare true", .status = 66, .err_has = "spare");
    sh("execctl group add spare; execctl run -g spare true");
}

E2E(a_group_that_comes_back_has_its_history)
{
    static const char *const absences[] = {
        "execctl group remove spare",
        "execctl group remove spare; execctl restart",
    };

    daemon_start(NULL);
    sh("execctl group add spare; execctl run -g spare test -e ready", .status = 1);
    for (size_t i = 0; i < LENGTH(absences); i++) {
        sh(textf("%s; execctl group add spare", absences[i]));
        expect_group("spare", "{'jobs':{'failed':1}}");
    }
    sh("touch ready; execctl retry -g spare --since 1h; execctl wait 1");
}

E2E(a_job_of_a_removed_group_cannot_be_retried)
{
    daemon_start(NULL);
    sh("execctl group add spare; execctl submit -g spare --hold true; execctl submit --hold true");
    sh("execctl cancel 1 2; execctl group remove spare");
    sh("execctl retry 1", .status = 66, .err_has = "'spare' has been removed");
    sh("execctl retry 1 2", .status = 1);
    sh("execctl release 2; execctl wait 2");
    expect_job(1, "{'state':'cancelled'}");
}

E2E(a_paused_group_starts_nothing_until_it_is_resumed)
{
    daemon_start(TWO_CHILDREN "[group other]\n");
    sh("execctl submit gate a");
    gate_await("a", 1);
    sh("execctl pause default; execctl submit true");
    gate_open("a");
    sh("execctl wait 1; execctl run -g other true");
    expect_job(2, "{'state':'queued','reason':'~paused'}");
    sh("execctl resume default; execctl wait 2");
}

E2E(a_group_sets_environment_niceness_affinity_and_a_launcher)
{
    daemon_start(NULL);
    sh("execctl group add gpu --children 2 --env 'DEVICE={child}' --env B=2");
    sh("for i in 1 2; do DEVICE=9 execctl run -g gpu printenv DEVICE B; done",
       .out = "0\n2\n1\n2\n");
    int cpu = (int)sh_number("awk '/^Cpus_allowed_list/ {print $2 + 0}' /proc/self/status");

    sh(textf("execctl group add low --nice 19 --cpus %d", cpu));
    sh("execctl run -g low nice; execctl run -g low nproc", .out = "19\n1\n");
    sh("execctl group add far --launcher 'echo via'");
    sh("execctl run -g far a b", .out = "via a b\n");
}

E2E(waiting_for_running_jobs_leaves_out_queued_ones)
{
    daemon_start("[group default]\nchildren = 1\n");
    sh("execctl submit gate a; execctl submit true; execctl pause default");
    gate_await("a", 1);
    sh("execctl wait --state running --timeout 100ms", .status = 75);
    struct process *waiter = sh_start("execctl wait --state running");
    gate_open("a");
    sh_finish(waiter, .status = 0);
    sh("execctl wait --state running", .err_has = "no job matches");
    expect_job(2, "{'state':'queued'}");
}
