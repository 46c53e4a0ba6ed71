/* What execctl draws on a terminal. */
#include "tests/e2e/screen.h"

E2E(top_shows_lanes_reasons_and_output_as_they_change)
{
    daemon_start(ONE_CHILD);
    open_terminal("execctl top");
    expect_screen("(idle)");
    sh("execctl submit --shell 'expr 6000 + 42; gate a'; execctl submit --after 1 true");
    expect_screen("1 child 0");
    expect_screen("waiting for dependency 1");
    expect_screen("6042");
    gate_open("a");
    expect_screen("2 succeeded");
    press("q");
    expect_screen("status 0");
}

E2E(lanes_take_the_room_that_the_queue_leaves)
{
    daemon_start(NULL);
    sh("execctl group set default --children 16");
    open_terminal("execctl top");
    expect_screen("child 10 ");
    sh("seq 20 | execctl submit --hold --each - true");
    expect_screen("5 queued");
}

E2E(keys_cancel_retry_and_hold_the_selected_job)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit gate a; execctl submit true");
    gate_await("a", 1);
    open_terminal("execctl top");
    expect_screen("Output of job 1");
    press("c n Down c");
    expect_screen("Cancel job 2?");
    press("y");
    await_states("1-2", "running cancelled");
    press("r");
    await_states("1-2", "running queued");
    press("h");
    await_job(2, "{'held':true}");
}

E2E(keys_pause_and_resize_the_selected_group)
{
    daemon_start(ONE_CHILD "[group other]\nchildren = 2\n");
    open_terminal("execctl top default");
    expect_screen("Children of default");
    press("Tab p + + -");
    expect_screen("0 of 3 busy");
    await_group("other", "{'paused':true,'size':3}");
    expect_group("default", "{'paused':false,'size':1}");
    press("p");
    await_group("other", "{'paused':false}");
}

E2E(top_survives_resizes_and_a_new_daemon)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit gate a");
    gate_await("a", 1);
    open_terminal("execctl top");
    expect_screen("1 child 0");
    sh(TMUX "resize-window -x 10 -y 3");
    expect_screen("Enter log");
    sh(TMUX "resize-window -x 180 -y 50");
    sh_until(TMUX "capture-pane -p | grep 'Children of default.*Output of job 1'");
    daemon_kill();
    expect_screen("The daemon is away");
    daemon_start(NULL);
    gate_open("a");
    expect_screen("1 succeeded");
}

E2E(the_selection_stays_on_its_job_when_others_push_it_out)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit gate a; seq 30 | execctl submit --each - true; execctl submit gate b");
    gate_await("a", 1);
    open_terminal("execctl top");
    expect_screen(">   1 child 0");
    gate_open("a");
    expect_screen("32 child 0");
    expect_screen(">   1 succeeded");
    expect_screen("Output of job 1\n");
}

E2E(enter_opens_the_whole_log)
{
    daemon_start(ONE_CHILD);
    sh("execctl run seq 50000");
    open_terminal("PAGER=\"cat >log; gate pager\" execctl top");
    expect_screen("Output of job 1");
    press("Enter");
    gate_await("pager", 1);
    sh("seq 50000 | cmp - log");
    gate_open("pager");
    expect_screen("Output of job 1");
    press("q");
    expect_screen("status 0");
}

E2E(ctrl_c_is_left_to_the_pager)
{
    daemon_start(ONE_CHILD);
    sh("execctl run true; cat >pager <<'END'\n"
       "trap 'gate interrupted; kill -0 $PPID && touch awaited' INT; gate pager & wait\nEND");
    open_terminal("trap : INT; PAGER=\"sh pager\" execctl top");
    expect_screen("Output of job 1");
    press("Enter");
    gate_await("pager", 1);
    press("C-c");
    gate_await("interrupted", 1);
    gate_open("interrupted");
    sh_until("test -e awaited");
    expect_screen("Output of job 1");
}

E2E(a_pager_that_cannot_run_is_named)
{
    daemon_start(ONE_CHILD);
    sh("execctl run true");
    open_terminal("PAGER=./missing execctl top");
    expect_screen("Output of job 1");
    press("Enter");
    expect_screen("check PAGER");
}

E2E(a_filter_finds_jobs_beyond_those_shown)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --name Quince false; seq 40 | execctl submit --wait --each - echo");
    open_terminal("execctl top");
    expect_screen("41 succeeded");
    press("/ quinx BSpace ce Enter");
    expect_screen(">   1 failed");
    sh(TMUX "capture-pane -p", .out_has = "Quince false", .out_lacks = "succeeded");
    press("Escape");
    expect_screen("22 succeeded");
}

#define LONG_SWEEP                                                                                 \
    "seq 101 103 | execctl submit --hold --label sweep --each - python3 train.py --config "        \
    "configs/a-very-long-name.yaml --input /data/images/part-{}/all.tar --output /scratch/results"

E2E(list_and_top_show_what_differs_in_80_columns)
{
    daemon_start(ONE_CHILD);
    sh(LONG_SWEEP);
    open_terminal("execctl list; gate listed; execctl top");
    expect_screen("All with GROUP default, LABEL sweep, REASON held");
    sh_until(TMUX "capture-pane -p | grep -c 'python3 .*/part-10[123]/'", .out = "3\n");
    gate_open("listed");
    expect_screen("Queue: 3");
    sh_until(TMUX "capture-pane -p | grep -c 'python3 .*part-10[123]/.* held'", .out = "3\n");
    sh("execctl list | awk '$1 == 2 {print $2, $3, $4}'", .out = "queued default sweep\n");
}

E2E(top_shows_control_characters_as_text)
{
    daemon_start(ONE_CHILD);
    sh("execctl run printf '\\033]2;title\\007'");
    open_terminal("execctl top");
    expect_screen("\\x1b]2;title\\x07");
}

E2E(top_needs_a_daemon_and_a_terminal)
{
    sh("execctl top", .status = 69, .err_has = "no daemon");
    daemon_start(ONE_CHILD);
    sh("execctl top nowhere", .status = 66);
    sh("execctl top", .status = 64, .err_has = "terminal");
}

E2E(a_wait_on_a_terminal_shows_a_bar_with_the_time_left)
{
    daemon_start(ONE_CHILD);
    open_terminal("seq 4 | execctl submit --each - --wait sh -c \"gate a\"");
    expect_screen("0/4");
    gate_admit("a", 2);
    expect_screen("[##########----------] 2/4");
    expect_screen(" left");
    gate_open("a");
    expect_screen("4 succeeded\nstatus 0");
}

E2E(a_shutdown_on_a_terminal_shows_what_it_waits_for)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit gate a; execctl submit gate b");
    open_terminal("execctl shutdown --wait");
    expect_screen("1 running, 1 queued; job 1");
    gate_open("a");
    expect_screen("1 running, 0 queued; job 2");
    gate_open("b");
    expect_screen("status 0");
}
