#include "tests/support/simulation.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/text.h"
#include "runner/protocol/board.h"
#include "scheduler/admin.h"
#include "scheduler/recovery.h"
#include "store/store.h"
#include "tests/support/test.h"

struct simulation simulation;
static struct configuration configuration;

static int64_t wall_ms(void)
{
    return simulation.wall_ms;
}

static int64_t steady_ms(void)
{
    return simulation.steady_ms;
}

static int64_t no_limit(void)
{
    return 0;
}

static double load(void)
{
    return simulation.load;
}

static int64_t free_memory(void)
{
    return simulation.free_memory;
}

static void ignore(void *argument)
{
    (void)argument;
}

static void adopt(struct runner *runner, const struct runner_events *events, void *child)
{
    runner->events = events;
    runner->child = child;
    runner->followed = runner->ticket;
    /* A real one tells a new daemon its status unasked. */
    if (runner->is_busy)
        *ARRAY_ADD(runner->orders) = (struct order_message){0};
}

static struct runner *open_runner(void *host, const struct runner_events *events, void *child)
{
    struct runner *runner = xalloc(sizeof(*runner));

    (void)host;
    adopt(runner, events, child);
    return *ARRAY_ADD(simulation.runners) = runner;
}

static bool can_serve(const struct runner *runner, const struct launch *launch)
{
    return !runner->worker ||
           (runner->worker == launch->worker && runner->worker_exits_at_ms == NEVER);
}

static void begin(struct runner *runner, const struct launch *launch)
{
    assert_true(can_serve(runner, launch));
    simulation.workers_reused += runner->worker != 0;
    if (launch->worker && !runner->worker) {
        simulation.workers_started++;
        runner->worker_started_at_ms = simulation.wall_ms;
    }
    runner->worker = launch->worker;
    runner->worker_exits_at_ms = NEVER;
    runner->timeout_ms = launch->timeout_ms;
    runner->is_busy = true;
    runner->is_suspended = false;
    runner->stop = STOP_NONE;
    runner->started_at_ms = simulation.wall_ms;
    *ARRAY_ADD(simulation.started) = runner->ticket = launch->ticket;
}

static void follow(struct runner *runner, struct ticket ticket)
{
    runner->followed = ticket;
}

static void start(struct runner *runner, const struct launch *launch, struct board *board)
{
    assert_false(runner->is_busy || runner->is_closing || runner->is_gone);
    if (board && !runner->board)
        runner->board = board_join(dup(board_descriptor(board)));
    begin(runner, launch);
    follow(runner, launch->ticket);
}

static void stop(struct runner *runner, enum stop_cause cause)
{
    if (!runner->stop && ticket_equals(runner->ticket, runner->followed))
        runner->stop = cause;
    if (runner->is_suspended)
        *ARRAY_ADD(runner->orders) = (struct order_message){0};
}

static bool takes_orders(const struct runner *runner)
{
    (void)runner;
    return true;
}

static bool steer(struct runner *runner, const struct order_message *order)
{
    *ARRAY_ADD(runner->orders) = *order;
    return true;
}

static enum steering_outcome obey(struct runner *runner, const struct order_message *order)
{
    int32_t kind = order->steering.kind;

    if (!runner->is_busy || runner->stop || !ticket_equals(runner->ticket, order->ticket))
        return STEERING_TOO_LATE;
    if (kind == STEER_REQUEUE)
        runner->stop = STOP_REQUEUE;
    if (kind == STEER_TIME_LIMIT)
        runner->timeout_ms = order->steering.value;
    if (kind != STEER_SUSPEND && kind != STEER_CONTINUE)
        return STEERED;
    if (runner->is_suspended == (kind == STEER_SUSPEND))
        return STEERING_NEEDLESS;
    runner->is_suspended = !runner->is_suspended;
    return STEERED;
}

static void answer_orders(struct runner *runner)
{
    for (size_t i = 0; i < runner->orders.count; i++) {
        struct status_message message = {runner->ticket, .serial = runner->orders.items[i].serial};

        message.outcome = (int32_t)obey(runner, &runner->orders.items[i]);
        message.status.timeout_ms = runner->timeout_ms;
        message.status.is_suspended = runner->is_suspended &= !runner->stop;
        runner->events->catch_up(runner->child);
        runner->events->status(runner->child, &message);
    }
    runner->orders.count = 0;
}

static void end_worker(struct runner *runner)
{
    assert_false(runner->is_busy);
    if (runner->worker && runner->worker_exits_at_ms == NEVER)
        runner->worker_exits_at_ms = simulation.wall_ms + simulation.worker_exit_ms;
}

static void close_runner(struct runner *runner)
{
    end_worker(runner);
    runner->is_closing = true;
}

static void forget(struct runner *runner)
{
    assert_true(runner->is_gone);
}

