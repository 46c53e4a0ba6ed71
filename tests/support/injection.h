/* Faults in system calls, made by strace. `calls` is a list such as "fsync,fdatasync", `fault` is
 * in strace's words ("signal=KILL:when=3", "error=EIO"), and `options` are further ones of strace.
 * Each thread counts its own calls. */
#pragma once

#include "tests/support/process.h"

#define MAIN_THREAD ""
#define EVERY_THREAD "-f -b execve" /* but not the runners */

/* A command that starts the daemon, which keeps the shell's process id. */
const char *injection_command(const char *calls, const char *fault, const char *options);
/* For every thread of the running daemon, and for the runners that it starts from now on. Gives
 * the tracer once the fault is in force. */
struct process *injection_begin(const char *calls, const char *fault, const char *options);
void injection_end(struct process *tracer);
/* Whether a call was made to fail. */
bool injection_has_struck(void);
