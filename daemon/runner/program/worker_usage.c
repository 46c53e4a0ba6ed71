#include "runner/program/worker_usage.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/processes.h"
#include "runner/program/descendants.h"

#define TICK_MS 10

void worker_usage_charge(struct worker_usage *usage, int64_t total_ms, struct result *result)
{
    result->cpu_ms = MAX(total_ms - usage->charged_ms, 0);
    result->peak_memory_kb = MAX(result->peak_memory_kb, usage->resident_kb);
    usage->charged_ms += result->cpu_ms;
}

/* Gives the CPU time of the live processes, and of the children that they have waited for. */
static int64_t measure_ms(struct worker_usage *usage)
{
    struct pids pids = descendants_list();
    struct process_entry process;
    int64_t ticks = 0, pages = 0;

    ARRAY_FOREACH(pid, pids.all)
        if (process_read(*pid, &process)) {
            ticks += process.cpu_ticks;
            pages = MAX(pages, process.resident_pages);
        }
    free(pids.all.items);
    usage->resident_kb = pages * (sysconf(_SC_PAGESIZE) / 1024);
    usage->measured_at_ms = clock_steady_ms();
    return ticks * 1000 / sysconf(_SC_CLK_TCK);
}

void worker_usage_measure(struct worker_usage *usage, int64_t reaped_us, struct result *result)
{
    bool is_due = clock_steady_ms() - usage->measured_at_ms >= TICK_MS;

    worker_usage_charge(usage, is_due ? measure_ms(usage) + reaped_us / 1000 : 0, result);
}
