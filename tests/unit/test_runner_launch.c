/* What a job is started with, and what becomes of its output. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/support/runner_rig.h"

#define NOBODY 65534

#define assert_prints(expected, ...)                                                               \
    assert_string_equal(stdout_of(rig_start(rig_open(), __VA_ARGS__)), expected)
#define assert_cannot_start(code, step, error, ...)                                                \
    assert_string_equal(failure_of(rig_run(rig_open(), __VA_ARGS__)),                              \
                        textf("%d %d %d", code, step, error))

static const char *stdout_of(struct probe *probe)
{
    rig_finish(probe);
    assert_string_equal(rig_output(probe->job, STREAM_STDERR), "");
    assert_int_equal(probe->result.exit_code, 0);
    return rig_output(probe->job, STREAM_STDOUT);
}

static const char *failure_of(const struct result *result)
{
    return textf("%d %d %d", result->exit_code, result->failed_step, result->launch_error);
}

RIG_TEST(exit_codes_and_signals_are_reported)
{
    struct probe *probe = rig_open();

    assert_int_equal(rig_run(probe, .script = "exit 7")->exit_code, 7);
    assert_int_equal(rig_run(probe, .script = "kill -USR1 $$")->signal, SIGUSR1);
    assert_int_equal(probe->result.exit_code, -1);
    assert_int_equal(rig_run(probe, .script = "exit 127")->failed_step, LAUNCH_OK);
    assert_int_equal(rig_run(probe, .argv = WORDS("cat"))->exit_code, 0);
    assert_true(probe->result.finished_at_ms >= probe->result.started_at_ms);
}

RIG_TEST(bytes_arrive_exactly)
{
    const char *folder = sandbox_path("work/a\n\xff");

    sh("mkdir \"$(printf 'a\\n\\377')\"");
    assert_prints("a b|$$|'|\n|\xff||",
                  .argv = WORDS("printf", "%s|", "a b", "$$", "'", "\n", "\xff", ""));
    assert_prints(textf("%s\n", folder), .argv = WORDS("pwd"), .cwd = folder);
}

RIG_TEST(the_last_of_a_name_wins)
{
    assert_prints(textf("SANDBOX=%s\nA=3\xff\nAB=2\nB=2\nEXECGROUP_JOB_ID=1\nEXECGROUP_CHILD=0\n",
                        getenv("SANDBOX")),
                  .argv = WORDS("env"), .has_no_path = true,
                  .env = WORDS("A=1", "AB=2", "B=1", "A=2", "B=2"), .extra_env = WORDS("A=3\xff"));
}

RIG_TEST(a_huge_launch_arrives_and_does_not_swell_the_next_job)
{
    const char *words[16] = {"sh", "-c", "printf %s \"$@\" | wc -c", "sh"};
    struct probe *probe = rig_open();
    int64_t before_kb = rig_run(probe, .argv = WORDS("true"))->peak_memory_kb;

    for (size_t i = 4; i < 14; i++)
        words[i] = textf("%0100000d", 0);
    assert_string_equal(stdout_of(rig_start(probe, .argv = words)), "1000000\n");
    assert_int_equal(rig_run(probe, .argv = WORDS("true", textf("%08000000d", 0)))->launch_error,
                     E2BIG);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* they keep freed memory */
    assert_in_range(rig_run(probe, .argv = WORDS("true"))->peak_memory_kb, 1, before_kb + 2000);
#endif
    assert_true(before_kb > 0);
}

RIG_TEST(nothing_leaks_into_a_job)
{
    AUTO_CLOSE int inheritable = fcntl(STDERR_FILENO, F_DUPFD, 50);
    sighandler_t before = signal(SIGPIPE, SIG_IGN);

    assert_prints("SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n",
                  .argv = WORDS("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"));
    signal(SIGPIPE, before);
    assert_prints("0\n1\n2\n3\n", .argv = WORDS("ls", "/proc/self/fd"));
    assert_prints(textf("/dev/null\n%d\n0027\n", RIG_JOB_FILES),
                  .script = "readlink /proc/self/fd/0; ulimit -n; umask", .umask = 027);
    assert_prints("", .script = "set -- $(ps -o pgid=,sid= $$); [ $1 = $$ ] && [ $2 = $PPID ]");
}

RIG_TEST(priority_and_affinity_apply)
{
    cpu_set_t set;
    int cpu = sched_getcpu();

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    struct bytes cpus = {.data = (char *)&set, .size = sizeof(set)};
    assert_prints(textf("19\nCpus_allowed_list:\t%d\n", cpu),
                  .script = "nice; grep Cpus_allowed_list /proc/self/status",
                  .launch = {.sets_nice = true, .nice = 19, .cpus = &cpus});
    CPU_ZERO(&set);
    assert_cannot_start(126, LAUNCH_CPUS, EINVAL, .script = "true", .launch.cpus = &cpus);
}

RIG_TEST(commands_are_found_as_a_shell_finds_them)
{
    sh("mkdir a b; echo 'echo $0 $1' | tee a/tool >b/tool; echo '#!/missing' >a/broken; "
       "chmod +x b/tool a/broken");
    assert_prints("b/tool x\n", .argv = WORDS("tool", "x"), .env = WORDS("PATH=none:a:b"));
    assert_prints("./tool\n", .argv = WORDS("tool"), .env = WORDS("PATH=none:"),
                  .cwd = sandbox_path("work/b"));
    assert_cannot_start(126, LAUNCH_EXEC, EACCES, .argv = WORDS("tool"), .env = WORDS("PATH=a"));
    assert_cannot_start(126, LAUNCH_EXEC, ENOENT, .argv = WORDS("a/broken"));
    assert_cannot_start(127, LAUNCH_EXEC, ENOENT, .argv = WORDS("tool"));
    assert_cannot_start(127, LAUNCH_EXEC, ENOENT, .argv = WORDS("./tool"));
    assert_cannot_start(127, LAUNCH_EXEC, ENOENT, .argv = WORDS(""));
    assert_cannot_start(127, LAUNCH_DIRECTORY, ENOENT, .script = "true", .cwd = "/missing/folder");
}

