/* A worker for tests, as the command `worker [GATE]`. */
#pragma once

#include "tests/support/e2e.h"

/* It runs each item as a line of shell, and notes its start and its end of input in the files
 * `starts` and `ends`. After the second it waits at GATE, if that is given. */
static inline void worker_install(void)
{
    file_write("worker",
               "#!/bin/sh\n"
               "echo $$ >>starts\n"
               "while IFS= read -r item; do eval \"$item\" </dev/null; echo $? >&3; done\n"
               "echo $$ >>ends\n"
               "[ $# = 0 ] || exec gate $1\n");
    sh("touch starts ends; chmod a+rwx starts ends worker; cp -p worker $SANDBOX/bin");
}

static inline int worker_starts(void)
{
    return count_lines(file_read("starts"));
}

static inline int worker_ends(void)
{
    return count_lines(file_read("ends"));
}

/* Runs one item, and gives the process id of the worker that served it. */
#define worker_pid(options, command)                                                               \
    ((pid_t)sh_number("execctl run --worker --item 'echo $$' " options " " command))
