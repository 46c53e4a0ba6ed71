/* Cancel, hold, edit and retry do what was asked, whole, or say that they did not. */
#include "tests/support/e2e.h"
#include "tests/support/users.h"

/* Far more than one slice holds. A higher priority puts the last of them first in line. */
static void queue_many_behind_a_gate(void)
{
    daemon_start("[group default]\nchildren = 4\n");
    sh("seq 4 | execctl submit --label many --each - gate a");
    gate_await("a", 4);
    sh("seq 50000 | execctl submit --label many --each - touch started");
    sh("seq 100 | execctl submit --label many --priority 1 --each - touch started");
}

E2E(nothing_starts_once_a_bulk_cancel_has_selected_it)
{
    queue_many_behind_a_gate();
    sh("execctl cancel --unfinished --wait");
    expect_group("default", "{'jobs':{'cancelled':50104}}");
    sh("test ! -e started");
}

E2E(nothing_starts_once_a_bulk_hold_has_selected_it)
{
    queue_many_behind_a_gate();
    struct process *hold = sh_start("execctl hold --label many");

    await_job(5, "{'held':true}");
    gate_open("a");
    sh_finish(hold);
    sh("execctl wait 1-4; execctl run true; test ! -e started");
}

E2E(a_cancel_skips_none_of_the_dependents_that_it_selects)
{
    daemon_start(NULL);
    sh("execctl submit --hold true; seq 20000 | execctl submit --after 1 --each - true");
    sh("execctl cancel --unfinished");
    expect_group("default", "{'jobs':{'cancelled':20001,'skipped':0}}");
}

E2E(a_restart_lets_a_bulk_change_finish_and_serves_meanwhile)
{
    queue_many_behind_a_gate();
    struct process *edit = sh_start("execctl edit --label many --delay 1h --json");

    await_job(5, "{'due_at_ms':'*'}");
    sh("execctl restart");
    sh_finish(edit, .json = "{'changed':50100}");
}

E2E(a_filter_does_not_retry_what_a_person_cancelled)
{
    daemon_start(NULL);
    sh("execctl submit --delay 1h touch deployed; execctl submit --hold true; execctl cancel 1 2");
    sh("execctl retry --since 1d");
    expect_states("", "cancelled cancelled");
    sh("execctl retry --since 1d --state cancelled; execctl run true");
    expect_job(1, "{'state':'queued','reason':'~waiting until'}");
    expect_job(2, "{'state':'queued','held':true}");
}

E2E(a_filter_retries_what_max_fails_cancelled)
{
    daemon_start(ONE_CHILD);
    sh("seq 3 | execctl submit --wait --max-fails 1 --each - test -e ready -a", .status = 1);
    sh("touch ready; execctl retry --since 1d; execctl wait last");
    expect_states("", "succeeded succeeded succeeded");
}

E2E(a_retry_waits_for_the_cancel_before_it)
{
    daemon_start(NULL);
    sh("execctl submit " SLOW_TO_END("a"));
    gate_await("a", 1);
    struct process *both = sh_start("execctl cancel 1 && execctl retry 1");

    gate_await("warned", 1);
    gate_open("warned");
    sh_finish(both, .err_has = "retried 1 job");
    gate_await("a", 2);
    expect_job(1, "{'state':'running','attempts':2}");
}

E2E(cancel_can_wait_for_the_end)
{
    daemon_start(NULL);
    sh("execctl submit " SLOW_TO_END("a"));
    gate_await("a", 1);
    struct process *cancel = sh_start("execctl cancel --wait 1; execctl show --json 1");

    gate_await("warned", 1);
    expect_job(1, "{'state':'running'}");
    gate_open("warned");
    sh_finish(cancel, .json = "{'state':'cancelled'}");
}

