/* Whether a large store slows anything down. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/rows.h"

enum {
    QUERIES = 20,
    RECOUNT_US = 1000,
    RECOUNTS = 10000,
    DISPATCHED_JOBS = 5000,
};

static double peak_while_filling;

/* Both daemons are left running, with the default group paused. */
static void open_stores(void)
{
    if (peak_while_filling == 0) {
        long jobs = write_items(scaled(MILLION));

        daemon_create(DAEMON_LARGE, 2);
        run_script("execctl pause default; execctl submit --hold --each items /bin/true;"
                   "execctl cancel --unfinished; execctl submit --each items /bin/true;"
                   "execctl show last");
        daemon_expect("cancelled", jobs);
        daemon_expect("queued", jobs);
        peak_while_filling = daemon_memory("VmHWM");
        daemon_stop();
    }
    daemon_use(DAEMON_LARGE);
    daemon_start();
    daemon_create(DAEMON_FRESH, 2);
    run_program("execctl pause default");
}

static void await_running(long count)
{
    for (int i = 0; i < RECOUNTS && daemon_count("running") != count; i++)
        usleep(RECOUNT_US);
    daemon_expect("running", count);
}

/* Gives both children a long job, so that the queue waits its turn and not for a pause. */
static void occupy_children(void)
{
    run_script("for child in 1 2; do execctl submit --label busy --priority 9 sleep 3600; done;"
               "execctl resume default; execctl submit /bin/true");
    await_running(2);
}

static void free_children(void)
{
    run_script(
        "execctl pause default; execctl cancel --label busy; execctl cancel --state running");
    await_running(0);
}

static void on_both(void (*action)(void))
{
    for (enum daemon daemon = 0; daemon < DAEMON_COUNT; daemon++) {
        daemon_use(daemon);
        action();
    }
}

/* Records the milliseconds that `measure` takes on each store. */
static void compare(const char *title, double (*measure)(const char *), const char *argument)
{
    daemon_use(DAEMON_FRESH);
    double fresh = measure(argument);
    daemon_use(DAEMON_LARGE);
    record((struct figure){title, "ms", "empty store", .is_cost = true}, measure(argument) * 1000,
           fresh * 1000);
}

static double time_command(const char *command)
{
    return run_program("execctl %s", command);
}

static double time_start(const char *unused)
{
    (void)unused;
    daemon_stop();
    return daemon_start();
}

static double time_dispatch(const char *program)
{
    long jobs = write_items(scaled(DISPATCHED_JOBS)), before = daemon_count("succeeded");

    settle();
    double seconds = run_script("ids=$(execctl submit --priority 1 --each items %s);"
                                "execctl resume default; execctl wait $ids; execctl pause default",
                                program);
    await_running(0);
    if (daemon_count("succeeded") < before + jobs)
        errx(EXIT_FAILURE, "fewer than %ld jobs succeeded", jobs);
    return seconds;
}

static void measure_store(void)
{
    static const char *const queries[][2] = {
        {"large store: status", "status"},
        {"large store: list", "list"},
        {"large store: show", "show last"},
        {"large store: submit", "submit /bin/true"},
    };

    open_stores();
    on_both(occupy_children);
    for (size_t query = 0; query < LENGTH(queries); query++)
        for (int i = 0; i < QUERIES; i++)
            compare(queries[query][0], time_command, queries[query][1]);
    on_both(free_children);
    for (int i = 0; i < QUERIES / 4; i++)
        compare("large store: start-up", time_start, NULL);
    compare("large store: dispatch", time_dispatch, "/bin/true");
}

const struct row store_row = {
    .name = "store",
    .method = "The large store has 1,000,000 finished jobs, which were submitted held and then "
              "cancelled and so have no attempts or output, and 1,000,000 queued in the default "
              "group. Queries run while both children are busy, and `show` is of the last job in "
              "the queue. Start-up lasts until `status` has answered, with the files cached. "
              "Dispatch is 5,000 of `/bin/true` that overtake that queue.",
    .measure = measure_store,
};

static void measure_memory(void)
{
    struct figure figure = {"memory, filling the large store", "MB", .is_cost = true};

    open_stores();
    record(figure, peak_while_filling, 0);
    daemon_use(DAEMON_LARGE);
    run_script("test $(execctl list --all | wc -l) -gt %ld", 2 * scaled(MILLION));
    figure.title = "memory, listing all of it";
    record(figure, daemon_memory("VmHWM"), 0);
}

const struct row memory_row = {
    .name = "memory",
    .method =
        "The daemon's peak resident memory while the large store is made, and from a new start "
        "through `list --all`.",
    .measure = measure_memory,
    .repeats = 1,
};

/* In an order in which each has something to do, and which leaves the groups as they were. */
static const char *const commands[] = {
    "suspend --state running",
    "continue --state running",
    "signal CONT --state running",
    "edit --state running --timeout 1d",
    "resources",
    "usage",
    "status --all",
    "submit --hold --label probe true",
    "release last",
    "hold last",
    "edit last --priority 1",
    "list --label probe",
    "list --state running",
    "list --state failed",
    "list --limit 10",
    "list -q",
    "list --name probe",
    "list --since 1s",
    "cancel --label probe",
    "retry --label probe --state cancelled",
    "cancel last",
    "prune --label probe --dry-run",
    "prune --label probe",
    "prune --older-than 7d",
    "submit --key probe true",
    "submit --after last true",
    "submit --cores 1 --memory 1M true",
    "edit last --first",
    "cancel last --wait",
    "submit --dry-run true",
    "submit --stdin two true",
    "submit --each two true",
    "submit --after-each last --each two true",
    "submit --param a=1,2 --param b=1,2 true",
    "submit --table two true",
    "submit --each two --unique {} true",
    "submit --each two --label once --skip-done true",
    "submit --each two --label {} --skip-done true",
    "group add side",
    "group set side --children 1",
    "group show side",
    "group list",
    "run -g side echo line",
    "logs last",
    "run -g side --each two --tag echo",
    "logs last --tag",
    "logs last -n 1",
    "logs last --grep 1",
    "logs last --timestamps",
    "logs -g side",
    "wait last",
    "wait -g side",
    "list -g side",
    "pause side",
    "resume side",
    "shutdown side --wait",
    "await side",
    "start side",
    "prune -g side",
    "group remove side",
    "metrics",
    "reload",
    "restart",
};

/* The large store would answer a name that it has seen without adding a job. */
static double time_new_name(const char *option)
{
    static int serial;

    return run_program("execctl %s name%d true", option, ++serial);
}

static void measure_commands(void)
{
    open_stores();
    run_script("seq 2 >two");
    on_both(occupy_children);
    for (size_t i = 0; i < LENGTH(commands); i++)
        compare(commands[i], time_command, commands[i]);
    compare("submit --unique", time_new_name, "submit --unique");
    compare("submit --request-id", time_new_name, "submit --request-id");
    compare("rerun", time_command, "rerun 1 --hold");
    compare("requeue --state running", time_command, "requeue --state running");
    on_both(free_children);
}

const struct row commands_row = {
    .name = "commands",
    .method = "The other commands, on one job or group, on the large store and an empty one. "
              "`events` and `top` never end, and are not timed.",
    .measure = measure_commands,
    .repeats = 5,
};
