#include "ctl/top/pager.h"

#include <curses.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/text.h"

/* Ctrl-C is the pager's. Each shell above it needs this. */
#define KEEP_WAITING "trap : INT QUIT; "
/* less starts at the end, and stays open on a short log whatever LESS says. */
#define PAGER_SCRIPT                                                                               \
    KEEP_WAITING                                                                                   \
    "[ \"$PAGER\" ] || PAGER=$(command -v less >/dev/null && echo less || echo more); "            \
    "export LESS=\"$LESS -R -+F -+E -+X +G\"; "

enum {
    NOT_RUNNABLE = 126 /* and up to 127, from the shell */
};

static void build_command(const struct model *model, int64_t id, struct bytes *command)
{
    bytes_add_text(command, PAGER_SCRIPT);
    text_shell_quote(command, model->execctl);
    bytes_add_text(command, " --socket ");
    text_shell_quote(command, model->socket_path);
    bytes_format(command, " logs %" PRId64 " 2>&1 | { " KEEP_WAITING "eval \"$PAGER\"; }", id);
}

void pager_show_log(struct model *model, int64_t id)
{
    AUTO_BYTES struct bytes command = {0};
    sigset_t none, usual;

    build_command(model, id, &command);
    sigemptyset(&none);
    endwin();
    sigprocmask(SIG_SETMASK, &none, &usual);
    int status = system(command.data); /* NOLINT(cert-env33-c): PAGER is a shell command */
    sigprocmask(SIG_SETMASK, &usual, NULL);
    refresh();
    if (status < 0 || (WEXITSTATUS(status) & ~1) == NOT_RUNNABLE)
        model_notify(model, "The pager cannot be run; check PAGER");
}
