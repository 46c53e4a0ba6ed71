#include "restart_check.h"

#include <errno.h>
#include <sys/wait.h>

#include "common/files.h"
#include "common/memory.h"
#include "common/subprocess.h"
#include "process.h"
#include "runner/recovery/compatibility.h"
#include "store/database.h"
#include "upgrade/readiness.h"

#define TIMEOUT_S 10
#define LOG_PREFIX "execgroupd: "

static const char *explain(int status, struct bytes *words)
{
    if (WIFSIGNALED(status))
        bytes_format(words, "%sit was killed by signal %d", words->size ? "; " : "",
                     WTERMSIG(status));
    else if (words->size == 0)
        bytes_format(words, "it exited with code %d", WEXITSTATUS(status));
    bool has_prefix = strncmp(words->data, LOG_PREFIX, strlen(LOG_PREFIX)) == 0;
    return words->data + (has_prefix ? strlen(LOG_PREFIX) : 0);
}

bool restart_check_ask(char *program, const struct arguments *arguments, struct problem *problem)
{
    AUTO_FREE char *option = xformat("--check-takeover=%d", DATABASE_FORMAT);
    struct command_line line = process_command_line(program, arguments, option);
    AUTO_BYTES struct bytes words = {0};
    int status = 0;
    int error = program ? subprocess_run(line.words, TIMEOUT_S * 1000, &status, &words) : ENOENT;

    if (error == ETIMEDOUT)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "%s did not answer within %d s; the daemon carries on", program,
                           TIMEOUT_S);
    if (error)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "cannot run %s: %s; the daemon carries on",
                           program ? program : "execgroupd", strerror(error));
    return status == 0 || problem_set(problem, PROBLEM_CONFIGURATION,
                                      "the daemon carries on, as %s cannot take over: %s", program,
                                      explain(status, &words));
}

bool restart_check_answer(const struct arguments *arguments, struct problem *problem)
{
    AUTO_CLOSE int folder = folder_open(AT_FDCWD, arguments->state);

    if (folder < 0 && (errno != ENOENT || arguments->running_format))
        return problem_set(problem, PROBLEM_UNAVAILABLE, "cannot open the state folder %s: %m",
                           arguments->state);
    return compatibility_check_program(problem) &&
           (folder < 0 ||
            (readiness_check(folder, arguments->state, arguments->running_format, problem) &&
             compatibility_check_runners(folder, problem)));
}
