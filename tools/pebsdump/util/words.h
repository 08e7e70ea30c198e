/* SPDX-License-Identifier: GPL-2.0 */
/* A command line, or any other list of strings. */
#ifndef PEBSDUMP_WORDS_H
#define PEBSDUMP_WORDS_H

#include "util/base.h"

/* It owns the strings, and has NULL after the last. */
struct words {
	char **list;
	size_t nr, room;
};

void words_add(struct words *words, char *word);
void words_free(struct words *words);
char *shell_quoted(const char *word);

#endif /* PEBSDUMP_WORDS_H */
