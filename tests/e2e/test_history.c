/* Finished jobs: selecting them, being told of them, and forgetting them. */
#include "tests/support/e2e.h"

#define expect_listed(selection, ids)                                                              \
    sh("execctl list --json " selection " | jq .id | xargs", .out = ids "\n", .err = "")

E2E(filters_combine_and_come_before_the_limit)
{
    daemon_start("[group g]\n");
    sh("printf '%s\\n' true false true | execctl submit -g g --label x --wait --each - env",
       .status = 1);
    sh("seq 30 | execctl submit --wait --each - true; execctl submit --hold --label x true");
    expect_listed("-g g --limit 2", "2 3");
    expect_listed("--label x", "1 2 3 34");
    expect_listed("--label x --state succeeded", "1 3");
    expect_listed("--state failed --state queued", "2 34");
    expect_listed("--unfinished", "34");
    expect_listed("3,5-6 last", "3 5 6 34");
    expect_listed("2-9 -g g --since 1h", "2 3");
    expect_listed("--since 0 -g g", "");
}

E2E(a_plain_list_has_the_unfinished_and_the_latest_twenty)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --hold true; seq 30 | execctl submit --wait --each - true");
    sh("execctl list --json | jq .id", .out = sh("echo 1; seq 12 31")->out);
    sh("execctl list --json --all | jq .id", .out = sh("seq 31")->out);
}

E2E(waiting_by_filter_also_judges_jobs_that_have_ended)
{
    daemon_start(NULL);
    sh("execctl run --label bad sh -c 'exit 7'", .status = 7);
    sh("execctl submit --label good true; execctl wait --label good");
    sh("execctl wait --label bad", .status = 1);
    sh("execctl wait --all", .status = 1);
}

E2E(prune_forgets_finished_jobs_and_their_output_but_not_their_ids)
{
    daemon_start(NULL);
    sh("execctl submit --hold true; execctl run printf need%s le; execctl run true");
    sh("execctl prune --older-than 1h");
    expect_listed("--all", "1 2 3");
    sh("execctl prune 3");
    expect_listed("--all", "1 2");
    sh("grep -rl needle $SANDBOX/state; execctl prune --older-than 0");
    expect_listed("--all", "1");
    expect_group("default", "{'jobs':{'queued':1,'succeeded':0}}");
    sh("execctl logs 2", .status = 66);
    sh_until("grep -rl needle $SANDBOX/state", .status = 1);
    daemon_restart();
    sh("execctl submit true", .out = "4\n");
}

E2E(prune_spares_what_a_job_still_needs)
{
    daemon_start(NULL);
    sh("execctl run true; execctl submit --hold --after 1 true; execctl prune --older-than 0");
    expect_listed("--all", "1 2");
    sh("execctl release 2; execctl wait 2");
}

E2E(prune_hides_no_failure_from_a_waiter)
{
    daemon_start(NULL);
    sh("execctl submit --hold true; execctl run false", .status = 1);
    struct peer *waiter = peer_connect();

    peer_send(waiter, "{'method':'io.execgroup.Wait','more':true}");
    peer_receive(waiter);
    sh("execctl prune --older-than 0; execctl release 1");
    expect_json(peer_receive_last(waiter), "{'parameters':{'jobs':{'failed':1,'succeeded':1}}}");
}

E2E(keep_finished_prunes_by_count_or_by_age)
{
    daemon_start(ONE_CHILD "[group few]\nchildren = 1\nkeep_finished = 2\n"
                           "[group brief]\nkeep_finished = 200ms\n");
    sh("execctl run true; seq 5 | execctl submit -g few --wait --each - true");
    sh("execctl run -g brief echo seen", .out = "seen\n");
    sh_until("execctl list --all --json", .rows = "[{'id':1},{'id':5},{'id':6}]");
}

E2E(a_hook_gets_the_stored_result)
{
    daemon_start(ONE_CHILD "on_finish = sh $HOME/hook\n");
    file_write("hook", "echo $EXECGROUP_JOB_ID $EXECGROUP_GROUP $EXECGROUP_STATE"
                       " code=$EXECGROUP_EXIT_CODE signal=$EXECGROUP_SIGNAL $EXECGROUP_ATTEMPT"
                       " $EXECGROUP_LABEL $(execctl show --json $EXECGROUP_JOB_ID | jq -r .state)"
                       " >>$HOME/told");
    sh("execctl run --label '$(x)' --retries 1 --retry-delay 0 sh -c 'exit 3'", .status = 3);
    sh("execctl run sh -c 'kill -KILL $$'", .status = 137);
    sh_until("sort told", .out = "1 default failed code=3 signal= 2 $(x) failed\n"
                                 "2 default failed code= signal=9 1 failed\n");
}

E2E(a_slow_or_failing_hook_changes_no_result_and_holds_up_no_job)
{
    daemon_start(ONE_CHILD "on_finish = gate hook && false\n");
    sh("execctl run true");
    gate_await("hook", 1);
    sh("execctl run true");
    gate_open("hook");
    gate_await("hook", 2);
    expect_states("", "succeeded succeeded");
}

E2E(a_drain_runs_the_hooks_of_its_last_jobs)
{
    daemon_start(ONE_CHILD "on_finish = echo $EXECGROUP_JOB_ID >>$HOME/told\n");
    sh("seq 5 | execctl submit --each - true; execctl shutdown --wait");
    sh("sort told | xargs", .out = "1 2 3 4 5\n");
}

E2E(a_range_with_a_pruned_job_cannot_be_judged)
{
    daemon_start(TWO_CHILDREN);
    sh("printf 'true\\nfalse\\ntrue\\n' | execctl submit --wait --each - env", .status = 1);
    sh("execctl prune 2");
    sh("execctl wait 1-3", .status = 66, .err_has = "pruned");
    sh("execctl submit --after 1-3 true", .status = 66, .err_has = "pruned");
}

E2E(keeping_a_count_keeps_a_long_job_that_ended_last)
{
    daemon_start("[group default]\nchildren = 2\nkeep_finished = 2\n");
    sh("execctl submit gate a; execctl run true; execctl run sleep 0.01");
    gate_open("a");
    sh_until("execctl list --all --json | jq .id", .out = "1\n3\n");
}

E2E(a_job_is_pruned_once_its_on_finish_has_run)
{
    daemon_start("[group default]\nkeep_finished = 0\non_finish = gate a\n");
    sh("execctl submit true");
    gate_await("a", 1);
    sh("execctl show 1");
    gate_open("a");
    sh_until("execctl show 1", .status = 66);
}
