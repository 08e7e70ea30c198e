// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "tables/diff.h"

struct comparison {
	struct diff *diff;
	const struct profile *profiles;
	const u32 *events;
	const struct name *event;
	size_t top;
	bool has_cycles, by_cycles;
};

struct pair {
	struct hash_key key;	/* its two names, which the pool has made unique */
	struct change change;
};

typedef void name_fn(struct names *pool, const struct row *row, const struct name *names[2]);

void diff_init(struct diff *diff)
{
	*diff = (struct diff){};
	names_init(&diff->names);
}

void diff_free(struct diff *diff)
{
	free(diff->events.list);
	free(diff->functions.list);
	free(diff->members.list);
	free(diff->allocations.list);
	names_free(&diff->names);
}

/* The compiler's copies and pieces of a function come and go between builds. */
static const struct name *source_name(struct names *pool, const struct name *symbol)
{
	static const char *const suffixes[] = {
		" [clone ", ".constprop", ".isra", ".part.", ".cold", ".lto_priv", ".llvm.",
	};
	const struct name *name;
	char *copy, *suffix;

	if (!symbol)
		return NULL;
	copy = estrdup(symbol->str);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		suffix = strstr(copy, suffixes[i]);
		if (suffix)
			*suffix = '\0';
	}
	name = names_add(pool, copy);
	free(copy);
	return name;
}

/* The two builds are often in different directories. */
static const struct name *file_name(struct names *pool, const struct name *path)
{
	return path ? names_add(pool, basename(path->str)) : NULL;
}

static void name_function(struct names *pool, const struct row *row, const struct name *names[2])
{
	names[0] = source_name(pool, row->symbol);
	names[1] = row->symbol ? NULL : file_name(pool, row->dso);
}

static void name_member(struct names *pool, const struct row *row, const struct name *names[2])
{
	names[0] = names_keep(pool, row->type);
	names[1] = names_keep(pool, row->member);
}

static double amount(const struct comparison *c, const struct tally *tally)
{
	return c->by_cycles ? tally->cycles : tally->period;
}

/* Samples come at random, so n of weight w have a variance of n w squared. */
static double variance(const struct comparison *c, const struct tally *tally)
{
	return tally->samples ? amount(c, tally) * amount(c, tally) / tally->samples : 0;
}

/* Weights are alike only within one level: a miss to RAM is worth many hits. */
static double row_variance(const struct comparison *c, const struct row *row)
{
	double sum = 0;

	for (size_t i = 0; i < row->nr_levels; i++)
		sum += variance(c, &row->levels[i].tally);
	return fmax(sum, variance(c, &row->tally));
}

static void add_change(const struct comparison *c, struct changes *changes, struct change change)
{
	change.event = c->event;
	change.has_cycles = c->has_cycles;
	change.difference = amount(c, &change.tallies[1]) - amount(c, &change.tallies[0]);
	change.is_noise = fabs(change.difference) <= 2 * sqrt(change.variance);
	changes->list = egrow(changes->list, changes->nr, &changes->room, sizeof(change));
	changes->list[changes->nr++] = change;
}

static int cmp_names(const struct name *a, const struct name *b)
{
	return strcmp(a ? a->str : "", b ? b->str : "");
}

static int largest_first(const void *pa, const void *pb)
{
	const struct change *a = pa, *b = pb;
	double order = fabs(b->difference) - fabs(a->difference);

	return (order > 0) - (order < 0) ?: cmp_names(a->names[0], b->names[0]) ?:
	       cmp_names(a->names[1], b->names[1]);
}

static void add_rows(const struct comparison *c, struct hash *pairs, int side,
		     const struct rows *rows, name_fn *name)
{
	for (size_t i = 0; i < rows->nr; i++) {
		const struct row *row = &rows->list[i];
		const struct name *names[2];
		struct pair *pair;

		if (row->event != c->events[side])
			continue;
		name(&c->diff->names, row, names);
		pair = hash_get(pairs, (unsigned long)names[0], (unsigned long)names[1]);
		memcpy(pair->change.names, names, sizeof(names));
		tally_add(&pair->change.tallies[side], &row->tally);
		pair->change.variance += row_variance(c, row);
	}
}

static void compare(const struct comparison *c, struct changes *changes,
		    const struct rows *old, const struct rows *new, name_fn *name)
{
	size_t first = changes->nr;
	const struct pair *pair;
	struct hash pairs;

	/* If one capture has no debug information or heap log, nothing was gained. */
	if (!old->nr || !new->nr)
		return;
	hash_init(&pairs, sizeof(*pair));
	add_rows(c, &pairs, 0, old, name);
	add_rows(c, &pairs, 1, new, name);
	hash_for_each(&pairs, pair)
		add_change(c, changes, pair->change);
	if (pairs.nr)
		sort(changes->list + first, pairs.nr, sizeof(*changes->list), largest_first);
	changes->nr = first + min_u64(pairs.nr, c->top);
	hash_free(&pairs);
}

static void compare_totals(const struct comparison *c)
{
	struct change change = {};

	for (int side = 0; side < 2; side++) {
		const struct profile *profile = &c->profiles[side];
		double sum = 0;

		change.tallies[side] = profile->events[c->events[side]].total;
		for (size_t i = 0; i < profile->functions.nr; i++)
			if (profile->functions.list[i].event == c->events[side])
				sum += row_variance(c, &profile->functions.list[i]);
		change.variance += fmax(sum, variance(c, &change.tallies[side]));
	}
	add_change(c, &c->diff->events, change);
}

/* Compare event @events[0] of @profiles[0] with event @events[1] of @profiles[1]. */
void diff_add_event(struct diff *diff, const struct profile profiles[2], const u32 events[2],
		    size_t top, bool by_events)
{
	const struct profile *old = &profiles[0], *new = &profiles[1];
	bool has_cycles = old->events[events[0]].total.cycles &&
			  new->events[events[1]].total.cycles;
	const struct comparison c = {
		diff, profiles, events, names_keep(&diff->names, new->events[events[1]].name), top,
		has_cycles, has_cycles && !by_events,
	};

	compare_totals(&c);
	compare(&c, &diff->functions, &old->functions, &new->functions, name_function);
	compare(&c, &diff->members, &old->members, &new->members, name_member);
	/* Lines move with every edit, so a function's sites are taken together. */
	compare(&c, &diff->allocations, &old->allocations, &new->allocations, name_function);
}
