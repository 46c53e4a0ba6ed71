#include "tests/upgrade/release.h"

void release_start(const char *configuration)
{
    const char *release = textf("%s/release/build", getenv("PROGRAMS"));

    sandbox_share();
    sh(textf("cd $SANDBOX; mv programs new; mkdir programs; cp '%s'/exec* programs\n"
             "cp programs/execctl bin/old-execctl; chmod -R a+rX bin programs",
             release));
    daemon_start(configuration);
}

void upgrade_install(void)
{
    sh("mv $SANDBOX/new/* $PROGRAMS");
}

bool runs_installed(pid_t process, const char *program)
{
    return sh(textf("test /proc/%d/exe -ef $PROGRAMS/%s", process, program), .status = ANY_STATUS)
               ->status == 0;
}

void upgrade(enum way way)
{
    upgrade_install();
    assert_false(runs_installed(daemon_pid(), "execgroupd"));
    if (way == BY_RESTART) {
        sh("execctl restart");
    } else if (way == BY_STOP) {
        daemon_restart();
    } else {
        daemon_kill();
        daemon_start(NULL);
    }
    assert_true(runs_installed(daemon_pid(), "execgroupd"));
}
