#include "runner/protocol.h"

#include <sys/socket.h>

#include "common/memory.h"
#include "runner/book.h"

#define LAUNCH_BYTES_MAX (64 << 20)

enum launch_part {
    PART_GROUPS,
    PART_CPUS,
    PART_CWD,
    PART_ENV,
    PART_EXTRA_ENV,
    PART_ARGV,
    PART_COUNT,
};

/* The parts follow, each with a NUL that its size leaves out. */
struct launch_header {
    struct ticket ticket;
    int64_t timeout_ms, kill_grace_ms, max_output_bytes;
    uint32_t uid, gid, umask;
    int32_t nice;
    uint32_t sets_nice, discards_output;
    uint32_t sizes[PART_COUNT];
};

static const uint32_t body_sizes[MESSAGE_COUNT] = {
    [MESSAGE_STOP] = sizeof(struct stop_order), [MESSAGE_WATCH] = sizeof(int64_t),
    [MESSAGE_HELLO] = sizeof(struct book),      [MESSAGE_ENDED] = sizeof(struct result),
    [MESSAGE_REFUSED] = sizeof(int32_t),        [MESSAGE_LINGERS] = sizeof(struct holders),
};

ssize_t inbox_fill(struct inbox *inbox, int socket, size_t most, struct descriptors *along)
{
    struct bytes *bytes = &inbox->bytes;

    if (inbox->taken > 0) {
        bytes->size -= inbox->taken;
        memmove(bytes->data, bytes->data + inbox->taken, bytes->size);
        inbox->taken = 0;
    }
    ssize_t count = socket_receive(socket, bytes_extend(bytes, most), most, MSG_DONTWAIT, along);
    bytes->size -= count > 0 ? most - (size_t)count : most;
    return count;
}

static bool header_is_valid(const struct frame_header *header)
{
    if (header->message == MESSAGE_START)
        return header->size <= LAUNCH_BYTES_MAX;
    return header->message < MESSAGE_COUNT && header->size == body_sizes[header->message];
}

enum frame_status inbox_take(struct inbox *inbox, struct frame *frame)
{
    size_t available = inbox->bytes.size - inbox->taken;

    if (available < sizeof(frame->header))
        return FRAME_PARTIAL;
    memcpy(&frame->header, inbox->bytes.data + inbox->taken, sizeof(frame->header));
    if (frame->header.version != RUNNER_PROTOCOL)
        return FRAME_OTHER_VERSION;
    if (!header_is_valid(&frame->header))
        return FRAME_INVALID;
    if (available - sizeof(frame->header) < frame->header.size)
        return FRAME_PARTIAL;
    frame->body = inbox->bytes.data + inbox->taken + sizeof(frame->header);
    inbox->taken += sizeof(frame->header) + frame->header.size;
    return FRAME_READY;
}

static void add_header(struct bytes *output, enum message message, uint32_t size)
{
    struct frame_header header = {.size = size, .version = RUNNER_PROTOCOL, .message = message};

    bytes_add(output, &header, sizeof(header));
}

void frame_encode(struct bytes *output, enum message message, const void *body)
{
    add_header(output, message, body_sizes[message]);
    bytes_add(output, body, body_sizes[message]);
}

static struct bytes part_of(const struct launch *launch, enum launch_part part)
{
    const struct context *context = launch->context;
    const struct bytes *parts[PART_COUNT] = {
        [PART_GROUPS] = &context->groups,     [PART_CPUS] = launch->cpus,
        [PART_CWD] = &context->cwd,           [PART_ENV] = &context->env,
        [PART_EXTRA_ENV] = launch->extra_env, [PART_ARGV] = launch->argv,
    };

    return parts[part] ? *parts[part] : (struct bytes){0};
}

size_t launch_size(const struct launch *launch)
{
    size_t size = sizeof(struct frame_header) + sizeof(struct launch_header);

    for (enum launch_part part = 0; part < PART_COUNT; part++)
        size += part_of(launch, part).size + 1;
    return size;
}

