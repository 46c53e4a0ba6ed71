#include "common/job_options.h"

#include "common/duration.h"
#include "common/limits.h"

#define IN(member) .offset = offsetof(struct options, member)

/* The type Options in io.execgroup.varlink lists the same fields, and a test holds it to that. */
const struct job_option job_option_table[] = {
    {"group", OPTION_GROUP, "group", "GROUP", "the group to run in", IN(group),
     .initial = "default", .letter = 'g', .editable = true, .schedulable = true},
    {"label", OPTION_TEXT, "label", "L", "a label to select jobs by", IN(label), .editable = true},
    {"name", OPTION_TEXT, "name", "NAME", "a name to show in listings", IN(name),
     .schedulable = true},
    {"priority", OPTION_INTEGER, "priority", "N", "higher goes first", IN(priority), .initial = "0",
     .minimum = -LIMIT_PRIORITY, .maximum = LIMIT_PRIORITY, .editable = true, .schedulable = true},
    {"after", OPTION_IDS, "after", "JOBS", "start once all of these have succeeded",
     IN(after[AFTER_SUCCESS]), .editable = true},
    {"after_any", OPTION_IDS, "after-any", "JOBS", "start once all of these have ended",
     IN(after[AFTER_ANY]), .editable = true},
    {"delay_ms", OPTION_DURATION, "delay", "D", "start no sooner than this from now", IN(delay_ms),
     .maximum = DURATION_MAX_MS, .editable = true},
    {"start_at_ms", OPTION_MOMENT, "at", "TIME",
     "start no sooner than 22:00, '2030-01-31 22:00' or RFC 3339", IN(start_at_ms),
     .minimum = -DURATION_MAX_MS, .maximum = 100 * DURATION_MAX_MS, .editable = true},
    {"hold", OPTION_FLAG, "hold", NULL, "start only after 'execctl release'", IN(hold)},
    {"timeout_ms", OPTION_DURATION, "timeout", "D",
     "end an attempt that runs longer; 0 for no limit", IN(timeout_ms), .maximum = DURATION_MAX_MS,
     .editable = true, .schedulable = true},
    {"retries", OPTION_INTEGER, "retries", "N", "try again up to N times", IN(retries),
     .maximum = LIMIT_RETRIES, .editable = true, .schedulable = true},
    {"retry_delay_ms", OPTION_DURATION, "retry-delay", "D",
     "wait before the first retry; it doubles each time", IN(retry_delay_ms),
     .maximum = DURATION_MAX_MS, .editable = true, .schedulable = true},
    {"key", OPTION_TEXT, "key", "K", "jobs with one key run one at a time, in order", IN(key),
     .schedulable = true},
    {"slots", OPTION_INTEGER, "slots", "N", "take this many children", IN(slots), .minimum = 1,
     .maximum = LIMIT_CHILDREN, .editable = true, .schedulable = true},
    {"cores", OPTION_INTEGER, "cores", "N", "book this many cores", IN(cores), .maximum = 1000000,
     .editable = true, .schedulable = true},
    {"memory", OPTION_AMOUNT, "memory", "SIZE", "book this much memory, such as 40G", IN(memory),
     .editable = true, .schedulable = true},
    {"gpus", OPTION_AMOUNT, "gpus", "N", "book whole GPUs, or a share of one such as 0.5", IN(gpus),
     .editable = true, .schedulable = true},
    {"use", OPTION_AMOUNTS, "use", "NAME[=N]", "book a named resource; may be repeated", IN(use),
     .editable = true, .schedulable = true},
    {"first", OPTION_FLAG, "first", NULL, "go before all other jobs (administrators only)",
     IN(first), .editable = true, .is_for_edits = true},
    {"cwd", OPTION_PATH, "cwd", "DIR", "the working directory", IN(cwd), .initial = "this one",
     .schedulable = true},
    {"env", OPTION_VARIABLES, "env", "K=V", "set a variable; may be repeated", IN(env),
     .schedulable = true},
    {"clean_env", OPTION_FLAG, "clean-env", NULL, "pass on no variables but those of --env",
     IN(clean_env), .schedulable = true},
    {"stdin", OPTION_INPUT, "stdin", "FILE", "store FILE as the job's input; - is standard input",
     IN(input)},
    {"shell", OPTION_FLAG, "shell", NULL, "run the command as a bash script", IN(shell),
     .schedulable = true},
    {"leftovers", OPTION_TEXT, "leftovers", "WHAT",
     "wait for processes left in the background, or end them", IN(leftovers), .initial = "wait",
     .schedulable = true},
    {"worker", OPTION_FLAG, "worker", NULL, "start the command once, and hand it item after item",
     IN(worker)},
    {"item", OPTION_ITEM, "item", "TEXT", "the item of a single job for a worker", IN(item)},
    {"nul_ended", OPTION_FLAG, "null", NULL,
     "items of --each and --worker end with NUL and are exact bytes", IN(nul_ended), .letter = '0'},

    /* execctl fills these in by itself. */
    {"argv", OPTION_WORDS, IN(argv), .schedulable = true},
    {"set_env", OPTION_VARIABLES, .is_for_context = true, .schedulable = true},
    {"umask", OPTION_INTEGER, .maximum = 0777, .is_for_context = true, .schedulable = true},
    {"limits", OPTION_TEXT, .is_for_context = true, .schedulable = true},
    {"nice", OPTION_INTEGER, .minimum = -20, .maximum = 19, .is_for_context = true,
     .schedulable = true},
    {"inputs", OPTION_WORDS, IN(form.names)},
    {"replace", OPTION_TEXT, IN(form.marker)},
    {"max_items", OPTION_INTEGER, IN(form.max_items), .minimum = 1, .maximum = LIMIT_MAX_ITEMS},
    {"numbered", OPTION_FLAG, IN(form.numbered)},
    {"omit_item", OPTION_FLAG, IN(form.omit_item)},
    {"unique", OPTION_TEXT, IN(unique)},
    {"after_positions", OPTION_POSITIONS, IN(after_ordinals[AFTER_SUCCESS])},
    {"after_any_positions", OPTION_POSITIONS, IN(after_ordinals[AFTER_ANY])},
    {0},
};

const struct job_option *job_option_find(const char *field, size_t length)
{
    for (const struct job_option *option = job_option_table; option->field; option++)
        if (option->field[0] == field[0] && strncmp(option->field, field, length) == 0 &&
            !option->field[length])
            return option;
    return NULL;
}
