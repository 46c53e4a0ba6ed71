/* Whatever a runner or a daemon may read from the other, or from a book on disk. */
#include "common/hash.h"
#include "runner/book.h"
#include "runner/protocol.h"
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
    start_encode(&encoded, &start.launch, 0, &(struct descriptors){0});
    require(inbox_take(&(struct inbox){.bytes = encoded}, &second) == FRAME_READY);
    require(start_decode(&second, NULL, &again));
    require(bytes_equal(&start.argv, &again.argv) && start.launch.nice == again.launch.nice);
}

static void try_book(const void *data, size_t size)
{
    struct book book;

    if (book_decode(data, size, &book) != BOOK_VALID)
        return;
    require(strlen(book.boot_id) < BOOT_ID_SIZE);
    require(book.state != BOOK_BUSY || book_count(&book) > 0);
    for (size_t age = 0; age < book_count(&book); age++)
        require(result_is_valid(&book_entry(&book, age)->result));
}

/* A fuzzer would not get past the checksum by itself. */
static void try_book_fields(const uint8_t *data, size_t size)
{
    const uint64_t checksum_and_size[] = {hash_bytes((const char *)data, size), size};
    AUTO_BYTES struct bytes book = {0};

    bytes_add_text(&book, "book");
    bytes_add(&book, &(uint32_t){RUNNER_PROTOCOL}, sizeof(uint32_t));
    bytes_add(&book, checksum_and_size, sizeof(checksum_and_size));
    bytes_add(&book, data, size);
    try_book(book.data, book.size);
}

/* The same for protocol 1, whose books have one size. */
static void try_book_1(const uint8_t *data, size_t size)
{
    uint64_t book[11344 / 8] = {0};
    const size_t room = sizeof(book) - 2 * sizeof(book[0]);

    memcpy(book, "book", 4);
    memcpy((char *)book + 4, &(uint32_t){RUNNER_PROTOCOL_1}, sizeof(uint32_t));
    memcpy(&book[2], data, size < room ? size : room);
    book[1] = hash_bytes((const char *)&book[2], room);
    try_book(book, sizeof(book));
}

static void try_frame(const struct frame *frame)
{
    union message_body body;

    if (!frame_decode(frame, &body) && !runner1_decode(frame, &body))
        return;
    if (frame->header.message == MESSAGE_START)
        try_start(frame);
    else if (frame->header.message == MESSAGE_HELLO)
        try_book(body.hello.data, body.hello.size);
    else if (frame->header.message == MESSAGE_LINGERS)
        for (int32_t i = 0; i < body.holders.count; i++)
            require(strlen(body.holders.list[i].name) < sizeof(body.holders.list[i].name));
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
    try_book(data, size);
    try_book_fields(data, size);
    try_book_1(data, size);
    return 0;
}
