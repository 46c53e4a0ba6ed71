/* Asks systemd whether the daemon's unit can bear having its controllers turned on. */
#include <stdlib.h>
#include <systemd/sd-login.h>

#include "common/subprocess.h"
#include "runner/cgroup.h"
#include "runner/client/runner.h"

#define PATIENCE_MS 10000

/* A user owns the cgroup of each of their units, so that does not show that it is delegated. */
static const char *judge(const char *settings)
{
    if (strstr(settings, "Delegate=no"))
        return "the unit lacks Delegate=yes";
    if (strstr(settings, "KillMode=process") && !strstr(settings, CGROUP_RESET_OPTION))
        return "the unit lacks this version's ExecStopPost=; have systemd reload it, then run "
               "'execctl restart'";
    return NULL;
}

const char *unit_find_obstacle(void)
{
    AUTO_FREE char *name = NULL;
    AUTO_BYTES struct bytes settings = {0};
    bool is_users = sd_pid_get_user_unit(0, &name) >= 0;
    int status;

    if (!is_users && sd_pid_get_unit(0, &name) < 0)
        return NULL;
    char *words[] = {"systemctl", is_users ? "--user" : "--system",
                     "show",      "--property=Delegate,KillMode,ExecStopPost",
                     name,        NULL};
    subprocess_run(words, PATIENCE_MS, &status, &settings);
    return judge(bytes_text(&settings));
}
