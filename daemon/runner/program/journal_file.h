/* Writes the runner's journal to disk. Each call fails with errno. */
#pragma once

#include "runner/protocol/journal.h"

/* Fills in who keeps the journal. */
bool journal_begin(struct journal *journal);
/* Gives the descriptor of the file, whole and synced, or -1. No job may start before. */
int journal_file_create(const char *name, struct journal *journal);
/* Overwrites in place, so that a full disk does not stop it. */
bool journal_file_seal(int file, struct journal *journal);
