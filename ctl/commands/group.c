/* The commands that make and change groups. */
#include <stdlib.h>

#include "ctl/cli/setting_rows.h"
#include "ctl/commands/commands.h"

static int call_with_name(struct invocation *invocation)
{
    struct call call = {.method = invocation->command->method,
                        .parameters = invocation_with_group(invocation, "name"),
                        .once = true};
    json_auto_t *answer = client_demand(&invocation->client, &call);

    if (field_flag(answer, "from_file"))
        message("group %s is in the configuration file, whose values return at the next start or "
                "reload",
                field_text(call.parameters, "name"));
    return EXIT_SUCCESS;
}

static int add(struct invocation *invocation)
{
    json_object_set(invocation->given[FOR_CALL], "settings", invocation->given[FOR_SETTINGS]);
    return call_with_name(invocation);
}

static int set(struct invocation *invocation)
{
    if (json_object_size(invocation->given[FOR_SETTINGS]) == 0)
        invocation_fail(invocation, "say what to change, such as --children 4");
    return add(invocation);
}

static int resume(struct invocation *invocation)
{
    int exit_code = call_with_name(invocation);
    const char *name = invocation->operands.items[0];
    json_auto_t *status =
        client_peek(invocation->client.socket_path, "Status", json_pack("{s:s}", "group", name));

    if (field_is(json_array_get(json_object_get(status, "groups"), 0), "state", "terminated"))
        message("group '%s' has terminated; 'execctl start %s' opens it again", name, name);
    return exit_code;
}

const struct command group_add_command = {
    .name = "group add",
    .usage = "NAME [OPTIONS]",
    .summary = "Make a group",
    .example = "execctl group add gpu --children 2 --env 'CUDA_VISIBLE_DEVICES={child}'",
    .derive_options = setting_rows,
    .fewest_operands = 1,
    .most_operands = 1,
    .method = "AddGroup",
    .run = add,
};

const struct command group_set_command = {
    .name = "group set",
    .usage = "NAME OPTIONS",
    .summary = "Change a group's settings while it runs",
    .details = "An empty value restores the default. Shrinking a group ends no job.",
    .example = "execctl group set build --children 8",
    .derive_options = setting_rows,
    TAKES_GROUP,
    .method = "SetGroup",
    .run = set,
};

const struct command group_remove_command = {
    .name = "group remove",
    .usage = "NAME",
    .summary = "Remove a group that has no unfinished jobs",
    .example = "execctl group remove gpu",
    TAKES_GROUP,
    .method = "RemoveGroup",
    .run = call_with_name,
};

const struct command pause_command = {
    .name = "pause",
    .usage = "GROUP",
    .summary = "Start no more jobs in a group; running ones go on",
    .example = "execctl pause build",
    TAKES_GROUP,
    .method = "Pause",
    .run = call_with_name,
};

const struct command resume_command = {
    .name = "resume",
    .usage = "GROUP",
    .summary = "Let a paused group start jobs again",
    .example = "execctl resume build",
    TAKES_GROUP,
    .method = "Resume",
    .run = resume,
};

const struct command start_command = {
    .name = "start",
    .usage = "GROUP",
    .summary = "Start a group that was shut down",
    .example = "execctl start build",
    TAKES_GROUP,
    .method = "Start",
    .run = call_with_name,
};
