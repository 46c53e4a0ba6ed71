#include "machine_port.h"

#include "machine/figures.h"
#include "scheduler/gpus.h"

#define FIRST_ANSWER_MS 500

static void on_answer(void *scheduler, struct gpu_survey *survey)
{
    gpus_take_answer(scheduler, survey);
}

static bool has_booked(void *scheduler, pid_t pid)
{
    return gpus_are_booked_by(scheduler, pid);
}

static void ask_gpus(void *smi, bool with_processes)
{
    nvidia_smi_ask(smi, with_processes);
}

static double read_load(void)
{
    return machine_load("");
}

static int64_t read_free_memory(void)
{
    return machine_free_memory("");
}

static int64_t read_cores(void)
{
    return machine_cores("");
}

static int64_t read_memory(void)
{
    return machine_memory("");
}

struct machine_port machine_port_open(struct event_base *base, struct scheduler *scheduler)
{
    return (struct machine_port){
        .cores = read_cores,
        .memory = read_memory,
        .load = read_load,
        .free_memory = read_free_memory,
        .ask_gpus = ask_gpus,
        .self = nvidia_smi_new(&(struct nvidia_smi_options){base, NVIDIA_SMI_PATIENCE_S, on_answer,
                                                            has_booked, scheduler}),
    };
}

void machine_port_await(const struct machine_port *port)
{
    nvidia_smi_await(port->self, FIRST_ANSWER_MS);
}
