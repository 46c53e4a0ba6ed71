/* `execctl run --tty`. */
#include "tests/e2e/screen.h"
#include "tests/support/users.h"

/* Runs `execctl run --tty ARGUMENTS` on the screen, noting its pid and the modes around it. */
static void run_on_screen(const char *arguments)
{
    file_write("client", textf("echo $$ >pid; exec execctl run --tty %s\n", arguments));
    file_write("session", "trap : INT; stty -g >before; sh client; code=$?\n"
                          "stty -g >after; exit $code\n");
    open_terminal("trap : INT; sh session");
}

static void expect_end(int status)
{
    expect_screen(textf("status %d\n", status));
    sh("cmp before after");
}

static void open_shell(void)
{
    run_on_screen("--env PS1=ready: bash --norc");
    expect_screen("ready:");
}

E2E(a_shell_has_job_control_and_gives_its_exit_code)
{
    daemon_start(NULL);
    open_shell();
    press("'gate a' Enter");
    gate_await("a", 1);
    press("C-z");
    expect_screen("Stopped");
    press("fg Enter");
    sh_until(TMUX "capture-pane -p | grep -c '^gate a'", .out = "1\n");
    sh_until(textf("test $(ps -o tpgid= -p %1$d) = $(ps -o pgid= -p %1$d)", gate_await("a", 1)));
    press("C-c");
    wait_until(!pid_is_alive(gate_await("a", 1)));
    press("'echo code $? >/dev/tty; exit 7' Enter");
    expect_screen("code 130");
    expect_end(7);
}

E2E(the_job_sees_the_size_and_its_changes)
{
    daemon_start(NULL);
    run_on_screen("sh -c 'trap \"stty size\" WINCH; stty size; gate a & wait; wait'");
    expect_screen("24 80");
    sh(TMUX "resize-window -x 100 -y 30");
    expect_screen("30 100");
    gate_open("a");
    expect_end(0);
}

E2E(ctrl_c_is_the_jobs_to_handle)
{
    daemon_start(NULL);
    run_on_screen("gate a");
    gate_await("a", 1);
    sh_until(TMUX "display -p '#{pane_tty}' | xargs stty -F", .out_has = "-isig");
    press("C-c");
    expect_end(128 + SIGINT);
    expect_job(1, "{'state':'failed','signal':2}");
    expect_screen("SIGINT\nstatus");
}

E2E(ctrl_c_cancels_a_job_that_is_still_queued)
{
    daemon_start(NULL);
    run_on_screen("--hold bash");
    expect_screen("has not started");
    press("C-c");
    expect_end(1);
    expect_job(1, "{'state':'cancelled','attempts':0}");
}

E2E(a_signal_to_execctl_ends_the_job_and_restores_the_terminal)
{
    daemon_start("[daemon]\nkill_grace = 1h\n");
    open_shell();
    sh("kill $(cat pid)");
    expect_end(128 + SIGHUP);
    expect_job(1, "{'state':'cancelled'}");
}

E2E(a_shell_ends_at_once_when_it_is_cancelled)
{
    daemon_start("[daemon]\nkill_grace = 1h\n");
    open_shell();
    sh("execctl cancel --wait 1");
    expect_end(128 + SIGHUP);
}

E2E(a_fatal_signal_restores_the_terminal_and_hangs_the_job_up)
{
    daemon_start(NULL);
    open_shell();
    sh("kill -USR1 $(cat pid)");
    expect_end(128 + SIGUSR1);
    await_job(1, "{'state':'failed','signal':1}");
}

E2E(a_job_whose_client_has_gone_never_runs_without_its_terminal)
{
    daemon_start(NULL);
    for (int id = 1; id <= 2; id++) {
        struct process *run = sh_start("exec execctl run --tty --hold touch ran");

        await_job(id, "{'held':true}");
        process_signal(run, SIGKILL);
        sh_finish(run, .status = ANY_FAILURE);
    }
    sh("execctl release 1; execctl wait 1", .status = 126, .err_has = "terminal");
    sh("execctl restart; execctl release 2; execctl wait 2", .status = 126, .err_has = "terminal");
    sh("execctl retry 1; execctl wait 1", .status = 126, .err_has = "terminal");
    sh("test ! -e ran");
}

E2E(the_session_goes_on_without_a_daemon)
{
    daemon_start(NULL);
    open_shell();
    sh("execctl restart");
    daemon_kill();
    press("'echo $((6 * 7))' Enter");
    expect_screen("42");
    daemon_start(NULL);
    press("'exit 3' Enter");
    expect_end(3);
}

E2E(a_queued_job_keeps_its_terminal_across_a_crash)
{
    daemon_start(NULL);
    struct process *run = sh_start("execctl run --tty --hold tty");

    await_job(1, "{'held':true}");
    daemon_kill();
    daemon_start(NULL);
    sh("execctl release 1");
    sh_finish(run, .out_has = "/dev/pts/");
}

E2E(what_is_redirected_is_no_terminal)
{
    daemon_start(NULL);
    run_on_screen("sh -c 'test -t 0 && test ! -t 1 && test -t 2 && seq 2 && echo shown >&2' >out");
    expect_end(0);
    expect_screen("shown");
    sh("cat out", .out = "1\n2\n");
}

E2E(without_a_terminal_of_its_own_it_relays_input_and_output_whole)
{
    daemon_start(NULL);
    sh("execctl run --tty sh -c 'test -t 0 && test -t 1 && test -t 2 && stty size'",
       .out = "24 80\n");
    sh("seq 50000 >in; execctl run --tty cat <in | cmp - in");
    sh("printf 'no end' | execctl run --tty cat", .out = "no end");
    sh("execctl run --tty yes | head -n 1", .out = "y\n");
    sh("execctl run --tty --retries 1 sh -c 'echo try >/dev/tty; test $EXECGROUP_ATTEMPT = 2'",
       .out = "try\ntry\n");
    sh("execctl run --tty --param n=1,2 echo", .status = 64, .err_has = "one job");
    sh("execctl run --tty no-such-command", .status = 127, .err_has = "not found");
}

E2E(another_user_has_a_controlling_terminal_too)
{
    users_share_daemon("");
    sh("alice execctl run --tty sh -c 'id -u >/dev/tty; stat -Lc %u /dev/stdout'",
       .out = textf("%d\n%d\n", ALICE, ALICE));
}
