#include "upgrade/runner1.h"

#include "common/hash.h"

#define LINGERING_1 8
#define ENTRIES_1 128

struct ticket1 {
    int64_t id;
    int32_t attempt, child;
};

struct stop_order1 {
    struct ticket1 ticket;
    int64_t cause;
};

struct result1 {
    int64_t started_at_ms, finished_at_ms, cpu_ms, peak_memory_kb, stdout_bytes, stderr_bytes;
    int32_t exit_code, signal, stop, failed_step, launch_error, output_error;
};

struct lingering1 {
    int32_t count;
    struct {
        int32_t pid;
        char name[16];
    } list[LINGERING_1];
};

struct journal1 {
    uint32_t magic, version;
    uint64_t checksum; /* of what follows */
    uint64_t start_ticks;
    int32_t pid;
    uint32_t state;
    char boot_id[40];
    uint64_t attempts; /* ever started; the entries are a ring */
    struct {
        struct ticket1 ticket;
        struct result1 result;
    } entries[ENTRIES_1];
};

_Static_assert(sizeof(struct journal1) == 11344 && sizeof(struct lingering1) == 164, "as released");
_Static_assert(ENTRIES_1 <= RUNNER_MEMORY && LINGERING_1 <= LINGERING_MAX, "all of it must fit");

static void add_frame(struct bytes *output, enum message message, const void *body, uint32_t size)
{
    const struct frame_header header = {size, RUNNER_PROTOCOL_1, message};

    bytes_add(output, &header, sizeof(header));
    bytes_add(output, body, size);
}

static void add_stop(struct bytes *output, const struct stop_order *order)
{
    const struct stop_order1 old = {{order->ticket.id, order->ticket.attempt, order->ticket.child},
                                    order->cause};

    add_frame(output, MESSAGE_STOP, &old, sizeof(old));
}

void runner1_encode(struct bytes *output, enum message message, const void *body)
{
    if (message == MESSAGE_STOP)
        add_stop(output, body);
    else if (message == MESSAGE_WATCH)
        add_frame(output, message, body, sizeof(int64_t));
    else if (message == MESSAGE_CLOSE)
        add_frame(output, message, NULL, 0);
}

static struct result convert_result(const struct result1 *old)
{
    return (struct result){
        .started_at_ms = old->started_at_ms,
        .finished_at_ms = old->finished_at_ms,
        .cpu_ms = old->cpu_ms,
        .peak_memory_kb = old->peak_memory_kb,
        .output_bytes = {old->stdout_bytes, old->stderr_bytes},
        .exit_code = old->exit_code,
        .signal = old->signal,
        .stop = old->stop,
        .failed_step = old->failed_step,
        .launch_error = old->launch_error,
        .output_error = old->output_error,
    };
}

static bool copy_body(const struct frame *frame, void *body, size_t size)
{
    if (frame->header.size != size)
        return false;
    memcpy(body, frame->body, size);
    return true;
}

static bool decode_result(const struct frame *frame, struct result *result)
{
    struct result1 old;

    if (!copy_body(frame, &old, sizeof(old)))
        return false;
    *result = convert_result(&old);
    return result_is_valid(result);
}

static bool decode_lingering(const struct frame *frame, struct lingering_processes *lingering)
{
    struct lingering1 old;

    if (!copy_body(frame, &old, sizeof(old)) || old.count < 0 || old.count > LINGERING_1)
        return false;
    for (; lingering->count < old.count; lingering->count++) {
        lingering->list[lingering->count].pid = old.list[lingering->count].pid;
        memcpy(lingering->list[lingering->count].name, old.list[lingering->count].name,
               sizeof(old.list[0].name) - 1);
    }
    return true;
}

bool runner1_decode(const struct frame *frame, union message_body *body)
{
    memset(body, 0, sizeof(*body));
    if (frame->header.version != RUNNER_PROTOCOL_1)
        return false;
    switch (frame->header.message) {
    case MESSAGE_HELLO:
        body->hello = (struct bytes){.data = (char *)frame->body, .size = frame->header.size};
        return true;
    case MESSAGE_ENDED:
        return decode_result(frame, &body->result);
    case MESSAGE_REFUSED:
        return copy_body(frame, &body->error, sizeof(body->error));
    case MESSAGE_LINGERS:
        return decode_lingering(frame, &body->lingering);
    default:
        return frame->header.message == MESSAGE_OUTPUT_GREW;
    }
}

static void convert_entries(const struct journal1 *old, struct journal *journal)
{
    journal->count = old->attempts < ENTRIES_1 ? (int32_t)old->attempts : ENTRIES_1;
    journal->latest = old->attempts ? (int32_t)((old->attempts - 1) % ENTRIES_1) : 0;
    for (int32_t i = 0; i < journal->count; i++) {
        const struct ticket1 *ticket = &old->entries[i].ticket;

        journal->entries[i].ticket =
            (struct ticket){.id = ticket->id, .attempt = ticket->attempt, .child = ticket->child};
        journal->entries[i].result = convert_result(&old->entries[i].result);
    }
}

bool runner1_decode_journal(const void *data, size_t size, struct journal *journal)
{
    const size_t skipped = offsetof(struct journal1, start_ticks);
    struct journal1 old;

    if (size != sizeof(old))
        return false;
    memcpy(&old, data, size);
    journal->state = old.state;
    journal->start_ticks = old.start_ticks;
    journal->pid = old.pid;
    memcpy(journal->boot_id, old.boot_id, BOOT_ID_SIZE - 1);
    convert_entries(&old, journal);
    return old.checksum == hash_bytes((const char *)data + skipped, size - skipped);
}
