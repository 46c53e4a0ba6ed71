/* The last release, installed in the sandbox, and the ways to upgrade it. `execctl` and
 * `execgroupd` are what is installed at the moment; `old-execctl` stays the release's. */
#pragma once

#include "tests/support/e2e.h"

enum way {
    BY_RESTART,
    BY_KILL,
    BY_STOP,
};

/* One test for each way that leaves jobs running: UPGRADE_LIVE(name) { ... upgrade(way); ... } */
#define UPGRADE_LIVE(name)                                                                         \
    static void name(enum way way);                                                                \
    UPGRADE_BY(name, restart, BY_RESTART)                                                          \
    UPGRADE_BY(name, kill, BY_KILL)                                                                \
    static void name(enum way way)

/* The same for every way. */
#define UPGRADE(name)                                                                              \
    static void name(enum way way);                                                                \
    UPGRADE_BY(name, stop, BY_STOP)                                                                \
    UPGRADE_LIVE(name)

#define UPGRADE_BY(name, suffix, way)                                                              \
    E2E(name##_by_##suffix)                                                                        \
    {                                                                                              \
        name(way);                                                                                 \
    }

/* Installs the release and starts its daemon. */
void release_start(const char *configuration);
/* Replaces the installed programs with this tree's, as a package does. */
void upgrade_install(void);
/* The same, and returns once the new daemon answers. */
void upgrade(enum way way);
/* Whether the process runs the file that is now installed under this name. */
bool runs_installed(pid_t process, const char *program);
