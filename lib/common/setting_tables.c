/* The rows for the keys of [daemon] and [group] sections. */
#include "common/limits.h"
#include "common/setting_types.h"

#define GROUP(field) .offset = offsetof(struct group_settings, field)
#define DAEMON(field) .offset = offsetof(struct daemon_settings, field)

const struct setting group_setting_table[] = {
    {"children", "N", "jobs that run at once (default: one per usable CPU)", NULL, &setting_integer,
     GROUP(children), .minimum = 1, .maximum = LIMIT_CHILDREN},
    {"chooser", "C", "next-idle, round-robin or key-hash", "next-idle", &setting_chooser,
     GROUP(chooser)},
    {"timeout", "D", "time limit of jobs that set none; 0 for no limit", "0", &setting_duration,
     GROUP(timeout_ms)},
    {"retries", "N", "retries of jobs that set none", "0", &setting_integer, GROUP(retries),
     .maximum = LIMIT_RETRIES},
    {"retry_delay", "D", "wait before the first retry; it doubles each time", "100ms",
     &setting_duration, GROUP(retry_delay_ms)},
    {"kill_grace", "D", "time between TERM and KILL (default: the daemon's)", NULL,
     &setting_duration, GROUP(kill_grace_ms)},
    {"env", "K=V", "variables for every job; {child} is the child's index", NULL,
     &setting_assignments, GROUP(env), .is_private = true, .accumulates = true},
    {"nice", "N", "niceness of jobs", NULL, &setting_niceness, GROUP(nice), .minimum = -20,
     .maximum = 19},
    {"leftovers", "WHAT", "wait for processes that jobs leave in the background, or end them",
     "wait", &setting_leftovers, GROUP(ends_leftovers)},
    {"cpus", "LIST", "CPUs that jobs may use, such as 0-3,6", NULL, &setting_cpus, GROUP(cpus)},
    {"max_log_size", "SIZE", "output kept of each job, such as 10M (default: all)", NULL,
     &setting_size, GROUP(max_log_size)},
    {"launcher", "WORDS", "a prefix for every command, such as 'srun --quiet'", NULL,
     &setting_words, GROUP(launcher), .is_private = true},
    {"on_finish", "CMD", "a bash command to run after each job, as its user", NULL, &setting_script,
     GROUP(on_finish), .is_private = true},
    {"keep_finished", "N|D", "prune finished jobs past this count or age", NULL, &setting_retention,
     GROUP(keep_finished)},
    {"allow", "NAMES", "users and @groups that may submit (default: all who can connect)", NULL,
     &setting_names, GROUP(allow), .accumulates = true},
    {"max_queued", "N", "queued jobs past which submissions are refused", "20000000",
     &setting_integer, GROUP(max_queued), .minimum = 1, .maximum = INT32_MAX},
    {0},
};

const struct setting daemon_setting_table[] = {
    {"stop_timeout", "D", "time that running jobs get after SIGTERM", "60s", &setting_duration,
     DAEMON(stop_timeout_ms)},
    {"kill_grace", "D", "time between TERM and KILL", "10s", &setting_duration,
     DAEMON(kill_grace_ms)},
    {"max_running", "N", "jobs that run at once in all groups; 0 is no cap", "0", &setting_integer,
     DAEMON(max_running), .maximum = INT32_MAX},
    {"socket_group", "NAME", "the group whose members may connect", NULL, &setting_text,
     DAEMON(socket_group)},
    {"keep_finished", "N|D", "keep_finished of groups that set none", NULL, &setting_retention,
     DAEMON(keep_finished)},
    {"max_queued_per_user", "N", "queued jobs of one user in all groups", "10000000",
     &setting_integer, DAEMON(max_queued_per_user), .minimum = 1, .maximum = INT32_MAX},
    {"max_connections_per_user", "N", "open connections of one user", "4096", &setting_integer,
     DAEMON(max_connections_per_user), .minimum = 1, .maximum = INT32_MAX},
    {0},
};
