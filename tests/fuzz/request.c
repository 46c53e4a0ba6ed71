/* Requests, through real connections, handlers, scheduler and store. The runners are simulated, so
 * nothing is ever executed. Each input gets a new store and is a script, one step to a line:
 *
 *   {...}     the current client sends the line and a NUL
 *   N {...}   it calls the method io.execgroup.N with these parameters; +N adds `more`
 *   0 1 2     the current client becomes root or one of two users
 *   .         it hangs up
 *   =  !      running attempts succeed, or fail
 *   >         a second passes
 *
 * Steps that a ; divides arrive together.
 *
 * Beyond not crashing: every reply is JSON, and no user is shown another's job. */
#include <ctype.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/request_loop.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/simulation.h"

#define CLIENTS 3
#define FIRST_USER 70000

struct client {
    struct user user;
    int socket;
    struct bytes input;
};

static struct client clients[CLIENTS];
static struct server *server;

static void check_owners(json_t *value, uint32_t uid)
{
    const json_t *owner = json_object_get(value, "uid");
    const char *name;
    size_t index;
    json_t *part;

    require(!owner || uid == 0 || json_integer_value(owner) == uid);
    json_object_foreach(value, name, part)
        check_owners(part, uid);
    json_array_foreach(value, index, part)
        check_owners(part, uid);
}

/* Descriptors that come with a reply are closed by the read. */
static bool hear(struct client *client)
{
    char block[16384];
    ssize_t size = client->socket < 0 ? 0 : read(client->socket, block, sizeof(block));

    for (ssize_t i = 0; i < size; i++) {
        bytes_add(&client->input, &block[i], 1);
        if (block[i])
            continue;
        json_auto_t *reply = json_loads(client->input.data, 0, NULL);
        require(json_is_object(json_object_get(reply, "parameters")));
        check_owners(reply, client->user.uid);
        bytes_clear(&client->input);
    }
    return size > 0;
}

static void settle(void)
{
    for (int calm = 0, turns = 0; calm < 2; turns++) {
        require(turns < 100000);
        event_base_loop(server->options.base, EVLOOP_NONBLOCK);
        bool has_moved = simulation_step();
        for (size_t i = 0; i < CLIENTS; i++)
            has_moved |= hear(&clients[i]);
        calm = has_moved ? 0 : calm + 1;
    }
}

static void hang_up(struct client *client)
{
    cleanup_close(&client->socket);
    bytes_free(&client->input);
}

static void say(struct client *client, const char *message)
{
    struct identity identity = {.uid = client->user.uid, .gid = client->user.uid};
    int ends[2];

    if (client->socket < 0) {
        require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
        request_loop_open(server, ends[0], &identity, &client->user);
        client->socket = ends[1];
    }
    if (send(client->socket, message, strlen(message) + 1, MSG_NOSIGNAL) < 0)
        hang_up(client);
}

static void call_method(struct client *client, char *line)
{
    bool more = *line == '+';
    const char *method = strsep(&line, " ") + more;
    AUTO_FREE char *message =
        xformat("{\"method\":\"io.execgroup.%s\",\"more\":%s,\"parameters\":%s}", method,
                more ? "true" : "false", line ? line : "{}");

    say(client, message);
}

static void end_attempts(int32_t exit_code)
{
    for (size_t i = 0; i < simulation.runners.count; i++)
        if (simulation.runners.items[i]->is_busy)
            simulation_end_attempt(simulation.runners.items[i], exit_code);
}

static void take_step(struct client **client, char *line)
{
    if (*line >= '0' && *line < '0' + CLIENTS)
        *client = &clients[*line - '0'];
    else if (*line == '.')
        hang_up(*client);
    else if (*line == '=' || *line == '!')
        end_attempts(*line == '!');
    else if (*line == '>')
        simulation_pass_time(1000);
    else if (*line == '{')
        say(*client, line);
    else if (*line)
        call_method(*client, line);
}

static uint64_t never_conclude(void *self)
{
    (void)self;
    return 0;
}