E2E(a_named_job_that_cannot_be_changed_gives_1)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl run true; execctl submit gate a; execctl submit --hold true");
    gate_await("a", 1);
    sh("execctl hold 1", .status = 1);
    sh("execctl hold 2-3", .status = 1);
    sh("execctl edit 2 --priority 1", .status = 1);
    sh("execctl edit --json 1-3 --priority 1", .status = 1, .json = "{'changed':1,'refused':2}");
    sh("execctl release 1", .status = 1);
    sh("execctl retry 2", .status = 1);
    sh("execctl prune 2", .status = 1);
    sh("execctl hold 3; execctl hold -g default; execctl cancel 1; execctl retry 1");
}

E2E(max_fails_also_stops_the_retries_of_a_running_sibling)
{
    daemon_start(TWO_CHILDREN);
    sh("printf '%s\\n' a b | execctl submit --max-fails 1 --retries 2 --retry-delay 0 --each - "
       "--shell 'gate {}; false'");
    gate_await("b", 1);
    gate_open("a");
    sh("execctl wait 1", .status = 1);
    gate_open("b");
    sh("execctl wait 2", .status = 1);
    expect_job(2, "{'state':'failed','attempts':1}");
}

E2E(a_retry_that_closes_a_cycle_through_a_key_is_refused)
{
    daemon_start(NULL);
    sh("execctl submit --hold --key k true; execctl submit --hold --key k true");
    sh("execctl submit --hold true; execctl edit 1 --after-any 3; execctl cancel 1");
    sh("execctl edit 3 --after 2");
    sh("execctl retry 1", .status = 64, .err_has = "cycle");
    sh("execctl release 2 3; execctl wait 2 3; execctl retry 1; execctl release 1; execctl wait 1");
}

E2E(a_retry_is_refused_if_a_job_that_it_revives_closes_a_cycle)
{
    daemon_start(NULL);
    sh("execctl submit --hold true; execctl submit --key k --after 1 true");
    sh("execctl submit --key k --hold true; execctl submit --hold true");
    sh("execctl edit 2 --after-any 4; execctl cancel 1; execctl edit 4 --after 3");
    sh("execctl retry 1", .status = 64, .err_has = "cycle");
}

E2E(a_move_that_closes_a_cycle_is_refused_whole)
{
    daemon_start("[group b]\n[group c]\n");
    sh("execctl submit --hold --key k true; execctl submit -g b --hold --key k true");
    sh("execctl edit 1 --after 2");
    sh("execctl edit 1 2 -g c", .status = 64, .err_has = "cycle");
    expect_job(1, "{'group':'default'}");
    sh("execctl edit 1 -g c");
}

E2E(many_dependencies_are_added_and_replaced_exactly)
{
    daemon_start(NULL);
    sh("seq 3000 | execctl submit --hold --each - true; execctl submit --after-any 1-3000 true");
    expect_job(3001, "{'after_any':'1-3000','reason':'waiting for dependency 1 and 2999 more'}");
    sh("execctl edit 3001 --after-any \"$(seq -s, 2 2 2000)\"");
    expect_job(3001, "{'reason':'waiting for dependency 2 and 999 more'}");
    sh("execctl cancel 1-1999");
    expect_job(3001, "{'reason':'waiting for dependency 2000'}");
    sh("execctl cancel 2000; execctl wait 3001");
}

E2E(a_retry_names_max_fails_for_a_dependent_that_stays_skipped)
{
    daemon_start(NULL);
    sh("execctl submit --hold test -e ready");
    sh("printf '%s\\n' '{\"argv\":[\"false\"],\"hold\":true}' '{\"argv\":[\"true\"],\"after\":1}' "
       "| "
       "execctl submit --max-fails 1 --batch -");
    sh("execctl release 1; execctl wait 3", .status = 1);
    sh("execctl release 2; execctl wait 2", .status = 1);
    sh("touch ready; execctl retry 1", .status = 1,
       .err_has = "stayed skipped, because of --max-fails");
    sh("execctl retry 3 && execctl wait 3");
}

