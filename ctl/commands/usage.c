/* `usage`: how much of the machine each user has held lately. */
#include <stdio.h>
#include <stdlib.h>

#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/results.h"
#include "ctl/view/table.h"

static void print_users(const json_t *users)
{
    static const struct column columns[] = {
        {.title = "USER"},
        {"USED", .to_right = true},
        {"OF ALL USE", .to_right = true},
        {"HOLDS NOW", .to_right = true},
        {0},
    };
    AUTO_TABLE struct table table = {.columns = columns};
    double total_ms = 0;

    ELEMENTS_FOREACH(user, users)
        total_ms += field_real(user, "used_ms");
    ELEMENTS_FOREACH(user, users) {
        table_add(&table, field_text(user, "user"));
        table_add(&table, duration_format(field_number(user, "used_ms")).text);
        table_format(&table, "%.0f%%",
                     total_ms > 0 ? 100 * field_real(user, "used_ms") / total_ms : 0);
        table_format(&table, "%.0f%%", 100 * field_real(user, "share"));
    }
    table_print(&table);
}

static int run(struct invocation *invocation)
{
    json_auto_t *usage = client_query(&invocation->client, "Usage", json_object());
    const json_t *users = json_object_get(usage, "users");

    if (invocation_flag(invocation, "json")) {
        results_print_json(usage);
    } else if (json_array_size(users) == 0) {
        puts("Nobody has used the machine lately.");
    } else {
        print_users(users);
        printf("\nUSED is time on the whole machine, and halves every %s. The least goes first.\n",
               duration_format(field_number(usage, "half_life_ms")).text);
    }
    return EXIT_SUCCESS;
}

const struct command usage_command = {
    .name = "usage",
    .usage = "[--json]",
    .summary = "Show each user's recent use of the machine",
    .details = "USED is the share of the machine that a user's jobs held, times how long, running\n"
               "jobs included. It fades with usage_half_life. The user with the least goes first.",
    .example = "execctl usage",
    .options = {json_options},
    .run = run,
};
