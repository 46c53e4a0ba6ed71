/* Joins the scheduler to the real machine. */
#pragma once

#include "machine/nvidia_smi.h"
#include "scheduler/scheduler.h"

/* The caller frees the port's `self` with nvidia_smi_free. */
struct machine_port machine_port_open(struct event_base *base, struct scheduler *scheduler);
/* Gives the driver a moment for its first answer, so that the first job can be checked by it. */
void machine_port_await(const struct machine_port *port);
