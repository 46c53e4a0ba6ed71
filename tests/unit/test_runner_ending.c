/* When a job is over, and how it is ended. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

#include "tests/support/runner_rig.h"

RIG_TEST(a_job_lasts_while_its_output_is_held)
{
    struct probe *probe = rig_start(rig_open(), .script = "(gate a; echo late) & gate b & exit 3");
    pid_t second = gate_await("b", 1);

    rig_until(probe->lingering.count >= 2);
    gate_open("a");
    rig_until(probe->lingering.count == 1);
    assert_int_equal(probe->lingering.list[0].pid, second);
    assert_int_equal(probe->ended, 0);
    gate_open("b");
    assert_int_equal(rig_finish(probe)->exit_code, 3);
    assert_string_equal(rig_output(probe->job, STREAM_STDOUT), "late\n");
}

RIG_TEST(leftovers_are_ended_even_as_they_are_born)
{
    struct probe *probe = rig_open();

    for (int i = 0; i < 20; i++) {
        rig_run(probe, .script = "exec >/dev/null 2>&1; (setsid sh -c 'sleep 999 & wait' &) &");
        assert_int_equal(probe->result.exit_code, 0);
        assert_int_equal(probe->result.stop, STOP_NONE);
    }
    sh(textf("pgrep -P %d", rig_runner_pid(probe)), .status = 1);
}

RIG_TEST(a_stop_reaches_a_detached_process_that_ignores_term)
{
    struct probe *probe = rig_start(rig_open(), .script = "(trap '' TERM; setsid gate a &); gate b",
                                    .launch.kill_grace_ms = 100);
    pid_t detached = gate_await("a", 1);

    rig.port.stop(probe->runner, STOP_CANCEL);
    rig.port.stop(probe->runner, STOP_DEADLINE);
    assert_int_equal(rig_finish(probe)->stop, STOP_CANCEL);
    assert_int_equal(probe->result.signal, SIGTERM);
    assert_true(probe->result.finished_at_ms - probe->result.started_at_ms >= 100);
    assert_false(pid_is_alive(detached));
}

RIG_TEST(a_suspended_job_gets_to_clean_up)
{
    struct probe *probe = rig_start(
        rig_open(), .script = "trap 'echo bye; exit 5' TERM; echo $$ >pid; kill -STOP $$");

    sh_until("ps -o state= $(cat pid)", .out = "T\n");
    rig.port.stop(probe->runner, STOP_CANCEL);
    assert_int_equal(rig_finish(probe)->exit_code, 5);
    assert_string_equal(rig_output(probe->job, STREAM_STDOUT), "bye\n");
}

RIG_TEST(a_time_limit_ends_a_job_and_held_output)
{
    struct probe *probe = rig_open();

    assert_int_equal(rig_run(probe, .script = "gate a", .launch.timeout_ms = 50)->stop,
                     STOP_TIME_LIMIT);
    assert_true(probe->result.finished_at_ms - probe->result.started_at_ms >= 50);
    assert_int_equal(rig_run(probe, .script = "gate a &", .launch.timeout_ms = 200)->stop,
                     STOP_TIME_LIMIT);
    assert_int_equal(rig_run(probe, .script = "true", .launch.timeout_ms = INT64_MAX)->stop,
                     STOP_NONE);
}

RIG_TEST(a_late_stop_changes_neither_this_job_nor_the_next)
{
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);

    rig_start(probe, .script = "echo out; exec gate a");
    pid_t job = gate_await("a", 1);
    kill(runner, SIGSTOP);
    gate_open("a");
    wait_until(!pid_is_alive(job));
    rig.port.stop(probe->runner, STOP_CANCEL);
    kill(runner, SIGCONT);
    assert_int_equal(rig_finish(probe)->stop, STOP_NONE);
    rig.port.stop(probe->runner, STOP_CANCEL);
    assert_int_equal(rig_run(probe, .script = "true")->stop, STOP_NONE);
}

RIG_TEST(a_stop_ends_a_job_whose_pipe_an_outsider_holds)
{
    struct probe *probe = rig_start(rig_open(), .script = "exec gate a");
    AUTO_CLOSE int held = open(textf("/proc/%d/fd/1", gate_await("a", 1)), O_WRONLY | O_CLOEXEC);

    assert_true(held >= 0);
    gate_open("a");
    rig_until(probe->lingers);
    assert_int_equal(probe->lingering.count, 0);
    rig.port.stop(probe->runner, STOP_CANCEL);
    assert_int_equal(rig_finish(probe)->stop, STOP_CANCEL);
}

RIG_TEST(an_orphans_usage_counts)
{
    struct probe *probe = rig_open();

    rig_run(probe, .script = "(ulimit -t 1; while :; do :; done) & "
                             "dd if=/dev/zero of=/dev/null bs=100M count=1 &");
    assert_true(probe->result.cpu_ms >= 500);
    assert_true(probe->result.peak_memory_kb >= 100 << 10);
    assert_true(rig_run(probe, .script = "true")->peak_memory_kb < 100 << 10);
}

RIG_TEST(an_idle_runner_sleeps_and_leaves_no_trace)
{
    struct probe *probe = rig_open(), *unused = rig_open();
    pid_t runner = rig_runner_pid(probe);

    sh_until(textf("ps -o state=,comm= %d", runner), .out = "S execgroup-runne\n");
    sh(textf("count() { grep ctxt /proc/%d/status; }; before=$(count); sleep 0.2; "
             "[ \"$before\" = \"$(count)\" ]",
             runner));
    rig.port.close(probe->runner);
    rig.port.close(unused->runner);
    assert_int_equal(unused->gone, 0);
    rig_until(probe->gone && unused->gone);
    rig.port.forget(probe->runner);
    rig.port.forget(unused->runner);
    assert_int_equal(kill(runner, 0), -1);
    sh("ls $STATE/runners", .out = "");
}
