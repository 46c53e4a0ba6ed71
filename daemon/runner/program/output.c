#include "runner/program/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "model/job.h"
#include "model/short_output.h"
#include "model/space.h"
#include "runner/protocol/messages.h"

#define BLOCK_BYTES (128 << 10)
/* Files cost little beside an attempt that lasts this long. */
#define QUICK_MS 3
/* A pipe that has carried this much is widened to it. */
#define WIDE_PIPE_BYTES (512 << 10)

void output_begin(struct output *output, const struct launch *launch, struct result *result)
{
    const struct output_key key = {launch->ticket.id, launch->output_stamp, launch->ticket.attempt};

    output->result = result;
    output->quick_until_ms = clock_steady_ms() + QUICK_MS;
    output->write_at_ms = NEVER;
    output->writes_files = false;
    output->is_short = true;
    output->discards = launch->discards_output;
    output_writer_open(&output->files, RUNNER_FD_STATE, key, launch->max_output_bytes);
}

bool output_open(struct output *output, const struct launch *launch, struct result *result)
{
    const struct output_stream closed = {.pipe = -1, .writer = -1};

    *output = (struct output){.streams = {closed, closed}};
    output_begin(output, launch, result);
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

static void write_chunk(struct output *output, struct output_chunk chunk)
{
    output_writer_add(&output->files, chunk.stream, chunk.data, (int64_t)chunk.size);
    output->result->output_error = output->files.error;
}

static void begin_writing(struct output *output)
{
    for (struct output_chunk chunk = {0};
         !output->writes_files && short_output_next(&output->result->short_output, &chunk);)
        write_chunk(output, chunk);
    output->writes_files = true;
    output->write_at_ms = NEVER;
}

static void keep_only_files(struct output *output)
{
    begin_writing(output);
    output->is_short = false;
    bytes_free(&output->result->short_output);
}

void output_advance(struct output *output, int64_t now_ms)
{
    if (now_ms >= output->write_at_ms)
        begin_writing(output);
}

static int64_t total_bytes(const struct output *output)
{
    return output->result->output_bytes[STREAM_STDOUT] +
           output->result->output_bytes[STREAM_STDERR];
}

static void keep(struct output *output, struct output_chunk chunk)
{
    output->result->output_bytes[chunk.stream] += (int64_t)chunk.size;
    if (output->is_short && (total_bytes(output) > output->files.job_limit ||
                             !short_output_add(&output->result->short_output, chunk)))
        keep_only_files(output);
    if (output->writes_files)
        write_chunk(output, chunk);
    else
        output->write_at_ms = output->quick_until_ms;
}

/* Attempts share max_log_size, and one can only count and drop what the others have in files. */
static bool shares_limit(const struct output *output)
{
    return output->files.job_limit < INT64_MAX &&
           (output->files.key.attempt > 1 || result_state(output->result) != JOB_SUCCEEDED);
}

/* Else it could fill the disk through the database, and so stop every user's jobs. */
static bool lacks_space(const struct output *output)
{
    return output->is_short && total_bytes(output) > ALWAYS_KEPT_OUTPUT_BYTES &&
           space_for_small_output(space_measure(output->files.state)) <= 0;
}

/* Short output is whole, even if its files could not be written. */
void output_end(struct output *output)
{
    if (!output->result)
        return;
    if (shares_limit(output) || lacks_space(output))
        keep_only_files(output);
    if (output->is_short)
        output->result->output_error = 0;
    output->result->has_no_files = !output->writes_files || total_bytes(output) == 0;
    output_writer_close(&output->files);
    output->result = NULL;
    output->discards = true;
    output->write_at_ms = NEVER;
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
    if (!output->discards && !(output->is_stray && output->is_stray(output->stray_argument)))
        keep(output, (struct output_chunk){stream, clock_wall_ms(), block, (size_t)count});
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

void output_drain(struct output *output)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        drain(output, stream);
}

void output_close(struct output *output)
{
    output_release_writers(output);
    output_drain(output);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        cleanup_close(&output->streams[stream].pipe);
    output_end(output);
}