RIG_TEST(a_job_has_its_users_identity_and_no_more)
{
    gid_t groups[] = {4001, 4002};
    struct context user = {
        .uid = NOBODY, .gid = 4000, .groups = {.data = (char *)groups, .size = sizeof(groups)}};
    const char *private = sandbox_path("work/private");

    test_require_root("change identity");
    sh("chmod 755 $SANDBOX; mkdir -m 700 private; cp /bin/true private/secret");
    assert_prints("65534\n4000 4001 4002\nCapPrm:\t0000000000000000\n0\n1\n2\n3\n",
                  .script = "id -u >/dev/stdout; id -G; grep CapPrm /proc/self/status; "
                            "ls /proc/self/fd",
                  .identity = &user);
    assert_cannot_start(126, LAUNCH_DIRECTORY, EACCES, .script = "true", .cwd = private,
                        .identity = &user);
    assert_cannot_start(127, LAUNCH_EXEC, ENOENT, .argv = WORDS("secret"),
                        .env = WORDS(textf("PATH=%s", private)), .identity = &user);
    user.uid = (uid_t)-1;
    assert_cannot_start(126, LAUNCH_IDENTITY, EINVAL, .script = "true", .identity = &user);
}

RIG_TEST(an_ordinary_runner_serves_only_its_own_user)
{
    if (geteuid() == 0)
        test_skip("needs an ordinary user");
    assert_cannot_start(126, LAUNCH_IDENTITY, EPERM, .script = "true",
                        .identity = &(struct context){.uid = geteuid() + 1});
}

RIG_TEST(output_is_kept_apart_privately_and_only_if_there_is_any)
{
    struct probe *probe = rig_open();

    rig_run(probe, .script = "true");
    rig_run(probe, .script = "echo dropped", .launch.discards_output = true);
    sh("ls $STATE", .out = "journals\nrunners\n");
    rig_run(probe, .script = "printf %01000d 0; echo error >&2");
    assert_string_equal(rig_output(probe->job, STREAM_STDERR), "error\n");
    assert_int_equal(probe->result.output_bytes[STREAM_STDOUT], 1000);
    sh("cd $STATE; stat -c %a runners output output/* output/*/*",
       .out = "700\n700\n700\n600\n600\n600\n");
}

RIG_TEST(big_output_is_exact)
{
    struct probe *probe = rig_open();

    sh("head -c 20000000 /dev/urandom >data");
    assert_int_equal(rig_run(probe, .script = "cat data")->output_bytes[STREAM_STDOUT], 20000000);
    sh(textf("cmp data %s", rig_output_path(probe->job, STREAM_STDOUT)));
}

RIG_TEST(output_past_the_limit_is_dropped_while_the_job_runs_on)
{
    struct probe *probe = rig_open();

    rig_run(probe, .script = "printf 12345", .launch.max_output_bytes = 5);
    assert_int_equal(probe->result.output_error, 0);
    rig_run(probe, .script = "seq 1000000", .launch.max_output_bytes = 5);
    assert_int_equal(probe->result.output_error, EFBIG);
    assert_int_equal(probe->result.exit_code, 0);
    assert_int_equal(probe->output_error, EFBIG);
    assert_int_equal(probe->result.output_bytes[STREAM_STDOUT], 6888896);
}

RIG_TEST(output_leaves_the_reserve_and_a_full_disk_starts_nothing)
{
    test_require_root("mount a small disk");
    rig_crash();
    if (mount("tmpfs", rig.state, "tmpfs", 0, "size=4m") < 0)
        test_skip("cannot mount a tmpfs here");
    sandbox_defer("umount $STATE");
    rig_restart();
    struct probe *probe = rig_open();
    assert_int_equal(rig_run(probe, .script = "head -c 9999999 /dev/zero")->output_error, ENOSPC);
    assert_int_equal(probe->result.exit_code, 0);
    assert_in_range(sh_number("df --output=avail -k $STATE | tail -1"), 2048, 4000);
    assert_int_equal(rig_run(probe, .script = "seq 99999")->output_error, 0);

    sh("cat /dev/zero >$STATE/filler", .status = 1);
    struct probe *late = rig_start(rig_open(), .script = "touch ran");
    rig_until(late->gone);
    assert_int_equal(late->error, ENOSPC);
    assert_int_equal(access("ran", F_OK), -1);
    rig_crash();
    rig_restart();
    assert_true(rig.recovered.complete);
    assert_non_null(rig_recovered(probe->job));
}

RIG_TEST(a_watch_fires_once)
{
    struct probe *probe = rig_start(rig_open(), .script = "echo 1; gate a; echo 2; gate b; echo 3");

    rig.port.watch_output(probe->runner, 0);
    rig_until(probe->grew == 1);
    rig.port.watch_output(probe->runner, 2);
    rig.port.watch_output(probe->runner, 100); /* of two, the nearer counts */
    gate_open("a");
    rig_until(probe->grew == 2);
    assert_string_equal(rig_output(probe->job, STREAM_STDOUT), "1\n2\n");
    gate_open("b");
    rig_finish(probe);
    assert_int_equal(probe->grew, 2);
}
