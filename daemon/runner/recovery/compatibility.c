#include "runner/recovery/compatibility.h"

#include "common/subprocess.h"
#include "runner/client/host.h"
#include "runner/protocol/journal.h"
#include "upgrade/runner1.h"

#define PATIENCE_MS 5000

bool compatibility_check_program(struct problem *problem)
{
    AUTO_FREE char *path = runner_find_program(problem);
    AUTO_BYTES struct bytes answer = {0};
    int status;

    if (!path)
        return false;
    int error = subprocess_run((char *[]){path, "--version", NULL}, PATIENCE_MS, &status, &answer);
    if (error)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "cannot run %s: %s", path,
                           strerror(error));
    return strcmp(bytes_text(&answer), RUNNER_VERSION) == 0 ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "%s is not " RUNNER_VERSION " (to --version it says '%.150s'); install the "
                       "one that came with this execgroupd",
                       path, bytes_text(&answer));
}

bool compatibility_check_protocol(const char *runner_name, uint32_t version,
                                  struct problem *problem)
{
    return version == RUNNER_PROTOCOL || version == RUNNER_PROTOCOL_1 ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "the runner %s in the state folder's " RUNNERS_FOLDER "/ uses protocol %u "
                       "and this daemon uses %d; shut down the version of execgroupd that made it "
                       "first",
                       runner_name, version, RUNNER_PROTOCOL);
}

bool compatibility_check_runners(int state_folder, struct problem *problem)
{
    AUTO_BYTES struct bytes names = {0};
    struct journal journal;

    if (!runner_names(state_folder, &names, problem))
        return false;
    STRINGS_FOREACH(name, &names)
        if (journal_read(state_folder, name, &journal) == JOURNAL_OTHER_VERSION &&
            !compatibility_check_protocol(name, journal.version, problem))
            return false;
    return true;
}