static void boot(void)
{
    const struct scheduler_ports ports = {
        .runners = {.open = open_runner,
                    .adopt = adopt,
                    .start = start,
                    .follow = follow,
                    .stop = stop,
                    .takes_orders = takes_orders,
                    .steer = steer,
                    .end_worker = end_worker,
                    .close = close_runner,
                    .forget = forget,
                    .boards = board_port},
        .machine = {.cores = no_limit,
                    .memory = no_limit,
                    .load = load,
                    .free_memory = free_memory},
        .wall_ms = wall_ms,
        .steady_ms = steady_ms,
        .wake = ignore,
        .socket_path = "",
    };
    ARRAY(struct recovered_attempt) recovered = {0};
    struct problem problem = {0};
    struct snapshot snapshot;

    round_init(&snapshot.round);
    simulation.store =
        store_open(simulation.folder, simulation.folder_path, NULL, &snapshot, &problem);
    assert_string_equal(problem.message, "");
    ARRAY_FOREACH(attempt, simulation.ended)
        *ARRAY_ADD(recovered) = *attempt;
    ARRAY_FOREACH(runner, simulation.runners)
        if ((*runner)->is_busy)
            *ARRAY_ADD(recovered) = (struct recovered_attempt){
                (*runner)->ticket, {.started_at_ms = (*runner)->started_at_ms}, *runner, 0};
    scheduler_init(&simulation.scheduler, &ports);
    simulation.scheduler.observer = simulation.observer;
    recovery_restore(&simulation.scheduler,
                     &(struct past){&snapshot, recovered.items, recovered.count,
                                    !simulation.has_lost_runners, false});
    admin_apply(&simulation.scheduler, &configuration);
    round_free(&snapshot.round);
    free(recovered.items);
}

static struct bytes words_of(const char *text)
{
    struct bytes words = {0};

    assert_true(text_split_words(text ? text : "", &words));
    return words;
}

