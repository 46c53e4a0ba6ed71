#include "runner/program/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/memory.h"
#include "runner/protocol/messages.h"

#define BLOCK_BYTES (128 << 10)
/* A pipe that has carried this much is widened to it. */
#define WIDE_PIPE_BYTES (512 << 10)

bool output_open(struct output *output, const struct launch *launch, struct result *result)
{
    const struct output_stream closed = {.pipe = -1, .writer = -1};
    const struct output_key key = {launch->ticket.id, launch->output_stamp, launch->ticket.attempt};

    *output = (struct output){
        .streams = {closed, closed},
        .result = result,
        .discards = launch->discards_output,
    };
    output_writer_open(&output->files, RUNNER_FD_STATE, key, launch->max_output_bytes);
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

int64_t output_kept_ends(const struct output *output)
{
    return kept_stream_end(&output->files.streams[STREAM_STDOUT].kept) +
           kept_stream_end(&output->files.streams[STREAM_STDERR].kept);
}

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
    if (!output->discards) {
        output_writer_add(&output->files, stream, block, count);
        output->result->output_bytes[stream] += count;
        output->result->output_error = output->files.error;
    }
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
    }
    output_writer_close(&output->files);
}
