/* Runs the simulation's rounds, and keeps the model in step with what each has stored. */
#pragma once

#include "tests/model/model.h"

extern const struct observer rounds_observer;

/* As simulation_step. */
bool rounds_step(void);
/* Runs rounds and lets time pass until nothing more happens soon, and checks that state. */
void rounds_come_to_rest(void);
void rounds_crash(bool is_power_cut);
