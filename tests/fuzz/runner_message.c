/* Whatever a runner or a daemon may read from the other, or from a book on disk. */
#include "runner/book.h"
#include "runner/protocol.h"
#include "tests/fuzz/fuzz.h"

/* What decodes has well-formed lists, and encodes to the same size. */
static void try_launch(const struct frame *frame)
{
    AUTO_BYTES struct bytes again = {0};
    struct decoded_launch decoded;

    if (!launch_decode(frame, &decoded))
        return;
    require(strings_count(&decoded.argv) > 0);
    require(strings_count(&decoded.context.env) <= decoded.context.env.size);
    require(strlen(decoded.context.cwd.data) <= decoded.context.cwd.size);
    launch_encode(&again, &decoded.launch);
    require(again.size == sizeof(frame->header) + frame->header.size);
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
static void try_stamped_book(const uint8_t *data, size_t size)
{
    struct book book = {0};

    memcpy(&book, data, size < sizeof(book) ? size : sizeof(book));
    book_stamp(&book, book.state);
    try_book(&book, sizeof(book));
}

static void try_frame(const struct frame *frame)
{
    struct holders holders;

    if (frame->header.message == MESSAGE_START)
        try_launch(frame);
    else if (frame->header.message == MESSAGE_HELLO)
        try_book(frame->body, frame->header.size);
    else if (frame->header.message == MESSAGE_LINGERS && holders_decode(frame, &holders))
        for (int32_t i = 0; i < holders.count; i++)
            require(strlen(holders.list[i].name) < sizeof(holders.list[i].name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct inbox inbox = {.bytes = {.data = (char *)data, .size = size}};
    struct frame frame;

    while (inbox_take(&inbox, &frame) == FRAME_READY)
        try_frame(&frame);
    require(inbox.taken <= size);
    try_launch(&(struct frame){.header.size = (uint32_t)size, .body = (const char *)data});
    try_book(data, size);
    if (size > 0)
        try_stamped_book(data, size);
    return 0;
}
