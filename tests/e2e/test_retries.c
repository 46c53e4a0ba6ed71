/* Trying again, by --retries and by `execctl retry`. */
#include "tests/support/e2e.h"

E2E(each_attempt_keeps_its_output_and_result)
{
    daemon_start(NULL);
    file_write("job", "echo try $EXECGROUP_ATTEMPT\n"
                      "case $EXECGROUP_ATTEMPT in 1) exit 3 ;; 2) kill $$ ;; esac");
    sh("execctl run --retries 5 --retry-delay 1ms sh job", .out = "try 1\ntry 2\ntry 3\n");
    expect_job(1, "{'state':'succeeded','attempts':3,'history':[{'state':'failed','exit_code':3},"
                  "{'state':'failed','signal':15},{'state':'succeeded','exit_code':0}]}");
    sh("execctl logs 1 --attempt 1; execctl logs 1", .out = "try 1\ntry 3\n");
    sh("execctl logs 1 --attempt 4", .status = ANY_FAILURE, .err_has = "4");
}

E2E(an_attempt_that_timed_out_is_retried_with_a_new_time_limit)
{
    daemon_start(NULL);
    sh("execctl run --retries 1 --retry-delay 0 --timeout 100ms gate never", .status = 124);
    const json_t *job = job_show(1);

    expect_json(job, "{'history':[{'state':'timed-out'},{'state':'timed-out'}]}");
    assert_true(number_at(job, "history.1.finished_at_ms") >=
                number_at(job, "history.1.started_at_ms") + 99);
}

E2E(the_delay_doubles_from_100ms_until_the_retries_run_out)
{
    daemon_start("[group default]\nretries = 3\n");
    sh("execctl run sh -c 'exit 4'", .status = 4);
    const json_t *job = job_show(1);

    expect_json(job, "{'state':'failed','attempts':4}");
    for (int i = 0; i < 3; i++)
        assert_true(number_at(job, textf("history.%d.started_at_ms", i + 1)) -
                        number_at(job, textf("history.%d.finished_at_ms", i)) >=
                    (100 << i) - 1);
    sh("execctl run --retries 0 false", .status = 1);
    expect_job(2, "{'attempts':1}");
}

E2E(a_job_that_waits_to_retry_occupies_no_child)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --retries 1 --retry-delay 1h false; execctl run true");
    expect_job(1, "{'state':'queued','attempts':1,'reason':'~retr'}");
    sh("execctl cancel 1");
    sh("execctl wait 1", .status = ANY_FAILURE);
}

E2E(a_cancelled_job_is_not_retried)
{
    daemon_start(NULL);
    sh("execctl submit --retries 3 --retry-delay 0 gate a");
    gate_await("a", 1);
    sh("execctl cancel 1");
    await_job(1, "{'state':'cancelled','attempts':1}");
}

E2E(retry_keeps_ids_and_passes_over_successes)
{
    daemon_start(NULL);
    sh("touch b; printf '%s\\n' a b c | execctl submit --label x --wait --each - test -e",
       .status = 1);
    sh("execctl run false", .status = 1);
    sh("touch a c; execctl retry --label x; execctl wait --label x");
    sh("execctl list --json | jq -j .attempts", .out = "2121");
    sh("execctl retry --since 1h; execctl wait 4", .status = 1);
    sh("execctl list --json | jq -j .attempts", .out = "2122");
}

E2E(retry_gives_a_job_its_retries_afresh)
{
    daemon_start(NULL);
    sh("execctl run --retries 1 --retry-delay 0 false", .status = 1);
    sh("execctl retry 1; execctl wait 1", .status = 1);
    expect_job(1, "{'attempts':4}");
}
