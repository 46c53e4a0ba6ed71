/* Reading numbers and words from users' text, and showing that text safely. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/bytes.h"

/* A whole decimal number from `minimum` to `maximum`, with nothing around it. */
bool text_to_integer(const char *text, int64_t minimum, int64_t maximum, int64_t *value);
/* A count of bytes, or of K, M, G or T (powers of 1024) as in 1.5G, then an optional B or iB. */
bool text_to_size(const char *text, int64_t *size);
/* Appends a size for people to read, such as 1.5 GiB. */
void text_add_size(struct bytes *output, int64_t bytes);
/* Splits at blanks into a string list, honouring '...', "..." and \. False if a quote is open. */
bool text_split_words(const char *text, struct bytes *words);
/* Whether `written` is `name`, but for letter case and the choice between - and _. */
bool text_spells(const char *written, const char *name);

/* Whether the first `length` bytes of `text` are one of `words`, which blanks divide. */
bool text_is_among(const char *text, size_t length, const char *words);
bool text_is_utf8(const char *data, size_t size);
/* Appends valid UTF-8 that is safe on a terminal: controls, bidirectional overrides and invalid
 * bytes become \n, \t or \xNN. */
void text_escape(struct bytes *output, const char *data, size_t size);
/* Whether a POSIX shell reads it as this one word without quotes. */
bool text_is_shell_word(const char *word);
/* Appends `word` so that a POSIX shell reads it back as one word, quoted only if it must be. */
void text_shell_quote(struct bytes *output, const char *word);
