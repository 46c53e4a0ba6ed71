/* A private folder for one test, which runs in its work/ with a small environment of its own:
 *
 *   SANDBOX           the folder: execgroupd.conf, state/, control, daemon.log, bin/, work/ (HOME)
 *   EXECGROUP_SOCKET  $SANDBOX/control
 *   PROGRAMS          the folder of the built programs
 *   SOURCE            the source tree, where a test program must be started
 *   PATH              has execctl, gate, and an execgroupd that uses this configuration and state
 *
 * Teardown stops the daemon, kills every descendant and removes the folder. It fails the test if
 * the daemon crashed or any process left a sanitizer report. */
#pragma once

#include "tests/support/test.h"

int sandbox_setup(void **state);
int sandbox_teardown(void **state);
/* Teardown and a fresh setup, within one test. */
void sandbox_renew(void);

/* Lets other users reach the socket, run the programs and write in work/. */
void sandbox_share(void);
/* A shell command for teardown, after the processes have ended: an unmount, say. Last first. */
void sandbox_defer(const char *command);
/* Has teardown call `release(resource)`. Returns the resource. */
void *sandbox_own(void *resource, void (*release)(void *));

/* Every string below lasts until teardown. */
const char *textf(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *sandbox_path(const char *name);
/* "" if there is no such file. */
const char *file_read(const char *path);
void file_write(const char *path, const char *text);
int count_lines(const char *text);
