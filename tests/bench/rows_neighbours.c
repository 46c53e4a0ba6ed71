/* What one user's heavy request costs another. */
#include <err.h>
#include <fnmatch.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/rows.h"

#define SOCKET_GID "60100"
#define AS_USER "setpriv --clear-groups --regid " SOCKET_GID " --reuid"
#define NEIGHBOUR AS_USER " 61000 ./execctl"
/* Accepts $n jobs, and returns once all are made. */
#define SUBMIT(options) "seq $n | execctl submit " options " --each - true; execctl show $n\n"

enum {
    PROBE_PAUSE_US = 5000,
};

/* In the scripts, which run as root, $n is the scaled size. */
static const struct load {
    const char *name;
    long size;
    const char *prepare, *request;
    bool has_hooks;
} loads[] = {
    {"cancel", MILLION, "execctl pause default;" SUBMIT("") "execctl resume default",
     .request = "execctl cancel --unfinished"},
    {"cycles", 40000, SUBMIT("--hold --key k") "execctl submit --hold --key k true",
     .request = "execctl edit $((n + 1)) --after $(seq -s, 2 2 $n)"},
    {"dependents", 5L * MILLION, "execctl submit --hold true;" SUBMIT("--after 1"),
     .request = "execctl cancel 1; execctl wait -g default || test $? = 1"},
    {"attempts", 200000,
     "execctl submit --retries $((n - 1)) --retry-delay 0 ls missing; execctl wait 1 || test $? = "
     "2",
     .request = "execctl prune 1"},
    {"after-any", 250000, SUBMIT("--hold"),
     .request = "seq 200 | timeout 20 xargs -P 0 -n 1 execctl submit --after-any 1-$n true ||"
                "test $? = 124"},
    {"move", 20000,
     SUBMIT("--hold --key k --label keyed") "execctl group add other\n"
                                            "execctl submit --hold true; execctl submit --hold "
                                            "true; execctl edit $((n + 1)) --after $((n + 2))",
     .request = "execctl edit --label keyed --to-group other"},
    {"restart", MILLION, SUBMIT("--hold"),
     .request = "execctl edit --unfinished --priority 1 & "
                "until execctl show --json 1 | grep -q '\"priority\": *1'; do kill -0 $!; done\n"
                "execctl restart; wait $! || test $? = 69"},
    {"hooks", MILLION, SUBMIT("--hold -g hooked --label /dev/null"),
     .request = "execctl cancel --unfinished; sleep 1", .has_hooks = true},
    {"retention", 10000, "execctl group set default --keep-finished $n",
     .request = "seq $((2 * n)) | execctl submit --wait --each - true"},
    {"list", 500,
     "for g in $(seq 400); do execctl group add g$g\n"
     "echo '{\"argv\": [\"true\"], \"group\": \"g'$g'\"}'; done >batch\n"
     "for u in $(seq $n); do " AS_USER
     " $((61000 + u)) ./execctl submit --hold --batch - <batch; done",
     .request = "execctl list --all --user all"},
    {"since", 2L * MILLION, SUBMIT("--hold") "execctl cancel --unfinished; sleep 1",
     .request = "for i in $(seq 10); do execctl list --since 1s; done"},
};

enum probe {
    PROBE_RUN,
    PROBE_STATUS,
    PROBE_HOOK,
    PROBE_COUNT,
};

static const char *const probe_names[PROBE_COUNT] = {"run true", "status", "on_finish"};

static void report(const char *subject, const char *what, struct figure figure, double value)
{
    AUTO_FREE char *title = xformat("%s: %s%s", subject, what, figure.is_cost ? ", over idle" : "");

    figure.title = title;
    record(figure, value, 0);
}

static double time_probe(enum probe probe)
{
    if (probe == PROBE_HOOK)
        return run_script(NEIGHBOUR " submit -g hooked --label hook true; read -r line <hook");
    return run_program(NEIGHBOUR " %s", probe == PROBE_RUN ? "run -g neighbour true" : "status");
}

struct prober {
    enum probe probe;
    struct samples *times;
    atomic_bool is_done;
    pthread_t thread;
};

static void *keep_probing(void *argument)
{
    struct prober *prober = argument;

    do {
        samples_add(prober->times, time_probe(prober->probe) * 1000);
        usleep(PROBE_PAUSE_US);
    } while (!prober->is_done);
    return NULL;
}

