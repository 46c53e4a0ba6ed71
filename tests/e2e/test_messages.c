/* What execctl says when a command does less than was hoped, and how it fits a terminal. */
#include "tests/e2e/screen.h"
#include "tests/support/users.h"

#define SCRIPT "'test -n {} && : a script that is far too long for its column on a small screen'"

/* Once its command has ended, the screen holds all that it will. */
static const char *last_screen(void)
{
    return expect_screen("status ")->out;
}

static int count_of(const char *text, const char *part)
{
    int count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

E2E(status_names_its_socket)
{
    daemon_start(ONE_CHILD);
    sh("execctl status | sed -n 1p", .out_has = textf(", at %s\n", sandbox_path("control")));
}

E2E(one_job_that_is_passed_over_has_its_state_told)
{
    daemon_start(ONE_CHILD);
    sh("execctl run true; execctl submit --hold true; execctl submit --after 2 true");
    sh("execctl retry last", .out = "", .err_has = "retried nothing: job 3 is queued; ");
    sh("execctl retry 1", .err_has = "job 1 has succeeded; to repeat it, submit it again\n");
    sh("execctl hold 2", .err = "execctl: held nothing: job 2 is queued and held already\n");
    sh("execctl cancel 1", .err_has = "job 1 has succeeded; 'execctl prune'");
    sh("execctl release 1 3", .err_has = "released 0 of 2 jobs; the rest were not held");
    sh("execctl retry --json 1", .json = "{'changed':0,'matched':1}", .err = "");
    sh("execctl cancel 2");
    await_states("3", "skipped");
    sh("execctl retry 3", .status = 1, .err_has = "job 3 was skipped; retry the dependency");
    sh("execctl run --param n=1..3 test {n} != 1", .status = 1);
    sh("execctl retry last", .err_has = "retried 1 of 3 jobs");
}

E2E(root_is_told_that_its_filters_pass_over_other_users)
{
    users_share_daemon(ONE_CHILD);
    sh("alice execctl submit --hold true");
    sh("execctl cancel -g default --unfinished", .err_has = "among your own; add --user all");
    sh("bob execctl cancel --unfinished", .err = "execctl: no job matches\n");
    sh("execctl cancel --user all --label none", .err = "execctl: no job matches\n");
    sh("execctl cancel --user all --unfinished", .err = "execctl: cancelled 1 job\n");
}

E2E(resume_points_to_start_if_the_group_has_terminated)
{
    daemon_start("[group web]\n");
    sh("execctl resume web", .err = "");
    sh("execctl shutdown --wait web");
    sh("execctl resume web", .out = "", .err_has = "'execctl start web'");
}

E2E(a_cancelled_job_says_so_once)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --hold true; execctl cancel 1");
    sh("execctl wait 1", .status = 1, .err = "execctl: job 1 was cancelled while queued\n");
}

E2E(a_summary_gives_the_command_that_lists_what_did_not_succeed)
{
    daemon_start(ONE_CHILD);
    sh("execctl run false", .status = 1);
    sh("seq 0 2 | execctl submit --label 'a b' --each - --wait --shell exit", .status = 1,
       .out = "2-4\n",
       .err = "execctl: 1 succeeded, 2 failed; see 'execctl list 2-4 --state failed'\n");
    sh("execctl submit --label 'a b' --hold true; execctl cancel 5");
    sh("execctl wait -g default --label 'a b' --since 1h 2>said", .status = 1);
    sh("eval \"$(sed \"s/.*see '//; s/'$//\" said) --json\" | jq .id | xargs", .out = "3 4 5\n");
}

E2E(a_time_in_the_past_is_pointed_out)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --at 2099-01-01 true", .out = "1\n", .err = "");
    sh("execctl submit --at '2001-01-01 10:00' true", .out = "2\n",
       .err = "execctl: --at: 2001-01-01 10:00:00 has passed, so the job may start at once\n");
    sh("execctl edit 1 --at 2001-01-01", .err_has = "has passed");
    sh("execctl wait 1-2");
}

E2E(rm_could_mean_two_commands)
{
    sh("execctl rm 1", .status = 64, .err_has = "did you mean 'cancel' or 'prune'?");
    sh("execctl kill 1", .status = 64, .err_has = "did you mean 'cancel'?");
    sh("execctl schedule logs a", .status = 64, .err_has = "; see 'execctl help schedule'");
}

