/* Runners that help themselves from a board. */
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/runner_rig.h"

/* Starts a first job, which holds the runner until the gate "first" opens. */
static struct probe *start_first(const char *then)
{
    rig.board = board_port.open();
    struct probe *probe =
        rig_start(rig_open(), .script = textf("gate first; %s", then), .launch.ticket.child = 3);

    gate_await("first", 1);
    return probe;
}

RIG_TEST(a_runner_takes_offers_in_order_without_the_daemon)
{
    struct probe *probe = start_first("echo 12345");

    for (int i = 0; i < 3; i++)
        assert_true(rig_offer(.script = "echo $EXECGROUP_JOB_ID on $EXECGROUP_CHILD >>ran"));
    assert_true(rig_offer(.script = "exit 7"));
    gate_open("first");
    sh_until("cat ran", .out = "2 on 3\n3 on 3\n4 on 3\n");
    assert_int_equal(rig_finish(probe)->exit_code, 7);
    assert_int_equal(probe->ended, 1);
    assert_int_equal(probe->taken_count, 4);
    assert_int_equal(probe->first_taken.result.output_bytes[STREAM_STDOUT], 6);
    assert_int_equal(probe->first_taken.child, 3);
}

RIG_TEST(after_a_failure_it_takes_no_offer)
{
    struct probe *probe = start_first("false");

    assert_true(rig_offer(.script = "true"));
    gate_open("first");
    assert_int_equal(rig_finish(probe)->exit_code, 1);
    assert_true(board_port.reclaim(rig.board));
}

RIG_TEST(an_offer_that_was_taken_back_is_not_run)
{
    struct probe *probe = start_first("true");

    assert_true(rig_offer(.script = "false"));
    board_port.retract(rig.board);
    gate_open("first");
    assert_int_equal(rig_finish(probe)->exit_code, 0);
    assert_int_equal(probe->taken_count, 0);
}

RIG_TEST(a_late_stop_spares_the_next_job)
{
    struct probe *probe = start_first("true");

    assert_true(rig_offer(.script = "echo early; gate second; echo late; gate third"));
    gate_open("first");
    gate_await("second", 1);
    rig.port.stop(probe->runner, STOP_CANCEL);
    /* The answer shows that the runner has read the stop too. */
    rig.port.watch_output(probe->runner, 0);
    rig_until(probe->grew);
    gate_open("second");
    gate_await("third", 1);
    rig.port.stop(probe->runner, STOP_DEADLINE);
    assert_int_equal(rig_finish(probe)->stop, STOP_DEADLINE);
}

RIG_TEST(a_runner_that_dies_loses_only_the_job_that_it_runs)
{
    struct probe *probe = start_first("echo $PPID >runner");

    assert_true(rig_offer(.script = "gate second"));
    assert_true(rig_offer(.script = "true"));
    gate_open("first");
    pid_t job = gate_await("second", 1);
    kill((pid_t)sh_number("cat runner"), SIGKILL);
    assert_int_equal(rig_finish(probe)->stop, STOP_RUNNER_LOST);
    assert_false(pid_is_alive(job));
    assert_int_equal(probe->taken_count, 1);
    assert_int_equal(probe->first_taken.result.exit_code, 0);
    assert_true(board_port.reclaim(rig.board));
}

RIG_TEST(the_offers_of_a_dead_daemon_lapse_and_the_next_one_has_its_own)
{
    start_first("true");
    assert_true(rig_offer(.script = "gate second"));
    assert_true(rig_offer(.script = "false"));
    gate_open("first");
    gate_await("second", 1);
    rig_crash();
    rig_restart();
    assert_int_equal(rig_recovered(1)->result.exit_code, 0);
    assert_int_equal(rig_recovered(2)->ticket.child, 3);
    struct probe *probe = rig_adopt(2);
    gate_open("second");
    assert_int_equal(rig_finish(probe)->exit_code, 0);

    rig.board = board_port.open();
    assert_true(rig_offer(.script = "exit 7"));
    assert_int_equal(rig_run(rig_open(), .script = "true")->exit_code, 7);
}

RIG_TEST(what_does_not_fit_is_not_offered)
{
    rig.board = board_port.open();
    assert_false(rig_offer(.script = textf("%0*d", BOARD_OFFER_BYTES, 0)));
    for (int i = 0; i < BOARD_OFFERS; i++)
        assert_true(rig_offer(.script = "true"));
    assert_false(rig_offer(.script = "true"));
    assert_true(board_port.reclaim(rig.board));
    assert_true(rig_offer(.script = "true"));
}

