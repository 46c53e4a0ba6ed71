#include "upgrade/runner1.h"

#include "common/hash.h"

#define HOLDERS_1 8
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

struct holders1 {
    int32_t count;
    struct {
        int32_t pid;
        char name[16];
    } list[HOLDERS_1];
};

struct book1 {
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

_Static_assert(sizeof(struct book1) == 11344 && sizeof(struct holders1) == 164, "as released");
_Static_assert(ENTRIES_1 <= RUNNER_MEMORY && HOLDERS_1 <= HOLDERS_MAX, "all of it must fit");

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

static bool decode_holders(const struct frame *frame, struct holders *holders)
{
    struct holders1 old;

    if (!copy_body(frame, &old, sizeof(old)) || old.count < 0 || old.count > HOLDERS_1)
        return false;
    for (; holders->count < old.count; holders->count++) {
        holders->list[holders->count].pid = old.list[holders->count].pid;
        memcpy(holders->list[holders->count].name, old.list[holders->count].name,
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
        return copy_body(frame, &body->refusal, sizeof(body->refusal));
    case MESSAGE_LINGERS:
        return decode_holders(frame, &body->holders);
    default:
        return frame->header.message == MESSAGE_OUTPUT_GREW;
    }
}

static void convert_entries(const struct book1 *old, struct book *book)
{
    book->count = old->attempts < ENTRIES_1 ? (int32_t)old->attempts : ENTRIES_1;
    book->latest = old->attempts ? (int32_t)((old->attempts - 1) % ENTRIES_1) : 0;
    for (int32_t i = 0; i < book->count; i++) {
        const struct ticket1 *ticket = &old->entries[i].ticket;

        book->entries[i].ticket =
            (struct ticket){.id = ticket->id, .attempt = ticket->attempt, .child = ticket->child};
        book->entries[i].result = convert_result(&old->entries[i].result);
    }
}

bool runner1_decode_book(const void *data, size_t size, struct book *book)
{
    const size_t skipped = offsetof(struct book1, start_ticks);
    struct book1 old;

    if (size != sizeof(old))
        return false;
    memcpy(&old, data, size);
    book->state = old.state;
    book->start_ticks = old.start_ticks;
    book->pid = old.pid;
    memcpy(book->boot_id, old.boot_id, BOOT_ID_SIZE - 1);
    convert_entries(&old, book);
    return old.checksum == hash_bytes((const char *)data + skipped, size - skipped);
}
