/* A worker that misbehaves fails one job, with a reason, and the others get their own results. */
#include "tests/support/e2e.h"

/* An item is a name, which it prints, and a line of shell, which has to answer. */
static void start_daemon_and_write_worker(void)
{
    daemon_start(ONE_CHILD);
    file_write("worker", "while read -r name deed; do echo $name; eval \"$deed\"; done\n");
}

static void expect_reason(int job, const char *reason)
{
    sh(textf("execctl show %d", job), .out_has = reason);
}

E2E(each_fault_has_its_reason_and_costs_no_other_job_its_result)
{
    static const char *const faults[][2] = {
        {"echo done >&3", "its worker's answer is not an exit code from 0 to 255: 'done'"},
        {"printf '0\\n0\\n' >&3", "its worker answered twice"},
        {"printf 0 >&3", "its worker's answer does not end in a newline: '0'"},
        {"exec 3>&-", "its worker closed descriptor 3 without an answer"},
        {"exit 0", "its worker ended without an answer on descriptor 3"},
        {"exit 3", "exited with code 3; its worker ended without an answer"},
        {"kill -9 $$", "killed by SIGKILL; its worker ended without an answer"},
    };

    start_daemon_and_write_worker();
    for (int i = 0; i < (int)LENGTH(faults); i++) {
        file_write("items", textf("a echo 0 >&3\nb %s\nc echo 0 >&3\n", faults[i][0]));
        sh("execctl run --worker --each items sh worker", .status = ANY_FAILURE,
           .out = "a\nb\nc\n");
        expect_job(3 * i + 1, "{'state':'succeeded'}");
        expect_job(3 * i + 2, "{'state':'failed'}");
        expect_job(3 * i + 3, "{'state':'succeeded'}");
        expect_reason(3 * i + 2, faults[i][1]);
    }
}

E2E(a_worker_that_exits_at_once_or_answers_unasked_is_no_success)
{
    daemon_start(ONE_CHILD);
    sh("execctl run --worker --item a true", .status = ANY_FAILURE);
    expect_reason(1, "its worker never read the item");
    sh("execctl run --worker --item a sh -c 'echo 0 >&3; gate never'", .status = ANY_FAILURE);
    expect_reason(2, "its worker answered before it had read the item");
    sh("execctl run --worker --item a no-such-worker", .status = 127, .err_has = "not found");
}

E2E(show_says_when_an_item_is_unread_or_unanswered)
{
    daemon_start(ONE_CHILD);
    sh("execctl run --worker --timeout 50ms --item a gate never", .status = 124);
    expect_reason(1, "its worker never read the item");
    sh("execctl submit --worker --item a sh -c 'gate a; read -r item; gate b; echo 0 >&3'");
    sh_until("execctl show 2", .out_has = "its worker has not read the item yet");
    gate_open("a");
    sh_until("execctl show 2", .out_has = "its worker has not answered on descriptor 3 yet");
    gate_open("b");
    sh("execctl wait 2; execctl show 2", .out_lacks = "has not");
}

E2E(a_late_second_answer_goes_to_no_job)
{
    start_daemon_and_write_worker();
    sh("execctl run --worker --item 'a echo 0 >&3; echo $$ >pid; gate a; echo 9 >&3' sh worker");
    gate_await("a", 1);
    sh("execctl submit --worker --item 'b echo 4 >&3' sh worker");
    sh_until("bash -c 'read -t 0' </proc/$(cat pid)/fd/0");
    gate_open("a");
    sh("execctl wait 2", .status = 4);
    sh("execctl logs 2", .out = "b\n");
    expect_reason(2, "a worker was replaced, as it answered twice for an earlier item");
    expect_job(1, "{'state':'succeeded'}");
}

E2E(an_idle_worker_that_prints_and_dies_costs_the_next_job_nothing)
{
    start_daemon_and_write_worker();
    sh("execctl run --worker --item 'a echo 0 >&3; gate a; echo stray; exit 9' sh worker");
    gate_open("a");
    sh("execctl run --worker --item 'b echo 0 >&3' sh worker", .out = "b\n");
    sh("execctl logs 1", .out = "a\n");
}

E2E(a_worker_can_submit_and_wait_for_jobs)
{
    daemon_start("[group default]\nchildren = 2\n");
    sh("execctl run --worker --item a sh -c "
       "'read -r item; execctl run printenv EXECGROUP_JOB_ID </dev/null; echo $? >&3'",
       .out = "2\n");
}
