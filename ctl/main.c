/* execctl: finds the command that was named, and runs it. */
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "ctl/cli/parser.h"
#include "ctl/client/locate.h"
#include "ctl/commands/commands.h"
#include "ctl/view/results.h"

static int run_named_command(struct invocation *invocation, char **words, size_t count)
{
    if (count == 2 && commands_is_family(words[0]) &&
        (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0)) {
        help_print_overview(words[0]);
        return EXIT_SUCCESS;
    }
    const struct command *command = commands_require(words, count);
    int skipped = strchr(command->name, ' ') != NULL;

    parser_read(invocation, command, (int)count - skipped, words + skipped);
    if (invocation_flag(invocation, "help")) {
        help_print(command);
        return EXIT_SUCCESS;
    }
    parser_check_operands(invocation);
    const json_t *chosen = json_object_get(invocation->given[FOR_EXECCTL], "socket");
    AUTO_FREE char *socket_path = locate_socket(json_string_value(chosen));
    invocation->client.socket_path = socket_path;
    return command->run(invocation);
}

static int run(struct invocation *invocation, int argc, char **argv)
{
    parser_read(invocation, &program_command, argc, argv);
    size_t count = invocation->operands.count;
    char **words = argv + argc - count;

    if (invocation_flag(invocation, "version"))
        puts("execctl " EXECGROUP_VERSION);
    else if (count == 0 && invocation_flag(invocation, "help"))
        help_print_overview(NULL);
    else if (count == 0)
        invocation_fail(invocation, "give a command, such as submit, status or list");
    else if (strcmp(words[0], "__complete") == 0)
        complete_print(words + 1, count - 1);
    else
        return run_named_command(invocation, words, count);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    struct invocation invocation;

    /* Left alone, jansson would open /dev/urandom for this. */
    json_object_seed((size_t)clock_wall_ms() | 1);
    invocation_init(&invocation);
    int exit_code = run(&invocation, argc, argv);
    results_flush();
    invocation_free(&invocation);
    return exit_code;
}
