/* on_finish commands that fail or pile up. */
#include "tests/support/e2e.h"
#include "tests/support/users.h"

E2E(a_broken_command_shows_everywhere)
{
    daemon_start("[group default]\non_finish = no-such-program\n");
    sh("execctl run true");
    await_job(1, "{'state':'succeeded','attempts':1,'on_finish_failure':'exited with code 127'}");
    sh("execctl show 1", .out_has = "On finish  failed: exited with code 127\n");
    sh("execctl status", .out_has = "on_finish of default: 1 failed, last for job 1\n");
    sh("execctl metrics", .out_has = "on_finish_failures_total{group=\"default\"} 1\n");
    daemon_restart();
    expect_job(1, "{'on_finish_failure':'exited with code 127','history':[{'attempt':1}]}");
    sh("execctl prune 1; execctl list --all --json", .out = "");
}

E2E(a_command_that_succeeds_after_a_retry_clears_the_failure)
{
    daemon_start("[group default]\non_finish = test -e mended\n");
    sh("execctl run false", .status = 1);
    await_job(1, "{'on_finish_failure':'exited with code 1'}");
    sh("touch mended; execctl retry 1");
    sh_until("execctl show --json 1", .out_lacks = "on_finish_failure");
}

E2E(the_backlog_shows)
{
    daemon_start("[group default]\non_finish = gate hook\n");
    sh("seq 5 | execctl submit --wait --each - true");
    sh("execctl status", .out_has = "on_finish of default: 5 to run\n");
    sh("execctl metrics", .out_has = "on_finish_backlog{group=\"default\"} 5\n");
    gate_open("hook");
    await_group("default", "{'on_finish':{'backlog':0,'failed':0}}");
    sh("execctl status", .out_lacks = "on_finish");
}

E2E(users_take_turns)
{
    users_share_daemon("[group default]\non_finish = echo $EXECGROUP_JOB_ID >>order; gate hook\n");
    sh("install -m 666 /dev/null order; seq 2000 | alice execctl submit --hold --each - true\n"
       "alice execctl cancel --unfinished");
    gate_await("hook", 1);
    sh("bob execctl run true; bob execctl run true");
    gate_admit("hook", 4);
    gate_await("hook", 5);
    sh("cat order", .out = "1\n2001\n2\n2002\n3\n");
}
