/* A file that holds disk space back, and gives it up when the disk is full. */
#pragma once

#include "store/state.h"

/* Measures the free space, less the reserve's share, and takes or gives up the reserve. */
void reserve_review(struct store *store);
void reserve_release(struct store *store);
