/* What a daemon and a runner say to each other: frames on a stream socket, in the machine's own
 * byte order. A daemon adopts the runners of its predecessor, hence the version. */
#pragma once

#include <sys/types.h>

#include "common/socket.h"
#include "core/launch.h"

#define RUNNER_PROTOCOL 1
#define RUNNER_PROGRAM "execgroup-runner"

/* The descriptors that a runner starts with. Its only argument is its name. */
enum {
    RUNNER_FD_DAEMON = 3,
    RUNNER_FD_LISTENER, /* where later daemons connect */
    RUNNER_FD_STATE,
    RUNNER_FD_PROGRAM,
    RUNNER_FD_CGROUP, /* closed if it has none */
    RUNNER_FD_END,
};

enum message {
    /* To a runner. */
    MESSAGE_START, /* see launch_encode; a board's descriptor may come along */
    MESSAGE_STOP,  /* struct stop_order */
    MESSAGE_WATCH, /* int64_t */
    MESSAGE_CLOSE,
    /* From a runner. */
    MESSAGE_HELLO,   /* struct book; the first message to a daemon that connected */
    MESSAGE_ENDED,   /* struct result */
    MESSAGE_REFUSED, /* int32_t, an errno */
    MESSAGE_LINGERS, /* struct holders */
    MESSAGE_OUTPUT_GREW,
    MESSAGE_BOARD_LOW,
    MESSAGE_COUNT,
};

/* It names the attempt, as the runner may have gone on to another. */
struct stop_order {
    struct ticket ticket;
    int64_t cause; /* enum stop_cause */
};

/* The same in every version. */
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
    FRAME_READY, /* the body has the size that its message calls for */
    FRAME_PARTIAL,
    FRAME_INVALID,
    FRAME_OTHER_VERSION,
};

/* Zeroed is empty. The owner frees `bytes`. */
struct inbox {
    struct bytes bytes;
    size_t taken;
};

/* Reads once without blocking, as socket_receive does. */
ssize_t inbox_fill(struct inbox *inbox, int socket, size_t most, struct descriptors *along);
enum frame_status inbox_take(struct inbox *inbox, struct frame *frame);

/* `body` has the fixed size of its message. */
void frame_encode(struct bytes *output, enum message message, const void *body);
void launch_encode(struct bytes *output, const struct launch *launch);
/* How many bytes that adds. */
size_t launch_size(const struct launch *launch);

/* A launch with what it points to. Its bytes are views of the frame, and it must not be moved. */
struct decoded_launch {
    struct launch launch;
    struct context context;
    struct bytes argv, extra_env, cpus;
};

/* These fail on values that no sound peer sends. */
bool launch_decode(const struct frame *frame, struct decoded_launch *decoded);
bool holders_decode(const struct frame *frame, struct holders *holders);
bool result_is_valid(const struct result *result);
