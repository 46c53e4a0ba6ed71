#include "model/view.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "common/text.h"
#include "model/output.h"

void job_view_free(struct job_view *view)
{
    job_free(&view->job);
    bytes_free(&view->group_name);
    bytes_free(&view->name);
    bytes_free(&view->hindrance);
    bytes_free(&view->unique);
    bytes_free(&view->argv);
    bytes_free(&view->item);
    bytes_free(&view->cwd);
    bytes_free(&view->launcher);
    context_free(&view->context);
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        ranges_free(&view->after[kind]);
    free(view->history.items);
    *view = (struct job_view){0};
}

/* The kernel says "no such file" of a missing interpreter too, and then the code is not 127. */
static const char *explain_launch_error(const struct result *result, const char *subject)
{
    if (result->failed_step == LAUNCH_TERMINAL && result->launch_error == EIO)
        return "the 'execctl run --tty' that made it has gone";
    if (result->launch_error != ENOENT)
        return strerror(result->launch_error);
    if (result->failed_step != LAUNCH_EXEC)
        return "not found";
    if (result->exit_code != EXIT_NOT_FOUND)
        return "its interpreter was not found; check its #! line, which must not end in CRLF";
    return strpbrk(subject, " =|;$") ? "not found; for a line of shell, give --shell" : "not found";
}

static void describe_launch_failure(const struct result *result, const struct job_view *view,
                                    struct bytes *text)
{
    static const char *const steps[] = {
        [LAUNCH_SETUP] = "cannot set up its process",
        [LAUNCH_NICE] = "cannot take its nice value",
        [LAUNCH_CPUS] = "cannot use any of its group's cpus",
        [LAUNCH_IDENTITY] = "cannot become its user",
        [LAUNCH_DIRECTORY] = "cannot enter its directory",
        [LAUNCH_EXEC] = "cannot run its command",
        [LAUNCH_TERMINAL] = "cannot take its terminal",
    };
    bool is_directory = result->failed_step == LAUNCH_DIRECTORY;
    const struct bytes *command = view->launcher.size ? &view->launcher : &view->argv;
    const char *subject = bytes_text(is_directory ? &view->context.cwd : command);

    bytes_add_text(
        text,
        steps[(size_t)result->failed_step < LENGTH(steps) ? result->failed_step : LAUNCH_SETUP]);
    if (*subject && (is_directory || result->failed_step == LAUNCH_EXEC)) {
        bytes_add_text(text, " '");
        text_escape(text, subject, strnlen(subject, 200));
        bytes_add_text(text, "'");
    }
    bytes_format(text, ": %s", explain_launch_error(result, subject));
}

static void describe_exit(const struct result *result, struct bytes *text)
{
    const char *name = sigabbrev_np(result->signal);

    if (result->signal && name)
        bytes_format(text, "killed by SIG%s", name);
    else if (result->signal)
        bytes_format(text, "killed by signal %" PRId32, result->signal);
    else
        bytes_format(text, "exited with code %" PRId32, result->exit_code);
}

static void describe_memory_kill(const struct result *result, struct bytes *text)
{
    bytes_add_text(text, "out of memory");
    if (result->memory_kill != MEMORY_SHORTAGE) {
        bytes_add_text(text, ": outgrew its limit of ");
        text_add_size(text, result->memory_kill);
    }
    bytes_add_text(text, "; ");
    describe_exit(result, text);
}

static void describe_worker_fault(const struct result *result, struct bytes *text)
{
    static const char *const faults[WORKER_FAULTS] = {
        [WORKER_EXITED] = "its worker ended without an answer on descriptor 3",
        [WORKER_NEVER_READ] = "its worker never read the item",
        [WORKER_NONSENSE] = "its worker's answer is not an exit code from 0 to 255",
        [WORKER_HALF_LINE] = "its worker's answer does not end in a newline",
        [WORKER_ANSWERED_TWICE] = "its worker answered twice",
        [WORKER_ANSWERED_UNREAD] = "its worker answered before it had read the item",
        [WORKER_CLOSED_ANSWERS] = "its worker closed descriptor 3 without an answer",
        [WORKER_WAS_REPLACED] = "a worker was replaced, as it answered twice for an earlier item",
    };

    if (result->worker_fault <= WORKER_SOUND || result->worker_fault >= WORKER_FAULTS)
        return;
    bytes_add_text(text, faults[result->worker_fault]);
    if (result->worker_fault != WORKER_NONSENSE && result->worker_fault != WORKER_HALF_LINE)
        return;
    bytes_add_text(text, ": '");
    text_escape(text, result->worker_answer, strlen(result->worker_answer));
    bytes_add_text(text, "'");
}

static bool has_exit(const struct result *result)
{
    return result->signal || result->exit_code >= 0;
}

void attempt_describe(const struct attempt_record *attempt, const struct job_view *view,
                      struct bytes *text)
{
    static const char *const causes[] = {
        [STOP_CANCEL] = "cancelled while running",
        [STOP_TIME_LIMIT] = "ran past its time limit",
        [STOP_DEADLINE] = "ended at the shutdown deadline",
        [STOP_RUNNER_LOST] = "its child's runner process died",
        [STOP_UNKNOWN] = "the machine or its runner went down; it may have started",
        [STOP_REQUEUE] = "ended to be requeued",
    };
    const struct result *result = &attempt->result;
    size_t start = text->size;

