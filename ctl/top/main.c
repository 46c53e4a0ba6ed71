/* execctl-top SOCKET GROUP EXECCTL, which `execctl top` executes. GROUP may be empty. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "ctl/client/client.h"
#include "ctl/top/keys.h"
#include "ctl/top/pane.h"
#include "ctl/top/screen.h"
#include "ctl/view/message.h"

enum {
    GATHER_MS = 150, /* a burst of events makes one refresh */
    TICK_MS = 1000,
};

/* Fails as any command does, while the terminal is still the shell's. */
static void check_daemon(const struct model *model)
{
    AUTO_CLIENT struct client client = {.socket_path = model->socket_path};
    json_t *parameters = json_pack("{s:s*}", "group", *model->group ? model->group : NULL);

    json_decref(client_query(&client, "Status", parameters));
}

/* Sleeps until a key, an event, a resize or `due_ms`. False if the terminal has gone. */
static bool await_change(struct model *model, int64_t *due_ms, const sigset_t *signals)
{
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN, 0},
                               {watch_descriptor(&model->watch), POLLIN, 0}};
    int64_t now = clock_steady_ms(), left = *due_ms > now ? *due_ms - now : 0;
    struct timespec timeout = {left / 1000, left % 1000 * 1000000};
    int gather_ms = model->filter.size ? TICK_MS : GATHER_MS; /* a filter reads many jobs */
    bool gathering = left <= gather_ms;

    ppoll(watched, gathering ? 1 : 2, *due_ms == NEVER ? NULL : &timeout, signals);
    if (watched[1].revents)
        *due_ms = clock_steady_ms() + gather_ms;
    return !(watched[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

static void show(struct model *model)
{
    sigset_t resizes, usual;
    int64_t due_ms = 0;

    /* Let through only while asleep, so that none comes just before the sleep. */
    sigemptyset(&resizes);
    sigaddset(&resizes, SIGWINCH);
    sigprocmask(SIG_BLOCK, &resizes, &usual);
    do {
        if (clock_steady_ms() >= due_ms) {
            connection_drain(&model->watch.events);
            model_refresh(model);
            due_ms = NEVER;
        }
        if (due_ms == NEVER && model_is_moving(model))
            due_ms = clock_steady_ms() + TICK_MS;
        screen_draw(model);
    } while (await_change(model, &due_ms, &usual) && keys_handle(model));
}

int main(int argc, char **argv)
{
    if (argc != 4)
        fail(EX_USAGE, "execctl-top is a helper; run 'execctl top'");
    struct model model = {.socket_path = argv[1], .execctl = argv[3]};

    snprintf(model.group, sizeof(model.group), "%s", argv[2]);
    check_daemon(&model);
    if (!panes_open())
        fail(EX_USAGE, "top needs a terminal of a kind that TERM names; try 'execctl status'");
    show(&model);
    panes_close();
    model_free(&model);
    return EXIT_SUCCESS;
}
