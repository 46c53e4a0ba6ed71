/* What is known of the machine's GPUs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/memory.h"

struct gpu {
    int64_t index; /* nvidia-smi's */
    char uuid[48], model[64];
    int64_t memory, used_memory; /* bytes, or -1 if the driver does not say */
    /* The part of that which is not of jobs that have booked the device; or -1. */
    int64_t foreign_memory;
};

struct gpu_survey {
    ARRAY(struct gpu) devices;
    bool has_failed;   /* it says nothing of which devices there are */
    char trouble[200]; /* a clause that names nvidia-smi, or "" */
};
