#include "tests/support/runner_rig.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/short_output.h"
#include "output/files.h"

struct rig rig;

static const char *short_output_path(int64_t job, enum stream stream)
{
    return sandbox_path(textf("short.%d.%d", (int)job, stream));
}

/* Writes out what a result carries, for rig_output. */
static void keep_short_output(int64_t job, const struct result *result)
{
    struct bytes streams[STREAM_COUNT] = {0};
    AUTO_BYTES struct bytes index = {0};

    short_output_unpack(&result->short_output, streams, &index);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        if (streams[stream].size > 0)
            file_write(short_output_path(job, stream), streams[stream].data);
        bytes_free(&streams[stream]);
    }
}

/* Takes it that the offers were made straight after the probe's start. */
static void on_catch_up(void *child)
{
    struct probe *probe = child;

    for (struct taken_offer taken; rig.board && board_port.collect(rig.board, &taken);) {
        keep_short_output(probe->job, &taken.result);
        if (probe->taken_count++ == 0)
            probe->first_taken = taken;
        rig.port.follow(probe->runner, (struct ticket){.id = ++probe->job, .attempt = 1});
    }
}

static void on_ended(void *child, const struct result *result)
{
    struct probe *probe = child;

    probe->ended++;
    probe->result = *result;
    keep_short_output(probe->job, result);
    if (probe->restarts) {
        probe->restarts = false;
        rig_start(probe, .script = "true");
    }
}

static void on_refused(void *child, int error)
{
    struct probe *probe = child;

    probe->refused++;
    probe->error = error;
}

static void on_lingers(void *child, const struct lingering_processes *lingering)
{
    struct probe *probe = child;

    probe->lingers++;
    probe->lingering = *lingering;
}

static void on_status(void *child, const struct status_message *message)
{
    (void)child, (void)message;
}

static void on_output_grew(void *child)
{
    ((struct probe *)child)->grew++;
}

static struct time_limits tell_time_limits(void *child)
{
    (void)child;
    return (struct time_limits){.kill_grace_ms = INT64_MAX};
}

static void on_leaves(void *child)
{
    ((struct probe *)child)->leaves++;
}

static void on_output_lost(void *child, int error)
{
    ((struct probe *)child)->output_error = error;
}

static void on_worker_gone(void *child)
{
    ((struct probe *)child)->workers_gone++;
}

static void on_gone(void *child)
{
    ((struct probe *)child)->gone++;
}

static const struct runner_events events = {
    .catch_up = on_catch_up,
    .ended = on_ended,
    .refused = on_refused,
    .lingers = on_lingers,
    .status = on_status,
    .output_grew = on_output_grew,
    .output_lost = on_output_lost,
    .time_limits = tell_time_limits,
    .worker_gone = on_worker_gone,
    .leaves = on_leaves,
    .gone = on_gone,
};

