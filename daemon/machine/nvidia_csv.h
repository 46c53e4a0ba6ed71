/* The questions put to nvidia-smi, and reading its answers. */
#pragma once

#include <sys/types.h>

#include "model/gpus.h"

#define NVIDIA_FORMAT "--format=csv,noheader,nounits"
#define NVIDIA_DEVICES_QUERY "--query-gpu=index,uuid,name,memory.total,memory.used"
#define NVIDIA_PROCESSES_QUERY "--query-compute-apps=gpu_uuid,pid,used_memory"

/* Fills a zeroed survey, with no foreign memory. The first line that is no device is its trouble:
 * a driver that has lost one device may still list the others. */
void nvidia_read_devices(const char *text, struct gpu_survey *survey);
/* Adds the memory of each process that `is_foreign` picks to its device. */
void nvidia_read_processes(const char *text, struct gpu_survey *survey,
                           bool (*is_foreign)(void *self, pid_t pid), void *self);
