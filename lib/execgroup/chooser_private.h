/* What a group may ask about its chooser. */
#pragma once

#include <execgroup/chooser.h>

bool eg_chooser_is_shared_queue(const struct eg_chooser *chooser);
/* False only for round-robin and key-hash, which need no more than the count. */
bool eg_chooser_may_read_children(const struct eg_chooser *chooser);
