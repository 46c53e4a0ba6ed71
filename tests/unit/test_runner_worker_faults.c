/* Workers that misbehave: each fault is named, and no other job pays for it. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "tests/support/runner_rig.h"

/* Each item is a line of shell, which has to answer. */
#define LOOP "while IFS= read -r item; do eval \"$item\"; done"

static const char *printed(int64_t job)
{
    return rig_output(job, STREAM_STDOUT);
}

static void expect_fault(const struct result *result, enum worker_fault fault, int exit_code)
{
    assert_int_equal(result->worker_fault, fault);
    assert_int_equal(result->exit_code, exit_code);
    assert_false(result->worker_lives);
}

static struct probe *start_sound_job(struct probe *probe)
{
    return rig_start(probe, .script = LOOP, .item = "echo sound; echo 5 >&3",
                     .launch.kill_grace_ms = 50);
}

static void finish_sound_job(struct probe *probe)
{
    assert_int_equal(rig_finish(probe)->exit_code, 5);
    assert_string_equal(printed(probe->job), "sound\n");
}

RIG_TEST(each_wrong_answer_fails_its_own_job)
{
    static const struct {
        const char *item, *answer;
        enum worker_fault fault;
        int exit_code;
    } cases[] = {
        {"echo ok >&3", "ok", WORKER_NONSENSE, -1},
        {"echo >&3", "", WORKER_NONSENSE, -1},
        {"echo 256 >&3", "256", WORKER_NONSENSE, -1},
        {"echo -1 >&3", "-1", WORKER_NONSENSE, -1},
        {"printf '0\\0\\n' >&3", "0?", WORKER_NONSENSE, -1},
        {"cat /dev/zero >&3", "???????????????????????", WORKER_NONSENSE, -1},
        {"printf '0\\n0\\n' >&3", "", WORKER_ANSWERED_TWICE, -1},
        {"yes 0 >&3", NULL, WORKER_ANSWERED_TWICE, -1},
        {"printf 0 >&3", "0", WORKER_HALF_LINE, -1},
        {"printf 0 >&3; exit", "0", WORKER_HALF_LINE, -1},
        {"exec 3>&-", "", WORKER_CLOSED_ANSWERS, -1},
        {"exit 0", "", WORKER_EXITED, -1},
        {"gate left & exit 9", "", WORKER_EXITED, 9},
    };
    struct probe *probe = rig_open();

    for (size_t i = 0; i < LENGTH(cases); i++) {
        rig_run(probe, .script = LOOP, .item = textf("echo mine; %s", cases[i].item));
        expect_fault(&probe->result, cases[i].fault, cases[i].exit_code);
        if (cases[i].answer)
            assert_string_equal(probe->result.worker_answer, cases[i].answer);
        assert_string_equal(printed(probe->job), "mine\n");
        finish_sound_job(start_sound_job(probe));
    }
}

RIG_TEST(a_worker_that_does_not_read_has_no_success)
{
    struct probe *probe = rig_open();

    expect_fault(rig_run(probe, .script = "echo why", .item = "a"), WORKER_NEVER_READ, -1);
    assert_string_equal(printed(probe->job), "why\n");
    expect_fault(rig_run(probe, .script = "echo 0 >&3; " LOOP, .item = "true"),
                 WORKER_ANSWERED_UNREAD, -1);
    for (int size = 1; size <= 1000000; size *= 1000) {
        rig_run(probe, .script = "gate never", .item = textf("%*d", size, 0),
                .launch.timeout_ms = 20);
        assert_int_equal(probe->result.stop, STOP_TIME_LIMIT);
        assert_int_equal(probe->result.worker_fault, WORKER_NEVER_READ);
    }
    expect_fault(rig_run(probe, .argv = WORDS("no-such-worker"), .item = "a"), WORKER_SOUND, 127);
    assert_int_equal(probe->result.failed_step, LAUNCH_EXEC);
}

RIG_TEST(workers_that_fail_at_once_are_started_ever_more_slowly)
{
    struct probe *probe = rig_open();
    int64_t began = process_now();

    for (int i = 0; i < 7; i++)
        expect_fault(rig_run(probe, .script = "exit 1", .item = "a"), WORKER_NEVER_READ, 1);
    assert_true(process_now() - began >= 10 + 20 + 40 + 80 + 160 + 320 - 6);
}

/* The worker answers, and goes on with `then` once the gate "a" opens. */
static struct probe *serve_and_wait(const char *then)
{
    struct probe *probe = rig_open();

    rig_run(probe, .script = LOOP, .item = textf("echo 0 >&3; gate a; %s", then));
    assert_int_equal(probe->result.exit_code, 0);
    return probe;
}

RIG_TEST(an_idle_worker_that_answers_closes_or_dies_is_gone)
{
    const char *const *deeds = WORDS("echo 0 >&3", "exec 3>&-", "kill -9 $$");

    for (; *deeds; deeds++) {
        struct probe *probe = serve_and_wait(*deeds);

        gate_admit("a", 1);
        rig_until(probe->workers_gone);
        finish_sound_job(start_sound_job(probe));
    }
}

