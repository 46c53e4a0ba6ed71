#include "tests/torture/verdict.h"

#include <inttypes.h>
#include <stdio.h>

#define FINDINGS_SHOWN 10
#define MOST_ATTEMPTS 2

/* What is known of one planned job. */
struct evidence {
    json_t *row; /* from the daemon's list, or NULL */
    int starts[MOST_ATTEMPTS + 1], all_starts;
    bool is_running, has_ended; /* at the ledger's current line */
};

struct trial {
    struct verdict *verdict;
    const struct workload *workload;
    enum hardship hardship;
    struct evidence *evidence; /* by number */
    json_t *numbers;           /* by id */
    struct peer *peer;
};

static const char *text_at(const json_t *value, const char *path)
{
    const char *text = json_string_value(json_object_get(value, path));

    return text ? text : "";
}

static void charge(const struct trial *trial, int *count, int number, const char *finding)
{
    const json_t *row = trial->evidence[number].row;

    if (verdict_faults(trial->verdict) < FINDINGS_SHOWN)
        print_message("j%d %s (%s: %s)\n", number, finding, row ? text_at(row, "state") : "missing",
                      text_at(row, "reason"));
    ++*count;
}

static bool is_in_state(const json_t *row, const char *state)
{
    return strcmp(text_at(row, "state"), state) == 0;
}

static bool is_finished(const json_t *row)
{
    return row && !is_in_state(row, "queued") && !is_in_state(row, "running");
}

static int64_t acknowledged_id(const struct trial *trial, int number)
{
    int size = trial->workload->portion_size;

    return workload_first_id(number / size) + number % size;
}

static void read_list(const struct trial *trial)
{
    json_t *rows = parse_json_lines(sh("execctl list --all --json")->out), *row;
    size_t index;

    json_array_foreach(rows, index, row) {
        int number = (int)strtol(text_at(row, "name") + strlen("j"), NULL, 10);

        assert_in_range(number, 0, workload_size(trial->workload) - 1);
        if (trial->evidence[number].row)
            charge(trial, &trial->verdict->twice, number, "is stored twice");
        trial->evidence[number].row = row;
    }
    for (int number = 0; number < workload_size(trial->workload); number++)
        json_object_set_new(trial->numbers, textf("%" PRId64, acknowledged_id(trial, number)),
                            json_integer(number));
}

/* `holder` is the job with the same key that started last, or NONE. */
static void check_order(const struct trial *trial, int number, int holder)
{
    int after = trial->workload->jobs[number].after;

    if (after != NONE && !trial->evidence[after].has_ended)
        charge(trial, &trial->verdict->wrong, number, "started before its dependency ended");
    if (holder == NONE)
        return;
    if (acknowledged_id(trial, holder) > acknowledged_id(trial, number))
        charge(trial, &trial->verdict->wrong, number, "was overtaken on its key");
    else if (trial->evidence[holder].is_running && trial->hardship == POWER_STAYED_ON)
        charge(trial, &trial->verdict->wrong, number, "started while its key was taken");
}

static void note_start(const struct trial *trial, int number, long attempt, int *holders)
{
    const struct planned_job *job = &trial->workload->jobs[number];
    struct evidence *evidence = &trial->evidence[number];

    evidence->all_starts++;
    if (attempt > job->failures + 1 || evidence->starts[attempt]++ > 0)
        charge(trial, &trial->verdict->twice, number, "started again");
    check_order(trial, number, job->key == NONE ? NONE : holders[job->key]);
    if (job->key != NONE)
        holders[job->key] = number;
}

/* A job that a power cut has ended leaves no note of that. */
static void check_bookings(const struct trial *trial, int number)
{
    const struct planned_job *jobs = trial->workload->jobs;
    int cores = 0, gpus = 0;

    if (trial->hardship != POWER_STAYED_ON || !(jobs[number].cores || jobs[number].takes_gpu))
        return;
    for (int other = 0; other < workload_size(trial->workload); other++) {
        cores += trial->evidence[other].is_running ? jobs[other].cores : 0;
        gpus += trial->evidence[other].is_running && jobs[other].takes_gpu;
    }
    if (cores > WORKLOAD_CORES || gpus > 1)
        charge(trial, &trial->verdict->wrong, number, "started on what others had booked");
}

static void read_ledger(const struct trial *trial)
{
    char *rest = (char *)textf("%s", file_read("ledger"));
    int holders[WORKLOAD_KEYS];

    for (int key = 0; key < WORKLOAD_KEYS; key++)
        holders[key] = NONE;
    for (char *line; (line = strtok_r(rest, "\n", &rest));) {
        bool starts = *line++ == 's';
        int number = (int)strtol(line, &line, 10);

        assert_in_range(number, 0, workload_size(trial->workload) - 1);
        int64_t id = trial->workload->jobs[number].has_worker ? 0 : acknowledged_id(trial, number);

        if (strtol(line, &line, 10) != id && starts)
            charge(trial, &trial->verdict->wrong, number, "ran under another id");
        if (starts)
            note_start(trial, number, strtol(line, NULL, 10), holders);
        trial->evidence[number].is_running = starts;
        trial->evidence[number].has_ended = !starts;
        if (starts)
            check_bookings(trial, number);
    }
}