E2E(only_a_new_job_has_defaults)
{
    sh("execctl submit --help", .out_has = "the group to run in (default: default)\n");
    sh("execctl submit --help", .out_has = "\nBatches:\n  --each FILE");
    sh("execctl --help", .out_has = "\nRepeat jobs:\n  schedule add ");
    sh("execctl --help", .out_has = "\n  also: group remove|list|show, pause, resume, start\n");
    sh("execctl --help >help; execctl __complete '' | cut -f1 >names; grep -q requeue names\n"
       "while read -r name; do grep -qw $name help || echo $name; done <names",
       .out = "");
    sh("execctl edit --help", .out_has = "the group to run in\n");
}

E2E(run_says_once_on_a_terminal_why_its_job_has_not_started)
{
    daemon_start(ONE_CHILD);
    struct process *unwatched = sh_start("execctl run --hold true");

    await_states("", "queued");
    open_terminal("execctl run --hold echo done");
    expect_screen("job 2 has not started: held until it is released");
    sh("execctl release 1-2");
    const char *screen = last_screen();
    assert_non_null(strstr(screen, "released\ndone\nstatus 0"));
    assert_int_equal(count_of(screen, "has not started"), 1);
    sh_finish(unwatched, .err = "");
}

E2E(run_says_on_a_terminal_that_another_attempt_follows)
{
    daemon_start(ONE_CHILD);
    sh("execctl run --retries 1 false", .status = 1, .err = "");
    open_terminal("execctl run --retries 1 --shell \"echo tried; exit 3\"");
    assert_non_null(strstr(last_screen(),
                           "tried\nexecctl: job 2: attempt 1 did not succeed; another follows\n"
                           "tried\nstatus 3"));
}

E2E(an_interrupted_wait_says_that_the_jobs_go_on)
{
    daemon_start(ONE_CHILD);
    file_write("items", "a\nb\n");
    open_terminal("trap : INT; execctl submit --each items --wait gate");
    expect_screen("0/2");
    press("C-c");
    expect_screen("execctl: the jobs go on; 'execctl cancel 1-2' ends them");
    expect_screen("status 130");
    gate_open("a");
    gate_open("b");
    sh("execctl wait 1-2");
}

E2E(a_job_of_a_shell_is_listed_by_its_script_and_item)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --hold --shell 'ls | wc'\n"
       "echo 'a b.c' | execctl submit --hold --each - --shell 'cp {} {.}'\n"
       "execctl submit --hold /bin/sh -c : name");
    sh("execctl list 1", .out_has = "  ls | wc  ", .out_lacks = "/bin/bash");
    sh("execctl list 2", .out_has = "  cp \"$1\" \"$2\" # 'a b.c' 'a b'  ");
    sh("execctl list 3", .out_has = "  /bin/sh -c : name  ");
    sh("execctl show 1", .out_has = "/bin/bash --norc -c 'ls | wc'");
}

E2E(a_script_can_keep_a_literal_placeholder)
{
    daemon_start(ONE_CHILD);
    sh("echo a | execctl submit --each - --wait --shell 'echo {} \\{\\}'; execctl logs 1",
       .out = "1\na {}\n");
}

E2E(a_list_fits_its_terminal_and_keeps_the_item)
{
    daemon_start(ONE_CHILD);
    sh("execctl pause default; echo photo-17.png | execctl submit --each - --shell " SCRIPT "\n"
       "execctl submit --hold --name $(seq -s- 30) --label $(seq -s+ 30) true");
    open_terminal("execctl list 1; execctl list");
    const char *screen = last_screen();

    assert_int_equal(count_lines(screen) - count_lines(strstr(screen, "status ")), 3 + 4);
    assert_non_null(strstr(screen, "With GROUP default, REASON its group is paused"));
    assert_non_null(strstr(screen, " # photo-17.png\n"));
}

E2E(top_keeps_the_item_of_a_long_command)
{
    daemon_start(ONE_CHILD);
    sh("echo photo-17.png | execctl submit --each - --wait --shell " SCRIPT);
    open_terminal("execctl top");
    expect_screen(" # photo-17.png");
}

E2E(top_shows_all_of_a_long_refusal)
{
    users_share_daemon(ONE_CHILD);
    open_terminal("alice execctl top");
    expect_screen("Children of default");
    press("p");
    expect_screen("only root and the daemon's owner");
    expect_screen("--daemonize'");
}
