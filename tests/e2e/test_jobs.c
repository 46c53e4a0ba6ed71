/* How a job runs: what it is given, what it must not inherit, and how its end is told. */
#include "tests/support/e2e.h"

#define AWKWARD "a b $$ \" \\ * \n \xff"

E2E(files_are_compressed_and_the_daemon_drains)
{
    sh("seq 1000 | tee a.log b.log c.log d.log >e.log\n"
       "execgroupd --daemonize\n"
       "execctl group add zip --children 3\n"
       "for f in *.log; do execctl submit -g zip -- gzip \"$f\"; done\n"
       "execctl status\n"
       "execctl shutdown --timeout 5m && execctl await && echo drained",
       .out_has = "drained\n");
    sh("ls; zcat *.gz | wc -l", .out = "a.log.gz\nb.log.gz\nc.log.gz\nd.log.gz\ne.log.gz\n5000\n");
}

E2E(submit_prints_only_a_rising_id)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit true; execctl submit -- true", .out = "1\n2\n", .err = "");
    sh("execctl wait 1 2");
    expect_job(2, "{'id':2,'group':'default','state':'succeeded','child':0,'exit_code':0,"
                  "'signal':null,'attempts':1,'reason':'*','argv':['true']}");
}

E2E(arguments_environment_and_directory_arrive_exactly)
{
    daemon_start(NULL);
    setenv("AWKWARD", AWKWARD, 1);
    sh("execctl run printf '[%s]' \"$AWKWARD\" '' \"'\" {} --json",
       .out = "[" AWKWARD "][][\'][{}][--json]");
    sh("execctl run printenv AWKWARD", .out = AWKWARD "\n");
    sh("mkdir \"$AWKWARD\"; cd \"$AWKWARD\"; execctl run pwd",
       .out = sandbox_path("work/" AWKWARD "\n"));
}

E2E(there_is_a_shell_only_when_asked_for)
{
    daemon_start(NULL);
    sh("execctl run echo 'a; echo $HOME'", .out = "a; echo $HOME\n");
    sh("execctl run --shell 'echo a | tr a b; exit 4'", .out = "b\n", .status = 4);
}

E2E(a_job_has_the_submitters_path_umask_and_identity)
{
    daemon_start(NULL);
    sh("mkdir tools; printf '#!/bin/sh\\numask\\n' >tools/mine; chmod +x tools/mine");
    sh("umask 027; PATH=$PWD/tools:$PATH execctl run mine", .out = "0027\n");
    sh("execctl run id", .out = sh("id")->out);
}

E2E(a_job_is_told_who_it_is)
{
    daemon_start("[group build]\nchildren = 1\n");
    sh("EXECGROUP_JOB_ID=stale execctl run -g build env | grep ^EXECGROUP_ | sort",
       .out = textf("EXECGROUP_ATTEMPT=1\nEXECGROUP_CHILD=0\nEXECGROUP_GROUP=build\n"
                    "EXECGROUP_JOB_ID=1\nEXECGROUP_SOCKET=%s\n",
                    sandbox_path("control")));
    sh("execctl run -g build execctl run echo nested", .out = "nested\n");
}

E2E(options_change_the_directory_and_environment)
{
    daemon_start(NULL);
    sh("mkdir sub; execctl run --cwd sub pwd", .out = sandbox_path("work/sub\n"));
    sh("A=old execctl run --env A=new --env B=x=y printenv A B", .out = "new\nx=y\n");
    sh("A=old execctl run --clean-env --env B=kept /usr/bin/env", .out_has = "B=kept\n",
       .out_lacks = "A=old");
}

