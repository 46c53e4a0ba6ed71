/* What the keys do. */
#pragma once

#include "ctl/top/model.h"

/* Acts on every key that has been pressed. False once the user wants to leave. */
bool keys_handle(struct model *model);
