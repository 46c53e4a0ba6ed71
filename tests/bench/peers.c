#include "tests/bench/peers.h"

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/harness.h"
#include "tests/bench/results.h"

enum {
    COMMITS = 500
};

struct loop {
    const char *program;
    long jobs;
    int output;
    atomic_long taken, succeeded;
};

static bool tsp_is_running;
static pid_t beanstalkd;

static bool run_bare(const struct loop *loop, long number)
{
    char item[24];
    char *const words[] = {(char *)loop->program, item, NULL};
    int status;

    snprintf(item, sizeof(item), "%ld", number);
    pid_t process = vfork();
    if (process == 0) {
        dup2(loop->output, STDOUT_FILENO);
        execv(words[0], words);
        _exit(127);
    }
    return process > 0 && waitpid(process, &status, 0) == process && status == 0;
}

static void *run_loop(void *argument)
{
    struct loop *loop = argument;

    for (long number; (number = ++loop->taken) <= loop->jobs;)
        loop->succeeded += run_bare(loop, number);
    return NULL;
}

double bare_rate(const char *program, long jobs)
{
    AUTO_CLOSE int output = open("/dev/null", O_WRONLY | O_CLOEXEC);
    struct loop loop = {.program = program, .jobs = jobs, .output = output};
    pthread_t second;

    settle();
    double start = seconds_now();
    if (pthread_create(&second, NULL, run_loop, &loop) != 0)
        errx(EXIT_FAILURE, "cannot start a thread");
    run_loop(&loop);
    pthread_join(second, NULL);
    if (loop.succeeded != jobs)
        errx(EXIT_FAILURE, "%s failed in the bare loop", program);
    return (double)jobs / (seconds_now() - start);
}

double xargs_rate(int processes, const char *program, long jobs)
{
    settle();
    return (double)jobs / run_program("xargs -a items -P%d -n1 %s", processes, program);
}

static double time_sql(sqlite3 *database, const char *sql)
{
    double start = seconds_now();

    if (sqlite3_exec(database, sql, NULL, NULL, NULL) != SQLITE_OK)
        errx(EXIT_FAILURE, "%s: %s", sql, sqlite3_errmsg(database));
    return seconds_now() - start;
}

double commit_time(void)
{
    AUTO_SAMPLES struct samples times = {0};
    sqlite3 *database;

    sqlite3_open("commits.db", &database);
    time_sql(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                       "PRAGMA wal_autocheckpoint = 20; CREATE TABLE numbers (number)");
    for (int i = 0; i < COMMITS; i++)
        samples_add(&times, time_sql(database, "INSERT INTO numbers VALUES (1)"));
    sqlite3_close(database);
    return samples_median(&times);
}

void tsp_start(void)
{
    static const char *const settings[] = {"TS_MAXFINISHED", "TS_MAXCONN", "TS_ONFINISH", "TS_ENV",
                                           "TS_SAVELIST"};
    AUTO_FREE char *socket = xformat("%s/tsp.socket", harness_folder());
    AUTO_FREE char *outputs = xformat("%s/tsp", harness_folder());

    for (size_t i = 0; i < LENGTH(settings); i++)
        unsetenv(settings[i]);
    setenv("TS_SOCKET", socket, true);
    setenv("TMPDIR", outputs, true);
    tsp_is_running = true;
    run_script("mkdir tsp; tsp -S 2");
    settle();
}

void tsp_stop(void)
{
    if (tsp_is_running)
        script_try("tsp -K; rm -r tsp");
    tsp_is_running = false;
    unsetenv("TMPDIR");
}

/* It makes a file for each job that it starts, and remembers the last 1,000 results. */
void tsp_finish(long jobs)
{
    run_script("test $(ls tsp | wc -l) = %ld;"
               "tsp -l | awk 'NR > 1 && ($2 != \"finished\" || $4 != 0) { exit 1 }'",
               jobs);
    tsp_stop();
}

double tsp_rate(const char *command, long jobs)
{
    tsp_start();
    /* A job that needs both slots starts when all the others have ended. */
    double seconds =
        run_script("for item in $(seq %ld); do tsp %s; done; tsp -f -N 2 /bin/true", jobs, command);
    tsp_finish(jobs + 1);
    return (double)jobs / seconds;
}

void beanstalkd_stop(void)
{
    if (!beanstalkd)
        return;
    kill(beanstalkd, SIGKILL);
    waitpid(beanstalkd, NULL, 0);
    beanstalkd = 0;
}

double beanstalkd_rate(const char *syncing, long jobs)
{
    AUTO_FREE char *server = xformat("exec beanstalkd -l unix:beans/socket -b beans %s", syncing);

    run_script("rm -rf beans; mkdir beans");
    slow_syncs_begin(sync_delay());
    beanstalkd = script_start(server);
    slow_syncs_end();
    /* It makes its log once it listens. */
    run_script(
        "timeout 10 sh -c 'until test -S beans/socket -a -s beans/binlog.1; do sleep 0.01; done'");
    settle();
    double seconds = run_program("bench-beanstalk beans/socket %ld", jobs);

    beanstalkd_stop();
    return (double)jobs / seconds;
}