static void watch_nothing(struct runner *runner, int64_t bytes)
{
    (void)runner, (void)bytes;
}

/* Whoever runs this, the handlers are those of a root daemon, which serves many users. */
uid_t geteuid(void)
{
    return 0;
}

/* Filling the store's reserve would take longer than most inputs. */
int posix_fallocate(int fd, off_t offset, off_t len)
{
    (void)fd, (void)offset, (void)len;
    return 0;
}

static void finish_task(evutil_socket_t unused, short what, void *argument)
{
    struct background_task *task = argument;

    (void)unused, (void)what;
    task->done(task);
    task->free(task);
}

/* Without a thread, so that a step has settled only once its names are looked up. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __wrap_background_run(struct background *background, struct background_task *task);

void __wrap_background_run(struct background *background, struct background_task *task)
{
    (void)background;
    task->work(task);
    event_base_once(server->options.base, -1, EV_TIMEOUT, finish_task, task, NULL);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void start(void)
{
    simulation_start(NULL, NULL);
    simulation.scheduler.ports.runners.watch_output = watch_nothing;
    simulation_group("default", "children=2");
    struct event_base *base = event_base_new();
    server = server_new(&(struct server_options){
        .base = base,
        .scheduler = &simulation.scheduler,
        .background = background_new(base),
        .state_folder = -1,
        .tasks = {never_conclude, never_conclude, NULL},
    });
    for (uint32_t i = 0; i < CLIENTS; i++)
        clients[i] = (struct client){.user.uid = i ? FIRST_USER + i : 0, .socket = -1};
}

/* A retry waits for the jobs that are being cancelled. */
static bool end_stopped_attempt(void)
{
    ARRAY_FOREACH(runner, simulation.runners) {
        if ((*runner)->is_busy && (*runner)->stop) {
            simulation_end_attempt(*runner, 1);
            simulation_pass_time(1000);
            return true;
        }
    }
    return false;
}

/* Clients that have gone leave nothing behind. */
static void stop(void)
{
    struct event_base *base = server->options.base;
    struct background *background = server->options.background;

    for (size_t i = 0; i < CLIENTS; i++)
        hang_up(&clients[i]);
    do
        settle();
    while (end_stopped_attempt());
    for (const struct client *client = clients; client < clients + CLIENTS; client++)
        require(!client->user.connections && !client->user.calls && !client->user.bytes &&
                !client->user.subscriptions);
    server_free(server);
    background_free(background);
    simulation_settle();
    simulation_stop();
    event_base_free(base);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *script = fuzz_text(data, size);
    struct client *client = clients;

    start();
    for (char *rest = script, *line; (line = strsep(&rest, "\n")); settle())
        while (line)
            take_step(&client, strsep(&line, ";"));
    stop();
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

static uint8_t *random_line(uint8_t *data, size_t size, unsigned *seed)
{
    uint8_t *before = memrchr(data, '\n', (size_t)rand_r(seed) % size);

    return before ? before + 1 : data;
}

static size_t repeat_line(uint8_t *data, size_t size, size_t room, unsigned *seed)
{
    uint8_t *from = random_line(data, size, seed), *to = random_line(data, size, seed);
    const uint8_t *end = memchr(from, '\n', (size_t)(data + size - from));
    size_t length = end ? (size_t)(end + 1 - from) : 0;

    if (size + length > room)
        return size;
    memmove(to + length, to, (size_t)(data + size - to));
    memmove(to, from < to ? from : from + length, length);
    return size + length;
}

/* Most changes to single bytes only break the JSON. A step more, or another digit, goes deeper. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    int choice = size > 0 ? rand_r(&seed) % 3 : 0;

    if (choice == 0)
        return LLVMFuzzerMutate(data, size, room);
    if (choice == 1)
        return repeat_line(data, size, room, &seed);
    size_t at = (size_t)rand_r(&seed) % size;
    while (at < size && !isdigit(data[at]))
        at++;
    if (at < size)
        data[at] = (uint8_t)('0' + rand_r(&seed) % 10);
    return size;
}
