#include "tests/bench/daemons.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "ctl/client/field.h"
#include "tests/bench/harness.h"

#define STOP "execctl shutdown --keep-queued --timeout 0 --wait"

enum {
    PATIENCE_MS = 60000
};

static const char *const names[DAEMON_COUNT] = {"fresh", "large"};
static bool is_running[DAEMON_COUNT];
static enum daemon in_use;

void daemon_use(enum daemon daemon)
{
    AUTO_FREE char *socket = xformat("%s/%s.socket", harness_folder(), names[daemon]);

    in_use = daemon;
    setenv("EXECGROUP_SOCKET", socket, true);
}

void daemon_create(enum daemon daemon, int children)
{
    daemon_use(daemon);
    run_script("rm -rf %s; printf '[group default]\\nchildren = %d\\n' >%s.conf", names[daemon],
               children, names[daemon]);
    daemon_start();
    settle();
}

double daemon_start(void)
{
    return daemon_start_slowed(sync_delay());
}

double daemon_start_slowed(double sync_delay_ms)
{
    const char *name = names[in_use];

    is_running[in_use] = true;
    slow_syncs_begin(sync_delay_ms);
    double seconds =
        run_program("execgroupd --daemonize --config %s.conf --state-dir %s", name, name);
    slow_syncs_end();
    return seconds + run_program("execctl status");
}

void daemon_stop(void)
{
    run_program(STOP);
    is_running[in_use] = false;
}

void daemons_stop(void)
{
    for (enum daemon daemon = 0; daemon < DAEMON_COUNT; daemon++) {
        daemon_use(daemon);
        if (is_running[daemon])
            script_try(STOP);
        is_running[daemon] = false;
    }
}

const char *daemon_state_folder(void)
{
    return names[in_use];
}

void daemon_connect(struct connection *connection)
{
    errno = connection_open(connection, getenv("EXECGROUP_SOCKET"));
    if (errno)
        err(EXIT_FAILURE, "cannot reach the %s daemon", names[in_use]);
}

static void ask_status(struct reply *reply)
{
    AUTO_CONNECTION struct connection connection = {0};

    daemon_connect(&connection);
    if (!connection_ask(&connection, "Status", NULL, PATIENCE_MS, reply))
        errx(EXIT_FAILURE, "the %s daemon gave no status", names[in_use]);
}

long daemon_count(const char *state)
{
    AUTO_REPLY struct reply reply = {0};
    long count = 0;

    ask_status(&reply);
    ELEMENTS_FOREACH(group, json_object_get(reply.parameters, "groups"))
        count += field_number(json_object_get(group, "jobs"), state);
    return count;
}

void daemon_expect(const char *state, long count)
{
    long found = daemon_count(state);

    if (found != count)
        errx(EXIT_FAILURE, "expected %ld jobs %s, and found %ld", count, state, found);
}

double daemon_memory(const char *name)
{
    AUTO_REPLY struct reply reply = {0};
    char text[8192] = "";

    ask_status(&reply);
    AUTO_FREE char *path = xformat("/proc/%d/status", (int)field_number(reply.parameters, "pid"));
    FILE *file = fopen(path, "re");
    if (!file || fread(text, 1, sizeof(text) - 1, file) == 0 || !strstr(text, name))
        errx(EXIT_FAILURE, "cannot read %s from %s", name, path);
    fclose(file);
    return strtod(strstr(text, name) + strlen(name) + 1, NULL) * 1024 / 1e6;
}
