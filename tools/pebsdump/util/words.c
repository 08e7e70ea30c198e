// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>

#include "util/words.h"

void words_add(struct words *words, char *word)
{
	words->list = egrow(words->list, words->nr + 1, &words->room, sizeof(word));
	words->list[words->nr++] = word;
	words->list[words->nr] = NULL;
}

void words_free(struct words *words)
{
	while (words->nr)
		free(words->list[--words->nr]);
	free(words->list);
}

static bool needs_quotes(const char *word)
{
	for (const char *c = word; *c; c++)
		if (!isalnum((u8)*c) && !strchr("_-+=/.,:@%", *c))
			return true;
	return !*word;
}

/* @word as one would type it, for free(). */
char *shell_quoted(const char *word)
{
	char *quoted, *p;

	if (!needs_quotes(word))
		return estrdup(word);
	quoted = emalloc(4 * strlen(word) + 3);
	p = stpcpy(quoted, "'");
	for (const char *c = word; *c; c++)
		p = *c == '\'' ? stpcpy(p, "'\\''") : mempcpy(p, c, 1);
	stpcpy(p, "'");
	return quoted;
}
