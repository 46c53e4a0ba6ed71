/* Draws the dashboard: groups, children, queue, output and keys. */
#pragma once

#include "ctl/top/model.h"

void screen_draw(const struct model *model);
