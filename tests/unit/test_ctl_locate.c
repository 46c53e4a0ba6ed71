/* Which socket execctl picks. Paths outside the sandbox are only worked out, never opened. */
#include "common/paths.h"
#include "ctl/client/locate.h"
#include "tests/support/e2e.h"

#define expect_text(made, text) assert_string_equal(sandbox_own(made, free), text)

static uid_t ordinary_user(void)
{
    return getuid() ? getuid() : 1;
}

static char *as_user(char *(*find)(void))
{
    assert_int_equal(seteuid(ordinary_user()), 0);
    char *path = find();
    assert_int_equal(seteuid(getuid()), 0);
    assert_non_null(path);
    return path;
}

E2E(with_or_without_a_runtime_folder_the_same_two_places_count)
{
    const char *runtime = textf("/run/user/%u", ordinary_user());
    const char *in_runtime = textf("%s/execgroupd/control", runtime);
    const char *in_state = sandbox_path("work/.local/state/execgroupd/control");

    expect_text(as_user(path_default_socket), in_state);
    expect_text(as_user(path_other_socket), in_runtime);
    setenv("XDG_RUNTIME_DIR", runtime, true);
    expect_text(as_user(path_default_socket), in_runtime);
    expect_text(as_user(path_other_socket), in_state);
}

E2E(root_has_no_other_place)
{
    test_require_root("see root's defaults");
    assert_null(path_other_socket());
}

E2E(the_place_that_was_used_last_goes_before_the_systems)
{
    expect_text(locate_among(NULL, NULL), SYSTEM_SOCKET);
    expect_text(locate_among("usual", "other"), SYSTEM_SOCKET);
    sh("touch -d 2001-01-01 other");
    expect_text(locate_among("usual", "other"), "other");
    sh("touch -d 2002-01-01 usual.outcome");
    expect_text(locate_among("usual", "other"), "usual");
    sh("touch -d 2003-01-01 other.outcome");
    expect_text(locate_among("usual", "other"), "other");
    sh("touch -d 2004-01-01 usual");
    expect_text(locate_among("usual", "other"), "usual");
}

E2E(a_live_daemon_goes_before_what_a_later_one_left)
{
    const char *live = sandbox_path("control");

    daemon_start(NULL);
    sh("touch -d tomorrow dead dead.outcome");
    expect_text(locate_among("dead", live), live);
    expect_text(locate_among(live, "dead"), live);
}

static char *locate_unaided(void)
{
    return locate_socket(NULL);
}

E2E(a_daemon_that_was_started_without_a_runtime_folder_is_found_with_one)
{
    sh("chmod 755 $SANDBOX; mkdir -p run state/execgroupd; : >state/execgroupd/control");
    setenv("XDG_RUNTIME_DIR", sandbox_path("work/run"), true);
    setenv("XDG_STATE_HOME", sandbox_path("work/state"), true);
    setenv("EXECGROUP_SOCKET", "", true);
    char *found = as_user(locate_unaided);

    setenv("EXECGROUP_SOCKET", sandbox_path("control"), true);
    expect_text(found, sandbox_path("work/state/execgroupd/control"));
}

E2E(the_systems_daemon_is_for_systemctl_to_start)
{
    AUTO_FREE char *advice = locate_advice(SYSTEM_SOCKET);

    assert_non_null(strstr(advice, "start it with 'systemctl start execgroupd', or "));
    expect_text(locate_advice("mine"), "start one with 'execgroupd --daemonize --socket mine'");
}
