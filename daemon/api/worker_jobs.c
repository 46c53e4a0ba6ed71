#include "api/worker_jobs.h"

#include "common/placeholder.h"

bool worker_jobs_check_input(const struct options *options, struct problem *problem)
{
    return options->worker != 1 || !options->input ||
           problem_set(problem, PROBLEM_INVALID, WORKER_TAKES_NO_INPUT);
}

/* Braces inside a word are plain text, as in any single job. */
static bool check_command(const struct bytes *argv, struct problem *problem)
{
    STRINGS_FOREACH(word, argv)
        if (*word && !word[placeholder_at(&(struct item_form){0}, word, NULL)])
            return problem_set(problem, PROBLEM_INVALID,
                               "a worker reads its items from standard input, so its command takes "
                               "no placeholder such as %s",
                               word);
    return true;
}

bool worker_jobs_check(const struct options *options, struct problem *problem)
{
    if (options->worker != 1 && options->nul_ended == 1)
        return problem_set(problem, PROBLEM_INVALID, "only a worker reads items that end with NUL");
    if (options->worker != 1)
        return options->item.size == 0 ||
               problem_set(problem, PROBLEM_INVALID,
                           "an item is for a worker, or for the shared command of a batch");
    if (strings_count(&options->item) != 1)
        return problem_set(problem, PROBLEM_INVALID, "a job for a worker needs one item");
    return item_check_for_worker(&(struct item){.text = options->item.data},
                                 options->nul_ended == 1, problem) &&
           worker_jobs_check_input(options, problem) && check_command(&options->argv, problem);
}
