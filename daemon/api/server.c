#include "api/server.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/deadlocks.h"
#include "api/disk_usage.h"
#include "api/message.h"
#include "api/permits.h"
#include "api/request_loop.h"
#include "api/user_names.h"
#include "api/waiters.h"
#include "scheduler/inputs.h"

#define READERS_PATIENCE_S 2
#define ACCEPTS_PER_PASS 16
#define ACCEPT_PAUSE_US 100000
#define ADMIN_CONNECTIONS 8 /* past the cap, so that others cannot lock the owner out */

static struct user *user_of(struct server *server, uint32_t uid)
{
    struct user *user;

    HASH_FIND(hh, server->users, &uid, sizeof(uid), user);
    if (!user) {
        user = xalloc(sizeof(*user));
        user->uid = uid;
        HASH_ADD(hh, server->users, uid, sizeof(uid), user);
    }
    return user;
}

/* The socket's mode says the same, but anyone who owns its folder can change that. */
static bool may_connect(struct server *server, const struct identity *identity,
                        struct problem *problem)
{
    const struct bytes *group = &status_of_daemon(server->scheduler).settings->socket_group;
    uint32_t gid = 0;

    if (identity_is_admin(identity))
        return true;
    if (geteuid() != 0)
        return problem_set(problem, PROBLEM_FORBIDDEN, "this daemon serves only its own user, %s",
                           user_names_of_user(&server->names, geteuid()));
    if (group->size && user_names_resolve_group(&server->names, group->data, &gid, problem) &&
        identity_is_in_group(identity, gid))
        return true;
    return problem_set(problem, PROBLEM_FORBIDDEN,
                       "only root and members of the daemon's socket_group may connect");
}

static bool has_room(struct server *server, const struct identity *identity,
                     struct problem *problem)
{
    int64_t held = user_of(server, identity->uid)->connections;
    int64_t most = status_of_daemon(server->scheduler).settings->max_connections_per_user;
    int64_t free = server->connection_max - server->connection_count;

    if (held >= most)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "too many connections: max_connections_per_user is %" PRId64, most);
    /* The last eighth is for users who hold few. */
    if (free + (identity_is_admin(identity) ? ADMIN_CONNECTIONS : 0) <= 0 ||
        (free < server->connection_max / 8 &&
         held + user_of(server, identity->uid)->inputs > server->connection_max / 2 &&
         geteuid() == 0 && identity->uid != 0))
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "too many connections: the daemon is at its limit of open files");
    return true;
}

/* A name in `allow` may be unknown only because the name service was down. */
static void look_up_names(struct server *server, const struct identity *identity)
{
    AUTO_BYTES struct bytes unknown = {0};
    AUTO_RANGES struct ranges uids = {0};
    uint32_t id;

    if (!user_names_has_user(server->names, identity->uid)) {
        ranges_add(&uids, identity->uid, identity->uid);
        lookups_name_users(&server->lookups, &uids);
    }
    if (identity_is_admin(identity))
        return;
    GROUP_STATES_FOREACH(group, server->scheduler)
        STRINGS_FOREACH(name, &group->settings.allow)
            if (!user_names_recall(server->names, name, &id))
                strings_add(&unknown, name);
    if (unknown.size > 0)
        lookups_resolve(&server->lookups, &unknown);
}

static void open_or_refuse(struct server *server, int socket)
{
    struct identity identity = {0};
    struct problem problem = {0};
    AUTO_BYTES struct bytes refusal = {0};

    if (!identity_of_peer(socket, &identity)) {
        problem_set(&problem, PROBLEM_FORBIDDEN, "cannot tell who you are: %s", strerror(errno));
    } else if (may_connect(server, &identity, &problem) && has_room(server, &identity, &problem)) {
        look_up_names(server, &identity);
        request_loop_open(server, socket, &identity, user_of(server, identity.uid));
        return;
    }
    message_add_problem(&refusal, &problem);
    send(socket, refusal.data, refusal.size, MSG_NOSIGNAL);
    close(socket);
    bytes_free(&identity.groups);
}

static void set_accepting(const struct server *server, bool accepts)
{
    for (size_t i = 0; i < LISTENERS_MAX; i++) {
        if (server->accepting[i] && accepts)
            event_add(server->accepting[i], NULL);
        else if (server->accepting[i])
            event_del(server->accepting[i]);
    }
}

static void on_acceptable(evutil_socket_t listener, short what, void *argument)
{
    struct server *server = argument;

    (void)what;
    for (int count = 0; count < ACCEPTS_PER_PASS; count++) {
        int socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (socket >= 0) {
            open_or_refuse(server, socket);
            continue;
        }
        /* Out of descriptors or memory, the listener would stay readable and spin the loop. */
        if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
            set_accepting(server, false);
            evtimer_add(server->accept_pause, &(struct timeval){.tv_usec = ACCEPT_PAUSE_US});
        }
        return;
    }
}