enum {
    RACERS = 3,
    RACED_JOBS = 100000,
    DAEMON = RACERS,
};

static struct race {
    struct board *board;
    int64_t settled, offered;      /* the latest job of each kind */
    int8_t owners[RACED_JOBS + 1]; /* as the daemon sees it */
    atomic_bool is_over;
    struct racer {
        pthread_t thread;
        int32_t child;
        ARRAY(int64_t) taken;
    } racers[RACERS];
} race;

/* Notes a torn offer as job 0. Each taken offer names the job that was taken before. */
static void *take_all(void *argument)
{
    struct racer *racer = argument;
    struct board *board = board_join(dup(board_descriptor(race.board)));
    struct taken_offer taken = {.child = racer->child};
    struct decoded_start decoded;
    struct frame frame;

    while (!race.is_over) {
        if (!board_peek(board, &frame) || !board_take(board, &taken)) {
            sched_yield();
            continue;
        }
        bool is_whole = start_decode(&frame, NULL, &decoded) &&
                        strtoll(decoded.argv.data, NULL, 10) == decoded.launch.ticket.id;
        *ARRAY_ADD(racer->taken) = taken.steady_ms = is_whole ? decoded.launch.ticket.id : 0;
    }
    board_free(board);
    return NULL;
}

static bool offer_job(int64_t id)
{
    AUTO_BYTES struct bytes argv = {0};

    bytes_format(&argv, "%*" PRId64 "%c", (int)test_random(200), id, '\0');
    return board_port.offer(race.board, &(struct launch){.ticket = {id, 1, ANY_CHILD},
                                                         .context = &(struct context){0},
                                                         .argv = &argv});
}

static void collect_taken_offers(int64_t latest[RACERS])
{
    for (struct taken_offer taken; board_port.collect(race.board, &taken);) {
        assert_int_equal(taken.steady_ms, latest[taken.child]);
        race.owners[latest[taken.child] = ++race.settled] = (int8_t)taken.child;
    }
}

static void play_daemon(void)
{
    int64_t latest[RACERS] = {0};

    while (race.settled < RACED_JOBS) {
        for (uint64_t count = test_random(100);
             count > 0 && race.offered < RACED_JOBS && offer_job(race.offered + 1); count--)
            race.offered++;
        if (race.settled < race.offered && board_port.reclaim(race.board))
            race.owners[++race.settled] = DAEMON;
        bool retracts = test_random(4) == 0;
        if (retracts)
            board_port.retract(race.board);
        collect_taken_offers(latest);
        if (retracts)
            race.offered = race.settled;
        else
            sched_yield();
    }
}

TEST(each_offer_goes_whole_to_the_one_taker_that_the_daemon_is_told_of)
{
    int64_t counts[RACERS + 1] = {0};

    race.board = board_port.open();
    for (int32_t child = 0; child < RACERS; child++) {
        struct racer *racer = &race.racers[child];

        racer->child = child;
        assert_int_equal(pthread_create(&racer->thread, NULL, take_all, racer), 0);
    }
    play_daemon();
    race.is_over = true;
    for (int64_t id = 1; id <= RACED_JOBS; id++)
        counts[race.owners[id]]++;
    for (struct racer *racer = race.racers; racer < race.racers + RACERS; racer++) {
        pthread_join(racer->thread, NULL);
        assert_int_equal(racer->taken.count, counts[racer->child]);
        ARRAY_FOREACH(id, racer->taken)
            assert_true(*id > 0 && race.owners[*id] == racer->child);
        free(racer->taken.items);
    }
    assert_true(counts[DAEMON] < RACED_JOBS);
    board_free(race.board);
}

static bool takes_and_must_tell(struct board *view)
{
    struct frame frame;

    assert_true(board_peek(view, &frame));
    assert_true(board_take(view, &(struct taken_offer){0}));
    return board_must_tell(view);
}

RIG_TEST(runners_say_once_that_few_offers_are_left_until_the_daemon_asks_again)
{
    rig.board = board_port.open();
    struct board *view = board_join(dup(board_descriptor(rig.board)));

    for (int i = 0; i <= BOARD_LOW_WATER; i++)
        assert_true(rig_offer(.script = "true"));
    assert_false(takes_and_must_tell(view));
    assert_true(takes_and_must_tell(view));
    assert_false(takes_and_must_tell(view));
    board_port.listen(rig.board, 0);
    assert_true(takes_and_must_tell(view));
    board_free(view);
}
