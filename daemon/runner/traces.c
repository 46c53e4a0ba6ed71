/* What a runner has in the file system: its socket, book and cgroup, and its job's output. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/output_path.h"
#include "runner/runner.h"

struct cgroup_name {
    char text[sizeof("runner-") + RUNNER_NAME_LENGTH];
};

/* Through the folder's descriptor, since its path may not fit in an address. */
static struct sockaddr_un socket_address(const struct runner *runner)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s",
             runner->host->state_folder, runner_path(runner->name, RUNNER_FILE_SOCKET).text);
    return address;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int runner_listen(const struct runner *runner)
{
    struct sockaddr_un address = socket_address(runner);
    int listener = new_socket();

    if (listener >= 0 && (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
                          listen(listener, SOMAXCONN) < 0))
        cleanup_close(&listener);
    return listener;
}

int runner_connect(const struct runner *runner)
{
    struct sockaddr_un address = socket_address(runner);
    int connection = new_socket();

    if (connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof(address)) < 0)
        cleanup_close(&connection);
    return connection;
}

static struct cgroup_name cgroup_name(const struct runner *runner)
{
    struct cgroup_name name;

    snprintf(name.text, sizeof(name.text), "runner-%s", runner->name);
    return name;
}

int runner_open_cgroup(const struct runner *runner)
{
    return openat(runner->host->cgroup, cgroup_name(runner).text,
                  O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int runner_make_cgroup(const struct runner *runner)
{
    if (mkdirat(runner->host->cgroup, cgroup_name(runner).text, 0755) < 0)
        return -1;
    return runner_open_cgroup(runner);
}

void runner_remove_file(const struct runner *runner, enum runner_file file)
{
    unlinkat(runner->host->state_folder, runner_path(runner->name, file).text, 0);
}

/* The socket goes last: while it is there, a later daemon finds the rest. */
void runner_remove_traces(const struct runner *runner)
{
    unlinkat(runner->host->cgroup, cgroup_name(runner).text, AT_REMOVEDIR);
    for (enum runner_file file = 0; file < RUNNER_FILE_COUNT; file++)
        runner_remove_file(runner, file);
}

void runner_measure_output(const struct runner *runner, struct result *result)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        struct output_path path = output_path(runner->ticket.id, runner->ticket.attempt, stream);
        struct stat status;

        if (fstatat(runner->host->state_folder, path.text, &status, 0) == 0)
            result->output_bytes[stream] = status.st_size;
    }
}
