#include "ctl/client/locate.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/paths.h"
#include "ctl/client/connection.h"

/* 0 if there is no such file. */
static int64_t changed_at_ms(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return 0;
    return MAX((int64_t)status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000, 1);
}

/* When a daemon last started or ended there, or 0. */
static int64_t used_at_ms(const char *socket_path)
{
    if (!socket_path)
        return 0;
    AUTO_FREE char *record = path_outcome(socket_path);
    int64_t started_ms = changed_at_ms(socket_path), ended_ms = changed_at_ms(record);

    return MAX(started_ms, ended_ms);
}

static bool is_served(const char *socket_path)
{
    AUTO_CONNECTION struct connection connection = {0};

    return connection_open(&connection, socket_path) == 0;
}

char *locate_among(const char *usual, const char *other)
{
    int64_t usual_ms = used_at_ms(usual), other_ms = used_at_ms(other);

    if (!usual_ms || !other_ms)
        return xstrdup(usual_ms ? usual : other_ms ? other : SYSTEM_SOCKET);
    /* Outcome files and dead daemons' sockets stay for good, so a live daemon comes first. */
    if (is_served(usual))
        return xstrdup(usual);
    return xstrdup(other_ms > usual_ms || is_served(other) ? other : usual);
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
