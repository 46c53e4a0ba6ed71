/* A terminal of 80 by 24, in a tmux of the test's own. */
#pragma once

#include "tests/support/e2e.h"

#define TMUX "tmux -u -f /dev/null -S \"$SANDBOX/tmux\" "

#define expect_screen(text) sh_until(TMUX "capture-pane -p", .out_has = (text))
#define press(keys) sh(TMUX "send-keys " keys)

/* The terminal stays open after the command, to show its exit status. */
static inline void open_terminal(const char *command)
{
    sh(textf(TMUX "new-session -d -x 80 -y 24 '%s; echo \"status $?\"; gate terminal'", command));
}
