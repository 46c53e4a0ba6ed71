/* Jobs so quick that runners take them from their group's board. One of them does the deed, so it
 * happens while others are on offer, and at a known place in the order. */
#include "tests/support/e2e.h"
#include "tests/support/users.h"

/* Queues jobs 1 to 200 on one child. Each notes its start in `ran`; job 100 then runs `deed`. */
static void start_with_deed(const char *deed)
{
    daemon_start(ONE_CHILD);
    file_write("job", textf("echo $1 >>ran; if [ $1 = 100 ]; then %s; fi", deed));
    sh("execctl pause default; seq 200 | execctl submit --each - sh job; execctl resume default");
}

static void expect_order(const char *ids)
{
    sh("cat ran", .out = sh(ids)->out);
}

static void expect_no_start_after(const char *deed)
{
    start_with_deed(deed);
    sh("execctl wait 100", .status = ANY_STATUS);
    expect_group("default", "{'jobs':{'running':0}}");
    expect_order("seq 100");
}

E2E(none_starts_after_a_pause)
{
    expect_no_start_after("execctl pause default");
    sh("execctl resume default; execctl wait --all");
    expect_order("seq 200");
}

E2E(none_starts_after_a_cancel)
{
    expect_no_start_after("execctl cancel 101-200");
}

E2E(none_starts_after_a_hold)
{
    expect_no_start_after("execctl hold 101-200");
}

E2E(none_starts_after_an_edit)
{
    expect_no_start_after("execctl edit 101-200 --delay 1h");
}

E2E(none_starts_after_a_shutdown_that_keeps_them)
{
    expect_no_start_after("execctl shutdown default --keep-queued");
}

E2E(none_starts_after_a_deadline)
{
    expect_no_start_after("execctl shutdown default --timeout 0");
    sh("execctl await default", .status = ANY_STATUS);
    sh("execctl start default; execctl wait 101-200");
    expect_order("seq 200");
}

E2E(an_urgent_job_goes_next)
{
    start_with_deed("execctl submit --priority 1 sh job urgent");
    sh("execctl wait 1-200");
    expect_order("seq 100; echo urgent; seq 101 200");
}

E2E(a_new_setting_holds_from_the_next_job_on)
{
    start_with_deed("execctl group set default --launcher false");
    sh("execctl wait --all", .status = 1);
    expect_order("seq 100");
}

E2E(a_result_does_not_wait_for_the_job_that_follows_and_a_cancel_finds_that)
{
    start_with_deed("echo begun; gate long");
    struct process *follower = sh_start("execctl logs -f 100");

    sh("execctl wait 1-99");
    wait_until(strcmp(file_read(follower->out_path), "begun\n") == 0);
    sh("execctl cancel 100; execctl wait 101-200");
    sh_finish(follower, .status = ANY_STATUS, .out = "begun\n");
    expect_states("99-101", "succeeded cancelled succeeded");
}

E2E(a_runner_that_dies_costs_one_job)
{
    start_with_deed("date +%s%3N >time; kill -KILL $PPID");
    sh("execctl wait 1-99 101-200");
    expect_job(100, "{'state':'interrupted'}");
    assert_true(number_at(job_show(100), "started_at_ms") <= sh_number("cat time"));
    expect_order("seq 200");
}

E2E(a_daemon_that_dies_costs_none)
{
    start_with_deed("gate long");
    gate_await("long", 1);
    daemon_kill();
    gate_open("long");
    daemon_start(NULL);
    sh("execctl wait --all");
    expect_order("seq 200");
}

E2E(each_keeps_its_child_result_and_output_while_the_group_changes)
{
    daemon_start(TWO_CHILDREN);
    file_write("job", "echo $EXECGROUP_CHILD $1 >>ran\n"
                      "printf %$1s\n"
                      "case $1 in\n"
                      "*00) execctl group set default --children $((1 + $1 / 100 % 4)) ;;\n"
                      "250) execctl group set default --chooser round-robin ;;\n"
                      "350) execctl group set default --chooser next-idle ;;\n"
                      "esac >/dev/null 2>&1\n"
                      "echo $EXECGROUP_CHILD $1 >>ran\n"
                      "exit $(($1 % 37 == 0))\n");
    sh("seq 900 | execctl submit --each - sh job; execctl wait 550; execctl restart");
    sh("execctl wait --all", .status = 1);
    /* A child's lines come in pairs unless it ran two jobs at once. */
    sh("sort -s -k1,1n ran | uniq -d | sort -k2,2n",
       .out = sh("execctl list --all --json | jq -r '\"\\(.child) \\(.id)\"'")->out);
    sh("wc -l <ran", .out = "1800\n");
    sh("execctl list --all --json | jq 'select(.exit_code == 1).id'",
       .out = sh("seq 37 37 900")->out);
    sh("for id in $(seq 60 60 900); do execctl logs $id | wc -c; done",
       .out = sh("seq 60 60 900")->out);
}

E2E(each_runs_as_its_user_and_has_no_descriptor_of_the_board)
{
    users_share_daemon(ONE_CHILD);
    file_write("job", "[ $1 = $OWNER ] && [ -O $1 ] && ! ls -l /proc/$$/fd | grep board");
    sh("execctl pause default; for user in alice bob; do $user touch $user; "
       "yes $user | head -100 | $user execctl submit --env OWNER=$user --each - sh job; done; "
       "execctl resume default; execctl wait --user all --all");
}
