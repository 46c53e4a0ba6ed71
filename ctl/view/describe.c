#include "ctl/view/describe.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "common/clock.h"
#include "common/job_state.h"
#include "common/memory.h"
#include "common/shell_command.h"
#include "common/text.h"
#include "common/wire.h"
#include "ctl/client/field.h"

struct tally tally_of(const json_t *counts)
{
    struct tally tally = {.queued = field_number(counts, "queued"),
                          .running = field_number(counts, "running"),
                          .succeeded = field_number(counts, "succeeded")};

    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        tally.total += field_number(counts, job_state_name(state));
    tally.finished = tally.total - tally.queued - tally.running;
    tally.unsuccessful = tally.finished - tally.succeeded;
    return tally;
}

int64_t tally_busy(const json_t *group)
{
    int64_t busy = 0;

    ELEMENTS_FOREACH(child, json_object_get(group, "children"))
        busy += field_flag(child, "busy");
    return busy;
}

int64_t tally_idle_workers(const json_t *group)
{
    int64_t idle = 0;

    ELEMENTS_FOREACH(child, json_object_get(group, "children"))
        idle += field_given(child, "idle_worker");
    return idle;
}

void describe_idle_worker(const json_t *child, struct bytes *output)
{
    const json_t *worker = json_object_get(child, "idle_worker");

    if (!worker)
        return;
    bytes_add_text(output, field_flag(worker, "exiting") ? "(exiting worker)" : "(idle worker)");
    bytes_add_text(output, field_given(worker, "argv") ? " " : "");
    describe_command_briefly(json_object_get(worker, "argv"), output);
}

#define BAR_WIDTH 20

static struct phrase format_time(int64_t at_ms, bool with_zone)
{
    struct phrase phrase = {""};
    time_t seconds = (time_t)(at_ms / 1000);
    struct tm local;

    if (localtime_r(&seconds, &local))
        strftime(phrase.text, sizeof(phrase.text), with_zone ? "%F %T %Z" : "%F %T", &local);
    return phrase;
}

struct phrase describe_time(int64_t at_ms)
{
    return format_time(at_ms, false);
}

struct phrase describe_size(int64_t bytes)
{
    AUTO_BYTES struct bytes text = {0};
    struct phrase phrase;

    text_add_size(&text, bytes);
    snprintf(phrase.text, sizeof(phrase.text), "%s", text.data);
    return phrase;
}

struct phrase describe_rate(double per_second)
{
    struct phrase phrase;
    bool slow = per_second > 0 && per_second < 0.1;
    double rate = slow ? per_second * 60 : per_second;

    snprintf(phrase.text, sizeof(phrase.text), "%.*f/%s", rate > 0 && rate < 10, rate,
             slow ? "min" : "s");
    return phrase;
}

struct duration_text describe_elapsed(const json_t *object)
{
    int64_t start = field_number(object, "started_at_ms");
    int64_t end = field_number(object, "finished_at_ms");

    if (start == 0 || field_is(object, "state", "queued"))
        return (struct duration_text){""};
    return duration_format((end ? end : clock_wall_ms()) - start);
}

enum color describe_color(const char *state)
{
    static const struct {
        const char *state;
        enum color color;
    } colors[] = {
        {"running", CYAN},         {"succeeded", GREEN},    {"failed", RED},
        {"timed-out", RED},        {"interrupted", RED},    {"cancelled", YELLOW},
        {"skipped", YELLOW},       {"paused", YELLOW},      {"shutdown", YELLOW},
        {"shutting-down", YELLOW}, {"terminated", MAGENTA},
    };

    for (size_t i = 0; i < LENGTH(colors); i++)
        if (strcmp(colors[i].state, state) == 0)
            return colors[i].color;
    return PLAIN;
}

const char *describe_group_state(const json_t *group)
{
    bool paused = field_flag(group, "paused") && field_is(group, "state", "running");

    return paused ? "paused" : field_text(group, "state");
}

void describe_command(const json_t *argv, struct bytes *output)
{
    AUTO_BYTES struct bytes words = {0};

    wire_to_strings(argv, &words);
    STRINGS_FOREACH(word, &words) {
        bytes_add_text(output, word == words.data ? "" : " ");
        text_shell_quote(output, word);
    }
}

void describe_command_briefly(const json_t *argv, struct bytes *output)
{
    AUTO_BYTES struct bytes words = {0};

    wire_to_strings(argv, &words);
    if (!shell_command_describe(&words, output))
        describe_command(argv, output);
}

