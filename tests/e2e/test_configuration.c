/* The configuration file: reading it, refusing it and reloading it. */
#include "tests/support/e2e.h"

E2E(a_bom_crlf_blank_lines_and_letter_case_change_nothing)
{
    daemon_start("\xef\xbb\xbf# groups\r\n\r\n[Daemon]\r\nStop_Timeout = 5s\r\n[group empty]\r\n"
                 "[GROUP Build]\r\n  CHILDREN=3  \r\nenv = A=1\r\nenv = B=2\r\n"
                 "chooser = Round-Robin");
    expect_group("Build", "{'size':3,'chooser':'round-robin','from_file':true}");
    expect_group("empty", "{'state':'running'}");
    sh("execctl run -g Build printenv A B", .out = "1\n2\n");
}

E2E(comments_go_anywhere_and_values_may_be_quoted)
{
    daemon_start("  # indented\n[group b] # note [x]\n\t; caf\xe9\nchildren = '3' # caf\xe9's\n"
                 "timeout = \"5m\"\nkeep_finished = 6m\nenv = \"A=1 # 2\"\nlauncher = \"\"\n"
                 "[ group B ];note\nchildren = 4\non_finish = \"echo\" 'x y' >\"hook\"\n");
    expect_group("b", "{'size':3}");
    expect_group("B", "{'size':4}");
    sh("execctl run -g b printenv A; execctl run -g B true", .out = "1 # 2\n");
    expect_job(1, "{'timeout_ms':300000}");
    sh_until("cat hook", .out = "x y\n");
}

E2E(a_no_break_space_is_a_blank_outside_quotes)
{
    daemon_start(
        "[group\u00a0a]\n\u00a0children =\u00a03\nenv = A=1\u00a0B='\u00a0'\u00a0# note\n");
    expect_group("a", "{'size':3}");
    sh("execctl run -g a printenv A B", .out = "1\n\u00a0\n");
}

E2E(a_program_whose_name_has_a_blank_may_be_quoted)
{
    sh("printf '#!/bin/sh\\ntouch ran\\n' >'my hook'; chmod +x 'my hook'");
    daemon_start(textf("[group default]\non_finish = \"%s/my hook\"\n", sh("printf %s $PWD")->out));
    sh("execctl run true");
    sh_until("test -e ran");
}

E2E(the_command_line_refuses_what_the_file_does)
{
    daemon_start(NULL);
    sh("execctl group set default --keep-finished 6M", .status = 64, .err_has = "ambiguous");
    sh("execctl group add a --on-finish '\"echo x\"'", .status = 64, .err_has = "in quotes");
    expect_json(
        peer_call(peer_connect(), "AddGroup", "{'name':'a','settings':{'keep_finished':'6M'}}"),
        "{'parameters':{'message':'~ambiguous'}}");
}

E2E(a_mistake_is_named_with_its_file_and_line)
{
    static const char *const cases[][2] = {
        {"[group a]\n\nchidren = 2\n", "chidren"},
        {"[group a]\n\nchildren = 0\n", "children"},
        {"[group a]\n\nchooser = random\n", "random"},
        {"[daemon]\n\nstop_timeout = soon\n", "soon"},
        {"[daemon]\n\nchildren = 2\n", "children belongs in a [group NAME]"},
        {"[group a]\n\nmax_running = 2\n", "max_running belongs in a [daemon]"},
        {"[daemon]\n\n[grup a]\n", "grup"},
        {"[daemon]\n\n[group a/b]\n", "a/b"},
        {"\n\nchildren = 2\n", "section"},
        {"[daemon]\n\njust words\n", "'just words': equal sign is missing"},
        {"[daemon]\n\nkeep_finished = 6M\n", "'6M' is ambiguous"},
        {"[group a]\r\n\r\nkeep_finished = \"6 M\"\r\n", "'6 M' is ambiguous"},
        {"[group a]\r\rkeep_finished = 1.000\r", "'1.000' is ambiguous"},
        {"[daemon]\n\n[group café]\n", "'café' is not a group name"},
        {"[group a]\n\non_finish = \"echo x\" # note\n", "in quotes"},
        {"[group a]\n\nlauncher = 'nice -n 5'\n", "in quotes"},
        {"[group a]\nkeep-finished = 1\nKeep_Finished = 2\n", "twice, here and on line 2"},
        {"[group a]\ntimeout =\ntimeout = 2\n", "set twice"},
        {"[group a]\n\n[Group  a ]\n", "twice"},
        {"[group a]\n\nenv = \"A=1 B=2\"\n", "ambiguous"},
        {"[daemon]\n\n[DAEMON]\n", "twice"},
        {"[daemon]\n\n[group a\n", "closing ]"},
        {"[daemon]\n\n[group a] children = 2\n", "only a comment"},
        {"[group a]\n\nenv = A=caf\xe9\n", "UTF-8"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        daemon_configure(cases[i][0]);
        sh("execgroupd --check-config", .status = 78, .err_has = "execgroupd.conf:3");
        sh("execgroupd --daemonize", .status = 78, .err_has = cases[i][1]);
    }
    sh("test ! -e $SANDBOX/state; test ! -e $EXECGROUP_SOCKET");
}

E2E(checking_starts_nothing_and_a_named_file_must_exist)
{
    daemon_configure(ONE_CHILD);
    sh("execgroupd --check-config; test ! -e $SANDBOX/state");
    sh("execgroupd --config missing.conf", .status = 78, .err_has = "missing.conf");
}

E2E(reload_applies_changes_without_touching_running_jobs)
{
    daemon_start(ONE_CHILD);
    sh("seq 2 | execctl submit --each - gate a");
    pid_t first = gate_await("a", 1);

    daemon_configure(TWO_CHILDREN "env = NEW=1\n[group added]\n");
    sh("execctl reload; execctl run -g added true");
    gate_await("a", 2);
    assert_true(pid_is_alive(first));
    gate_open("a");
    sh("execctl wait 1 2; execctl run printenv NEW", .out = "1\n");
}

E2E(a_bad_file_is_reported_to_the_caller_and_the_old_one_stays)
{
    daemon_start(ONE_CHILD);
    daemon_configure(TWO_CHILDREN "[group half]\nnice = very\n");
    sh("execctl reload", .status = 78, .err_has = "execgroupd.conf:4");
    expect_group("default", "{'size':1}");
    sh("execctl status half", .status = 66);
    sh("execctl restart", .status = 78);
    sh("execctl run true");
}

E2E(sighup_reloads)
{
    daemon_start(ONE_CHILD);
    daemon_configure("[nonsense]\n");
    daemon_signal(SIGHUP);
    sh_until("cat $SANDBOX/daemon.log", .out_has = "nonsense");
    daemon_configure(TWO_CHILDREN);
    daemon_signal(SIGHUP);
    await_group("default", "{'size':2}");
}

E2E(the_file_wins_at_each_reload_and_start_and_group_set_says_so)
{
    daemon_start(ONE_CHILD);
    sh("execctl group add live --children 7");
    sh("execctl group set default --children 5", .err_has = "configuration");
    expect_group("default", "{'size':5}");
    sh("execctl reload");
    expect_group("default", "{'size':1}");
    sh("execctl group set default --children 5");
    daemon_restart();
    expect_group("default", "{'size':1}");
    expect_group("live", "{'size':7,'from_file':false}");
}

E2E(a_group_dropped_from_the_file_loses_no_job)
{
    daemon_start("[group old]\n");
    sh("execctl submit -g old --hold true");
    daemon_configure("");
    sh("execctl reload");
    daemon_restart();
    sh("execctl release 1; execctl wait 1");
}
