/* What a daemon and a runner say to each other: frames on a stream socket, whose bodies are tagged
 * fields (runner/protocol/fields.h). A daemon adopts the runners of its predecessor, so each side
 * passes over the messages and fields that it does not know. Adding either needs no new version. */
#pragma once

#include <sys/types.h>

#include "model/launch.h"
#include "runner/protocol/fields.h"

#define RUNNER_PROTOCOL 2
#define RUNNER_PROGRAM "execgroup-runner"
/* What it prints for --version. A daemon starts no other, as that would pass over new fields. */
#define RUNNER_VERSION RUNNER_PROGRAM " " EXECGROUP_VERSION

/* The descriptors that a runner starts with. Its only argument is its name. */
enum {
    RUNNER_FD_DAEMON = 3,
    RUNNER_FD_LISTENER, /* where later daemons connect */
    RUNNER_FD_STATE,
    RUNNER_FD_PROGRAM,
    RUNNER_FD_CGROUP, /* closed if it has none */
    RUNNER_FD_END,
};

/* New ones go at the end. */
enum message {
    /* To a runner. */
    MESSAGE_START, /* see start_encode */
    MESSAGE_STOP,  /* struct stop_order */
    MESSAGE_WATCH, /* int64_t */
    MESSAGE_CLOSE,
    /* From a runner. */
    MESSAGE_HELLO,   /* struct bytes, a journal; the first message to a daemon that connected */
    MESSAGE_ENDED,   /* struct result */
    MESSAGE_REFUSED, /* int32_t, an errno */
    MESSAGE_LINGERS, /* struct lingering_processes */
    MESSAGE_OUTPUT_GREW,
    MESSAGE_BOARD_LOW,
    MESSAGE_OUTPUT_LOST, /* int32_t, an errno; from a runner */
    MESSAGE_ORDER,       /* struct order_message; to a runner */
    MESSAGE_STATUS,      /* struct status_message; from a runner */
    MESSAGE_END_WORKER,  /* to a runner */
    MESSAGE_WORKER_GONE, /* int32_t, the enum worker_fault that it was ended for; from a runner */
    MESSAGE_COUNT,
};

/* It names the attempt, as the runner may have gone on to another. */
struct stop_order {
    struct ticket ticket;
    int64_t cause; /* enum stop_cause */
};

union message_body {
    struct stop_order stop;
    struct order_message order;
    struct status_message status;
    int64_t watched_bytes;
    struct bytes hello; /* a view of the frame */
    struct result result;
    int32_t error;
    struct lingering_processes lingering;
};

/* The same in every version, in the machine's own byte order. */
struct frame_header {
    uint32_t size; /* of the body */
    uint16_t version;
    uint16_t message;
};

struct frame {
    struct frame_header header;
    const char *body; /* not aligned; valid until its inbox is next filled */
};

enum frame_status {
    FRAME_READY, /* whatever its version and message */
    FRAME_PARTIAL,
    FRAME_INVALID,
};

/* Zeroed is empty. The owner frees `bytes`. */
struct inbox {
    struct bytes bytes;
    size_t taken;
};

/* Reads once without blocking, as socket_receive does. */
ssize_t inbox_fill(struct inbox *inbox, int socket, size_t most, struct descriptors *along);
enum frame_status inbox_take(struct inbox *inbox, struct frame *frame);

/* For any message but a start. `body` has the type that its message calls for. */
void frame_encode(struct bytes *output, enum message message, const void *body);
/* Fails on another version, and on values that no sound peer sends. The body of a start or of an
 * unknown message stays zero. */
bool frame_decode(const struct frame *frame, union message_body *body);

/* `board` is a descriptor, or 0. `along` borrows the descriptors that must go with the frame. */
void start_encode(struct bytes *output, const struct launch *launch, int board,
                  struct descriptors *along);

/* A start with what it points to. Its bytes are views of the frame, and it must not be moved. */
struct decoded_start {
    struct launch launch;
    int board;
    struct context context;
    struct bytes argv, extra_env, cpus;
};

/* Fails as frame_decode does. Its descriptors are borrowed from `along`, which may be NULL. */
bool start_decode(const struct frame *frame, const struct descriptors *along,
                  struct decoded_start *start);

/* For the journal and the board, which hold these too. */
extern const struct field ticket_fields[], result_fields[];
bool result_is_valid(const struct result *result);
