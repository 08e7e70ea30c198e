// SPDX-License-Identifier: GPL-2.0
/* Loops that deserve advice, their cures, and healthy ones that look like them. */
#include <stdlib.h>
#include <unistd.h>

#include "truth.h"

#define ROWS	128
#define COLUMNS	16
#define TILE	16
#define NODES	256
#define KEYS	256
#define VALUES	0x40000

struct body {
	long mass;
	char name[120];
};

struct node {
	long value;
	struct node *next;
};

static int table[ROWS][300], square[ROWS][1024], turned[COLUMNS][ROWS + 4], totals[COLUMNS];
static int *rows[ROWS];
static struct body bodies[ROWS];
static struct node *buckets[NODES], pooled[NODES];
static unsigned int keys[KEYS], values[VALUES];

OPAQUE void by_columns(int (*from)[300], int *to)
{
	for (int x = 0; x < COLUMNS; x++)
		for (int y = 0; y < ROWS; y++)
			to[x] += from[y][x];
}

OPAQUE void by_rows(int (*from)[300], int *to)
{
	for (int y = 0; y < ROWS; y++)
		for (int x = 0; x < COLUMNS; x++)
			to[x] += from[y][x];
}

/* All of it stays in the test's L1. */
OPAQUE void by_short_columns(int (*from)[300], int *to, int height)
{
	for (int x = 0; x < COLUMNS; x++)
		for (int y = 0; y < height; y++)
			to[x] += from[y][x];
}

OPAQUE void by_few_rows(int (*from)[300], int *to, int height)
{
	for (int x = 0; x < 300; x++)
		for (int y = 0; y < height; y++)
			to[0] += from[y][x];
}

OPAQUE void by_any_width(const int *from, int *to, long width)
{
	for (long x = 0; x < COLUMNS; x++)
		for (long y = 0; y < ROWS; y++)
			to[x] += from[y * width + x];
}

OPAQUE int one_column(const int *from)
{
	int sum = 0;

	for (int y = 0; y < ROWS; y++)
		sum += from[y * 300];
	return sum;
}

OPAQUE void by_row_pointers(int **from, int *to)
{
	for (int x = 0; x < COLUMNS; x++)
		for (int y = 0; y < ROWS; y++)
			to[x] += from[y][x];
}

OPAQUE void transpose(int (*from)[1024], int (*to)[ROWS + 4])
{
	for (int x = 0; x < COLUMNS; x++)
		for (int y = 0; y < ROWS; y++)
			to[x][y] = from[y][x];
}

OPAQUE void transpose_tiles(int (*from)[300], int (*to)[ROWS + 4], int tile)
{
	for (int top = 0; top < ROWS; top += tile)
		for (int x = 0; x < COLUMNS; x++)
			for (int y = top; y < top + tile; y++)
				to[x][y] = from[y][x];
}

OPAQUE void one_member(const struct body *body, long *sum)
{
	for (int round = 0; round < 4; round++)
		for (int i = 0; i < ROWS; i++)
			*sum += body[i].mass;
}

static inline long digits(unsigned int value)
{
	long sum = 0;

	for (; value; value /= 10)
		sum += value % 10;
	return sum;
}

OPAQUE long look_up(const unsigned int *key, const unsigned int *value, int nr)
{
	long sum = 0;

	for (int i = 0; i < nr; i++)
		sum += digits(value[key[i] % VALUES]);
	return sum;
}

/* gcc gives each branch its own copy of the loop's end. */
OPAQUE int look_up_some(const unsigned int *key, const unsigned int *end, const unsigned int *value)
{
	int sum = 0;

	for (; key != end; key++)
		if (value[*key % VALUES] != 1)
			for (int rest = *key; rest; rest /= 10)
				sum += rest % 10;
	return sum;
}

/* The next key depends on a branch on this value. */
OPAQUE long skip_keys(const unsigned int *key, const unsigned int *value, int nr)
{
	long sum = 0;

	for (int i = 0, at = 0; i < nr; i++) {
		if (value[key[at] % VALUES] != 1)
			sum += digits(key[at++] % 100);
	}
	return sum;
}