void describe_job_briefly(const json_t *job, struct bytes *output)
{
    AUTO_BYTES struct bytes argv = {0}, item = {0};
    bool is_shown = !field_flag(job, "worker");

    describe_command_briefly(json_object_get(job, "argv"), output);
    if (!field_given(job, "item"))
        return;
    wire_to_strings(json_object_get(job, "argv"), &argv);
    wire_to_bytes(json_object_get(job, "item"), &item);
    AUTO_FREE char *words = xstrdup(bytes_text(&item));

    for (char *rest = words, *word; is_shown && (word = strsep(&rest, " \t"));)
        is_shown = memmem(bytes_text(&argv), argv.size, word, strlen(word)) != NULL;
    if (!is_shown)
        bytes_format(output, " # %s", bytes_text(&item));
}

void describe_selector(const json_t *selector, int64_t now_ms, struct bytes *output)
{
    static const struct {
        const char *field, *option;
    } parts[] = {{"ids", " "},
                 {"group", " -g "},
                 {"label", " --label "},
                 {"name", " --name "},
                 {"user", " --user "}};

    for (size_t i = 0; i < LENGTH(parts); i++) {
        if (!field_given(selector, parts[i].field))
            continue;
        bytes_add_text(output, parts[i].option);
        text_shell_quote(output, field_text(selector, parts[i].field));
    }
    /* Rounded up, with a minute in which to type it. */
    if (field_given(selector, "since_at_ms"))
        bytes_format(output, " --since %" PRId64 "m",
                     (now_ms - field_number(selector, "since_at_ms")) / 60000 + 2);
}

void describe_reason(const json_t *job, struct bytes *output)
{
    static const char marker[] = " until ";
    const char *reason = field_text(job, "reason"), *time = NULL;

    /* The daemon wrote the time, in its own zone, after the last marker. */
    for (const char *at = reason; field_given(job, "due_at_ms") && (at = strstr(at, marker));)
        time = at += strlen(marker);
    bytes_add(output, reason, time ? (size_t)(time - reason) : strlen(reason));
    if (time)
        bytes_add_text(output, format_time(field_number(job, "due_at_ms"), true).text);
}

void describe_holders(const json_t *holders, struct bytes *output)
{
    const char *separator = "";

    ELEMENTS_FOREACH(holder, holders) {
        bytes_add_text(output, separator);
        wire_to_bytes(json_object_get(holder, "name"), output);
        bytes_format(output, " (pid %" PRId64 ")", field_number(holder, "pid"));
        separator = ", ";
    }
}

void describe_counts(const json_t *counts, struct bytes *output)
{
    const char *separator = "";

    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
        int64_t count = field_number(counts, job_state_name(state));

        if (count == 0)
            continue;
        bytes_format(output, "%s%" PRId64 " %s", separator, count, job_state_name(state));
        separator = ", ";
    }
}

void describe_bar(int64_t done, int64_t total, int width, struct bytes *output)
{
    int64_t filled = total > 0 ? done * width / total : 0;

    bytes_add_text(output, "[");
    for (int i = 0; i < width; i++)
        bytes_add_text(output, i < filled ? "#" : "-");
    bytes_add_text(output, "]");
}

void describe_drain(const json_t *shutdown, const json_t *groups, struct bytes *output)
{
    int64_t running = 0, queued = 0, quiet = field_number(shutdown, "quiet_period_ms");
    int64_t deadline = field_number(shutdown, "deadline_at_ms");

    ELEMENTS_FOREACH(group, groups) {
        struct tally tally = tally_of(json_object_get(group, "jobs"));

        running += tally.running;
        queued += tally.queued;
    }
    bytes_format(output, "%" PRId64 " running, %" PRId64 " queued%s", running, queued,
                 queued && field_flag(shutdown, "keep_queued") ? " (kept)" : "");
    if (quiet)
        bytes_format(output, "; quiet period %s", duration_format(quiet).text);
    if (deadline)
        bytes_format(output, "; deadline %s", describe_time(deadline).text);
}

void describe_progress(struct progress *progress, const json_t *counts, int64_t now_ms,
                       struct bytes *output)
{
    struct tally tally = tally_of(counts);

    if (!progress->started)
        *progress = (struct progress){true, now_ms, tally.finished};
    int64_t ended = tally.finished - progress->finished_before;
    int64_t elapsed = now_ms - progress->started_ms;

    describe_bar(tally.finished, tally.total, BAR_WIDTH, output);
    bytes_format(output, " %" PRId64 "/%" PRId64, tally.finished, tally.total);
    if (ended > 0 && elapsed > 0) {
        double rate = 1000.0 * (double)ended / (double)elapsed;
        int64_t seconds_left = (int64_t)((double)(tally.total - tally.finished) / rate + 0.999);

        bytes_format(output, ", %s, %s left", describe_rate(rate).text,
                     duration_format(seconds_left * 1000).text);
    }
    if (tally.unsuccessful)
        bytes_format(output, ", %" PRId64 " unsuccessful", tally.unsuccessful);
    bytes_format(output, ", %" PRId64 " running", tally.running);
}