void simulation_start(const struct observer *observer, const char *daemon_settings)
{
    AUTO_BYTES struct bytes given = words_of(daemon_settings);

    simulation = (struct simulation){.folder_path = "/dev/shm/execgroup-simulation-XXXXXX",
                                     .observer = observer,
                                     .wall_ms = INT64_C(1900000000000),
                                     .steady_ms = 1000};
    assert_non_null(mkdtemp(simulation.folder_path));
    simulation.folder = open(simulation.folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    configuration_init(&configuration);
    assert_true(
        settings_load(daemon_setting_table, &configuration.daemon, &given, &(struct problem){0}));
    boot();
    simulation_settle();
}

static void die(void)
{
    ARRAY_FOREACH(runner, simulation.runners) {
        board_free((*runner)->board);
        (*runner)->board = NULL;
        (*runner)->has_rung = false;
        (*runner)->orders.count = 0;
    }
    scheduler_free(&simulation.scheduler);
    store_close(simulation.store);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void simulation_stop(void)
{
    die();
    configuration_free(&configuration);
    ARRAY_FOREACH(runner, simulation.runners) {
        free((*runner)->orders.items);
        free(*runner);
    }
    free(simulation.runners.items);
    free(simulation.ended.items);
    free(simulation.started.items);
    close(simulation.folder);
    nftw(simulation.folder_path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void simulation_crash(bool is_power_cut)
{
    die();
    ARRAY_FOREACH(runner, simulation.runners) {
        (*runner)->is_busy &= !is_power_cut;
        (*runner)->is_gone = !(*runner)->is_busy;
        (*runner)->worker = (*runner)->is_busy ? (*runner)->worker : 0;
    }
    if (is_power_cut)
        simulation.ended.count = 0;
    simulation.has_lost_runners |= is_power_cut;
    boot();
}

static void hear_runners(void)
{
    for (size_t i = 0; i < simulation.runners.count; i++) {
        struct runner *runner = simulation.runners.items[i];

        if (runner->has_rung)
            runner->events->catch_up(runner->child);
        runner->has_rung = false;
        if (!runner->is_gone)
            answer_orders(runner);
        if (runner->worker && simulation.wall_ms >= runner->worker_exits_at_ms) {
            runner->worker = 0;
            simulation.workers_ended++;
            runner->events->worker_gone(runner->child);
        }
        if (runner->is_closing && !runner->is_gone && !runner->worker) {
            runner->is_gone = true;
            runner->events->gone(runner->child);
        }
    }
}

static void grant_permits(const struct round *round)
{
    ARRAY_FOREACH(wanted, round->wanted_permits) {
        const struct group *group = group_by_name(&simulation.scheduler, wanted->group_name, NULL);
        struct permit permit = {wanted->uid, xstrdup(wanted->group_name),
                                .group = group ? group->state.id : 0};

        if (!simulation.complete_permit || simulation.complete_permit(&permit))
            scheduler_add_permit(&simulation.scheduler, permit);
        else
            permit_free(&permit);
    }
}

bool simulation_step(void)
{
    struct scheduler *scheduler = &simulation.scheduler;

    hear_runners();
    if (scheduler->current) {
        store_run(simulation.store, scheduler->current);
        assert_string_equal(scheduler->current->stored ? "" : scheduler->current->trouble.message,
                            "");
        simulation.has_lost_runners = false;
        grant_permits(scheduler->current);
        scheduler_end_round(scheduler);
        return true;
    }
    if (!scheduler->wants_round)
        return false;
    scheduler_begin_round(scheduler)->clock_step_ms = simulation.clock_step_ms;
    simulation.clock_step_ms = 0;
    return true;
}

void simulation_settle(void)
{
    for (int steps = 0; simulation_step(); steps++)
        assert_in_range(steps, 0, 10000);
}

void simulation_pass_time(int64_t ms)
{
    struct scheduler *scheduler = &simulation.scheduler;

    simulation.wall_ms += ms;
    simulation.steady_ms += ms;
    if (scheduler->check_at_ms <= simulation.steady_ms)
        scheduler_check(scheduler);
    if (scheduler->due_at_ms <= simulation.wall_ms)
        next_round_want(scheduler);
}

/* As with the real timer, only one that is set hears of it. */
void simulation_set_clock(int64_t wall_ms)
{
    simulation.clock_step_ms += wall_ms - simulation.wall_ms;
    simulation.wall_ms = wall_ms;
    if (simulation.scheduler.due_at_ms != NEVER)
        next_round_want(&simulation.scheduler);
}

static bool take_offer(struct runner *runner, const struct result *result)
{
    const struct taken_offer taken = {*result, simulation.steady_ms, runner->ticket.child};
    struct decoded_start decoded;
    struct frame frame;

    if (!runner->board || result->exit_code != 0 || !board_peek(runner->board, &frame))
        return false;
    assert_true(start_decode(&frame, NULL, &decoded));
    if (!can_serve(runner, &decoded.launch) || !board_take(runner->board, &taken))
        return false;
    decoded.launch.ticket.child = taken.child;
    begin(runner, &decoded.launch);
    runner->has_rung |= board_must_tell(runner->board);
    simulation.offers_taken++;
    return true;
}

void simulation_end_attempt(struct runner *runner, int32_t exit_code)
{
    const struct result result = {
        .started_at_ms = runner->started_at_ms,
        .finished_at_ms = simulation.wall_ms,
        .exit_code = runner->stop ? -1 : exit_code,
        .signal = runner->stop ? SIGTERM : 0,
        .stop = runner->stop,
        .worker_lives = runner->worker && !runner->stop && (!exit_code || runner->ticket.id % 3),
    };

    runner->worker = result.worker_lives ? runner->worker : 0;

    runner->is_busy = false;
    *ARRAY_ADD(simulation.ended) = (struct recovered_attempt){runner->ticket, result, NULL, 0};
    if (take_offer(runner, &result))
        return;
    runner->events->catch_up(runner->child);
    runner->events->ended(runner->child, &result);
}

void simulation_lose_runner(struct runner *runner, bool exits)
{
    runner->stop = STOP_RUNNER_LOST;
    runner->is_closing = exits;
    simulation_end_attempt(runner, 0);
}

static void on_answered(struct request *request)
{
    request->owner = NULL;
}

bool simulation_run(struct request *request)
{
    request->answered = on_answered;
    request->owner = &simulation;
    scheduler_send(&simulation.scheduler, request);
    while (request->owner)
        assert_true(simulation_step());
    return request->problem.kind == PROBLEM_NONE;
}

struct group *simulation_group(const char *name, const char *settings)
{
    AUTO_BYTES struct bytes given = words_of(settings);
    struct group *group = group_by_name(&simulation.scheduler, name, NULL);

    if (group)
        admin_set(&simulation.scheduler, group->state.id, &given);
    else
        assert_true(admin_add(&simulation.scheduler, name, &given, &(struct problem){0}));
    simulation_run(&(struct request){.kind = REQUEST_BARRIER});
    return group_by_name(&simulation.scheduler, name, NULL);
}

int64_t simulation_submit(uint32_t uid, const char *options)
{
    AUTO_FREE char *all = xformat("group=default argv=true %s", options);
    __attribute__((cleanup(submission_free))) struct submission submission = {
        .request = {.kind = REQUEST_SUBMIT, .uid = uid},
        .context.uid = uid,
        .options = words_of(all),
    };
    AUTO_OPTIONS struct options read;

    options_read(&read, submission.options.data);
    outline_add_outside(&submission.outline, &read, 0);
    assert_true(outline_add(&submission.outline, &read,
                            group_by_name(&simulation.scheduler, read.group, NULL)->state.id, 1,
                            &submission.request.problem));
    return simulation_run(&submission.request) ? submission.ids.first : 0;
}

bool simulation_amend(enum request_kind kind, int64_t id, const char *options)
{
    __attribute__((cleanup(amendment_free))) struct amendment amendment = {
        .request.kind = kind,
        .selector = selector_of_user(EVERY_USER),
        .options = words_of(options),
    };
    AUTO_OPTIONS struct options read;

    options_read(&read, amendment.options.data);
    outline_add_outside(&amendment.outline, &read, 0);
    if (read.group)
        amendment.target_group = group_by_name(&simulation.scheduler, read.group, NULL)->state.id;
    ranges_add(&amendment.selector.ids, id, id);
    return simulation_run(&amendment.request) && amendment.changed == 1;
}