/* Each probe has a thread, so that all of them meet each stall. Gives the script's seconds. */
static double probe_during(const char *script, int count, struct samples times[PROBE_COUNT])
{
    struct prober probers[PROBE_COUNT];

    for (int i = 0; i < count; i++) {
        probers[i] = (struct prober){.probe = (enum probe)i, .times = &times[i]};
        if (pthread_create(&probers[i].thread, NULL, keep_probing, &probers[i]) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    }
    double seconds = run_script("%s", script);
    for (int i = 0; i < count; i++)
        probers[i].is_done = true;
    for (int i = 0; i < count; i++)
        pthread_join(probers[i].thread, NULL);
    return seconds;
}

static void start_shared_daemon(void)
{
    daemon_create(DAEMON_FRESH, 4);
    run_script("printf '[daemon]\\nsocket_group = " SOCKET_GID "\\n' >>fresh.conf; execctl reload\n"
               "chmod 755 .; install \"$(command -v execctl)\" .; rm -f hook; mkfifo -m 666 hook\n"
               "execctl group add neighbour --children 1\n"
               "execctl group add hooked --on-finish 'echo >$EXECGROUP_LABEL'");
}

/* A probe that waits is one sample however long it waits, so the worst is given too. */
static void record_delays(const struct load *load, struct samples idle[PROBE_COUNT],
                          struct samples busy[PROBE_COUNT])
{
    double worst = 0;

    for (enum probe probe = 0; probe < PROBE_COUNT && busy[probe].values.count > 0; probe++) {
        double usual = samples_quantile(&idle[probe], 0.99);

        report(load->name, probe_names[probe], (struct figure){.unit = "ms", .is_cost = true},
               fmax(samples_quantile(&busy[probe], 0.99) - usual, 0));
        worst = fmax(worst, samples_quantile(&busy[probe], 1));
    }
    report(load->name, "the slowest probe", (struct figure){.unit = "ms"}, worst);
}

/* On a daemon of its own, so that each load's ids begin at 1. */
static void measure_idle(struct samples idle[PROBE_COUNT])
{
    start_shared_daemon();
    probe_during("sleep 2", PROBE_COUNT, idle);
    daemon_stop();
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        report("idle", probe_names[probe], (struct figure){.unit = "ms"},
               samples_quantile(&idle[probe], 0.99));
}

static void measure_load(const struct load *load, struct samples idle[PROBE_COUNT])
{
    AUTO_FREE char *request = xformat("n=%ld; %s", scaled(load->size), load->request);
    struct samples busy[PROBE_COUNT] = {0};

    start_shared_daemon();
    run_script("n=%ld; %s", scaled(load->size), load->prepare);
    settle();
    report(load->name, "the request", (struct figure){.unit = "s"},
           probe_during(request, load->has_hooks ? PROBE_COUNT : PROBE_HOOK, busy));
    record_delays(load, idle, busy);
    daemon_stop();
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        samples_free(&busy[probe]);
}

static void measure_neighbours(void)
{
    const char *wanted = getenv("BENCH_CASE");
    struct samples idle[PROBE_COUNT] = {0};
    int measured = 0;

    if (geteuid() != 0) {
        warnx("the row 'neighbours' is skipped: it needs root to act as other users");
        return;
    }
    measure_idle(idle);
    for (size_t i = 0; i < LENGTH(loads); i++) {
        if (wanted && *wanted && fnmatch(wanted, loads[i].name, 0) != 0)
            continue;
        measure_load(&loads[i], idle);
        measured++;
    }
    if (measured == 0)
        errx(EXIT_FAILURE, "the row 'neighbours' has no case '%s'; see ROWS=help", wanted);
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        samples_free(&idle[probe]);
}

const struct row neighbours_row = {
    .name = "neighbours",
    .method =
        "How far the 99th percentile of another user's `run true` and `status`, run with pauses of "
        "5 ms, rises over its idle value during each of these. `cancel`: 1,000,000 jobs queued on "
        "4 children are cancelled. `cycles`: the last of 40,000 jobs with one key is edited to "
        "follow every other one. `dependents`: a job with 5,000,000 is cancelled. `attempts`: a "
        "job with 200,000 is pruned. `after-any`: the first 20 s of 200 submissions at once that "
        "each depend on 250,000 jobs. `move`: 20,000 jobs with one key change group while a job "
        "depends on a later one. `restart`: the daemon restarts during an edit of 1,000,000 jobs. "
        "`hooks`: 1,000,000 jobs with `on_finish` are cancelled, and the other user's own hook is "
        "timed too. `retention`: 20,000 jobs run under `keep_finished = 10000`. `list`: 200,000 "
        "jobs of 500 users in 400 groups are listed. `since`: `list --since 1s` on 2,000,000 jobs. "
        "It needs root.",
    .measure = measure_neighbours,
    .repeats = 1,
};
