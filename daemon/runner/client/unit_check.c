/* Asks systemd whether the daemon's unit can bear having its controllers turned on. */
#include <stdlib.h>
#include <systemd/sd-login.h>

#include "common/subprocess.h"
#include "runner/cgroup.h"
#include "runner/client/runner.h"

#define PATIENCE_MS 10000

bool unit_lacks_cgroup_reset(void)
{
    AUTO_FREE char *name = NULL;
    AUTO_BYTES struct bytes settings = {0};
    bool is_users = sd_pid_get_user_unit(0, &name) >= 0;
    int status;

    if (!is_users && sd_pid_get_unit(0, &name) < 0)
        return false;
    char *words[] = {"systemctl", is_users ? "--user" : "--system",
                     "show",      "--property=KillMode,ExecStopPost",
                     name,        NULL};
    subprocess_run(words, PATIENCE_MS, &status, &settings);
    return strstr(bytes_text(&settings), "KillMode=process") &&
           !strstr(bytes_text(&settings), CGROUP_RESET_OPTION);
}
