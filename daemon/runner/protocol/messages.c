#include "runner/protocol/messages.h"

#include <sys/socket.h>

#include "common/memory.h"
#include "model/short_output.h"

#define FRAME_BYTES_MAX (64 << 20)

/* A new field is a row with the next tag. What a peer does not send is zero. */

const struct field ticket_fields[] = {
    {1, FIELD_SIGNED, MEMBER(struct ticket, id)},
    {2, FIELD_SIGNED, MEMBER(struct ticket, attempt)},
    {3, FIELD_SIGNED, MEMBER(struct ticket, child)},
    {0},
};

static const struct field process_fields[] = {
    {1, FIELD_SIGNED, MEMBER(__typeof__(*((struct lingering_processes *)0)->list), pid)},
    {2, FIELD_TEXT, MEMBER(__typeof__(*((struct lingering_processes *)0)->list), name)},
    {0},
};

static const struct field lingering_fields[] = {
    {1, FIELD_LIST, MEMBER_LIST(struct lingering_processes, list, count), .table = process_fields},
    {0},
};

/* A journal sets space aside for the largest result, but not for any FIELD_BYTES. */
const struct field result_fields[] = {
    {1, FIELD_SIGNED, MEMBER(struct result, started_at_ms)},
    {2, FIELD_SIGNED, MEMBER(struct result, finished_at_ms)},
    {3, FIELD_SIGNED, MEMBER(struct result, cpu_ms)},
    {4, FIELD_SIGNED, MEMBER(struct result, peak_memory_kb)},
    {5, FIELD_SIGNED, MEMBER(struct result, output_bytes[STREAM_STDOUT])},
    {6, FIELD_SIGNED, MEMBER(struct result, output_bytes[STREAM_STDERR])},
    {7, FIELD_SIGNED, MEMBER(struct result, exit_code)},
    {8, FIELD_SIGNED, MEMBER(struct result, signal)},
    {9, FIELD_SIGNED, MEMBER(struct result, stop)},
    {10, FIELD_SIGNED, MEMBER(struct result, failed_step)},
    {11, FIELD_SIGNED, MEMBER(struct result, launch_error)},
    {12, FIELD_SIGNED, MEMBER(struct result, output_error)},
    {13, FIELD_TEXT, MEMBER(struct result, leftovers)},
    {14, FIELD_FLAG, MEMBER(struct result, lacked_input)},
    {15, FIELD_SIGNED, MEMBER(struct result, memory_kill)},
    {16, FIELD_FLAG, MEMBER(struct result, worker_lives)},
    {17, FIELD_SIGNED, MEMBER(struct result, worker_fault)},
    {18, FIELD_TEXT, MEMBER(struct result, worker_answer)},
    {20, FIELD_BYTES, MEMBER(struct result, short_output)},
    {21, FIELD_FLAG, MEMBER(struct result, has_no_files)},
    {0},
};

static const struct field context_fields[] = {
    {1, FIELD_UNSIGNED, MEMBER(struct context, uid)},
    {2, FIELD_UNSIGNED, MEMBER(struct context, gid)},
    {3, FIELD_UNSIGNED, MEMBER(struct context, umask)},
    {4, FIELD_BYTES, MEMBER(struct context, groups)},
    {5, FIELD_BYTES, MEMBER(struct context, cwd)},
    {6, FIELD_BYTES, MEMBER(struct context, env)},
    {7, FIELD_BYTES, MEMBER(struct context, limits)},
    {8, FIELD_SIGNED, MEMBER(struct context, nice)},
    {9, FIELD_SIGNED, MEMBER(struct context, input.file)},
    {10, FIELD_SIGNED, MEMBER(struct context, input.offset)},
    {11, FIELD_SIGNED, MEMBER(struct context, input.size)},
    {0},
};

static const struct field input_fields[] = {
    {1, FIELD_DESCRIPTOR, MEMBER(struct input_source, descriptor)},
    {2, FIELD_SIGNED, MEMBER(struct input_source, offset)},
    {3, FIELD_SIGNED, MEMBER(struct input_source, pipe_bytes)},
    {4, FIELD_FLAG, MEMBER(struct input_source, is_terminal)},
    {5, FIELD_FLAG, MEMBER(struct input_source, is_piped[STREAM_STDOUT])},
    {6, FIELD_FLAG, MEMBER(struct input_source, is_piped[STREAM_STDERR])},
    {0},
};

