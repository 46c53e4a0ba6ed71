#include "ctl/submit/standard_input.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/wire.h"
#include "ctl/client/field.h"
#include "ctl/submit/job_terminal.h"

#define NULL_DEVICE makedev(1, 3)

static int descriptor = STDIN_FILENO;

static bool has_no_writer(void)
{
    struct pollfd input = {.fd = STDIN_FILENO};

    return poll(&input, 1, 0) > 0 && input.revents & POLLHUP;
}

json_t *standard_input_describe(void)
{
    struct stat status;
    int unread;

    if (fstat(STDIN_FILENO, &status) < 0 ||
        (S_ISCHR(status.st_mode) && (status.st_rdev == NULL_DEVICE || isatty(STDIN_FILENO))))
        return NULL;
    json_t *input = json_object();
    off_t offset = lseek(STDIN_FILENO, 0, SEEK_CUR);

    if (offset >= 0 && !S_ISCHR(status.st_mode))
        field_set_number(input, "offset", offset);
    else if (S_ISFIFO(status.st_mode) && has_no_writer() &&
             ioctl(STDIN_FILENO, FIONREAD, &unread) == 0)
        field_set_number(input, "pipe_bytes", unread);
    return input;
}

json_t *standard_input_make_terminal(void)
{
    json_t *input = json_object();

    descriptor = job_terminal_open(input);
    return input;
}

/* A socket without a peer, as the runner gives an attempt whose input is gone. */
json_t *standard_input_make_unreadable(void)
{
    descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return json_object();
}

int standard_input_descriptor(void)
{
    return descriptor;
}

void standard_input_give(struct connection *connection, void *parameters)
{
    AUTO_BYTES struct bytes encoded = {0};
    json_auto_t *message = json_pack("{s:s,s:O,s:b}", "method", WIRE_INTERFACE ".GiveInput",
                                     "parameters", parameters, "oneway", true);

    wire_encode(message, &encoded);
    connection_write(connection, &encoded, descriptor);
}
