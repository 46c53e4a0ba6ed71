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
