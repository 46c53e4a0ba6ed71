#include "ctl/client/locate.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/paths.h"
#include "ctl/client/record.h"

char *locate_among(const char *usual, const char *other)
{
    const char *const places[] = {usual, other};

    for (size_t i = 0; i < LENGTH(places); i++)
        if (places[i] && access(places[i], F_OK) == 0)
            return xstrdup(places[i]);
    for (size_t i = 0; i < LENGTH(places); i++)
        if (places[i] && record_exists(places[i]))
            return xstrdup(places[i]);
    return xstrdup(SYSTEM_SOCKET);
}

char *locate_socket(const char *chosen)
{
    const char *variable = getenv("EXECGROUP_SOCKET");

    if (chosen || (variable && *variable))
        return xstrdup(chosen ? chosen : variable);
    AUTO_FREE char *usual = path_default_socket();
    AUTO_FREE char *other = path_other_socket();
    return locate_among(usual, other);
}

static bool is_own(const char *path)
{
    AUTO_FREE char *usual = path_default_socket();
    AUTO_FREE char *other = path_other_socket();

    return (usual && strcmp(path, usual) == 0) || (other && strcmp(path, other) == 0);
}

char *locate_advice(const char *path)
{
    /* One that root starts by hand takes the service's place, and the unit would keep failing. */
    if (strcmp(path, SYSTEM_SOCKET) == 0)
        return xformat("start it with 'systemctl start execgroupd', or %s 'execgroupd --daemonize'",
                       geteuid() == 0 ? "where that is not installed, with"
                                      : "one of your own with");
    if (!is_own(path))
        return xformat("start one with 'execgroupd --daemonize --socket %s'", path);
    return xformat("start one with 'execgroupd --daemonize'%s",
                   access(SYSTEM_SOCKET, W_OK) == 0
                       ? ", or use the system's with 'export EXECGROUP_SOCKET=" SYSTEM_SOCKET "'"
                       : "");
}