/* What a pointer here points to is a member of struct decoded_start. */
static const struct field launch_fields[] = {
    {1, FIELD_RECORD, MEMBER(struct launch, ticket), .table = ticket_fields},
    {2, FIELD_RECORD, MEMBER_POINTER(struct launch, context), .table = context_fields},
    {3, FIELD_BYTES, MEMBER_POINTER(struct launch, argv)},
    {4, FIELD_BYTES, MEMBER_POINTER(struct launch, extra_env)},
    {5, FIELD_BYTES, MEMBER_POINTER(struct launch, cpus)},
    {6, FIELD_SIGNED, MEMBER(struct launch, timeout_ms)},
    {7, FIELD_SIGNED, MEMBER(struct launch, kill_grace_ms)},
    {8, FIELD_SIGNED, MEMBER(struct launch, max_output_bytes)},
    {9, FIELD_SIGNED, MEMBER(struct launch, nice)},
    {10, FIELD_FLAG, MEMBER(struct launch, sets_nice)},
    {11, FIELD_FLAG, MEMBER(struct launch, discards_output)},
    {12, FIELD_SIGNED, MEMBER(struct launch, submitted_at_ms)},
    {13, FIELD_FLAG, MEMBER(struct launch, awaits_session)},
    {14, FIELD_FLAG, MEMBER(struct launch, takes_input)},
    {15, FIELD_RECORD, MEMBER(struct launch, input), .table = input_fields},
    {16, FIELD_SIGNED, MEMBER(struct launch, output_stamp)},
    {17, FIELD_SIGNED, MEMBER(struct launch, cores)},
    {18, FIELD_SIGNED, MEMBER(struct launch, memory_bytes)},
    {19, FIELD_SIGNED, MEMBER(struct launch, worker)},
    {20, FIELD_BYTES, MEMBER(struct launch, item)},
    {21, FIELD_FLAG, MEMBER(struct launch, ends_item_with_nul)},
    {0},
};

static const struct field start_fields[] = {
    {1, FIELD_RECORD, MEMBER(struct decoded_start, launch), .table = launch_fields},
    {2, FIELD_DESCRIPTOR, MEMBER(struct decoded_start, board)},
    {0},
};

static const struct field stop_fields[] = {
    {1, FIELD_RECORD, MEMBER(struct stop_order, ticket), .table = ticket_fields},
    {2, FIELD_SIGNED, MEMBER(struct stop_order, cause)},
    {0},
};

static const struct field order_fields[] = {
    {1, FIELD_RECORD, MEMBER(struct order_message, ticket), .table = ticket_fields},
    {2, FIELD_SIGNED, MEMBER(struct order_message, steering.kind)},
    {3, FIELD_SIGNED, MEMBER(struct order_message, steering.value)},
    {4, FIELD_SIGNED, MEMBER(struct order_message, serial)},
    {0},
};

static const struct field status_fields[] = {
    {1, FIELD_RECORD, MEMBER(struct status_message, ticket), .table = ticket_fields},
    {2, FIELD_SIGNED, MEMBER(struct status_message, status.pid)},
    {3, FIELD_FLAG, MEMBER(struct status_message, status.is_suspended)},
    {4, FIELD_SIGNED, MEMBER(struct status_message, status.suspended_ms)},
    {5, FIELD_SIGNED, MEMBER(struct status_message, serial)},
    {6, FIELD_SIGNED, MEMBER(struct status_message, outcome)},
    {7, FIELD_SIGNED, MEMBER(struct status_message, status.timeout_ms)},
    {8, FIELD_FLAG, MEMBER(struct status_message, status.has_unread_item)},
    {0},
};

static const struct field watch_fields[] = {
    {1, FIELD_SIGNED, MEMBER(union message_body, watched_bytes)},
    {0},
};

static const struct field hello_fields[] = {
    {1, FIELD_BYTES, MEMBER(union message_body, hello)},
    {0},
};

static const struct field error_fields[] = {
    {1, FIELD_SIGNED, MEMBER(union message_body, error)},
    {0},
};

static const struct field *fields_of(unsigned message)
{
    static const struct field none[] = {{0}};
    static const struct field *const tables[MESSAGE_COUNT] = {
        [MESSAGE_STOP] = stop_fields,         [MESSAGE_WATCH] = watch_fields,
        [MESSAGE_HELLO] = hello_fields,       [MESSAGE_ENDED] = result_fields,
        [MESSAGE_REFUSED] = error_fields,     [MESSAGE_LINGERS] = lingering_fields,
        [MESSAGE_OUTPUT_LOST] = error_fields, [MESSAGE_ORDER] = order_fields,
        [MESSAGE_STATUS] = status_fields,     [MESSAGE_WORKER_GONE] = error_fields,
    };

    return message < MESSAGE_COUNT && tables[message] ? tables[message] : none;
}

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

