/* The name service is slow or down. tests/support/preload/slow_names.c stands in for it. */
#include <fcntl.h>
#include <sys/file.h>

#include "tests/support/e2e.h"
#include "tests/support/users.h"

#define START "LD_PRELOAD=$SANDBOX/slow_names.so exec execgroupd"
#define SHARED "[daemon]\nsocket_group = 60100\n"

static int gate = -1;

static void start(const char *configuration)
{
    sh("cp $PROGRAMS/slow_names.so $SANDBOX");
    users_create();
    cleanup_close(&gate);
    gate = open(sandbox_path("names"), O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    daemon_configure(configuration);
    daemon_start_as(START);
    sh("execctl list");
}

static void hold_lookups(void)
{
    assert_int_equal(flock(gate, LOCK_EX), 0);
    assert_int_equal(ftruncate(gate, 0), 0);
}

static void release_lookups(void)
{
    assert_int_equal(flock(gate, LOCK_UN), 0);
}

/* The command waits at a look-up of that name, while the daemon serves others. */
static struct process *start_held(const char *command, const char *name)
{
    hold_lookups();
    struct process *process = sh_start(command);
    sh_until(textf("grep -qx %s $SANDBOX/names", name));
    sh("execctl status >/dev/null; execctl run echo served", .out = "served\n");
    assert_true(process_is_running(process));
    release_lookups();
    return process;
}

E2E(a_reply_gives_the_number_until_the_name_arrives)
{
    start(SHARED);
    hold_lookups();
    sh("alice execctl run true; bob execctl run true");
    expect_job(1, "{'user':'61001'}");
    release_lookups();
    await_job(1, "{'user':'alice'}");
}

E2E(the_first_replies_of_a_daemon_have_the_names)
{
    start(SHARED);
    sh("alice execctl submit --hold true; execctl restart");
    sh("execctl list --json --user all", .rows = "[{'user':'alice'}]");
}

E2E(selecting_a_user_holds_up_only_that_request)
{
    start(SHARED);
    sh_finish(start_held("alice execctl list --user alice", "alice"), .status = 0);
    sh("alice execctl submit --hold --label hers true");
    sh_finish(start_held("execctl list --json --user alice", "alice"), .out_has = "hers");
    sh_finish(start_held("execctl list --user nobody", "nobody"), .status = 64,
              .err_has = "no user");
}

E2E(changing_who_is_allowed_holds_up_only_that_request)
{
    start(SHARED);
    sh_finish(start_held("execctl group add g --allow @team", "team"), .status = 0);
    sh_finish(start_held("execctl group set g --allow nobody", "nobody"), .status = 64);
    hold_lookups();
    sh("alice execctl submit -g g true");
    sh("bob execctl submit -g g true", .status = 77);
}

E2E(a_reload_or_restart_holds_up_only_that_request)
{
    start(SHARED);
    daemon_configure("[daemon]\nsocket_group = team\n[group g]\nallow = alice\n");
    sh_finish(start_held("execctl reload", "team"), .status = 0);
    hold_lookups();
    sh("alice execctl submit -g g true");
    sh("bob execctl status", .status = 77);
    sh_finish(start_held("execctl restart", "team"), .status = 0);
    sh("alice execctl submit -g g true");
}

E2E(a_lookup_that_never_ends_does_not_hold_up_a_stop)
{
    start(SHARED "[group g]\nallow = @team\n");
    hold_lookups();
    struct process *reload = sh_start("execctl reload");
    struct process *list = sh_start("execctl list --user alice");
    sh_until("grep -qx team $SANDBOX/names && grep -qx alice $SANDBOX/names");
    daemon_stop();
    sh_finish(reload, .status = 69);
    sh_finish(list, .status = 69);
}

E2E(an_outage_shuts_nobody_out_for_longer_than_it_lasts)
{
    start(SHARED);
    sh("execctl group add g --allow alice; touch $SANDBOX/names.down; execctl reload");
    sh("alice execctl submit -g g true");
    sh("execctl restart; rm $SANDBOX/names.down");
    sh_until("alice execctl submit -g g true");
}
