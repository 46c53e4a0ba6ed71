/* uthash, and freeing a whole table of it. */
#pragma once

#include <stdlib.h>
#include <uthash.h>

#define HASH_FREE_ALL(table, free_entry)                                                           \
    do {                                                                                           \
        __typeof__(table) entry_ = (table), next_;                                                 \
        HASH_CLEAR(hh, table);                                                                     \
        for (; entry_; entry_ = next_) {                                                           \
            next_ = entry_->hh.next;                                                               \
            free_entry(entry_);                                                                    \
        }                                                                                          \
    } while (0)
