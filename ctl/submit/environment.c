#include "ctl/submit/environment.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/wire.h"

/* What systemd.exec(5) lists as told to one service, and what a job is told of its bookings.
 * Neither is meant for the jobs that these submit. In the order of strcmp. */
static const char *const own_variables[] = {
    "CACHE_DIRECTORY",
    "CONFIGURATION_DIRECTORY",
    "CPU_PRESSURE_WATCH",
    "CPU_PRESSURE_WRITE",
    "CREDENTIALS_DIRECTORY",
    "DEBUG_INVOCATION",
    "EXECGROUP_CORES",
    "EXECGROUP_GPUS",
    "EXECGROUP_MEMORY",
    "EXECGROUP_TIMEOUT",
    "EXIT_CODE",
    "EXIT_STATUS",
    "FDSTORE",
    "INVOCATION_ID",
    "IO_PRESSURE_WATCH",
    "IO_PRESSURE_WRITE",
    "JOURNAL_STREAM",
    "LISTEN_FDNAMES",
    "LISTEN_FDS",
    "LISTEN_PID",
    "LISTEN_PIDFDID",
    "LOGS_DIRECTORY",
    "LOG_NAMESPACE",
    "MAINPID",
    "MAINPIDFDID",
    "MANAGERPID",
    "MANAGERPIDFDID",
    "MEMORY_PRESSURE_WATCH",
    "MEMORY_PRESSURE_WRITE",
    "MONITOR_EXIT_CODE",
    "MONITOR_EXIT_STATUS",
    "MONITOR_INVOCATION_ID",
    "MONITOR_SERVICE_RESULT",
    "MONITOR_UNIT",
    "NOTIFY_SOCKET",
    "PIDFILE",
    "REMOTE_ADDR",
    "REMOTE_PORT",
    "RUNTIME_DIRECTORY",
    "SERVICE_RESULT",
    "SO_COOKIE",
    "STATE_DIRECTORY",
    "SYSTEMD_EXEC_PID",
    "TRIGGER_PATH",
    "TRIGGER_TIMER_MONOTONIC_USEC",
    "TRIGGER_TIMER_REALTIME_USEC",
    "TRIGGER_UNIT",
    "WATCHDOG_PID",
    "WATCHDOG_USEC",
};

struct name {
    const char *text;
    size_t length;
};

static int compare_name(const void *key, const void *listed)
{
    const struct name *name = key;
    const char *other = *(const char *const *)listed;
    int order = strncmp(name->text, other, name->length);

    return order ? order : -(other[name->length] != '\0');
}

static bool gives_booked_threads(const char *entry)
{
    static const char start[] = "OMP_NUM_THREADS=";
    const char *cores = strncmp(entry, start, strlen(start)) ? NULL : getenv("EXECGROUP_CORES");

    return cores && strcmp(entry + strlen(start), cores) == 0;
}

static bool is_inherited(const char *entry)
{
    const struct name name = {entry, (size_t)(strchrnul(entry, '=') - entry)};

    return name.length > 0 && entry[name.length] == '=' && !gives_booked_threads(entry) &&
           !bsearch(&name, own_variables, LENGTH(own_variables), sizeof(*own_variables),
                    compare_name);
}

static void add_variables(struct bytes *text)
{
    size_t start = text->size;

    for (char **entry = environ; *entry; entry++) {
        if (!is_inherited(*entry))
            continue;
        bytes_add(text, ",", text->size > start);
        wire_add_string(*entry, text);
    }
}

void environment_inherit(json_t *job)
{
    json_object_set_new(job, "env", json_true());
}

/* No string can hold the mark, as its quotes would be escaped. */
void environment_encode_call(const json_t *parameters, struct bytes *text)
{
    static const char mark[] = "\"env\":true";
    AUTO_BYTES struct bytes plain = {0};

    wire_add_json(parameters, JSON_EMBED, &plain);
    const char *rest = bytes_text(&plain), *found = strstr(rest, mark);

    if (found) {
        bytes_add(text, rest, (size_t)(found - rest));
        bytes_add_text(text, "\"env\":[");
        add_variables(text);
        bytes_add_text(text, "]");
        rest = found + strlen(mark);
    }
    bytes_add_text(text, rest);
}
