#include "runner/program/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "core/output_path.h"
#include "core/space.h"
#include "runner/protocol.h"

#define BLOCK_BYTES (128 << 10)
/* A pipe that has carried this much is widened to it. */
#define WIDE_PIPE_BYTES (512 << 10)
#define LEAST_STEP_BYTES (16 << 10)
#define MOST_STEP_BYTES (2 << 20)

bool output_open(struct output *output, const struct launch *launch, struct result *result)
{
    const struct output_stream closed = {.pipe = -1, .writer = -1, .file = -1};

    *output = (struct output){
        .streams = {closed, closed},
        .ticket = launch->ticket,
        .result = result,
        .limit = launch->max_output_bytes ? launch->max_output_bytes : INT64_MAX,
        .discards = launch->discards_output,
    };
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        int ends[2];

        if (pipe2(ends, O_CLOEXEC) < 0)
            return false;
        output->streams[stream].pipe = ends[0];
        output->streams[stream].writer = ends[1];
    }
    return true;
}

void output_release_writers(struct output *output)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        cleanup_close(&output->streams[stream].writer);
}

int64_t output_kept(const struct output *output)
{
    return output->result->output_bytes[STREAM_STDOUT] +
           output->result->output_bytes[STREAM_STDERR];
}

/* Other runners write too, so each takes only a part of the spare space before it looks again. */
static int64_t measure_room(const struct output *output)
{
    struct space space = space_measure(RUNNER_FD_STATE);
    int64_t spare = space_for_big_output(space);
    int64_t step = MIN(MAX(spare / 32, LEAST_STEP_BYTES), MOST_STEP_BYTES);
    int64_t small = space_allows_starts(space) ? SMALL_OUTPUT_BYTES - output_kept(output) : 0;

    return MAX(small, MIN(spare, step));
}

/* Pruning removes folders that are empty, so one may go again just after it was made. */
static int create_file(struct ticket ticket, enum stream stream)
{
    struct output_path path = output_path(ticket.id, ticket.attempt, stream);

    for (int tries = 3;; tries--) {
        int file = openat(RUNNER_FD_STATE, path.text,
                          O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

        if (file >= 0 || errno != ENOENT || tries == 0)
            return file;
        if ((mkdirat(RUNNER_FD_STATE, OUTPUT_FOLDER, 0700) < 0 && errno != EEXIST) ||
            (mkdirat(RUNNER_FD_STATE, output_folder(ticket.id).text, 0700) < 0 && errno != EEXIST))
            return -1;
    }
}

/* Gives the errno of why not all was kept, or 0. */
static int keep(struct output *output, enum stream stream, const char *data, int64_t size)
{
    int *file = &output->streams[stream].file;

    while (size > 0) {
        int64_t allowed = output->limit - output_kept(output);

        if (allowed == 0)
            return EFBIG;
        if ((output->room == 0 || *file < 0) && (output->room = measure_room(output)) <= 0)
            return ENOSPC;
        if (*file < 0 && (*file = create_file(output->ticket, stream)) < 0)
            return errno;
        ssize_t count = write(*file, data, (size_t)MIN(size, MIN(allowed, output->room)));
        if (count < 0)
            return errno;
        output->result->output_bytes[stream] += count;
        output->room -= count;
        data += count;
        size -= count;
    }
    return 0;
}

/* After a loss nothing more is kept, so that the files are true beginnings without gaps. */
static ssize_t move_block(struct output *output, enum stream stream)
{
    static char block[BLOCK_BYTES];
    struct output_stream *source = &output->streams[stream];

    /* The job can open the pipe for reading and take what poll saw. */
    if (source->moved == 0)
        fcntl(source->pipe, F_SETFL, O_NONBLOCK);
    ssize_t count = read(source->pipe, block, sizeof(block));
    if (count <= 0)
        return count;
    if (source->moved < WIDE_PIPE_BYTES && source->moved + count >= WIDE_PIPE_BYTES)
        fcntl(source->pipe, F_SETPIPE_SZ, WIDE_PIPE_BYTES);
    source->moved += count;
    if (!output->discards && !output->result->output_error)
        output->result->output_error = keep(output, stream, block, count);
    return count;
}

void output_pump(struct output *output, enum stream stream, short events)
{
    if (events & POLLIN)
        move_block(output, stream);
    else if (events)
        cleanup_close(&output->streams[stream].pipe);
}

bool output_is_held(struct output *output)
{
    struct pollfd pipes[STREAM_COUNT];
    bool is_held = false;

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        pipes[stream] = (struct pollfd){.fd = output->streams[stream].pipe, .events = POLLIN};
    poll(pipes, STREAM_COUNT, 0);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        if (pipes[stream].revents == POLLHUP)
            cleanup_close(&output->streams[stream].pipe);
        is_held |= pipes[stream].fd >= 0 && !(pipes[stream].revents & POLLHUP);
    }
    return is_held;
}

/* No more than is there now, since a process outside the job may write for ever. */
static void drain(struct output *output, enum stream stream)
{
    int pipe = output->streams[stream].pipe, waiting;

    if (pipe < 0 || ioctl(pipe, FIONREAD, &waiting) < 0)
        return;
    for (ssize_t count; waiting > 0 && (count = move_block(output, stream)) > 0;)
        waiting -= (int)count;
}

void output_close(struct output *output)
{
    output_release_writers(output);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        drain(output, stream);
        cleanup_close(&output->streams[stream].pipe);
        cleanup_close(&output->streams[stream].file);
    }
}
