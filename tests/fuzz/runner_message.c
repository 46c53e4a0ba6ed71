/* Whatever a runner or a daemon may read from the other, or from a journal on disk. */
#include "common/hash.h"
#include "runner/protocol/journal.h"
#include "runner/protocol/messages.h"
#include "tests/fuzz/fuzz.h"
#include "upgrade/runner1.h"

/* What decodes has well-formed lists, and comes through once more. */
static void try_start(const struct frame *frame)
{
    AUTO_BYTES struct bytes encoded = {0};
    struct decoded_start start, again;
    struct frame second;

    if (!start_decode(frame, NULL, &start))
        return;
    require(strings_count(&start.argv) > 0);
    require(strings_count(&start.context.env) <= start.context.env.size);
    require(strlen(start.context.cwd.data) <= start.context.cwd.size);
    require(!memchr(bytes_text(&start.launch.item), start.launch.ends_item_with_nul ? '\0' : '\n',
                    start.launch.item.size));
    start_encode(&encoded, &start.launch, 0, &(struct descriptors){0});
    require(inbox_take(&(struct inbox){.bytes = encoded}, &second) == FRAME_READY);
    require(start_decode(&second, NULL, &again));
    require(bytes_equal(&start.argv, &again.argv) && start.launch.nice == again.launch.nice);
    require(bytes_equal(&start.launch.item, &again.launch.item) &&
            start.launch.worker == again.launch.worker);
}

static void try_journal(const void *data, size_t size)
{
    struct journal journal;

    if (journal_decode(data, size, &journal) != JOURNAL_VALID)
        return;
    require(strlen(journal.boot_id) < BOOT_ID_SIZE);
    require(journal.state != JOURNAL_BUSY || journal.count > 0);
    for (int32_t age = 0; age < journal.count; age++)
        require(result_is_valid(&journal_entry(&journal, age)->result));
}

/* A fuzzer would not get past the checksum by itself. */
static void try_journal_fields(const uint8_t *data, size_t size)
{
    const uint64_t checksum_and_size[] = {hash_bytes((const char *)data, size), size};
    AUTO_BYTES struct bytes journal = {0};

    bytes_add_text(&journal, "book");
    bytes_add(&journal, &(uint32_t){RUNNER_PROTOCOL}, sizeof(uint32_t));
    bytes_add(&journal, checksum_and_size, sizeof(checksum_and_size));
    bytes_add(&journal, data, size);
    try_journal(journal.data, journal.size);
}

/* The same for protocol 1, whose journals have one size. */
static void try_journal_1(const uint8_t *data, size_t size)
{
    uint64_t journal[11344 / 8] = {0};
    const size_t room = sizeof(journal) - 2 * sizeof(journal[0]);

    memcpy(journal, "book", 4);
    memcpy((char *)journal + 4, &(uint32_t){RUNNER_PROTOCOL_1}, sizeof(uint32_t));
    memcpy(&journal[2], data, size < room ? size : room);
    journal[1] = hash_bytes((const char *)&journal[2], room);
    try_journal(journal, sizeof(journal));
}

static void try_frame(const struct frame *frame)
{
    union message_body body;

    if (!frame_decode(frame, &body) && !runner1_decode(frame, &body))
        return;
    if (frame->header.message == MESSAGE_START)
        try_start(frame);
    else if (frame->header.message == MESSAGE_HELLO)
        try_journal(body.hello.data, body.hello.size);
    else if (frame->header.message == MESSAGE_ENDED)
        require(strlen(body.result.worker_answer) < sizeof(body.result.worker_answer) &&
                body.result.worker_fault < WORKER_FAULTS);
    else if (frame->header.message == MESSAGE_LINGERS)
        for (int32_t i = 0; i < body.lingering.count; i++)
            require(strlen(body.lingering.list[i].name) < sizeof(body.lingering.list[i].name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct inbox inbox = {.bytes = {.data = (char *)data, .size = size}};
    struct frame frame;

    while (inbox_take(&inbox, &frame) == FRAME_READY)
        try_frame(&frame);
    require(inbox.taken <= size);
    for (uint16_t message = 0; message <= (uint16_t)MESSAGE_COUNT; message++)
        try_frame(&(struct frame){{(uint32_t)size, RUNNER_PROTOCOL, message}, (const char *)data});
    try_journal(data, size);
    try_journal_fields(data, size);
    try_journal_1(data, size);
    return 0;
}
