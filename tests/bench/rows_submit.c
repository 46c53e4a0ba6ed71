/* What it costs to hand jobs over. */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/rows.h"

enum {
    LOOP_JOBS = 2000,
    RUNS = 300,
    CLIENTS = 16,
    CALLS_PER_CLIENT = 5000,
    CALLS_IN_FLIGHT = 64,
    VARIABLES = 30,
};

static void measure_loop(void)
{
    long jobs = scaled(LOOP_JOBS);

    daemon_create(DAEMON_FRESH, 2);
    double seconds = run_script(
        "for item in $(seq %ld); do execctl submit /bin/true; done; execctl wait --all", jobs);
    daemon_expect("succeeded", jobs);
    daemon_stop();
    record((struct figure){"a shell loop of submits", "jobs/s", .peer = "tsp"},
           (double)jobs / seconds, tsp_rate("/bin/true", jobs));
}

const struct row loop_row = {
    .name = "loop",
    .method =
        "2,000 of `execctl submit /bin/true`, or of `tsp /bin/true`, from `sh`, until all are "
        "done, two at a time.",
    .measure = measure_loop,
    .repeats = 9, /* the two are closer than the noise of one */
};

static void measure_run(void)
{
    const struct figure figure = {"execctl run", "ms", "tsp -f", .is_cost = true};
    long runs = scaled(RUNS);

    daemon_create(DAEMON_FRESH, 2);
    tsp_start();
    for (long run = -2; run < runs; run++) {
        double ours = run_program("execctl run /bin/true"), tsp = run_program("tsp -f /bin/true");

        if (run >= 0)
            record(figure, ours * 1000, tsp * 1000);
    }
    daemon_expect("succeeded", runs + 2);
    tsp_finish(runs + 2);
}

const struct row run_row = {
    .name = "run",
    .method =
        "`execctl run /bin/true` and `tsp -f /bin/true` in turn, 300 times after 2 to warm up.",
    .measure = measure_run,
};

static void measure_accept(void)
{
    double jobs = (double)write_items(scaled(MILLION));

    daemon_create(DAEMON_FRESH, 2);
    run_program("execctl pause default");
    double accepted = run_program("execctl submit --each items /bin/true");
    double shown = accepted + run_program("execctl show %.0f", jobs);
    daemon_expect("queued", (long)jobs);
    record((struct figure){"accepting a huge batch", .unit = "jobs/s"}, jobs / accepted, 0);
    record((struct figure){"until its last job is shown", .unit = "jobs/s"}, jobs / shown, 0);
}

const struct row accept_row = {
    .name = "accept",
    .method = "1,000,000 jobs by `--each` into a paused group, until `submit` has printed the ids, "
              "and until `show` of the last one has answered.",
    .measure = measure_accept,
};

struct sender {
    pthread_t thread;
    struct connection connection;
    const struct bytes *window; /* CALLS_IN_FLIGHT calls */
    long calls;
};

static long count_answers(int socket)
{
    char buffer[16384];
    ssize_t size = read(socket, buffer, sizeof(buffer));
    long answers = 0;

    for (ssize_t i = 0; i < size; i++)
        answers += buffer[i] == '\0';
    return size > 0 ? answers : -1;
}

/* A failure shows in the count of queued jobs. */
static void *send_calls(void *argument)
{
    struct sender *sender = argument;
    size_t call_size = sender->window->size / CALLS_IN_FLIGHT;

    for (long sent = 0, answered = 0, fresh = 0; fresh >= 0 && answered < sender->calls;) {
        long until =
            answered + CALLS_IN_FLIGHT < sender->calls ? answered + CALLS_IN_FLIGHT : sender->calls;

        connection_write(&sender->connection,
                         &(struct bytes){.data = sender->window->data,
                                         .size = (size_t)(until - sent) * call_size},
                         -1);
        sent = until;
        answered += fresh = count_answers(sender->connection.socket);
    }
    return NULL;
}

static void fill_window(struct bytes *window, int variables)
{
    for (int call = 0; call < CALLS_IN_FLIGHT; call++) {
        bytes_add_text(window, "{\"method\":\"io.execgroup.Submit\",\"parameters\":{\"job\":"
                               "{\"argv\":[\"/bin/true\"],\"cwd\":\"/\",\"env\":[");
        for (int i = 0; i < variables; i++)
            bytes_format(window, "%s\"VARIABLE_%02d=%038d\"", i ? "," : "", i, i);
        bytes_format(window, "]}}}%c", '\0');
    }
}

static double pipeline_rate(int variables)
{
    AUTO_BYTES struct bytes window = {0};
    struct sender senders[CLIENTS];
    long calls = scaled(CALLS_PER_CLIENT);

    fill_window(&window, variables);
    daemon_create(DAEMON_FRESH, 2);
    run_program("execctl pause default");
    double start = seconds_now();
    for (struct sender *sender = senders; sender < senders + CLIENTS; sender++) {
        *sender = (struct sender){.window = &window, .calls = calls};
        daemon_connect(&sender->connection);
        if (pthread_create(&sender->thread, NULL, send_calls, sender) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    }
    for (struct sender *sender = senders; sender < senders + CLIENTS; sender++) {
        pthread_join(sender->thread, NULL);
        connection_close(&sender->connection);
    }
    double seconds = seconds_now() - start;
    daemon_expect("queued", calls * CLIENTS);
    daemon_stop();
    return (double)(calls * CLIENTS) / seconds;
}

static void measure_pipeline(void)
{
    record((struct figure){"pipelined submissions", .unit = "jobs/s"}, pipeline_rate(0), 0);
    record((struct figure){"the same with an environment", .unit = "jobs/s"},
           pipeline_rate(VARIABLES), 0);
}

const struct row pipeline_row = {
    .name = "pipeline",
    .method = "16 connections each make 5,000 Submit calls of one `/bin/true` into a paused group, "
              "with up to 64 unanswered. A call is about 100 bytes, or 1.7 kB with an environment "
              "of 30 variables.",
    .measure = measure_pipeline,
};
