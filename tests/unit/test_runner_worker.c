/* Workers that behave: what they are given, whom they serve, and how they end. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/runner_rig.h"

/* Each item is a line of shell. */
#define LOOP "while IFS= read -r item; do eval \"$item\"; echo $? >&3; done"

static const char *printed(const struct probe *probe)
{
    return rig_output(probe->job, STREAM_STDOUT);
}

static pid_t ask_pid(struct probe *probe, struct rig_job job)
{
    job.script = job.script ? job.script : LOOP;
    job.item = "echo $$";
    assert_int_equal(rig_finish(rig_start_job(probe, job))->exit_code, 0);
    return (pid_t)strtol(printed(probe), NULL, 10);
}

#define worker_pid(probe, ...) ask_pid(probe, (struct rig_job){.umask = 022, __VA_ARGS__})

static void steer(struct probe *probe, enum steering_kind kind, int64_t value)
{
    const struct order_message order = {{probe->job, 1, 0}, {(int32_t)kind, value}, 1};

    assert_true(rig.port.steer(probe->runner, &order));
}

RIG_TEST(one_process_gives_each_item_its_own_result_and_output)
{
    struct probe *probe = rig_open();
    pid_t pid = worker_pid(probe);

    for (int code = 0; code < 256; code += 51) {
        const struct result *result = rig_run(
            probe, .script = LOOP, .item = textf("echo o%d; echo e >&2; (exit %d)", code, code));

        assert_int_equal(result->exit_code, code);
        assert_true(result->worker_lives && !result->worker_fault && result->peak_memory_kb > 0);
        assert_string_equal(printed(probe), textf("o%d\n", code));
        assert_string_equal(rig_output(probe->job, STREAM_STDERR), "e\n");
    }
    assert_int_equal(worker_pid(probe), pid);
}

RIG_TEST(big_items_and_big_output_stay_whole)
{
    const char *script = "while read -r item; do echo ${#item}; seq 99999; echo 0 >&3; done";
    struct probe *probe = rig_open();

    for (int size = 4094; size < 300000; size += size < 4098 ? 1 : 200000) {
        assert_int_equal(
            rig_run(probe, .script = script, .item = textf("%0*d", size, 0))->exit_code, 0);
        assert_int_equal(strtol(printed(probe), NULL, 10), size);
        assert_int_equal(count_lines(printed(probe)), 100000);
    }
}

RIG_TEST(an_item_with_a_newline_needs_a_nul_to_end_it)
{
    const char *const *argv =
        WORDS("bash", "-c", "while IFS= read -rd '' item; do echo \"[$item]\"; echo 0 >&3; done");
    struct probe *probe = rig_open();

    rig_run(probe, .argv = argv, .item = "a\nb", .launch.ends_item_with_nul = true);
    assert_string_equal(printed(probe), "[a\nb]\n");
    rig_run(probe, .argv = argv, .item = "", .launch.ends_item_with_nul = true);
    assert_string_equal(printed(probe), "[]\n");
    rig_start(probe, .script = LOOP, .item = "a\nb");
    rig_until(probe->gone);
    assert_int_equal(probe->error, EINVAL);
}

RIG_TEST(it_has_four_descriptors_and_python_does_not_buffer)
{
    struct probe *probe = rig_open();

    rig_run(probe, .script = LOOP, .item = "echo $PYTHONUNBUFFERED; ls /proc/$$/fd");
    assert_string_equal(printed(probe), "1\n0\n1\n2\n3\n");
}

/* The number that the daemon gives is the same throughout, as after a collision of hashes. */
RIG_TEST(any_difference_gets_a_new_process_once_the_old_one_is_gone)
{
    const struct rig_job others[] = {
        {.script = LOOP " "},
        {.env = WORDS("A=1")},
        {.extra_env = WORDS("CUDA_VISIBLE_DEVICES=1")},
        {.cwd = "/"},
        {.umask = 077},
        {.launch.cores = 2},
        {.launch.memory_bytes = 1 << 30},
        {.launch = {.sets_nice = true, .nice = 19}},
        {.launch.worker = 2},
    };
    struct probe *probe = rig_open();

    for (size_t i = 0; i < LENGTH(others); i++) {
        pid_t pid = worker_pid(probe);

        assert_int_not_equal(ask_pid(probe, others[i]), pid);
        assert_false(pid_is_alive(pid));
    }
    pid_t pid = worker_pid(probe);
    assert_int_equal(worker_pid(probe, .launch.timeout_ms = 999999), pid);
    assert_int_equal(rig_run(probe, .script = textf("test ! -e /proc/%d", pid))->exit_code, 0);
    assert_false(probe->result.worker_lives);
}

