#include "runner/program/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "runner/protocol/messages.h"

static bool become_input(int descriptor)
{
    return descriptor >= 0 && dup2(descriptor, STDIN_FILENO) == STDIN_FILENO;
}

bool input_attach(const struct launch *launch)
{
    return launch->input.descriptor <= 0 || become_input(launch->input.descriptor);
}

/* A sealed copy, which the job can open as /dev/stdin and seek in, but cannot change. */
bool input_load(const struct stored_input *input)
{
    int file = openat(RUNNER_FD_STATE, stored_input_path(input->file).text, O_RDONLY | O_CLOEXEC);
    int copy = memfd_create("stdin", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    off_t at = input->offset, end = at + input->size;

    while (at < end)
        if (sendfile(copy, file, &at, (size_t)(end - at)) <= 0)
            return false;
    return fcntl(copy, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) == 0 &&
           lseek(copy, 0, SEEK_SET) == 0 && become_input(copy);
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

/* EIO is what a terminal that has hung up gives. The flush tells the other end that the job has
 * begun. */
bool input_take_terminal(const struct input_source *input)
{
    errno = EIO;
    return input->descriptor > 0 && ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0 &&
           tcflush(STDIN_FILENO, TCIFLUSH) == 0 &&
           (input->is_piped[STREAM_STDOUT] || dup2(STDIN_FILENO, STDOUT_FILENO) >= 0) &&
           (input->is_piped[STREAM_STDERR] || dup2(STDIN_FILENO, STDERR_FILENO) >= 0);
}

/* A socket without a peer. Some programs take a closed or write-only descriptor for an empty input,
 * and some refuse to start with a directory. */
bool input_break(void)
{
    return become_input(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
}
