// SPDX-License-Identifier: GPL-2.0
/*
 * wordcount FILE...: print the commonest words. It is what the demo profiles,
 * and its hash table is too small on purpose.
 */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NR_BUCKETS	32
#define MAX_WORDS	65536
#define NR_SHOWN	3

static struct word {
	struct word	*next;
	long		count;
	char		text[32];
} words[MAX_WORDS], *buckets[NR_BUCKETS];
static size_t nr_words;

static unsigned int hash(const char *text)
{
	unsigned int value = 0;

	while (*text)
		value = value * 31 + *text++;
	return value % NR_BUCKETS;
}

__attribute__((noinline))
static void count_word(const char *text, size_t size)
{
	struct word **link = &buckets[hash(text)];

	while (*link && strcmp((*link)->text, text))
		link = &(*link)->next;
	if (!*link) {
		if (nr_words == MAX_WORDS)
			errx(1, "too many different words");
		*link = &words[nr_words++];
		memcpy((*link)->text, text, size);
	}
	(*link)->count++;
}

__attribute__((noinline))
static void count_file(const char *path)
{
	FILE *file = fopen(path, "r");
	char text[sizeof(words->text)];
	size_t length = 0;
	int c;

	if (!file)
		err(1, "%s", path);
	do {
		c = getc(file);
		if (isalpha(c)) {
			if (length < sizeof(text) - 1)
				text[length++] = tolower(c);
		} else if (length) {
			text[length] = 0;
			count_word(text, length + 1);
			length = 0;
		}
	} while (c != EOF);
	fclose(file);
}

static int commoner_first(const void *a, const void *b)
{
	long difference = ((const struct word *)b)->count - ((const struct word *)a)->count;

	return (difference > 0) - (difference < 0);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		count_file(argv[i]);
	qsort(words, nr_words, sizeof(*words), commoner_first);
	for (size_t i = 0; i < nr_words && i < NR_SHOWN; i++)
		printf("%8ld %s\n", words[i].count, words[i].text);
	return 0;
}