E2E(nothing_of_the_daemon_leaks_into_a_job)
{
    daemon_start_as("trap '' USR1 QUIT; export OF_THE_DAEMON=1 INVOCATION_ID=1\n"
                    "exec env --block-signal=USR2 execgroupd 7</dev/null </dev/zero");
    sh("execctl run readlink /proc/self/fd/0", .out = "/dev/null\n");
    sh("execctl run cat", .out = "");
    sh("execctl run sh -c 'ls /proc/$$/fd; :'", .out = "0\n1\n2\n");
    sh("execctl run grep -E '^Sig(Blk|Ign)' /proc/self/status",
       .out = "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
    sh("execctl run env", .out_lacks = "OF_THE_DAEMON");
    sh("execctl run env", .out_lacks = "INVOCATION_ID");
}

E2E(a_command_that_cannot_start_fails_with_the_cause)
{
    daemon_start(NULL);
    sh("execctl run no-such-command", .status = 127, .err_has = "no-such-command");
    expect_job(1, "{'state':'failed','exit_code':127,'reason':'~found'}");
    sh("touch plain; execctl run ./plain", .status = 126, .err_has = "ermission denied");
    sh("printf '#!/bin/sh\\r\\n' >crlf; chmod +x crlf; execctl run ./crlf", .status = 126,
       .err_has = "its interpreter was not found");
    sh("execctl run 'ls | wc'", .status = 127, .err_has = "give --shell");
    sh("execctl group add far --cpus 1023; execctl run -g far true", .status = 126,
       .err_has = "its group's cpus");
}

E2E(a_job_whose_directory_is_gone_runs_nowhere_else)
{
    daemon_start(NULL);
    sh("mkdir gone; execctl submit --hold --cwd gone touch $PWD/ran; rmdir gone");
    sh("execctl release 1");
    assert_in_range(sh("execctl wait 1", .status = ANY_FAILURE)->status, 126, 127);
    expect_job(1, "{'state':'failed','reason':'~directory'}");
    sh("ls", .out = "");
}

E2E(waiting_gives_the_exit_code_or_the_signal)
{
    daemon_start(NULL);
    sh("execctl submit sh -c 'exit 7'; execctl submit sh -c 'ulimit -c 0; kill -SEGV $$'");
    sh("execctl wait 1", .status = 7);
    sh("execctl wait 2", .status = 139);
    expect_job(2, "{'state':'failed','exit_code':null,'signal':11}");
    sh("execctl show 2", .out_has = "SEGV");
    sh("execctl submit --wait sh -c 'exit 9'", .status = 9, .out = "3\n");
    sh("execctl wait 1-3", .status = 1);
    sh("execctl wait last", .status = 9);
}

E2E(waiting_for_a_job_that_ends_at_once_never_hangs)
{
    daemon_start(TWO_CHILDREN);
    struct peer *peer = peer_connect();

    for (int id = 1; id <= 1000; id++) {
        peer_call(peer, "Submit", "{'job':{'argv':['/bin/true']}}");
        expect_json(peer_call(peer, "Wait", textf("{'select':{'ids':'%d'}}", id)),
                    "{'parameters':{'job':{'state':'succeeded'}}}");
    }
    sh("for i in $(seq 50); do execctl wait $(execctl submit true); execctl run true; done");
}

E2E(show_gives_times_cpu_and_memory)
{
    daemon_start(NULL);
    sh("execctl run dd if=/dev/zero of=/dev/null bs=40M count=10");
    const json_t *job = job_show(1);

    assert_in_range(number_at(job, "started_at_ms"), number_at(job, "submitted_at_ms"),
                    number_at(job, "finished_at_ms"));
    assert_true(number_at(job, "history.0.cpu_ms") > 0);
    assert_in_range(number_at(job, "history.0.peak_memory_kb"), 40 << 10, 400 << 10);
}

E2E(a_secret_in_the_environment_stays_one)
{
    daemon_start(NULL);
    sh("TOKEN=hunter2 execctl run true; TOKEN=hunter2 execctl submit --hold true");
    sh("for form in '' --json; do\n"
       "    execctl list --all $form; execctl status $form; execctl show 2 $form\n"
       "done; execctl metrics; cat $SANDBOX/daemon.log",
       .out_lacks = "hunter2");
    sh("execctl show --env 2", .out_has = "TOKEN=hunter2");
    /* Only files that others could reach and read. */
    sh("find $SANDBOX/state ! -perm /055 -prune -o -type f -exec grep -l hunter2 {} ';'",
       .out = "");
    sh("find $EXECGROUP_SOCKET -perm /066", .out = "");
}

E2E(terminal_escapes_are_shown_escaped)
{
    daemon_start(NULL);
    setenv("TEXT", "x\033[2Jy", 1);
    sh("execctl submit --label $TEXT --key $TEXT gate a $TEXT; execctl submit --key $TEXT true");
    gate_await("a", 1);
    sh("execctl list", .out_has = "x\\x1b[2Jy");
    sh("execctl list; execctl status; execctl show 1; execctl show 2; execctl list --json\n"
       "execctl run $TEXT 2>&1 || execctl show $TEXT 2>&1 || cat $SANDBOX/daemon.log",
       .out_lacks = "\033");
}