static void read_told(const struct trial *trial)
{
    char *rest = (char *)textf("%s", file_read("told"));

    for (const char *line; (line = strtok_r(rest, "\n", &rest));) {
        const json_t *event = parse_json(line);

        if (strcmp(text_at(event, "type"), "job") != 0 || !is_finished(event))
            continue;
        const json_t *known =
            json_object_get(trial->numbers, textf("%" PRId64, number_at(event, "id")));
        int number = (int)json_integer_value(known);
        const json_t *row = trial->evidence[number].row;
        if (!known || (row && !is_in_state(row, text_at(event, "state"))))
            charge(trial, &trial->verdict->wrong, number, textf("was reported as %s", line));
    }
}

static bool has_right_output(const struct trial *trial, int number)
{
    const struct planned_job *job = &trial->workload->jobs[number];
    const char *call = textf("{'id':%" PRId64 "}", acknowledged_id(trial, number));
    const json_t *reply = json_object_get(peer_call(trial->peer, "Output", call), "parameters");
    const char *const expected[][2] = {
        {"stdout", job->width ? textf("%0*d", job->width, number) : ""},
        {"stderr", job->status ? textf("status %d", job->status) : ""},
    };
    bool admits_loss = trial->hardship == POWER_WAS_CUT && *text_at(reply, "output_lost");

    trial->verdict->output_lost += admits_loss;
    for (size_t i = 0; i < LENGTH(expected); i++) {
        const char *kept = text_at(reply, expected[i][0]);

        if (strncmp(kept, expected[i][1], strlen(kept) + !admits_loss) != 0)
            return false;
    }
    return true;
}

static const char *result_pattern(const struct planned_job *job)
{
    if (job->status > 128)
        return textf("{'state':'failed','signal':%d}", job->status - 128);
    return textf("{'state':'%s','exit_code':%d}", job->status ? "failed" : "succeeded",
                 job->status);
}

/* What is wrong with a finished job, or NULL. */
static const char *find_fault(const struct trial *trial, int number)
{
    const struct planned_job *job = &trial->workload->jobs[number];
    const struct evidence *evidence = &trial->evidence[number];
    int attempts = job->failures + 1;

    if (job->after != NONE && !is_in_state(trial->evidence[job->after].row, "succeeded"))
        return is_in_state(evidence->row, "skipped") && evidence->all_starts == 0
                   ? NULL
                   : "was not skipped";
    bool was_cut_off =
        trial->hardship == POWER_WAS_CUT && is_in_state(evidence->row, "interrupted");

    if (number_at(evidence->row, "attempts") != attempts && !(was_cut_off && job->requeues))
        return "has the wrong count of attempts";
    if (was_cut_off) {
        trial->verdict->interrupted++;
        return NULL;
    }
    if (!pattern_matches(result_pattern(job), evidence->row))
        return textf("is not %s", result_pattern(job));
    if (!evidence->starts[attempts] || !evidence->has_ended ||
        (!evidence->starts[1] && trial->hardship == POWER_STAYED_ON))
        return "has a result without having run";
    return has_right_output(trial, number) ? NULL : "has the wrong output";
}

static void judge(const struct trial *trial, int number)
{
    const json_t *row = trial->evidence[number].row;

    if (!is_finished(row) || number_at(row, "id") != acknowledged_id(trial, number)) {
        charge(trial, &trial->verdict->lost, number, "is lost");
        return;
    }
    const char *fault = find_fault(trial, number);
    if (fault)
        charge(trial, &trial->verdict->wrong, number, fault);
}

void verdict_add(struct verdict *verdict, const struct workload *workload, enum hardship hardship)
{
    const struct trial trial = {
        .verdict = verdict,
        .workload = workload,
        .hardship = hardship,
        .evidence = sandbox_own(xalloc(workload_size(workload) * sizeof(struct evidence)), free),
        .numbers = parse_json("{}"),
        .peer = peer_connect(),
    };

    read_list(&trial);
    read_ledger(&trial);
    read_told(&trial);
    for (int number = 0; number < workload_size(workload); number++)
        judge(&trial, number);
    verdict->jobs += workload_size(workload);
}

int verdict_faults(const struct verdict *verdict)
{
    return verdict->lost + verdict->twice + verdict->wrong;
}

void verdict_expect_clean(struct verdict verdict)
{
    print_message("%d jobs: %d lost, %d twice, %d wrong (%d interrupted, %d with output reported "
                  "lost)\n",
                  verdict.jobs, verdict.lost, verdict.twice, verdict.wrong, verdict.interrupted,
                  verdict.output_lost);
    assert_int_equal(verdict_faults(&verdict), 0);
}
