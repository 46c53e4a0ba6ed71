/* A set of numbers that lie close together, at about a bit for each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed is empty. */
struct id_set {
    struct id_page *pages;
};

void id_set_add(struct id_set *set, int64_t id);
bool id_set_contains(const struct id_set *set, int64_t id);
void id_set_free(struct id_set *set);