    if (attempt->state == JOB_RUNNING) {
        bytes_format(text, "running on child %" PRId32, attempt->child);
    } else if (result->stop > STOP_NONE && (size_t)result->stop < LENGTH(causes)) {
        bytes_add_text(text, causes[result->stop]);
        if (has_exit(result)) {
            bytes_add_text(text, "; ");
            describe_exit(result, text);
        }
    } else if (result->memory_kill) {
        describe_memory_kill(result, text);
    } else if (result->failed_step != LAUNCH_OK) {
        describe_launch_failure(result, view, text);
    } else if (has_exit(result) || !result->worker_fault) {
        describe_exit(result, text);
    }
    if (result->worker_fault && text->size > start)
        bytes_add_text(text, "; ");
    describe_worker_fault(result, text);
    if (result->lacked_input)
        bytes_add_text(text, "; its standard input was gone, and could not be read");
    if (*result->leftovers) {
        bytes_add_text(text, "; ended what it left running: ");
        text_escape(text, result->leftovers, strlen(result->leftovers));
    }
}

void hook_describe(const struct attempt_record *hook, const struct context *context,
                   struct bytes *text)
{
    AUTO_BYTES struct bytes shell = {0};

    strings_add(&shell, "/bin/sh");
    attempt_describe(hook, &(struct job_view){.argv = shell, .context = *context}, text);
}

void attempt_describe_loss(const struct result *result, struct bytes *text)
{
    if (result->output_error == EFBIG)
        bytes_add_text(text, "truncated at the group's max_log_size");
    else if (result->output_error == OUTPUT_LOST_TO_EITHER)
        bytes_add_text(text, "truncated at the group's max_log_size, or for lack of space");
    else if (result->output_error == ENODATA)
        bytes_add_text(text, "the file is shorter than what the job wrote, as after a power cut");
    else if (result->output_error)
        bytes_format(text, "truncated: %s", strerror(result->output_error));
}

static void describe_time(int64_t at_ms, struct bytes *text)
{
    time_t seconds = at_ms / 1000;
    struct tm local;
    char formatted[64] = "";

    if (localtime_r(&seconds, &local))
        strftime(formatted, sizeof(formatted), "%F %T %Z", &local);
    bytes_add_text(text, formatted);
}

static void describe_place(const struct job_view *view, struct bytes *text)
{
    bytes_format(text, ", %s%" PRId64 " ahead", view->more_ahead ? "over " : "", view->ahead);
    if (view->other_users > 0)
        bytes_format(text, ", sharing with %" PRId64 " other user%s", view->other_users,
                     view->other_users == 1 ? "" : "s");
}

static void describe_wait(const struct job_view *view, struct bytes *text)
{
    const struct job *job = &view->job;

    if (job->phase == PHASE_HELD) {
        bytes_add_text(text, "held until it is released");
    } else if (job->due_at_ms) {
        bytes_add_text(text,
                       job->phase == PHASE_BACKOFF ? "waiting to retry, until " : "waiting until ");
        describe_time(job->due_at_ms, text);
    } else if (job->phase == PHASE_KEY && job->unmet == 0) {
        bytes_add_text(text, "waiting for key '");
        text_escape(text, job->key.data, job->key.size);
        bytes_format(text, "', which job %" PRId64 " has", view->blocker);
    } else {
        bytes_format(text, "waiting for dependency %" PRId64, view->blocker);
        if (job->unmet > 1)
            bytes_format(text, " and %" PRId64 " more", job->unmet - 1);
    }
}

void job_describe(const struct job_view *view, struct bytes *text)
{
    const struct job *job = &view->job;
    enum job_state state = phase_state(job->phase);

    bytes_add(text, view->hindrance.data, view->hindrance.size);
    if (job->phase == PHASE_READY || job->phase == PHASE_CLAIMED) {
        if (view->has_place)
            describe_place(view, text);
        if (view->starts_by_ms) {
            bytes_add_text(text, "; starts by ");
            describe_time(view->starts_by_ms + 999, text);
        }
    } else if (state == JOB_QUEUED) {
        bytes_add_text(text, view->hindrance.size ? "; " : "");
        describe_wait(view, text);
    } else if (state == JOB_SKIPPED && job->broken == 0) {
        bytes_add_text(text, "a dependency did not succeed, and it could not be revived with it");
    } else if (state == JOB_SKIPPED) {
        bytes_format(text, "dependency %" PRId64 " did not succeed", view->blocker);
    } else if (job->flags & JOB_BATCH_STOPPED) {
        bytes_add_text(text, "cancelled when its batch reached max-fails");
    } else if (state == JOB_CANCELLED && (view->latest.state != state || job->tries == 0)) {
        bytes_add_text(text, "cancelled while queued");
    } else {
        attempt_describe(&view->latest, view, text);
        if (state == JOB_RUNNING && job->flags & JOB_CANCEL_ASKED)
            bytes_add_text(text, "; being cancelled");
    }
}
