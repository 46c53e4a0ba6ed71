/* `top`: executes the dashboard, a program of its own so that no other command loads ncurses. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/paths.h"
#include "ctl/commands/commands.h"

static int run(struct invocation *invocation)
{
    const char *group = field_text(invocation_with_group(invocation, "group"), "group");
    AUTO_FREE char *program = path_helper("execctl-top"), *self = realpath("/proc/self/exe", NULL);

    if (!program)
        fail(EX_OSFILE,
             "execctl-top is missing; it belongs beside execctl or in libexec/execgroupd");
    execl(program, program, invocation->client.socket_path, group, self ? self : "execctl", NULL);
    fail(EX_OSFILE, "cannot run %s: %s", program, strerror(errno));
}

const struct command top_command = {
    .name = "top",
    .usage = "[GROUP]",
    .summary = "Watch and steer groups and jobs on a live dashboard",
    .details = "Keys:\n"
               "  Up, Down, j, k      select a job (also Page Up, Page Down, Home, End)\n"
               "  Tab, Left, Right    select a group\n"
               "  Enter               open the job's whole log in $PAGER, or less\n"
               "  /                   filter by id, state, name, label or command; Esc clears\n"
               "  c, r, h             cancel, retry, or hold and release the job\n"
               "  p, +, -             pause and resume, grow, or shrink the group\n"
               "  q                   quit",
    .example = "execctl top build",
    MAY_TAKE_GROUP,
    .run = run,
};
