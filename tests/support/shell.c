#include "tests/support/shell.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/pattern.h"
#include "tests/support/sandbox.h"

struct process *shell_start(struct shell_options options)
{
    if (options.uid != 0)
        sandbox_share();
    return process_start(options.command, options.uid);
}

static bool status_fits(int status, int expected)
{
    return status == expected || expected == ANY_STATUS || (expected == ANY_FAILURE && status != 0);
}

/* Waits for the end. Gives the first expectation that was not met, or NULL. */
static const char *judge(struct process *process, const struct shell_options *expected)
{
    bool ended = process_wait(process, expected->limit_ms ? expected->limit_ms : PATIENCE_MS);
    const char *out = process->out = file_read(process->out_path);
    const char *err = process->err = file_read(process->err_path);

    if (!ended)
        return "an end in time";
    if (!status_fits(process->status, expected->status))
        return expected->status == ANY_FAILURE ? "a failure" : textf("status %d", expected->status);
    if (expected->out && strcmp(out, expected->out) != 0)
        return textf("stdout \"%s\"", expected->out);
    if (expected->err && strcmp(err, expected->err) != 0)
        return textf("stderr \"%s\"", expected->err);
    if (expected->out_has && !strstr(out, expected->out_has))
        return textf("stdout with \"%s\"", expected->out_has);
    if (expected->err_has && !strstr(err, expected->err_has))
        return textf("stderr with \"%s\"", expected->err_has);
    if (expected->out_lacks && strstr(out, expected->out_lacks))
        return textf("stdout without \"%s\"", expected->out_lacks);
    if (expected->json && !pattern_matches(expected->json, parse_json(out)))
        return textf("JSON like %s", expected->json);
    if (expected->rows && !pattern_matches(expected->rows, parse_json_lines(out)))
        return textf("JSON lines like %s", expected->rows);
    return NULL;
}

static _Noreturn void report(struct place place, const struct process *process, const char *wish)
{
    const char *log = file_read(sandbox_path("daemon.log"));
    size_t log_size = strlen(log);

    test_fail(place,
              "expected %s\n--- command\n%s\n--- status %d, stdout\n%.4000s--- stderr\n%.4000s"
              "--- end of the daemon's log\n%s---",
              wish, process->command, process->status, process->out, process->err,
              log + (log_size > 1500 ? log_size - 1500 : 0));
}

struct process *shell_finish(struct place place, struct process *process,
                             struct shell_options options)
{
    const char *wish = judge(process, &options);

    if (wish)
        report(place, process, wish);
    return process;
}

struct process *shell_run(struct place place, struct shell_options options)
{
    return shell_finish(place, shell_start(options), options);
}

struct process *shell_until(struct place place, struct shell_options options)
{
    int64_t limit_ms = options.limit_ms ? options.limit_ms : PATIENCE_MS;

    for (int64_t began = process_now();;) {
        struct process *process = shell_start(options);
        const char *wish = judge(process, &options);

        if (!wish)
            return process;
        if (process_now() - began > limit_ms)
            report(place, process, wish);
        process_pause(place, process_now(), options.command);
        usleep(5000);
    }
}

int64_t shell_number(struct place place, struct shell_options options)
{
    const struct process *process = shell_run(place, options);
    char *end;
    int64_t number = strtoll(process->out, &end, 10);

    if (end == process->out)
        report(place, process, "a number");
    return number;
}