static void on_accept_pause_over(evutil_socket_t unused, short what, void *argument)
{
    const struct server *server = argument;

    (void)unused, (void)what;
    set_accepting(server, true);
}

void server_listen(struct server *server, size_t index, int listener)
{
    if (server->accepting[index])
        event_free(server->accepting[index]);
    server->accepting[index] =
        event_new(server->options.base, listener, EV_READ | EV_PERSIST, on_acceptable, server);
    set_accepting(server, !server->is_closing);
}

static void on_jobs_changed(void *server, const struct round *round)
{
    if (round->changes.count > 0 || round->groups.count > 0)
        deadlocks_note_change(((struct server *)server)->deadlocks);
    permits_answer(server, round);
    events_note_changes(server, round);
    wait_note_changes(server, round);
    inspect_note_changes(server, round);
    list_output_note_changes(server, round);
}

static void on_group_changed(void *server, const struct group_state *group, const char *what)
{
    events_note_group(server, group, what);
    if (group->removed || group->drain.life == LIFE_TERMINATED)
        lifecycle_answer_awaits(server, group);
    if (group->drain.life == LIFE_TERMINATED) {
        wait_recount(server);
        inspect_wake_followers(server, 0);
        list_output_note_changes(server, NULL);
    }
}

static void on_output_changed(void *server, int64_t job)
{
    inspect_wake_followers(server, job);
}

static void on_suspension_changed(void *server, const struct claim *claim)
{
    events_note_suspension(server, claim);
}

/* Clients must leave descriptors for runners, the store and output files. */
static int64_t connection_max(void)
{
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    int64_t files = limit.rlim_cur < INT32_MAX ? (int64_t)limit.rlim_cur : INT32_MAX;
    int64_t left = files - (files / 4 < 4096 ? files / 4 : 4096) - 24;
    return left > 1 ? left : 1;
}

struct server *server_new(const struct server_options *options)
{
    struct server *server = xalloc(sizeof(*server));

    *server = (struct server){
        .options = *options,
        .scheduler = options->scheduler,
        .observer = {on_jobs_changed, on_group_changed, on_output_changed, server,
                     on_suspension_changed},
        .names = options->names,
        .lookups = {options->base, options->background, .names = &server->names},
        .accept_pause = evtimer_new(options->base, on_accept_pause_over, server),
        .started_at_ms = clock_wall_ms(),
        .connection_max = connection_max(),
    };
    server->deadlocks = deadlocks_new(server);
    server->disk = disk_watch_new(server);
    scheduler_observe(server->scheduler, &server->observer);
    inputs_expect(server->scheduler);
    return server;
}

void server_close(struct server *server)
{
    server->is_closing = true;
    set_accepting(server, false);
    event_del(server->accept_pause);
}

void server_await_readers(struct server *server, event_callback_fn then, void *argument)
{
    if (server->batch_readers == 0) {
        then(-1, EV_TIMEOUT, argument);
        return;
    }
    server->readers_gone = evtimer_new(server->options.base, then, argument);
    evtimer_add(server->readers_gone, &(struct timeval){.tv_sec = READERS_PATIENCE_S});
    list_output_note_changes(server, NULL);
}

void server_answer_waiters(struct server *server)
{
    lifecycle_answer_awaits(server, NULL);
    CALLS_FOREACH(call, &server->waits)
        wait_fail_terminated(call, NULL);
    CALLS_FOREACH(call, &server->follows)
        wait_fail_terminated(call, NULL);
    CALLS_FOREACH(call, &server->output_lists)
        wait_fail_terminated(call, NULL);
}

void server_free(struct server *server)
{
    struct user *user = server ? server->users : NULL;

    if (!server)
        return;
    scheduler_observe(server->scheduler, NULL);
    for (struct connection *each = LIST_FIRST(&server->connections), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        request_loop_close(each);
    }
    inputs_release_all(server->scheduler);
    HASH_CLEAR(hh, server->users);
    for (struct user *next; user; user = next) {
        next = user->hh.next;
        free(user);
    }
    lookups_abandon(&server->lookups);
    user_names_forget(&server->names);
    known_env_free(&server->known_env);
    for (size_t i = 0; i < LISTENERS_MAX; i++)
        if (server->accepting[i])
            event_free(server->accepting[i]);
    deadlocks_free(server->deadlocks);
    disk_watch_free(server->disk);
    event_free(server->accept_pause);
    if (server->readers_gone)
        event_free(server->readers_gone);
    free(server);
}
