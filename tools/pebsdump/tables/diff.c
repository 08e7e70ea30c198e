// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "tables/diff.h"
#include "util/diag.h"

/* Of one event. */
struct comparison {
	struct diff *diff;
	const u32 *events;
	struct change total;
	size_t top;
};

struct pair {
	struct hash_key key;	/* its two names, which the pool has made unique */
	struct change change;
};

void diff_free(struct diff *diff)
{
	for (enum table_id table = 0; table < NR_TABLES; table++)
		free(diff->tables[table].list);
	free(diff->unpaired);
	names_free(&diff->names);
}

/* The compiler's copies and pieces of a function come and go between builds. */
static const struct name *source_name(struct names *pool, const struct name *symbol)
{
	char *stem = symbol ? symbol_stem(symbol->str) : NULL;
	const struct name *name = names_add(pool, stem);

	free(stem);
	return name;
}

/* The two builds are often in different directories. */
static const struct name *file_name(struct names *pool, const struct name *path)
{
	return path ? names_add(pool, basename(path->str)) : NULL;
}

static void name_row(struct names *pool, const struct table *cells, size_t row,
		     const struct name *names[2])
{
	const struct table_diff *how = &cells->type->diff;
	const struct name *first = table_name(cells, row, how->keys[0]);
	const struct name *second = table_name(cells, row, how->keys[1]);

	if (how->is_code) {
		names[0] = source_name(pool, first);
		names[1] = first ? NULL : file_name(pool, second);
	} else {
		names[0] = names_keep(pool, first);
		names[1] = names_keep(pool, second);
	}
}

/* A profile knows the variance of its cycles, which is of no use if events are compared. */
static double variance(const struct comparison *c, const struct change *change, int side)
{
	const struct profile *profile = &c->diff->profiles[side];
	const struct tally *tally = &change->tallies[side];

	if (change->by_cycles || profile->by_events || !tally->cycles)
		return tally->variance;
	return (double)tally->period * tally->period / tally->samples;
}

/* Fill in what follows from the tallies. */
static void measure(const struct comparison *c, struct change *change)
{
	double old = change_amount(change, 0), new = change_amount(change, 1);

	change->difference = new - old;
	change->noise = 2 * sqrt(variance(c, change, 0) + variance(c, change, 1));
	change->is_thin = tally_is_thin(&change->tallies[new > old], c->diff->profiles->by_events);
}

static void add_change(struct changes *changes, const struct change *change)
{
	changes->list = egrow(changes->list, changes->nr, &changes->room, sizeof(*change));
	changes->list[changes->nr++] = *change;
}

static int largest_first(const void *pa, const void *pb)
{
	const struct change *a = pa, *b = pb;
	double order = fabs(b->difference) - fabs(a->difference);

	return (order > 0) - (order < 0) ?: cmp_names(a->names[0], b->names[0]) ?:
	       cmp_names(a->names[1], b->names[1]);
}

static void add_to_pair(struct hash *pairs, const struct name *names[2], int side,
			const struct tally *tally)
{
	struct pair *pair = hash_get(pairs, (unsigned long)names[0], (unsigned long)names[1]);

	memcpy(pair->change.names, names, sizeof(pair->change.names));
	tally_add(&pair->change.tallies[side], tally);
}

static void add_rows(const struct comparison *c, struct hash *pairs, int side,
		     const struct rows *rows)
{
	const struct name *no_names[2] = {};
	struct tally rest = c->total.tallies[side];

	for (size_t i = 0; i < rows->nr; i++) {
		const struct row *row = &rows->list[i];
		const struct name *names[2];

		if (row->event != c->events[side])
			continue;
		name_row(&c->diff->names, &rows->cells, i, names);
		add_to_pair(pairs, names, side, &row->tally);
		tally_subtract(&rest, &row->tally);
	}
	if (rest.samples)
		add_to_pair(pairs, no_names, side, &rest);
}

/* As in a ranking, a row that rests on few samples does not come first. */
static void put_leader_first(struct change *list, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		struct change leader = list[i];

		if (!leader.is_thin) {
			memmove(list + 1, list, i * sizeof(*list));
			*list = leader;
			return;
		}
	}
}

/* The row of the samples that have no name stays, however little it changed. */
static size_t keep_top(struct change *list, size_t nr, size_t top)
{
	size_t kept = min_u64(nr, top);

	for (size_t i = kept; i < nr; i++)
		if (!list[i].names[0] && !list[i].names[1])
			list[kept++] = list[i];
	return kept;
}

