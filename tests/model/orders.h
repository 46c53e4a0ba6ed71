/* Sends random submissions and changes. Each does nothing while too many are under way. */
#pragma once

#include "tests/model/model.h"

void orders_submit_job(void);
/* Jobs that are alike and need nothing, as windows and boards are made for. */
void orders_submit_items(void);
void orders_submit_batch(void);
/* Into this group, after an unfinished job of another. */
void orders_submit_dependent(int group);
void orders_amend(enum request_kind kind);
/* For a running job, or for all of its user's. */
void orders_steer(enum request_kind kind);
/* Has a job wait for an ended one that depends on it, so that a retry of that makes a cycle. */
void orders_prepare_cycle(void);
void orders_amend_all(enum request_kind kind);
