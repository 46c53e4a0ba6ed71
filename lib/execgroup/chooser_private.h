/* What a group may ask about its chooser. */
#pragma once

#include <execgroup/chooser.h>

bool eg_chooser_is_next_idle(const struct eg_chooser *chooser);
