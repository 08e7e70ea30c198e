// SPDX-License-Identifier: GPL-2.0
/* For step.c: objects of several types from one line, as an interpreter makes them. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct header { long tag; };
struct table { long tag, slots, used; };
struct string { long tag, length; char text[]; };
struct point { long x, y; };

static void *new_object(size_t size)
{
	return malloc(size);
}

static struct table *new_table(void)
{
	return new_object(sizeof(struct table));
}

static struct table *new_globals(void)
{
	return new_object(sizeof(struct table));
}

static struct string *new_string(size_t length)
{
	return new_object(sizeof(struct string) + length);
}

static struct point *new_point(void)
{
	return malloc(sizeof(struct point));
}

static void mark(struct header *header)
{
	header->tag = 1;
}

/* An access that has no type. */
static void touch(unsigned long address)
{
	asm volatile("lea 1(%0), %%rdx; bswap %%rdx; bswap %%rdx; movb $0, (%%rdx)"
		     : : "r"(address) : "rdx");
}

static void use(struct table *table)
{
	mark((void *)table);
	table->used = 1;
	touch((unsigned long)table);
}

int main(void)
{
	struct table *table = new_table(), *globals = new_globals();
	struct string *word = new_string(4), *line = new_string(60);
	struct point *point = new_point();
	void *unknown = new_object(99);
	FILE *pid = fopen("pid", "w");

	fprintf(pid, "%d", getpid());
	fclose(pid);
	asm("int3");
	use(table);
	use(table);
	use(globals);
	for (int i = 0; i < 3; i++)
		word->length = i;
	touch((unsigned long)line);
	point->x = 1;
	point->y = 2;
	touch((unsigned long)unknown);
	asm("int3");
}
