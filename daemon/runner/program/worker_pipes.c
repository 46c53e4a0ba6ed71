#include "runner/program/worker_pipes.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A worker that never stops writing must not keep the runner from its other duties. */
#define MOST_READS 4

enum source {
    SOURCE_ITEM,
    SOURCE_ANSWERS,
    SOURCE_OUTPUT,
};

#define MOST_EVENTS (SOURCE_OUTPUT + STREAM_COUNT)

static bool watch(const struct worker_pipes *pipes, int pipe, uint32_t events, enum source source)
{
    return epoll_ctl(pipes->order, EPOLL_CTL_ADD, pipe,
                     &(struct epoll_event){.events = events, .data.u32 = source}) == 0;
}

static bool open_pipe(int *reader, int *writer)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return false;
    *reader = ends[0];
    *writer = ends[1];
    return true;
}

/* The runner's reader is opened anew, as a copy would share O_NONBLOCK with the worker's. */
static bool open_item_pipe(struct worker_pipes *pipes, int *input)
{
    if (!open_pipe(input, &pipes->item_writer))
        return false;
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", *input);
    pipes->item_reader = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return pipes->item_reader >= 0 && fcntl(pipes->item_writer, F_SETFL, O_NONBLOCK) == 0 &&
           fcntl(pipes->item_writer, F_SETPIPE_SZ, 1) >= 0;
}

/* The wait discards the event that says that the new pipe is empty. */
bool worker_pipes_open(struct worker_pipes *pipes, int *input, int *answers)
{
    *pipes = (struct worker_pipes){.item_writer = -1, .item_reader = -1, .answer_reader = -1};
    pipes->order = epoll_create1(EPOLL_CLOEXEC);
    return pipes->order >= 0 && open_item_pipe(pipes, input) &&
           open_pipe(&pipes->answer_reader, answers) &&
           fcntl(pipes->answer_reader, F_SETFL, O_NONBLOCK) == 0 &&
           watch(pipes, pipes->item_writer, EPOLLOUT | EPOLLET, SOURCE_ITEM) &&
           watch(pipes, pipes->answer_reader, EPOLLIN, SOURCE_ANSWERS) &&
           epoll_wait(pipes->order, &(struct epoll_event){0}, 1, 0) >= 0;
}

bool worker_pipes_watch(struct worker_pipes *pipes, const struct output *output)
{
    return watch(pipes, output->streams[STREAM_STDOUT].pipe, EPOLLIN, SOURCE_OUTPUT) &&
           watch(pipes, output->streams[STREAM_STDERR].pipe, EPOLLIN, SOURCE_OUTPUT);
}

void worker_pipes_close(struct worker_pipes *pipes)
{
    cleanup_close(&pipes->order);
    cleanup_close(&pipes->item_writer);
    cleanup_close(&pipes->item_reader);
    cleanup_close(&pipes->answer_reader);
    bytes_free(&pipes->item);
}

static bool is_written(const struct worker_pipes *pipes)
{
    return pipes->written == pipes->item.size;
}

static void close_input_if_due(struct worker_pipes *pipes)
{
    if (pipes->ends_input && is_written(pipes))
        cleanup_close(&pipes->item_writer);
}

void worker_pipes_end_input(struct worker_pipes *pipes)
{
    pipes->ends_input = true;
    close_input_if_due(pipes);
}

static void write_more(struct worker_pipes *pipes)
{
    ssize_t count = write(pipes->item_writer, pipes->item.data + pipes->written,
                          pipes->item.size - pipes->written);

    pipes->written += count > 0 ? (size_t)count : 0;
    close_input_if_due(pipes);
}

void worker_pipes_clear(struct worker_pipes *pipes)
{
    bytes_clear(&pipes->item);
    pipes->written = 0;
    pipes->was_read = pipes->awaits_read = pipes->has_early_answer = false;
    pipes->answers = (struct answers){0};
}

void worker_pipes_give(struct worker_pipes *pipes, const struct launch *launch)
{
    bytes_add(&pipes->item, launch->item.data, launch->item.size);
    bytes_add(&pipes->item, launch->ends_item_with_nul ? "" : "\n", 1);
    write_more(pipes);
}

void worker_pipes_poll(const struct worker_pipes *pipes, struct pollfd watched[WORKER_POLL_COUNT])
{
    bool awaits_room = !is_written(pipes) || (pipes->awaits_read && !pipes->was_read);

    watched[WORKER_POLL_ANSWERS] = (struct pollfd){.fd = pipes->answer_reader, .events = POLLIN};
    watched[WORKER_POLL_ITEM] =
        (struct pollfd){.fd = awaits_room ? pipes->item_writer : -1, .events = POLLOUT};
}

static void read_answers(struct worker_pipes *pipes)
{
    char block[256];
    ssize_t count = read(pipes->answer_reader, block, sizeof(block));

    if (count == 0)
        cleanup_close(&pipes->answer_reader);
    if (count <= 0)
        return;
    pipes->has_early_answer |= !pipes->was_read;
    answers_add(&pipes->answers, block, (size_t)count);
}

/* Gives a bit for each source that had an event. */
static unsigned take_events(struct worker_pipes *pipes)
{
    struct epoll_event events[MOST_EVENTS];
    int count = epoll_wait(pipes->order, events, MOST_EVENTS, 0);
    unsigned sources = 0;

    for (int i = 0; i < count; i++) {
        sources |= 1U << events[i].data.u32;
        if (events[i].data.u32 == SOURCE_ANSWERS)
            read_answers(pipes);
        else if (events[i].data.u32 == SOURCE_ITEM && is_written(pipes))
            pipes->was_read = true;
        else if (events[i].data.u32 == SOURCE_ITEM)
            write_more(pipes);
    }
    return sources;
}

/* The pass that finds no answer also takes their pipe off the list, where it would come before the
 * reading of the next item. */
bool worker_pipes_look(struct worker_pipes *pipes)
{
    unsigned sources = take_events(pipes);

    for (int pass = 0; sources & 1U << SOURCE_ANSWERS && pass < MOST_READS; pass++)
        sources = take_events(pipes);
    return sources & 1U << SOURCE_OUTPUT;
}

static size_t count_unread(const struct worker_pipes *pipes)
{
    int count = 0;

    ioctl(pipes->item_reader, FIONREAD, &count);
    return (size_t)count;
}

bool worker_pipes_is_untouched(const struct worker_pipes *pipes)
{
    return !pipes->was_read && count_unread(pipes) == pipes->written;
}

bool worker_pipes_is_unread(const struct worker_pipes *pipes)
{
    return !is_written(pipes) || count_unread(pipes) > 0;
}

bool worker_pipes_await_read(struct worker_pipes *pipes)
{
    pipes->awaits_read = worker_pipes_is_unread(pipes);
    return pipes->awaits_read;
}

/* What the worker has left of an item that it began to read is written again. */
bool worker_pipes_take_back(struct worker_pipes *pipes)
{
    AUTO_FREE char *block = xalloc(pipes->written + 1);
    ssize_t count = read(pipes->item_reader, block, pipes->written);

    if (count <= 0)
        return false;
    pipes->written -= (size_t)count;
    if (pipes->written > 0) {
        write_more(pipes);
        return false;
    }
    bytes_clear(&pipes->item);
    return true;
}