void rig_make_host(void)
{
    AUTO_CLOSE int state = open(rig.state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct problem problem = {0};

    rig.base = event_base_new();
    rig.host = runner_host_new(
        &(struct runner_host_options){
            .base = rig.base, .state_folder = state, .job_files = {RIG_JOB_FILES, RIG_JOB_FILES}},
        &problem);
    assert_string_equal(problem.message, "");
    rig.port = runner_host_port(rig.host);
}

void rig_restart(void)
{
    struct problem problem = {0};

    rig_make_host();
    earlier_runners_examine(rig.host, &rig.recovered, &problem);
    assert_string_equal(problem.message, "");
}

void rig_crash(void)
{
    runner_host_free(rig.host);
    board_free(rig.board);
    if (rig.base)
        event_base_free(rig.base);
    recovery_report_free(&rig.recovered);
    rig = (struct rig){.state = rig.state, .last_job = rig.last_job};
}

/* The state folder's path is too long for a socket address. */
int rig_setup(void **state)
{
    if (sandbox_setup(state) != 0)
        return -1;
    rig = (struct rig){.state = sandbox_path(textf("state%0120d", 0))};
    setenv("STATE", rig.state, 1);
    assert_int_equal(mkdir(rig.state, 0700), 0);
    rig_restart();
    return 0;
}

int rig_teardown(void **state)
{
    rig_crash();
    return sandbox_teardown(state);
}

static struct probe *new_probe(void)
{
    return sandbox_own(xalloc(sizeof(struct probe)), free);
}

struct probe *rig_open(void)
{
    struct probe *probe = new_probe();

    probe->runner = rig.port.open(rig.port.host, &events, probe);
    return probe;
}

const struct recovered_attempt *rig_recovered(int64_t job)
{
    ARRAY_FOREACH(attempt, rig.recovered.attempts)
        if (attempt->ticket.id == job)
            return attempt;
    return NULL;
}

struct probe *rig_adopt(int64_t job)
{
    const struct recovered_attempt *attempt = rig_recovered(job);
    struct probe *probe = new_probe();

    assert_non_null(attempt);
    assert_non_null(attempt->runner);
    probe->runner = attempt->runner;
    probe->job = job;
    rig.port.adopt(probe->runner, &events, probe);
    return probe;
}

static void add_words(struct bytes *list, const char *const *words)
{
    for (; words && *words; words++)
        strings_add(list, *words);
}

static void describe_self(struct context *context)
{
    int count = getgroups(0, NULL);

    context->uid = geteuid();
    context->gid = getegid();
    assert_int_equal(
        getgroups(count, (void *)bytes_extend(&context->groups, count * sizeof(gid_t))), count);
}

/* To the probe or, with NULL, to the board. */
static bool hand_over(struct probe *probe, struct rig_job job)
{
    bool is_taken = true;
    AUTO_BYTES struct bytes argv = {0}, extra_env = {0};
    struct context context = job.identity ? *job.identity : (struct context){0};

    if (!job.identity)
        describe_self(&context);
    context.umask = job.umask ? job.umask : 022;
    bytes_add_text(&context.cwd, job.cwd ? job.cwd : sandbox_path("work"));
    if (!job.has_no_path)
        strings_add(&context.env, textf("PATH=%s", getenv("PATH")));
    strings_add(&context.env, textf("SANDBOX=%s", getenv("SANDBOX")));
    add_words(&context.env, job.env);
    add_words(&argv, job.argv ? job.argv : WORDS("sh", "-c", job.script));
    rig.last_job++;
    if (job.item) {
        job.launch.worker += !job.launch.worker;
        job.launch.item = (struct bytes){.data = (char *)job.item, .size = strlen(job.item)};
    } else {
        strings_add(&extra_env, textf("EXECGROUP_JOB_ID=%" PRId64, rig.last_job));
    }
    add_words(&extra_env, job.extra_env);
    job.launch.ticket =
        (struct ticket){rig.last_job, 1, probe ? job.launch.ticket.child : ANY_CHILD};
    job.launch.context = &context;
    job.launch.argv = &argv;
    job.launch.extra_env = &extra_env;
    job.launch.kill_grace_ms = job.launch.kill_grace_ms ? job.launch.kill_grace_ms : INT64_MAX;
    if (probe)
        rig.port.start(probe->runner, &job.launch, rig.board);
    else
        is_taken = board_port.offer(rig.board, &job.launch);
    bytes_free(&context.cwd);
    bytes_free(&context.env);
    if (!job.identity)
        bytes_free(&context.groups);
    return is_taken;
}

struct probe *rig_start_job(struct probe *probe, struct rig_job job)
{
    hand_over(probe, job);
    probe->job = rig.last_job;
    return probe;
}

bool rig_offer_job(struct rig_job job)
{
    return hand_over(NULL, job);
}

static void on_tick(evutil_socket_t none, short what, void *argument)
{
    (void)none, (void)what, (void)argument;
}

/* The tick is for conditions that no event announces. */
void rig_turn(struct place place, int64_t began, const char *what)
{
    if (process_now() - began > PATIENCE_MS)
        test_fail(place, "gave up waiting for %s", what);
    struct event *tick = evtimer_new(rig.base, on_tick, NULL);
    evtimer_add(tick, &(struct timeval){.tv_usec = 10000});
    event_base_loop(rig.base, EVLOOP_ONCE);
    event_free(tick);
}

const struct result *rig_finish(struct probe *probe)
{
    int before = probe->ended;

    rig_until(probe->ended > before || probe->refused);
    assert_int_equal(probe->error, 0);
    return &probe->result;
}

const char *rig_output_path(int64_t job, enum stream stream)
{
    return textf("%s/%s", rig.state,
                 output_head((struct output_key){.job = job, .attempt = 1}, stream).text);
}

const char *rig_output(int64_t job, enum stream stream)
{
    const char *carried = file_read(short_output_path(job, stream));

    return *carried ? carried : file_read(rig_output_path(job, stream));
}

pid_t rig_runner_pid(struct probe *probe)
{
    rig_run(probe, .script = "echo $PPID");
    pid_t pid = (pid_t)strtol(rig_output(probe->job, STREAM_STDOUT), NULL, 10);
    assert_true(pid > 1);
    return pid;
}