static void await_item_in_pipe(void)
{
    sh_until("bash -c 'read -t 0' </proc/$(cat pid)/fd/0");
}

static struct probe *start_behind(const char *deed)
{
    struct probe *probe = rig_open();

    rig_run(probe, .script = LOOP, .item = textf("echo $$ >pid; echo 0 >&3; gate a; %s", deed));
    start_sound_job(probe);
    await_item_in_pipe();
    return probe;
}

RIG_TEST(a_job_that_never_reached_its_worker_gets_a_new_one)
{
    const char *const *deeds = WORDS("echo stray; exit 0", "echo stray; kill -9 $$",
                                     "echo stray; echo 0 >&3; gate b", "exec 3>&-; gate b");

    for (; *deeds; deeds++) {
        struct probe *probe = start_behind(*deeds);

        gate_admit("a", 1);
        finish_sound_job(probe);
    }
}

/* The runner is kept from looking until the worker has read the next item, and more. */
RIG_TEST(a_late_second_answer_is_not_the_next_jobs)
{
    struct probe *probe = start_behind("echo 0 >&3; read -r item; gate b; eval \"$item\"");
    pid_t runner = rig.port.pid(probe->runner);

    kill(runner, SIGSTOP);
    sh_until(textf("ps -o stat= -p %d", runner), .out_has = "T");
    gate_open("a");
    gate_await("b", 1);
    kill(runner, SIGCONT);
    gate_open("b");
    finish_sound_job(probe);
    assert_int_equal(probe->result.worker_fault, WORKER_WAS_REPLACED);
    assert_false(probe->result.worker_lives);
}

RIG_TEST(what_an_idle_worker_prints_is_nobodys)
{
    struct probe *probe = serve_and_wait("seq 99999; gate b");

    gate_open("a");
    gate_await("b", 1);
    gate_open("b");
    finish_sound_job(start_sound_job(probe));
    assert_string_equal(printed(1), "");
}

#define PROPERTY_JOBS 1500
#define STRAY_CODE 99

struct deed {
    const char *script;
    int exit_code;
    bool may_fail; /* with a fault */
};

static const struct deed *choose_deed(void)
{
    static const struct deed sound[] = {
        {"echo 0 >&3", 0, false},
        {"echo 0 >&3", 0, false},
        {"printf 0 >&3; echo >&3", 0, false},
        {"echo 7 >&3", 7, false},
    };
    static const struct deed unsound[] = {
        {"echo 0 >&3; echo 99 >&3", 0, true},
        {"echo 0 >&3; (:); echo 99 >&3", 0, true},
        {"echo 0 >&3; i=0; while [ $((i += 1)) -lt 20 ]; do :; done; echo 99 >&3", 0, true},
        {"echo 0 >&3; exit 99", 0, false},
        {"echo 0 >&3; kill -9 $$", 0, true},
        {"echo junk >&3", -1, true},
        {"exit 8", 8, true},
        {"kill -9 $$", -1, true},
    };

    return test_random(8) ? &sound[test_random(LENGTH(sound))]
                          : &unsound[test_random(LENGTH(unsound))];
}

static const char *item_of(int64_t job, const struct deed *deed)
{
    return textf("echo %" PRId64 " >>seen; echo %" PRId64 "; %s", job, job, deed->script);
}

/* Runs on from a job, with the next ones on offer, up to the first that the runner reports. */
static void run_from(struct probe *probe, int64_t job, const struct deed **deeds)
{
    rig.last_job = job;
    for (int64_t next = job + 1; next <= job + 12 && next <= PROPERTY_JOBS; next++)
        assert_true(rig_offer(.script = LOOP, .item = item_of(next, deeds[next])));
    rig.last_job = job - 1;
    rig_run(probe, .script = LOOP, .item = item_of(job, deeds[job]));
    board_port.retract(rig.board);
    assert_false(board_port.collect(rig.board, &(struct taken_offer){0}));
}

RIG_TEST(no_mix_of_faults_shifts_a_result_or_output_or_runs_an_item_twice)
{
    static const struct deed *deeds[PROPERTY_JOBS + 1];
    struct probe *probe = rig_open();

    rig.board = board_port.open();
    for (int64_t job = 1; job <= PROPERTY_JOBS; job++)
        deeds[job] = choose_deed();
    for (int64_t job = 1; job <= PROPERTY_JOBS; job++) {
        const struct result *result = &probe->result;

        for (run_from(probe, job, deeds); job < probe->job; job++)
            assert_int_equal(deeds[job]->exit_code, 0);
        assert_int_not_equal(result->exit_code, STRAY_CODE);
        if (result->exit_code != deeds[job]->exit_code)
            assert_true(deeds[job]->may_fail && result->worker_fault && result->exit_code == -1);
    }
    for (int64_t job = 1; job <= PROPERTY_JOBS; job++)
        assert_string_equal(printed(job), textf("%" PRId64 "\n", job));
    sh(textf("seq %d | cmp - seen", PROPERTY_JOBS));
}
