#include "ctl/cli/invocation.h"

#include <stdlib.h>

#include "common/clock.h"

enum {
    /* Even with --timeout 0, the daemon needs a moment to say that the wait is over. */
    SHORTEST_TIMEOUT_MS = 100
};

void invocation_init(struct invocation *invocation)
{
    *invocation = (struct invocation){0};
    for (enum section section = 0; section < SECTION_COUNT; section++)
        invocation->given[section] = json_object();
}

void invocation_free(struct invocation *invocation)
{
    client_close(&invocation->client);
    for (enum section section = 0; section < SECTION_COUNT; section++)
        json_decref(invocation->given[section]);
    free(invocation->operands.items);
}

void invocation_fail(const struct invocation *invocation, const char *mistake)
{
    const char *name = invocation->command->name;

    fail(EX_USAGE, "%s; see 'execctl %s%s--help'", mistake, name, *name ? " " : "");
}

bool invocation_flag(const struct invocation *invocation, const char *field)
{
    return field_flag(invocation->given[FOR_EXECCTL], field);
}

int64_t invocation_deadline(const struct invocation *invocation)
{
    int64_t timeout = field_number(invocation->given[FOR_EXECCTL], "timeout");

    if (!field_given(invocation->given[FOR_EXECCTL], "timeout"))
        return 0;
    return clock_steady_ms() + (timeout > SHORTEST_TIMEOUT_MS ? timeout : SHORTEST_TIMEOUT_MS);
}

json_t *invocation_with_group(struct invocation *invocation, const char *field)
{
    struct option_row operand = {.field = field};
    json_t *parameters = invocation->given[FOR_CALL];
    struct problem problem;

    if (invocation->operands.count > 0 &&
        !option_group(&operand, invocation->operands.items[0], parameters, &problem))
        fail(EX_USAGE, "%s", problem.message);
    return parameters;
}