static void compare(const struct comparison *c, enum table_id table)
{
	const struct rows *old = &c->diff->profiles[0].tables[table];
	const struct rows *new = &c->diff->profiles[1].tables[table];
	struct changes *changes = &c->diff->tables[table];
	size_t first = changes->nr;
	const struct pair *pair;
	struct change *list;
	struct hash pairs;

	/* If one capture has no debug information or heap log, nothing was gained. */
	if (!old->nr || !new->nr)
		return;
	hash_init(&pairs, sizeof(*pair));
	add_rows(c, &pairs, 0, old);
	add_rows(c, &pairs, 1, new);
	hash_for_each(&pairs, pair) {
		struct change change = c->total;

		memcpy(change.names, pair->change.names, sizeof(change.names));
		memcpy(change.tallies, pair->change.tallies, sizeof(change.tallies));
		measure(c, &change);
		add_change(changes, &change);
	}
	list = &changes->list[first];
	verdict_on_rows(list, pairs.nr);
	sort(list, pairs.nr, sizeof(*list), largest_first);
	put_leader_first(list, pairs.nr);
	changes->nr = first + keep_top(list, pairs.nr, c->top);
	hash_free(&pairs);
}

/* Compare event @events[0] of the old profile with event @events[1] of the new. */
static void add_event(struct diff *diff, const u32 events[2], size_t top)
{
	const struct profile *old = &diff->profiles[0], *new = &diff->profiles[1];
	struct comparison c = { diff, events, .top = top };
	struct change *total = &c.total;

	total->event = new->events[events[1]].name;
	total->tallies[0] = old->events[events[0]].total;
	total->tallies[1] = new->events[events[1]].total;
	total->has_cycles = total->tallies[0].cycles && total->tallies[1].cycles;
	total->by_cycles = total->has_cycles && !new->by_events;
	measure(&c, total);
	verdict_on_total(total, diff->profiles, events);
	diff->is_comparable &= total->verdict != VERDICT_LOSS;
	add_change(&diff->tables[TABLE_totals], total);

	for (enum table_id table = 0; table < NR_TABLES; table++)
		if (is_compared(table))
			compare(&c, table);
}

/* The same name, or else the same code: the period is often part of a name. */
static bool find_partner(const struct profile *in, const struct profile_event *event, u32 *index,
			 const bool *taken)
{
	for (int by_code = 0; by_code < 2; by_code++) {
		for (*index = 0; *index < in->nr_events; ++*index) {
			const struct profile_event *other = &in->events[*index];

			if (other->total.samples && !taken[*index] &&
			    (by_code ? other->code == event->code :
				       !strcmp(other->name->str, event->name->str)))
				return true;
		}
	}
	return false;
}

static void add_unpaired(struct diff *diff, int side, const struct profile_event *event)
{
	if (!event->total.samples)
		return;
	diff->unpaired[diff->nr_unpaired++] = (struct unpaired){ side, event };
	pr_notice("only %s has samples of %s", diff->paths[side], event->name->str);
}

static void note_one_sided(const struct diff *diff, enum table_id table)
{
	bool old = diff->profiles[0].tables[table].nr, new = diff->profiles[1].tables[table].nr;

	if (old != new)
		pr_notice("only %s has %s, so they are not compared", diff->paths[new],
			  table_types[table]->diff.what);
}

static void withdraw_claims(struct changes *changes)
{
	for (size_t i = 0; i < changes->nr; i++)
		if (changes->list[i].verdict != VERDICT_NOISE)
			changes->list[i].verdict = VERDICT_LOSS;
}

/* Keeps @top rows of each event in each table. */
void diff_compare(struct diff *diff, const struct profile profiles[2], const char *const paths[2],
		  size_t top)
{
	const struct profile *old = &profiles[0], *new = &profiles[1];
	bool *taken = ezalloc(new->nr_events);
	u32 events[2];

	*diff = (struct diff){ profiles, paths, .is_comparable = true };
	names_init(&diff->names);
	diff->unpaired = ereallocarray(NULL, old->nr_events + new->nr_events,
				       sizeof(*diff->unpaired));
	for (events[0] = 0; events[0] < old->nr_events; events[0]++) {
		const struct profile_event *event = &old->events[events[0]];

		if (event->total.samples && find_partner(new, event, &events[1], taken)) {
			taken[events[1]] = true;
			add_event(diff, events, top);
		} else {
			add_unpaired(diff, 0, event);
		}
	}
	for (size_t i = 0; i < new->nr_events; i++)
		if (!taken[i])
			add_unpaired(diff, 1, &new->events[i]);
	free(taken);
	for (enum table_id table = 0; table < NR_TABLES; table++) {
		if (is_compared(table))
			note_one_sided(diff, table);
		if (!diff->is_comparable)
			withdraw_claims(&diff->tables[table]);
	}
}

/* What each capture lacks, as sentences, for free().  NULL if both are whole. */
char *diff_describe_losses(const struct diff *diff)
{
	char *text = NULL;

	for (int side = 0; side < 2; side++) {
		char *before = text, *clauses = losses_describe(&diff->profiles[side]);

		if (!clauses)
			continue;
		text = easprintf("%s%sIn %s, %s.", before ?: "", before ? " " : "",
				 diff->paths[side], clauses);
		free(before);
		free(clauses);
	}
	return text;
}
