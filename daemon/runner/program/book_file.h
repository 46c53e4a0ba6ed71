/* Writes the runner's book to disk. Each call fails with errno. */
#pragma once

#include "runner/book.h"

/* Fills in who keeps the book. */
bool book_begin(struct book *book);
/* Gives the descriptor of the file, whole and synced, or -1. No job may start before. */
int book_file_create(const char *name, struct book *book);
/* Overwrites in place, so that a full disk does not stop it. */
bool book_file_seal(int file, struct book *book);