enum frame_status inbox_take(struct inbox *inbox, struct frame *frame)
{
    size_t available = inbox->bytes.size - inbox->taken;

    if (available < sizeof(frame->header))
        return FRAME_PARTIAL;
    memcpy(&frame->header, inbox->bytes.data + inbox->taken, sizeof(frame->header));
    if (frame->header.size > FRAME_BYTES_MAX)
        return FRAME_INVALID;
    if (available - sizeof(frame->header) < frame->header.size)
        return FRAME_PARTIAL;
    frame->body = inbox->bytes.data + inbox->taken + sizeof(frame->header);
    inbox->taken += sizeof(frame->header) + frame->header.size;
    return FRAME_READY;
}

static void write_frame(struct bytes *output, enum message message, const struct field *table,
                        const void *body, struct descriptors *along)
{
    struct frame_header header = {.version = RUNNER_PROTOCOL, .message = message};
    size_t start = output->size;

    bytes_extend(output, sizeof(header));
    fields_write(table, body, output, along);
    header.size = (uint32_t)(output->size - start - sizeof(header));
    memcpy(output->data + start, &header, sizeof(header));
}

static bool read_frame(const struct frame *frame, const struct field *table, void *body,
                       const struct descriptors *along)
{
    return frame->header.version == RUNNER_PROTOCOL &&
           fields_read(table, body, frame->body, frame->header.size, along);
}

void frame_encode(struct bytes *output, enum message message, const void *body)
{
    write_frame(output, message, fields_of(message), body, NULL);
}

bool frame_decode(const struct frame *frame, union message_body *body)
{
    memset(body, 0, sizeof(*body));
    return read_frame(frame, fields_of(frame->header.message), body, NULL) &&
           (frame->header.message != MESSAGE_ENDED || result_is_valid(&body->result));
}

void start_encode(struct bytes *output, const struct launch *launch, int board,
                  struct descriptors *along)
{
    const struct decoded_start start = {.launch = *launch, .board = board};

    write_frame(output, MESSAGE_START, start_fields, &start, along);
}

static bool is_string_list(const struct bytes *list)
{
    return list->size == 0 || list->data[list->size - 1] == '\0';
}

/* A terminator within it would make two items of it. */
static bool is_one_item(const struct launch *launch)
{
    return launch->item.size == 0 ||
           !memchr(launch->item.data, launch->ends_item_with_nul ? '\0' : '\n', launch->item.size);
}

static bool launch_is_valid(const struct launch *launch)
{
    const struct context *context = launch->context;

    return launch->argv->size > 0 && is_string_list(launch->argv) &&
           is_string_list(launch->extra_env) && is_string_list(&context->env) &&
           context->groups.size % sizeof(gid_t) == 0 && launch->timeout_ms >= 0 &&
           launch->kill_grace_ms >= 0 && launch->max_output_bytes >= 0 &&
           launch->memory_bytes >= 0 && is_one_item(launch);
}

bool start_decode(const struct frame *frame, const struct descriptors *along,
                  struct decoded_start *start)
{
    *start = (struct decoded_start){
        .launch = {.context = &start->context,
                   .argv = &start->argv,
                   .extra_env = &start->extra_env,
                   .cpus = &start->cpus},
        .context.cwd.data = "",
    };
    return read_frame(frame, start_fields, start, along) && launch_is_valid(&start->launch);
}

static bool within(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

bool result_is_valid(const struct result *result)
{
    return within(result->exit_code, -1, 255) && within(result->signal, 0, 127) &&
           within(result->stop, STOP_NONE, STOP_REQUEUE) &&
           within(result->failed_step, LAUNCH_OK, LAUNCH_TERMINAL) && result->launch_error >= 0 &&
           within(result->worker_fault, WORKER_SOUND, WORKER_FAULTS - 1) &&
           result->output_error >= 0 && result->cpu_ms >= 0 && result->peak_memory_kb >= 0 &&
           result->memory_kill >= MEMORY_SHORTAGE && result->output_bytes[STREAM_STDOUT] >= 0 &&
           result->output_bytes[STREAM_STDERR] >= 0 &&
           (result->short_output.size == 0 ||
            short_output_matches(&result->short_output, result->output_bytes));
}
