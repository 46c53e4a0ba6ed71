#include "ctl/submit/inherit.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/resource_limits.h"
#include "common/wire.h"
#include "ctl/cli/option.h"
#include "ctl/client/field.h"
#include "ctl/view/message.h"

/* What systemd.exec(5) lists as told to one service, and so not meant for the jobs that it submits.
 * In the order of strcmp. */
static const char *const service_variables[] = {
    "CACHE_DIRECTORY",
    "CONFIGURATION_DIRECTORY",
    "CPU_PRESSURE_WATCH",
    "CPU_PRESSURE_WRITE",
    "CREDENTIALS_DIRECTORY",
    "DEBUG_INVOCATION",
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

static int compare_name(const void *entry, const void *listed)
{
    const char *name = *(const char *const *)listed;
    size_t length = strcspn(entry, "=");
    int order = strncmp(entry, name, length);

    return order ? order : -(name[length] != '\0');
}

static bool is_inherited(const char *entry)
{
    return *entry != '=' && strchr(entry, '=') &&
           !bsearch(entry, service_variables, LENGTH(service_variables), sizeof(*service_variables),
                    compare_name);
}

/* What was given with --env becomes set_env, which overrides a group's. */
static void inherit_environment(json_t *job)
{
    json_t *variables = json_array();

    if (!field_flag(job, "clean_env"))
        for (char **entry = environ; *entry; entry++)
            if (is_inherited(*entry))
                json_array_append_new(variables, wire_from_bytes(*entry, strlen(*entry)));
    if (field_given(job, "env"))
        json_object_set(job, "set_env", json_object_get(job, "env"));
    json_object_set_new(job, "env", variables);
    json_object_del(job, "clean_env");
}

static void inherit_folder(json_t *job)
{
    struct problem problem;

    if (!field_given(job, "cwd") &&
        !option_folder(&(struct option_row){.field = "cwd"}, ".", job, &problem))
        fail(EX_USAGE, "%s; change to another, or give --cwd", problem.message);
}

static void inherit_limits(json_t *job)
{
    struct resource_limits limits = resource_limits_own();
    AUTO_BYTES struct bytes text = {0};

    resource_limits_format(&limits, &text);
    json_object_set_new(job, "limits", json_string_nocheck(text.data));
}

void inherit_from_process(json_t *job)
{
    inherit_folder(job);
    inherit_environment(job);
    inherit_limits(job);
    field_set_number(job, "nice", getpriority(PRIO_PROCESS, 0));
    /* Reading it means setting it, which is harmless: execctl creates no files. */
    field_set_number(job, "umask", umask(077));
}
