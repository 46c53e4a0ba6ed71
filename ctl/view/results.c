#include "ctl/view/results.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/wire.h"
#include "ctl/view/message.h"

void results_print_json(const json_t *value)
{
    AUTO_BYTES struct bytes line = {0};

    wire_encode(value, &line);
    puts(line.data);
}

void results_fail(int error)
{
    if (error == EPIPE)
        exit(128 + SIGPIPE);
    fail(EX_IOERR, "cannot write the output: %s", strerror(error));
}

void results_flush(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        results_fail(errno);
}
