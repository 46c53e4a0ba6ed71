/* Sends random submissions and changes. Each does nothing while too many are under way. */
#pragma once

#include "tests/model/model.h"

void orders_submit_job(void);
/* Jobs that are alike and need nothing, as windows and boards are made for. */
void orders_submit_items(void);
void orders_submit_batch(void);
void orders_amend(enum request_kind kind);
void orders_release_all(void);
