// SPDX-License-Identifier: GPL-2.0
/* The ways in which C reaches a member, and some that look like others. */
#include <stddef.h>
#include <stdlib.h>

#include "truth.h"

#define N	12

struct stats { long rx, tx; };
struct link { struct link *next; };
struct slot { int key; short hits; long value; };
struct table { long size; struct slot slots[N]; };
struct conn { int id; struct stats stats; struct link link; struct table *table; };
struct text { long length; char bytes[]; };
struct point { long x, y, z; };
struct base { long refs, kind; };
struct derived { struct base head; long extra, more; };
struct flags { unsigned char low : 4, high : 4; long word; union { int small; long big; }; };

struct stats totals;
struct conn *current;

OPAQUE long walk(struct link *link)
{
	long sum = 0;

	for (; link; link = link->next) {
		struct conn *conn = (void *)((char *)link - offsetof(struct conn, link));

		sum += conn->stats.rx + conn->table->size;
		totals.tx += conn->id;
	}
	return sum;
}

OPAQUE long look_up(struct table *table, int i)
{
	return table->slots[i].value + table->slots[i].key;
}

/* The displacement alone points at the size. */
OPAQUE long look_back(struct table *table, int i)
{
	return table->slots[i - 1].value;
}

OPAQUE struct conn *get(void)
{
	return current;
}

OPAQUE long through_calls(void)
{
	return get()->table->slots[2].hits + current->stats.tx;
}

OPAQUE long stride(const struct point *points, int nr)
{
	long sum = 0;

	for (int i = 0; i < nr; i++)
		sum += points[i].z * points[i].x;
	return sum;
}

OPAQUE long pick(struct point *points, struct point **list, int i)
{
	return points[i].y + list[i]->z;
}

OPAQUE long spell(struct text *text, int i)
{
	return text->bytes[i] + text->length;
}

/* Past the end of a struct base, but not in a second one. */
OPAQUE long cast_down(struct base *base)
{
	return base->kind + ((struct derived *)base)->more;
}

OPAQUE long by_offset(struct base *base, long offset)
{
	return *(long *)((char *)base + offset);
}

OPAQUE long either(int which, struct point *point, struct stats *stats)
{
	return *(volatile long *)(which ? (void *)point : (void *)stats);
}

OPAQUE long test_flags(struct flags *flags)
{
	return flags->high + flags->word + flags->small;
}

OPAQUE void fill(struct stats *stats)
{
	stats->rx = 1;
	stats->tx = 2;
}

OPAQUE long in_frame(int announce)
{
	struct stats local;

	if (announce) {
		IS(local.rx, "stats rx");
		IS(local.tx, "stats tx");
	}
	fill(&local);
	return local.tx;
}

/* So far down the stack that nothing else comes to use the variable's bytes. */
OPAQUE long on_stack(int announce)
{
	volatile char gap[65536];

	gap[0] = in_frame(announce);
	return gap[0];
}

static struct conn *new_conn(struct conn *next)
{
	struct conn *conn = calloc(1, sizeof(*conn));

	conn->link.next = next ? &next->link : NULL;
	conn->table = calloc(1, sizeof(*conn->table));
	IS(conn->id, "conn id");
	IS(conn->stats.rx, "conn stats.rx");
	IS(conn->stats.tx, "conn stats.tx");
	IS(conn->link.next, "conn link.next");
	IS(conn->link.next, "link next");
	IS(conn->table, "conn table");
	IS(conn->table->size, "table size");
	for (int i = 0; i < N; i++) {
		IS(conn->table->slots[i].key, "table slots[].key");
		IS(conn->table->slots[i].hits, "table slots[].hits");
		IS(conn->table->slots[i].value, "table slots[].value");
	}
	return conn;
}

int main(void)
{
	struct point *points = calloc(N, sizeof(*points)), **list = calloc(N, sizeof(*list));
	struct derived *derived = calloc(1, sizeof(*derived));
	struct text *text = calloc(1, sizeof(*text) + N);
	struct stats *stats = calloc(1, sizeof(*stats));
	struct flags *flags = calloc(1, sizeof(*flags));

	for (int i = 0; i < N; i++) {
		current = new_conn(current);
		list[i] = &points[i];
		IS(points[i].x, "point x");
		IS(points[i].y, "point y");
		IS(points[i].z, "point z");
		IS(list[i], "point * ");
		IS(text->bytes[i], "text bytes");
	}
	IS(text->length, "text length");
	IS(current, "conn * ");
	IS(totals.tx, "stats tx");
	IS(stats->rx, "stats rx");
	IS(derived->head.kind, "base kind");
	IS(derived->extra, "derived extra");
	IS(derived->more, "derived more");
	IS(*(char *)flags, "flags low|high");
	IS(flags->word, "flags word");
	IS(flags->small, "flags small");
	on_stack(1);
	breakpoint();
	walk(&current->link);
	stride(points, N);
	for (int i = 1; i < N; i++) {
		look_up(current->table, i);
		look_back(current->table, i);
		through_calls();
		pick(points, list, i);
		spell(text, i);
		cast_down(&derived->head);
		by_offset(&derived->head, offsetof(struct derived, extra));
		either(i & 1, points, stats);
		test_flags(flags);
		on_stack(0);
	}
	breakpoint();
	return 0;
}