void launch_encode(struct bytes *output, const struct launch *launch)
{
    const struct context *context = launch->context;
    struct launch_header header = {
        .ticket = launch->ticket,
        .timeout_ms = launch->timeout_ms,
        .kill_grace_ms = launch->kill_grace_ms,
        .max_output_bytes = launch->max_output_bytes,
        .uid = context->uid,
        .gid = context->gid,
        .umask = context->umask,
        .nice = launch->nice,
        .sets_nice = launch->sets_nice,
        .discards_output = launch->discards_output,
    };

    for (enum launch_part part = 0; part < PART_COUNT; part++)
        header.sizes[part] = (uint32_t)part_of(launch, part).size;
    add_header(output, MESSAGE_START,
               (uint32_t)(launch_size(launch) - sizeof(struct frame_header)));
    bytes_add(output, &header, sizeof(header));
    for (enum launch_part part = 0; part < PART_COUNT; part++) {
        bytes_add(output, part_of(launch, part).data, header.sizes[part]);
        bytes_add(output, "", 1);
    }
}

static bool split_parts(const struct frame *frame, const struct launch_header *header,
                        struct bytes parts[PART_COUNT])
{
    size_t offset = sizeof(*header);

    for (size_t part = 0; part < PART_COUNT; part++) {
        size_t size = header->sizes[part];

        if (size >= frame->header.size - offset || frame->body[offset + size] != '\0')
            return false;
        parts[part] = (struct bytes){.data = (char *)frame->body + offset, .size = size};
        offset += size + 1;
    }
    return offset == frame->header.size;
}

static bool is_string_list(const struct bytes *list)
{
    return list->size == 0 || list->data[list->size - 1] == '\0';
}

static bool launch_is_valid(const struct launch *launch)
{
    const struct context *context = launch->context;

    return launch->argv->size > 0 && is_string_list(launch->argv) &&
           is_string_list(launch->extra_env) && is_string_list(&context->env) &&
           context->groups.size % sizeof(gid_t) == 0 && launch->timeout_ms >= 0 &&
           launch->kill_grace_ms >= 0 && launch->max_output_bytes >= 0;
}

bool launch_decode(const struct frame *frame, struct decoded_launch *decoded)
{
    struct launch_header header;
    struct bytes parts[PART_COUNT];

    if (frame->header.size < sizeof(header))
        return false;
    memcpy(&header, frame->body, sizeof(header));
    if (!split_parts(frame, &header, parts))
        return false;
    *decoded = (struct decoded_launch){
        .launch = {.ticket = header.ticket,
                   .context = &decoded->context,
                   .argv = &decoded->argv,
                   .extra_env = &decoded->extra_env,
                   .cpus = &decoded->cpus,
                   .timeout_ms = header.timeout_ms,
                   .kill_grace_ms = header.kill_grace_ms,
                   .max_output_bytes = header.max_output_bytes,
                   .nice = header.nice,
                   .sets_nice = header.sets_nice,
                   .discards_output = header.discards_output},
        .context = {.uid = header.uid,
                    .gid = header.gid,
                    .umask = header.umask,
                    .groups = parts[PART_GROUPS],
                    .cwd = parts[PART_CWD],
                    .env = parts[PART_ENV]},
        .argv = parts[PART_ARGV],
        .extra_env = parts[PART_EXTRA_ENV],
        .cpus = parts[PART_CPUS],
    };
    return launch_is_valid(&decoded->launch);
}

bool holders_decode(const struct frame *frame, struct holders *holders)
{
    memcpy(holders, frame->body, sizeof(*holders));
    for (size_t i = 0; i < HOLDERS_MAX; i++)
        if (!memchr(holders->list[i].name, '\0', sizeof(holders->list[i].name)))
            return false;
    return holders->count >= 0 && holders->count <= HOLDERS_MAX;
}

static bool within(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

bool result_is_valid(const struct result *result)
{
    return within(result->exit_code, -1, 255) && within(result->signal, 0, 127) &&
           within(result->stop, STOP_NONE, STOP_UNKNOWN) &&
           within(result->failed_step, LAUNCH_OK, LAUNCH_EXEC) && result->launch_error >= 0 &&
           result->output_error >= 0 && result->cpu_ms >= 0 && result->peak_memory_kb >= 0 &&
           result->output_bytes[STREAM_STDOUT] >= 0 && result->output_bytes[STREAM_STDERR] >= 0;
}
