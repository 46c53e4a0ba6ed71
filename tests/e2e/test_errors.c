/* Mistakes get their exit code and a message that names them, and change nothing. */
#include "tests/support/e2e.h"

struct mistake {
    const char *arguments;
    const char *named;
};

static void expect_refusals(int status, const struct mistake *mistakes, size_t count)
{
    const char *everything = "execctl list --all --json; execctl status --json";

    daemon_start(NULL);
    sh("execctl submit --hold true");
    const char *before = sh(everything)->out;

    for (const struct mistake *mistake = mistakes; mistake < mistakes + count; mistake++)
        sh(textf("execctl %s", mistake->arguments), .status = status, .out = "",
           .err_has = mistake->named);
    sh(everything, .out = before);
}

E2E(bad_usage_exits_64)
{
    static const struct mistake mistakes[] = {
        {"sumbit true", "sumbit"},
        {"stop", "'shutdown'"},
        {"group create g", "'group add'"},
        {"group add g -j 4", "'--children'"},
        {"submit --retry 3 true", "'--retries'"},
        {"shutdown -g default", "execctl shutdown [GROUP"},
        {"wait default", "-g GROUP"},
        {"--sokcet x status", "--sokcet"},
        {"submit", "command"},
        {"submit --lable x true", "--lable"},
        {"submit --timeout 5x true", "5x"},
        {"submit --priority high true", "high"},
        {"submit --retries -1 true", "-1"},
        {"submit --at 25:61 true", "25:61"},
        {"submit --at '2030-02-30 10:00' true", "2030-02-30"},
        {"submit --env NOVALUE true", "NOVALUE"},
        {"submit --after abc true", "abc"},
        {"submit --slots 0 true", "slots"},
        {"wait abc", "abc"},
        {"wait 1 --timeout", "--timeout"},
        {"logs -f abc", "abc"},
        {"show 0", "0"},
        {"cancel 1 8-5", "8-5"},
        {"cancel", "cancel"},
        {"retry -g default", "retry"},
        {"edit 1", "edit"},
        {"list --state done", "done"},
        {"list --limit many", "many"},
        {"group add a/b", "a/b"},
        {"group add g --children 1025", "1025"},
        {"group set default --children 5 --chooser random", "random"},
        {"group rename default", "rename"},
        {"shutdown --timeout soon", "soon"},
        {"shutdown default surplus", "surplus"},
    };

    expect_refusals(64, mistakes, LENGTH(mistakes));
}

E2E(an_unknown_job_or_group_exits_66)
{
    static const struct mistake mistakes[] = {
        {"show 99", "99"},
        {"wait 99", "99"},
        {"logs -f 99", "99"},
        {"cancel 1 99", "99"},
        {"release 1 99", "99"},
        {"retry 99", "99"},
        {"submit --after 99 true", "99"},
        {"submit -g nope true", "nope"},
        {"edit 1 -g nope", "nope"},
        {"status nope", "nope"},
        {"list -g nope", "nope"},
        {"wait -g nope", "nope"},
        {"events -g nope", "nope"},
        {"pause nope", "nope"},
        {"start nope", "nope"},
        {"shutdown nope", "nope"},
        {"await nope", "nope"},
        {"group set nope --children 2", "nope"},
        {"group remove nope", "nope"},
    };

    expect_refusals(66, mistakes, LENGTH(mistakes));
}

E2E(with_no_daemon_the_socket_and_the_next_step_are_named)
{
    static const char *const commands[] = {"status", "submit true", "wait 1", "await", "shutdown"};

    for (size_t i = 0; i < LENGTH(commands); i++)
        sh(textf("execctl %s", commands[i]), .status = 69, .err_has = sandbox_path("control"));
    sh("execctl list", .status = 69, .err_has = "execgroupd", .out = "");
}

E2E(a_quoted_shell_command_gets_a_hint_on_a_terminal)
{
    daemon_start(NULL);
    sh("script -qec \"execctl submit 'seq 3 | wc'\" /dev/null", .out_has = "give --shell");
    sh("script -qec \"execctl submit --shell 'seq 3 | wc'\" /dev/null", .out = "2\r\n");
    sh("touch 'a b'; script -qec \"execctl submit './a b'\" /dev/null", .out = "3\r\n");
    sh("execctl submit 'seq 3 | wc'", .err = "");
}

E2E(every_command_has_help_with_an_example)
{
    char *rest = (char *)textf("submit run status list show logs wait cancel retry hold release "
                               "edit pause resume start group shutdown await prune reload restart "
                               "events top metrics");

    for (const char *command; (command = strsep(&rest, " "));) {
        sh("execctl --help", .out_has = command);
        sh(textf("execctl %s --help | sed -n '/^Example/,$p'", command), .err = "",
           .out_has = textf("execctl %s", command));
    }
}

E2E(both_programs_give_their_version_and_usage)
{
    sh("execctl --version", .out_has = EXECGROUP_VERSION);
    sh("execgroupd --version", .out_has = EXECGROUP_VERSION);
    sh("execgroupd --help", .out_has = "--state-dir");
    sh("execgroupd --demonize", .status = 64, .err_has = "--demonize");
    sh("execctl", .status = 64);
}
