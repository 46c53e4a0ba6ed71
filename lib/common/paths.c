#include "common/paths.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/memory.h"

#define USER_SOCKET "execgroupd/control"

/* The XDG specification has relative paths ignored. */
static char *below_variable(const char *variable, const char *rest)
{
    const char *base = getenv(variable);

    return base && base[0] == '/' ? xformat("%s/%s", base, rest) : NULL;
}

static char *below_xdg(const char *variable, const char *below_home, const char *rest)
{
    char *path = below_variable(variable, rest);
    AUTO_FREE char *usual = xformat("%s/%s", below_home, rest);

    return path ? path : below_variable("HOME", usual);
}

static char *socket_in_state(void)
{
    return below_xdg("XDG_STATE_HOME", ".local/state", USER_SOCKET);
}

char *path_default_socket(void)
{
    if (geteuid() == 0)
        return xstrdup(SYSTEM_SOCKET);
    char *path = below_variable("XDG_RUNTIME_DIR", USER_SOCKET);
    return path ? path : socket_in_state();
}

char *path_other_socket(void)
{
    AUTO_FREE char *in_runtime = below_variable("XDG_RUNTIME_DIR", USER_SOCKET);
    uid_t user = geteuid();

    if (user == 0)
        return NULL;
    return in_runtime ? socket_in_state() : xformat("/run/user/%u/" USER_SOCKET, user);
}

char *path_default_state(void)
{
    if (geteuid() == 0)
        return xstrdup("/var/lib/execgroupd");
    return below_xdg("XDG_STATE_HOME", ".local/state", "execgroupd");
}

char *path_default_configuration(void)
{
    if (geteuid() == 0)
        return xstrdup("/etc/execgroupd/execgroupd.conf");
    return below_xdg("XDG_CONFIG_HOME", ".config", "execgroupd/execgroupd.conf");
}

char *path_outcome(const char *socket_path)
{
    return xformat("%s.outcome", socket_path);
}

char *path_helper(const char *name)
{
    static const char *const places[] = {"", "../libexec/execgroupd/"};
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);

    if (!program)
        return NULL;
    const char *folder = dirname(program);
    for (size_t i = 0; i < LENGTH(places); i++) {
        char *path = xformat("%s/%s%s", folder, places[i], name);

        if (access(path, X_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

bool path_check_socket(const char *path, struct problem *problem)
{
    size_t length = strlen(path), longest = sizeof((struct sockaddr_un){0}.sun_path) - 1;

    return (length > 0 && length <= longest) ||
           problem_set(problem, PROBLEM_INVALID,
                       "the socket path '%s' has %zu bytes; it must have 1 to %zu", path, length,
                       longest);
}
