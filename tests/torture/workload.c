#include "tests/torture/workload.h"

#include <sys/stat.h>

#include "model/short_output.h"

#define LEDGER_BYTES_PER_ATTEMPT (2 * (int64_t)strlen("s 123456 123456 1\n"))
#define STORED_INPUTS 7
/* Only "no daemon" and "not now" are worth another try. */
#define INSISTENTLY(command)                                                                       \
    "until " command "; do case $? in 69 | 75) sleep 0.02 ;; *) exit 1 ;; esac; done"

static bool one_in(uint64_t count)
{
    return test_random(count) == 0;
}

static int plan_status(void)
{
    if (!one_in(4))
        return 0;
    return one_in(5) ? 128 + SIGUSR1 : 1 + (int)test_random(90);
}

/* Mostly a line, and else about as much as can travel with a result, or far more. */
static int plan_width(void)
{
    if (one_in(2))
        return 0;
    if (one_in(8))
        return SHORT_OUTPUT_MAX - 40 + (int)test_random(60);
    return 8 + (int)test_random(one_in(20) ? 20000 : 100);
}

/* Every third portion is mostly items for one worker, so that those are prefetched. */
static void plan_job(struct planned_job *job, int number, int position, bool is_for_workers)
{
    job->has_worker = is_for_workers != one_in(10);
    job->status = is_for_workers && !one_in(3) ? 0 : plan_status();
    job->failures = !job->has_worker && one_in(20);
    job->width = plan_width();
    job->key = one_in(5) ? (int)test_random(WORKLOAD_KEYS) : NONE;
    job->after = position > 0 && one_in(5) ? number - 1 - (int)test_random(position) : NONE;
    job->is_slow = one_in(50);
    job->cores = one_in(is_for_workers ? 20 : 4) ? 1 + (int)test_random(WORKLOAD_CORES) : 0;
    job->takes_gpu = one_in(15);
    job->requeues = job->failures && one_in(3);
}

static void describe_item(const struct planned_job *job, int number, struct bytes *line)
{
    bytes_format(line, "{'name':'j%d','argv':['./worker'],'worker':true,'item':'%d %d %d %s'",
                 number, number, job->status, job->width, job->is_slow ? "0.02" : "0");
}

static void describe_command(const struct planned_job *job, int number, struct bytes *line)
{
    bytes_format(line, "{'name':'j%d','argv':['./job','%d','%d','%d','%d','%s','%d'", number,
                 number, job->failures, job->status, job->width, job->is_slow ? "0.02" : "0",
                 job->requeues);
    if (number % 3 == 0)
        bytes_format(line, ",'input %1$d'],'stdin':'%1$d.input'", number % STORED_INPUTS);
    else
        bytes_add_text(line, "]");
}

static void describe_job(const struct planned_job *job, int number, struct bytes *line)
{
    (job->has_worker ? describe_item : describe_command)(job, number, line);
    if (job->failures && !job->requeues)
        bytes_format(line, ",'retries':%d,'retry-delay':'5ms'", job->failures);
    if (job->key != NONE)
        bytes_format(line, ",'key':'k%d','group':'%s'", job->key,
                     job->key % 2 ? "hashed" : "default");
    if (job->cores || job->takes_gpu)
        bytes_format(line, ",'cores':%d,'gpus':%d,'timeout':'%dh'", job->cores, job->takes_gpu,
                     number % 3);
    if (job->after != NONE)
        bytes_format(line, ",'after':['j%d']", job->after);
    bytes_add_text(line, "}\n");
}

static void plan_portion(struct workload *workload, int portion)
{
    AUTO_BYTES struct bytes lines = {0};

    for (int position = 0; position < workload->portion_size; position++) {
        int number = portion * workload->portion_size + position;

        plan_job(&workload->jobs[number], number, position, portion % 3 == 1);
        describe_job(&workload->jobs[number], number, &lines);
    }
    file_write(textf("%d.jobs", portion), requote(bytes_text(&lines)));
}

struct workload *workload_plan(int portions, int portion_size)
{
    struct workload *workload = sandbox_own(xalloc(sizeof(*workload)), free);

    *workload = (struct workload){.portions = portions, .portion_size = portion_size};
    workload->jobs = sandbox_own(xalloc(workload_size(workload) * sizeof(*workload->jobs)), free);
    for (int portion = 0; portion < portions; portion++)
        plan_portion(workload, portion);
    for (int input = 0; input < STORED_INPUTS; input++)
        file_write(textf("%d.input", input), textf("input %d\n", input));
    assert_int_equal(symlink(textf("%s/tests/torture/job", getenv("SOURCE")), "job"), 0);
    assert_int_equal(symlink(textf("%s/tests/torture/worker", getenv("SOURCE")), "worker"), 0);
    daemon_configure(textf("[daemon]\ncores = %d\ngpus = 0\n[group default]\nchildren = 4\n"
                           "[group hashed]\nchildren = 2\nchooser = key-hash\nrate = 500/s\n",
                           WORKLOAD_CORES));
    return workload;
}

int workload_size(const struct workload *workload)
{
    return workload->portions * workload->portion_size;
}

static struct process *submit(int portion)
{
    return sh_start(textf(
        "n=%d; " INSISTENTLY("execctl submit --request-id $n --batch $n.jobs >$n.ids"), portion));
}

struct process *workload_submit_next(struct workload *workload)
{
    return submit(workload->submitted++);
}

void workload_resubmit(const struct workload *workload)
{
    for (int portion = 0; portion < workload->submitted; portion++)
        if (!workload_first_id(portion))
            submit(portion);
}

struct process *workload_start_waiter(const struct workload *workload)
{
    return sh_start(textf(
        "for n in $(seq 0 %d); do until [ -s $n.ids ]; do sleep 0.01; done; done\n" INSISTENTLY(
            "execctl wait --all || (exit $(($? == 1 ? 0 : $?)))"),
        workload->submitted - 1));
}

/* The empty line ends one that a killed listener left unfinished. */
void workload_start_listener(void)
{
    sh_start("while :; do echo; execctl events --json || sleep 0.02; done >>told");
}

void workload_start_suspender(void)
{
    sh_start("while sleep 0.05; do execctl suspend --unfinished || :\n"
             "execctl continue --unfinished || :; done 2>/dev/null");
}

int64_t workload_first_id(int portion)
{
    return strtoll(file_read(textf("%d.ids", portion)), NULL, 10);
}

int64_t workload_progress(void)
{
    struct stat status;

    return stat("ledger", &status) == 0 ? status.st_size / LEDGER_BYTES_PER_ATTEMPT : 0;
}
