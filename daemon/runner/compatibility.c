#include "runner/compatibility.h"

#include "common/memory.h"
#include "common/paths.h"
#include "runner/book.h"
#include "runner/subprocess.h"
#include "upgrade/runner1.h"

#define PATIENCE_MS 5000

char *compatibility_find_program(struct problem *problem)
{
    char *path = path_helper(RUNNER_PROGRAM);

    if (!path)
        problem_set(problem, PROBLEM_UNAVAILABLE,
                    "cannot find " RUNNER_PROGRAM " beside this program or in "
                    "../libexec/execgroupd; install it there");
    return path;
}

bool compatibility_check_program(struct problem *problem)
{
    AUTO_FREE char *path = compatibility_find_program(problem);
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

static bool check_runner(int state_folder, const char *name, struct problem *problem)
{
    struct book book;

    return book_read(state_folder, name, &book) != BOOK_OTHER_VERSION ||
           compatibility_check_protocol(name, book.version, problem);
}

bool compatibility_check_runners(int state_folder, struct problem *problem)
{
    AUTO_BYTES struct bytes names = {0};

    if (!runner_names(state_folder, &names, problem))
        return false;
    STRINGS_FOREACH(name, &names)
        if (!check_runner(state_folder, name, problem))
            return false;
    return true;
}
