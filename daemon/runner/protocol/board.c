#include "runner/protocol/board.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/limits.h"
#include "common/memory.h"
#include "model/short_output.h"

/* A word is an offer's number and a mark: one of these, or the index of the child that has it. */
#define MARK_BITS 16
#define MARK_OPEN 0xffff
#define MARK_VOID 0xfffe

_Static_assert(LIMIT_CHILDREN <= MARK_VOID, "a mark must hold a child's index");

#define SLOT_BYTES 126
#define LONG_SLOT_BYTES (SLOT_BYTES + SHORT_OUTPUT_MAX)

/* A taken offer as fields. Those that do not fit are in the long slot of the same place, and a
 * runner whose result fits in neither reports it on the socket instead. */
struct taken_slot {
    uint16_t size;
    char fields[SLOT_BYTES];
};

static const struct field taken_fields[] = {
    {1, FIELD_RECORD, MEMBER(struct taken_offer, result), .table = result_fields},
    {2, FIELD_SIGNED, MEMBER(struct taken_offer, steady_ms)},
    {0},
};

/* Rings, by an offer's number. Pages that nobody touches take no memory. */
struct shared {
    _Atomic uint64_t first;     /* the daemon is done with all offers before this one */
    _Atomic uint64_t low_water; /* 0 once a runner has told of it */
    _Atomic uint64_t words[BOARD_OFFERS];
    _Atomic uint32_t sizes[BOARD_OFFERS];
    char frames[BOARD_OFFERS][BOARD_OFFER_BYTES];
    /* A row for each child, since it writes before it knows whether the offer will be its own. */
    struct taken_slot taken[LIMIT_CHILDREN][BOARD_OFFERS];
    char long_slots[LIMIT_CHILDREN][BOARD_OFFERS][LONG_SLOT_BYTES];
};

struct board {
    struct shared *shared;
    int descriptor;
    uint64_t next;      /* the number after the latest offer that this process made or saw */
    struct inbox frame; /* that offer */
    struct bytes taken; /* the latest that this process wrote or collected */
};

static uint64_t word_of(uint64_t number, uint64_t mark)
{
    return number << MARK_BITS | mark;
}

static uint64_t read_word(const struct board *board, uint64_t number)
{
    return board->shared->words[number % BOARD_OFFERS];
}

static bool was_offered(const struct board *board, uint64_t number)
{
    return read_word(board, number) >> MARK_BITS >= number;
}

static bool is_open(const struct board *board, uint64_t number)
{
    return read_word(board, number) == word_of(number, MARK_OPEN);
}

static bool leave_mark(struct board *board, uint64_t number, uint64_t mark)
{
    uint64_t expected = word_of(number, MARK_OPEN);

    return atomic_compare_exchange_strong(&board->shared->words[number % BOARD_OFFERS], &expected,
                                          word_of(number, mark));
}

struct board *board_join(int descriptor)
{
    struct shared *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);

    if (shared == MAP_FAILED) {
        close(descriptor);
        return NULL;
    }
    /* A process that is forked to become another user must not have it. */
    madvise(shared, sizeof(*shared), MADV_DONTFORK);
    struct board *board = xalloc(sizeof(*board));
    *board = (struct board){.shared = shared, .descriptor = descriptor};
    return board;
}

static struct board *open_board(void)
{
    int descriptor = memfd_create("execgroup-board", MFD_CLOEXEC);

    if (ftruncate(descriptor, sizeof(struct shared)) < 0) {
        cleanup_close(&descriptor);
        return NULL;
    }
    struct board *board = board_join(descriptor);
    /* A word that was never written then belongs to no offer. */
    if (board) {
        board->shared->first = board->next = 1;
        board->shared->low_water = BOARD_LOW_WATER;
    }
    return board;
}

void board_free(struct board *board)
{
    if (!board)
        return;
    munmap(board->shared, sizeof(*board->shared));
    cleanup_close(&board->descriptor);
    bytes_free(&board->frame.bytes);
    bytes_free(&board->taken);
    free(board);
}

int board_descriptor(const struct board *board)
{
    return board->descriptor;
}