RIG_TEST(another_user_gets_a_process_and_pipes_of_their_own)
{
    test_require_root("run jobs as other users");
    const char *item = "id -u >/dev/stdout; test -r /dev/stdin -a -w /dev/fd/3 -a ! -e /dev/fd/4";
    struct probe *probe = rig_open();

    for (uint32_t uid = 60001; uid <= 60002; uid++) {
        rig_run(probe, .script = LOOP, .item = item, .cwd = "/",
                .identity = &(struct context){.uid = uid, .gid = 60000});
        assert_int_equal(probe->result.exit_code, 0);
        assert_int_equal(strtol(printed(probe), NULL, 10), uid);
    }
}

RIG_TEST(each_item_has_its_own_limits_and_cpu_time)
{
    struct probe *probe = rig_open();
    const char *spin = "sh -c 'ulimit -t 1; while :; do :; done'; true";

    assert_in_range(rig_run(probe, .script = LOOP, .item = spin)->cpu_ms, 800, 1500);
    assert_in_range(rig_run(probe, .script = LOOP, .item = "true")->cpu_ms, 0, 300);
    rig_run(probe, .script = LOOP, .item = "seq 99999", .launch.max_output_bytes = 65536);
    assert_int_equal(probe->result.output_error, EFBIG);
    assert_int_equal(rig_run(probe, .script = LOOP, .item = "seq 99999")->output_error, 0);
    pid_t pid = worker_pid(probe);
    rig_run(probe, .script = LOOP, .item = "gate never", .launch.timeout_ms = 50);
    assert_int_equal(probe->result.stop, STOP_TIME_LIMIT);
    assert_false(probe->result.worker_lives || pid_is_alive(pid));
    assert_int_not_equal(worker_pid(probe), pid);
}

RIG_TEST(a_cancel_a_requeue_and_a_signal_reach_that_job_alone)
{
    struct probe *probe = rig_open();

    rig_start(probe, .script = LOOP, .item = "gate a");
    pid_t helper = gate_await("a", 1);
    rig.port.stop(probe->runner, STOP_CANCEL);
    assert_int_equal(rig_finish(probe)->stop, STOP_CANCEL);
    assert_false(pid_is_alive(helper));
    rig_start(probe, .script = LOOP, .item = "gate b");
    gate_await("b", 1);
    steer(probe, STEER_REQUEUE, 0);
    assert_int_equal(rig_finish(probe)->stop, STOP_REQUEUE);
    rig_start(probe, .script = LOOP, .item = "gate c");
    gate_await("c", 1);
    steer(probe, STEER_SIGNAL, SIGUSR1);
    assert_int_equal(rig_finish(probe)->signal, SIGUSR1);
    assert_true(worker_pid(probe) > 0);
}

RIG_TEST(a_suspended_item_goes_on_in_the_same_worker)
{
    struct probe *probe = rig_open();
    pid_t pid = worker_pid(probe);

    rig_start(probe, .script = LOOP, .item = "gate a");
    gate_await("a", 1);
    steer(probe, STEER_SUSPEND, 0);
    sh_until(textf("ps -o stat= -p %d", pid), .out_has = "T");
    gate_open("a");
    steer(probe, STEER_CONTINUE, 0);
    assert_int_equal(rig_finish(probe)->exit_code, 0);
    assert_int_equal(worker_pid(probe), pid);
}

