/* The picture of the model. */
#pragma once

#include "ctl/top/model.h"

void screen_draw(const struct model *model);