static bool offer(struct board *board, const struct launch *launch)
{
    struct shared *shared = board->shared;
    struct bytes *frame = &board->frame.bytes;
    size_t place = board->next % BOARD_OFFERS;
    struct descriptors along = {0};

    if (board->next - shared->first == BOARD_OFFERS)
        return false;
    bytes_clear(frame);
    start_encode(frame, launch, 0, &along);
    if (frame->size > BOARD_OFFER_BYTES || along.count > 0)
        return false;
    memcpy(shared->frames[place], frame->data, frame->size);
    shared->sizes[place] = (uint32_t)frame->size;
    shared->words[place] = word_of(board->next++, MARK_OPEN);
    return true;
}

static bool reclaim(struct board *board)
{
    if (!leave_mark(board, board->shared->first, MARK_VOID))
        return false;
    board->shared->first++;
    return true;
}

/* From the back, so that no runner takes an offer past one that was taken back. */
static void retract(struct board *board)
{
    for (uint64_t number = board->next - 1; leave_mark(board, number, MARK_VOID); number--)
        continue;
}

static char *slot_fields(struct shared *shared, int32_t child, size_t place, size_t size)
{
    return size <= SLOT_BYTES ? shared->taken[child][place].fields
                              : shared->long_slots[child][place];
}

/* From a copy, as the result borrows from it and the slot is free for another offer. */
static void read_taken(struct board *board, int32_t child, size_t place, struct taken_offer *taken)
{
    size_t size = MIN(board->shared->taken[child][place].size, LONG_SLOT_BYTES);

    bytes_clear(&board->taken);
    bytes_add(&board->taken, slot_fields(board->shared, child, place, size), size);
    *taken = (struct taken_offer){.child = child};
    fields_read(taken_fields, taken, board->taken.data, size, NULL);
}

static bool collect(struct board *board, struct taken_offer *taken)
{
    struct shared *shared = board->shared;

    while (shared->first < board->next && !is_open(board, shared->first)) {
        uint64_t number = shared->first++, mark = read_word(board, number) % (1 << MARK_BITS);

        if (mark < LIMIT_CHILDREN) {
            read_taken(board, (int32_t)mark, number % BOARD_OFFERS, taken);
            return true;
        }
    }
    return false;
}

static void listen_to(struct board *board, int64_t offers)
{
    board->shared->low_water = (uint64_t)MAX(offers, BOARD_LOW_WATER);
}

const struct board_port board_port = {
    .open = open_board,
    .offer = offer,
    .reclaim = reclaim,
    .retract = retract,
    .collect = collect,
    .listen = listen_to,
    .close = board_free,
};

/* The copy may be torn, but only if the offer is gone, and then the mark fails. It is read from the
 * file, as mapped pages would count towards the peak memory of every later job. */
static bool copy_offer(struct board *board, uint64_t number)
{
    size_t place = number % BOARD_OFFERS, size = board->shared->sizes[place];
    off_t offset = (off_t)(offsetof(struct shared, frames) + place * BOARD_OFFER_BYTES);

    bytes_clear(&board->frame.bytes);
    board->frame.taken = 0;
    return pread(board->descriptor, bytes_extend(&board->frame.bytes, size), size, offset) ==
           (ssize_t)size;
}

static bool write_taken(struct board *board, uint64_t number, const struct taken_offer *taken)
{
    size_t place = number % BOARD_OFFERS;

    bytes_clear(&board->taken);
    fields_write(taken_fields, taken, &board->taken, NULL);
    size_t size = board->taken.size;
    if (size > LONG_SLOT_BYTES)
        return false;
    board->shared->taken[taken->child][place].size = (uint16_t)size;
    memcpy(slot_fields(board->shared, taken->child, place, size), board->taken.data, size);
    return true;
}

/* It passes no open offer, so those that are taken always come before those that are not. */
bool board_peek(struct board *board, struct frame *frame)
{
    for (uint64_t number = board->shared->first; was_offered(board, number); number++) {
        board->next = number + 1;
        if (is_open(board, number) && copy_offer(board, number) &&
            inbox_take(&board->frame, frame) == FRAME_READY)
            return true;
        if (is_open(board, number))
            break;
    }
    return false;
}

bool board_take(struct board *board, const struct taken_offer *taken)
{
    return write_taken(board, board->next - 1, taken) &&
           leave_mark(board, board->next - 1, (uint64_t)taken->child);
}

bool board_is_outrun(const struct board *board)
{
    return !is_open(board, board->next - 1);
}

bool board_must_tell(struct board *board)
{
    uint64_t low_water = board->shared->low_water;

    return low_water && !is_open(board, board->next + low_water - 1) &&
           atomic_exchange(&board->shared->low_water, 0);
}