E2E(a_dependent_is_revived_only_where_it_is_admitted)
{
    users_share_daemon("[group closed]\nallow = 61001\n[group full]\nmax_queued = 1\n");
    sh("alice execctl submit --hold test -e ready; alice execctl submit -g closed --after 1 true");
    sh("alice execctl submit -g full --after 1 true; alice execctl submit --after 1 true");
    sh("execctl release 1; execctl wait 1-4", .status = 1);
    sh("execctl group set closed --allow 61002; execctl submit -g full --hold true; touch ready");
    sh("alice execctl retry 1", .status = 1, .err_has = "2 dependent jobs stayed skipped");
    sh("execctl wait 4");
    expect_states("1-4", "succeeded skipped skipped succeeded");
    sh("alice execctl retry 2", .status = 77);
    sh("alice execctl retry 3", .status = 75, .err_has = "max_queued");
}

E2E(keep_finished_counts_each_users_jobs)
{
    users_share_daemon("keep_finished = 3\n");
    sh("bob execctl run true; seq 5 | alice execctl submit --wait --each - true");
    await_group("default", "{'jobs':{'succeeded':4}}");
    sh("bob execctl wait 1");
}

static int64_t database_kilobytes(void)
{
    return sh_number("du -k --apparent-size \"$SANDBOX/state/jobs.db\" | cut -f1");
}

E2E(prune_gives_back_the_space_of_environments)
{
    daemon_start(NULL);
    sh("big=$(printf %50000s); for i in $(seq 200); do BIG=$big$i execctl submit true; done");
    sh("execctl wait --all; execctl restart");
    assert_in_range(database_kilobytes(), 9000, 20000);
    sh("execctl prune");
    assert_in_range(database_kilobytes(), 1, 500);
}

E2E(a_removed_group_is_collected_with_its_last_job)
{
    daemon_start(NULL);
    sh("execctl group add short-lived; execctl run -g short-lived true; execctl run true");
    sh("execctl group remove short-lived; execctl restart");
    sh("grep -q short-lived \"$SANDBOX/state/jobs.db\"");
    sh("execctl prune 1; execctl restart");
    sh("grep -q short-lived \"$SANDBOX/state/jobs.db\"", .status = 1);
    sh("execctl group add next; execctl run -g next true; execctl restart");
    expect_states("", "succeeded succeeded");
}

E2E(a_job_with_many_attempts_is_pruned_whole)
{
    daemon_start(NULL);
    sh("execctl submit --retries 299 --retry-delay 0 --shell 'seq 999; false'; execctl wait 1",
       .status = 1);
    sh("execctl prune; find \"$SANDBOX/state/output\" -type f", .out = "");
}

E2E(last_is_the_whole_latest_submission)
{
    daemon_start(NULL);
    sh("execctl submit --hold true; seq 3 | execctl submit --hold --each - test 1 -lt");
    sh("execctl submit --after-any last true");
    expect_job(5, "{'after_any':'2-4'}");
    sh("seq 3 | execctl submit --hold --each - test 1 -lt; execctl release last");
    sh("execctl wait last", .status = 1);
    expect_states("last", "failed succeeded succeeded");
    sh("execctl show --json last", .json = "{'id':8}");
}

E2E(after_last_prefers_this_terminal)
{
    daemon_start(NULL);
    sh("execctl submit --hold true; setsid -w execctl submit --hold true; execctl restart; "
       "execctl submit --after last true; setsid -w execctl submit --after last true");
    expect_job(3, "{'after':'1'}");
    expect_job(4, "{'after':'3'}");
}

E2E(a_search_by_time_finds_an_old_id_that_has_just_ended)
{
    daemon_start(NULL);
    sh("seq 5000 | execctl submit --hold --each - true; execctl cancel 2-5000");
    int64_t since_ms = clock_wall_ms() + 300;

    sh_until(textf("test $(date +%%s%%3N) -gt %lld", (long long)since_ms));
    sh("execctl cancel 1; execctl submit --hold true");
    expect_json(peer_call(peer_connect(), "List",
                          textf("{'select':{'since_at_ms':%lld}}", (long long)since_ms)),
                "{'parameters':{'jobs':[{'id':1},{'id':5001}]}}");
}
