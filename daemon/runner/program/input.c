#include "runner/program/input.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static bool become_input(int descriptor)
{
    return descriptor >= 0 && dup2(descriptor, STDIN_FILENO) == STDIN_FILENO;
}

bool input_attach(const struct launch *launch)
{
    return launch->input.descriptor <= 0 || become_input(launch->input.descriptor);
}

/* Seeking in place would also move the submitter, which may be in the middle of reading on. */
static bool reopen_at(int64_t offset)
{
    return become_input(open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC)) &&
           lseek(STDIN_FILENO, offset, SEEK_SET) == offset;
}

bool input_rewind(const struct launch *launch)
{
    const struct input_source *input = &launch->input;
    int unread;

    if (input->descriptor <= 0 || launch->ticket.attempt == 1)
        return input->descriptor > 0;
    if (input->offset >= 0)
        return reopen_at(input->offset);
    return ioctl(STDIN_FILENO, FIONREAD, &unread) == 0 && unread == input->pipe_bytes;
}

/* A socket without a peer. Some programs take a closed or write-only descriptor for an empty input,
 * and some refuse to start with a directory. */
bool input_break(void)
{
    return become_input(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
}
