#include "tests/support/daemon.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "tests/support/pattern.h"
#include "tests/support/peer.h"
#include "tests/support/sandbox.h"

static struct process *latest;

void daemon_configure(const char *configuration)
{
    file_write(sandbox_path("execgroupd.conf"), configuration);
}

static bool answers(struct process *process)
{
    static const char request[] = "{\"method\":\"org.varlink.service.GetInfo\"}";
    bool running = process_is_running(process);
    struct peer *peer = peer_try_connect();

    if (!peer && !running)
        test_fail(HERE, "the daemon exited with status %d:\n%s", process->status,
                  file_read(sandbox_path("daemon.log")));
    if (!peer)
        return false;
    bool answered = peer_write(peer, request, sizeof(request)) && peer_receive(peer);
    peer_close(peer);
    return answered;
}

struct process *daemon_launch(struct shell_options options)
{
    const char *log = sandbox_path("daemon.log");

    options.command = textf("exec >>%s 2>&1; %s", log, options.command);
    latest = shell_start(options);
    wait_until(answers(latest));
    return latest;
}

struct process *daemon_start(const char *configuration)
{
    if (configuration)
        daemon_configure(configuration);
    return daemon_start_as("exec execgroupd");
}

pid_t daemon_pid(void)
{
    return latest->pid;
}

int64_t daemon_peak_memory_kb(void)
{
    return sh_number(textf("sed -n s/VmHWM://p /proc/%d/status", daemon_pid()));
}

void daemon_signal(int signal_number)
{
    process_signal(latest, signal_number);
}

void daemon_await_exit(void)
{
    sh_finish(latest, .status = 0);
}

void daemon_stop(void)
{
    daemon_signal(SIGTERM);
    daemon_await_exit();
}

void daemon_kill(void)
{
    daemon_signal(SIGKILL);
    sh_finish(latest, .status = 128 + SIGKILL);
}

void daemon_restart(void)
{
    daemon_stop();
    daemon_start(NULL);
}

bool daemon_dismiss(void)
{
    struct process *process = latest;

    latest = NULL;
    if (!process)
        return true;
    if (process_is_running(process)) {
        kill(process->pid, SIGTERM);
        kill(process->pid, SIGINT);
        process_wait(process, 2000);
    }
    if (process->status != 128 + SIGSEGV && process->status != 128 + SIGABRT)
        return true;
    fprintf(stderr, "the daemon crashed:\n%s", file_read(sandbox_path("daemon.log")));
    return false;
}

json_t *job_show(int64_t id)
{
    return parse_json(sh(textf("execctl show --json %" PRId64, id))->out);
}

const char *states_pattern(const char *states)
{
    char *rest = (char *)textf("%s", states);
    const char *rows = "";

    for (const char *state; (state = strtok_r(rest, " ", &rest));)
        rows = textf("%s%s{'state':'%s'}", rows, rows[0] ? "," : "", state);
    return textf("[%s]", rows);
}
