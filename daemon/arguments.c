#include "arguments.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/paths.h"
#include "log/log.h"

static const char usage[] =
    "Usage: execgroupd [OPTIONS]\n"
    "Runs the commands that execctl submits on named executor groups.\n"
    "\n"
    "  --config FILE    the configuration (default: /etc/execgroupd/execgroupd.conf)\n"
    "  --socket PATH    where to listen (default: $EXECGROUP_SOCKET, else " SYSTEM_SOCKET ")\n"
    "  --state-dir DIR  where jobs and output are kept (default: /var/lib/execgroupd)\n"
    "  --daemonize      go into the background, and return once requests are accepted\n"
    "  --check-config   check the configuration and exit; with --socket and --state-dir, also\n"
    "                   that this program could take over that state and its runners\n"
    "  --help, --version\n"
    "\n"
    "Users other than root have the XDG equivalents of these defaults.\n"
    "\n"
    "Example:\n"
    "  execgroupd --daemonize && execctl run echo hello\n";

static const struct option options[] = {
    {"config", required_argument, NULL, 'c'},
    {"socket", required_argument, NULL, 's'},
    {"state-dir", required_argument, NULL, 'd'},
    {"daemonize", no_argument, NULL, 'D'},
    {"check-config", no_argument, NULL, 'C'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {"check-takeover", required_argument, NULL, 'T'},
    {0},
};

static int refuse(const char *complaint, const char *word)
{
    log_message(LOG_ERR, "%s '%s'; see 'execgroupd --help'", complaint, word);
    return EX_USAGE;
}

static void set_path(char **target, const char *path)
{
    AUTO_FREE char *folder = *path == '/' ? NULL : get_current_dir_name();

    free(*target);
    *target = folder ? xformat("%s/%s", folder, path) : xstrdup(path);
}

static int fill_defaults(struct arguments *arguments)
{
    const char *socket = getenv("EXECGROUP_SOCKET");
    struct problem problem;

    /* Version 0.1.0 asks for the restart check in this way. */
    arguments->check_restart =
        arguments->check_configuration && arguments->socket && arguments->state;
    if (!arguments->socket && socket && *socket)
        set_path(&arguments->socket, socket);
    arguments->configuration_is_optional = !arguments->configuration;
    if (!arguments->configuration)
        arguments->configuration = path_default_configuration();
    if (arguments->check_configuration)
        return ARGUMENTS_CONTINUE;
    if (!arguments->socket)
        arguments->socket = path_default_socket();
    if (!arguments->state)
        arguments->state = path_default_state();
    if (!arguments->socket || !arguments->state)
        return refuse("HOME is not set, so give", arguments->state ? "--socket" : "--state-dir");
    if (path_check_socket(arguments->socket, &problem))
        return ARGUMENTS_CONTINUE;
    log_message(LOG_ERR, "%s", problem.message);
    return EX_USAGE;
}

int arguments_parse(int count, char **words, struct arguments *arguments)
{
    *arguments = (struct arguments){0};
    for (int option; (option = getopt_long(count, words, ":h", options, NULL)) != -1;) {
        char **path = option == 'c'   ? &arguments->configuration
                      : option == 's' ? &arguments->socket
                      : option == 'd' ? &arguments->state
                                      : NULL;

        if (option == ':' || (path && !*optarg))
            return refuse("a path must follow", words[optind - 1 - !*words[optind - 1]]);
        if (option == '?')
            return refuse("unknown option", words[optind - 1]);
        if (option == 'h' || option == 'V')
            return fputs(option == 'h' ? usage : "execgroupd " EXECGROUP_VERSION "\n", stdout) < 0;
        if (path)
            set_path(path, optarg);
        arguments->daemonize |= option == 'D';
        arguments->check_configuration |= option == 'C' || option == 'T';
        if (option == 'T')
            arguments->running_format = strtol(optarg, NULL, 10);
    }
    return optind < count ? refuse("unexpected argument", words[optind]) : fill_defaults(arguments);
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->configuration);
    free(arguments->socket);
    free(arguments->state);
}
