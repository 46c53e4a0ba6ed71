/* Asks nvidia-smi about the GPUs, from the event loop. A sick driver hangs its callers, so there is
 * a time limit, and never more than one process. */
#pragma once

#include <event2/event.h>
#include <sys/types.h>

#include "model/gpus.h"

/* Without persistence mode it can take a second or so for each device. */
#define NVIDIA_SMI_PATIENCE_S 15

struct nvidia_smi;

struct nvidia_smi_options {
    struct event_base *base;
    int patience_s;
    /* The callee takes over the survey's devices. */
    void (*answered)(void *self, struct gpu_survey *survey);
    /* Whether this process is the runner of a job that has booked GPUs. */
    bool (*has_booked)(void *self, pid_t pid);
    void *self;
};

struct nvidia_smi *nvidia_smi_new(const struct nvidia_smi_options *options);
/* One answer follows, later. Until then it must not be asked again. Only `with_processes` does the
 * answer have foreign memory: that of processes which are seen not to be of such jobs. */
void nvidia_smi_ask(struct nvidia_smi *smi, bool with_processes);
/* Blocks for an answer that is due, at most so long. */
void nvidia_smi_await(struct nvidia_smi *smi, int patience_ms);
void nvidia_smi_free(struct nvidia_smi *smi);
