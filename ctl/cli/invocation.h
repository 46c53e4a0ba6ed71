/* One run of a command: what its command line gave, and its client. */
#pragma once

#include "common/memory.h"
#include "ctl/cli/command.h"
#include "ctl/client/client.h"
#include "ctl/client/field.h"
#include "ctl/view/message.h"

struct invocation {
    const struct command *command;
    json_t *given[SECTION_COUNT];
    ARRAY(char *) operands;
    size_t operands_before_dashes;     /* all of them, without a -- */
    bool leading_operands_stand_apart; /* an option or a -- follows them */
    struct client client;
};

void invocation_init(struct invocation *invocation);
void invocation_free(struct invocation *invocation);
_Noreturn void invocation_fail(const struct invocation *invocation, const char *mistake);

/* An option FOR_EXECCTL. */
bool invocation_flag(const struct invocation *invocation, const char *field);
/* The steady time at which the --timeout of deadline_options passes, or 0. */
int64_t invocation_deadline(const struct invocation *invocation);
/* The call's parameters, with the group that the operand names, if any, in `field`. */
json_t *invocation_with_group(struct invocation *invocation, const char *field);