RIG_TEST(an_idle_worker_gets_the_end_of_its_input_and_then_is_ended_whole)
{
    struct probe *probe = rig_open();

    worker_pid(probe, .script = LOOP "; echo tidied >end");
    rig.port.end_worker(probe->runner);
    rig_until(probe->workers_gone == 1);
    assert_string_equal(file_read("end"), "tidied\n");
    pid_t pid = worker_pid(probe, .script = "trap '' TERM; setsid gate a & " LOOP "; gate b",
                           .launch.kill_grace_ms = 50);
    pid_t helper = gate_await("a", 1);
    rig.port.end_worker(probe->runner);
    rig_until(probe->workers_gone == 2);
    assert_false(pid_is_alive(pid) || pid_is_alive(helper));
}

RIG_TEST(a_job_that_waits_for_a_worker_to_go_can_be_cancelled)
{
    struct probe *probe = rig_open();

    worker_pid(probe, .script = LOOP "; gate end");
    rig_start(probe, .script = "touch ran");
    gate_await("end", 1);
    rig.port.stop(probe->runner, STOP_CANCEL);
    assert_int_equal(rig_finish(probe)->stop, STOP_CANCEL);
    assert_true(probe->result.worker_lives);
    gate_open("end");
    rig_until(probe->workers_gone);
    sh("test ! -e ran");
}

RIG_TEST(a_worker_takes_only_the_offers_that_it_can_serve)
{
    rig.board = board_port.open();
    struct probe *probe = rig_start(rig_open(), .script = LOOP, .item = "gate a; count=0");

    for (int i = 0; i < 3; i++)
        assert_true(rig_offer(.script = LOOP, .item = "echo $((count += 1))"));
    assert_true(rig_offer(.script = LOOP, .item = "true", .cwd = "/"));
    gate_open("a");
    assert_true(rig_finish(probe)->worker_lives && probe->first_taken.result.worker_lives);
    assert_int_equal(probe->taken_count, 3);
    assert_string_equal(printed(probe), "3\n");
    assert_true(board_port.reclaim(rig.board));
}

RIG_TEST(a_runner_that_exits_or_dies_leaves_no_idle_worker)
{
    struct probe *closed = rig_open(), *killed = rig_open();
    pid_t first = worker_pid(closed), second = worker_pid(killed, .script = LOOP "; gate end");

    rig.port.close(closed->runner);
    kill(rig.port.pid(killed->runner), SIGKILL);
    rig_until(closed->gone && killed->gone);
    assert_false(pid_is_alive(first) || pid_is_alive(second));
}

RIG_TEST(a_new_daemon_finds_no_idle_worker_alive)
{
    pid_t pid = worker_pid(rig_open(), .script = "trap '' TERM; " LOOP "; gate end");

    rig_crash();
    gate_await("end", 1);
    rig_restart();
    assert_false(pid_is_alive(pid));
    assert_true(rig.recovered.complete);
    assert_int_equal(rig_recovered(1)->result.exit_code, 0);
}

RIG_TEST(an_item_keeps_its_result_when_the_daemon_dies)
{
    struct probe *alone = rig_open(), *adopted = rig_open();
    pid_t pids[] = {worker_pid(alone), worker_pid(adopted)}, runner = rig.port.pid(alone->runner);

    rig_start(alone, .script = LOOP, .item = "gate a; (exit 3)");
    rig_start(adopted, .script = LOOP, .item = "gate b; (exit 4)");
    gate_await("a", 1);
    gate_await("b", 1);
    rig_crash();
    gate_open("a");
    wait_until(!pid_is_alive(runner));
    rig_restart();
    assert_int_equal(rig_recovered(3)->result.exit_code, 3);
    adopted = rig_adopt(4);
    gate_open("b");
    assert_int_equal(rig_finish(adopted)->exit_code, 4);
    rig_until(adopted->gone);
    assert_false(pid_is_alive(pids[0]) || pid_is_alive(pids[1]));
}

RIG_TEST(a_worker_is_found_when_both_its_runner_and_the_daemon_have_died)
{
    struct probe *probe = rig_open();
    pid_t pid = worker_pid(probe, .script = LOOP "; gate end"),
          runner = rig.port.pid(probe->runner);

    kill(runner, SIGKILL);
    gate_await("end", 1);
    rig_crash();
    rig_restart();
    assert_false(pid_is_alive(pid));
}