OPAQUE long look_ahead(const unsigned int *key, const unsigned int *value, int nr)
{
	long sum = 0;

	for (int i = 0; i < nr; i++) {
		__builtin_prefetch(&value[key[i + 16] % VALUES]);
		sum += digits(value[key[i] % VALUES]);
	}
	return sum;
}

OPAQUE long look_up_few(const unsigned int *key, const unsigned int *value, int nr)
{
	long sum = 0;

	for (int i = 0; i < nr; i++)
		sum += digits(value[key[i] % VALUES] + 1);
	return sum;
}

OPAQUE long gather(const unsigned int *key, const unsigned int *value, int nr)
{
	long sum = 0;

	for (int i = 0; i < nr; i++)
		sum += value[key[i] % VALUES];
	return sum;
}

OPAQUE long scramble(const unsigned int *value, unsigned int at, int nr)
{
	long sum = 0;

	for (int i = 0; i < nr; i++) {
		at = at * 1664525 + 1013904223;
		sum += digits(value[at >> 14]);
	}
	return sum;
}

OPAQUE long follow_values(const unsigned int *value, unsigned int at, int nr)
{
	long sum = 0;

	for (int i = 0; i < nr; i++) {
		at = at * 1664525 + 1013904223 + value[at >> 14];
		sum += digits(at % 16);
	}
	return sum;
}

static inline long walk(const struct node *node)
{
	long sum = 0;

	for (; node; node = node->next)
		sum += node->value;
	return sum;
}

OPAQUE long walk_scattered(const struct node *node)
{
	return walk(node);
}

OPAQUE long walk_pool(const struct node *node)
{
	return walk(node);
}

OPAQUE long walk_in_order(const struct node *node)
{
	return walk(node);
}

OPAQUE long walk_mixed(const struct node *node)
{
	return walk(node);
}

OPAQUE long walk_chains(struct node **bucket)
{
	long sum = 0;

	for (int i = 0; i < NODES; i++)
		for (const struct node *node = bucket[i]; node; node = node->next)
			sum += node->value;
	return sum;
}

/* The link is in @size bytes, which @gap more keep from the next. */
OPAQUE struct node *new_node(struct node *next, size_t size, size_t gap)
{
	struct node *node = calloc(1, size);

	node->value = gap ? (long)malloc(gap) : 0;
	node->next = next;
	return node;
}

int main(void)
{
	struct node *scattered = NULL, *in_order = NULL, *mixed = NULL;
	FILE *pid = fopen("pid", "w");
	long sum = 0;

	fprintf(pid, "%d", getpid());
	fclose(pid);
	for (int i = 0; i < NODES; i++)
		in_order = new_node(in_order, sizeof(struct node), 0);
	for (int i = 0; i < NODES; i++) {
		scattered = new_node(scattered, sizeof(struct node), 300);
		mixed = new_node(mixed, 16 + i % 3 * 16, 300);
		buckets[i] = new_node(new_node(NULL, 16, 300), 16, 300);
		pooled[i].next = &pooled[(5 * i + 1) % NODES];
		keys[i] = rand();
		rows[i % ROWS] = table[i % ROWS];
	}
	pooled[51].next = NULL;

	breakpoint();
	by_columns(table, totals);
	by_rows(table, totals);
	by_short_columns(table, totals, 48);
	by_few_rows(table, totals, 4);
	by_any_width(table[0], totals, 300);
	for (int x = 0; x < COLUMNS; x++)
		one_column(&table[0][x]);
	by_row_pointers(rows, totals);
	transpose(square, turned);
	transpose_tiles(table, turned, TILE);
	one_member(bodies, &sum);
	look_up(keys, values, KEYS);
	look_up_some(keys, keys + KEYS, values);
	skip_keys(keys, values, KEYS);
	look_ahead(keys, values, KEYS - 16);
	for (int i = 0; i < KEYS; i += 4)
		look_up_few(keys + i, values, 4);
	gather(keys, values, KEYS);
	scramble(values, 1, KEYS);
	follow_values(values, 1, KEYS);
	walk_scattered(scattered);
	walk_pool(pooled);
	walk_in_order(in_order);
	walk_mixed(mixed);
	walk_chains(buckets);
	breakpoint();
}
