// SPDX-License-Identifier: GPL-2.0
/* Cache lines that one thread wrote while another used them. */
#include "tables/sharing.h"

/* Every pair of parties is compared, so only this many of a line's take part. */
#define PARTY_LIMIT	256

/* The lines that a page holds, however few it shows. */
#define PAGE_SHARED_LINES	50

struct span {
	u64 samples, first, last;
};

/* One thread at one byte.  The spans are of all that it did to the line. */
struct party {
	u32 tid;
	u8 byte;
	bool wrote;
	u64 samples;
	struct span active, writing;
};

struct conflict {
	const struct party *writer, *other;
	u64 weight;
};

static int by_virtual(const void *pa, const void *pb)
{
	const struct use *a = &((const struct line_use *)pa)->entry->use;
	const struct use *b = &((const struct line_use *)pb)->entry->use;

	return cmp_u64(a->pid, b->pid) ?: cmp_u64(a->addr >> LINE_SHIFT, b->addr >> LINE_SHIFT);
}

static int by_line(const struct line_use *a, const struct line_use *b)
{
	return cmp_u64(a->phys_line, b->phys_line) ?: a->phys_line ? 0 : by_virtual(a, b);
}

static int by_party(const void *pa, const void *pb)
{
	const struct line_use *a = pa, *b = pb;

	return by_line(a, b) ?: cmp_u64(a->entry->use.tid, b->entry->use.tid) ?:
	       cmp_u64(use_byte(&a->entry->use), use_byte(&b->entry->use)) ?:
	       cmp_u64(a->entry->counted.key.b, b->entry->counted.key.b);
}

/*
 * Processes meet at physical addresses.  A page can move, or be copied on a
 * write, so all of a process's uses of a line go where its latest one was.
 */
static void find_physical(struct line_use *uses, size_t nr)
{
	sort(uses, nr, sizeof(*uses), by_virtual);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		const struct use *latest = NULL;

		for (; end < nr && !by_virtual(&uses[first], &uses[end]); end++) {
			const struct use *use = &uses[end].entry->use;

			if (use->phys && (!latest || use->time > latest->time))
				latest = use;
		}
		for (size_t i = first; latest && i < end; i++)
			uses[i].phys_line = latest->phys >> LINE_SHIFT;
	}
}

static void span_add(struct span *span, const struct use_entry *entry)
{
	span->first = span->samples ? min_u64(span->first, entry->first_time) : entry->first_time;
	span->last = max_u64(span->last, entry->use.time);
	span->samples += entry->counted.tally.samples;
}

/* @uses are in the order of by_party().  Returns the number of parties. */
static size_t list_parties(const struct line_use *uses, size_t nr, struct party *parties)
{
	size_t nr_parties = 0;

	for (size_t i = 0; i < nr;) {
		struct span active = {}, writing = {};
		u32 tid = uses[i].entry->use.tid;
		size_t first = nr_parties;

		for (; i < nr && uses[i].entry->use.tid == tid; i++) {
			const struct use_entry *entry = uses[i].entry;
			u8 byte = use_byte(&entry->use);

			if (nr_parties == first || parties[nr_parties - 1].byte != byte)
				parties[nr_parties++] = (struct party){ tid, byte };
			parties[nr_parties - 1].samples += entry->counted.tally.samples;
			parties[nr_parties - 1].wrote |= entry->use.writes;
			span_add(&active, entry);
			if (entry->use.writes)
				span_add(&writing, entry);
		}
		for (; first < nr_parties; first++) {
			parties[first].active = active;
			parties[first].writing = writing;
		}
	}
	return nr_parties;
}

static int writers_first(const void *pa, const void *pb)
{
	const struct party *a = pa, *b = pb;

	return cmp_u64(b->wrote, a->wrote) ?: cmp_u64(b->samples, a->samples) ?:
	       cmp_u64(a->tid, b->tid) ?: cmp_u64(a->byte, b->byte);
}

static bool disturbs(const struct party *writer, const struct party *other)
{
	return writer->wrote && writer->tid != other->tid &&
	       writer->writing.first <= other->active.last &&
	       writer->writing.last >= other->active.first;
}

static void keep_heavier(struct conflict *best, struct conflict conflict)
{
	if (conflict.weight > best->weight)
		*best = conflict;
}

/*
 * Sharing is true where threads use the same bytes, and false where they are
 * only neighbours.  A line often has both, so each party's samples count as true
 * as far as another thread's at its byte match them, and beyond that as false.
 */
static bool judge(const struct party *parties, size_t nr, struct shared_line *line)
{
	struct conflict heaviest[2] = {};
	u64 weights[2] = {};

	for (const struct party *a = parties; a < parties + nr; a++) {
		struct conflict best[2] = {};

		for (const struct party *b = parties; b < parties + nr; b++) {
			struct conflict conflict = { a, b, min_u64(a->samples, b->samples) };

			if (disturbs(a, b))
				keep_heavier(&best[a->byte == b->byte], conflict);
			else if (disturbs(b, a))
				keep_heavier(&best[a->byte == b->byte],
					     (struct conflict){ b, a, conflict.weight });
		}
		weights[true] += best[true].weight;
		if (best[false].weight > best[true].weight)
			weights[false] += best[false].weight - best[true].weight;
		keep_heavier(&heaviest[true], best[true]);
		keep_heavier(&heaviest[false], best[false]);
	}
	line->is_true = weights[true] >= weights[false];
	if (!heaviest[line->is_true].weight)
		return false;
	line->writer = heaviest[line->is_true].writer->tid;
	line->writer_byte = heaviest[line->is_true].writer->byte;
	line->other = heaviest[line->is_true].other->tid;
	line->other_byte = heaviest[line->is_true].other->byte;
	return true;
}

/* Ranked as an event of which each sample is one. */
struct candidate {
	struct counted counted;
	struct shared_line line;
	struct line_use *uses;
	size_t nr_uses;
};

static void consider(struct ranking *ranking, struct line_use *uses, size_t nr,
		     struct party *parties)
{
	struct candidate candidate = {
		.counted.key = { uses->entry->use.addr, uses->entry->use.pid },
		.uses = uses,
		.nr_uses = nr,
	};
	size_t nr_parties = list_parties(uses, nr, parties);

	sort(parties, nr_parties, sizeof(*parties), writers_first);
	if (!judge(parties, min_u64(nr_parties, PARTY_LIMIT), &candidate.line))
		return;
	for (size_t i = 0; i < nr; i++)
		candidate.counted.tally.period += uses[i].entry->counted.tally.samples;
	ranking_offer(ranking, &candidate);
}

void sharing_finish(struct collector *c)
{
	struct ranking ranking = {
		.entry_size = sizeof(struct candidate),
		.wanted = max_u64(c->options.top, c->options.pictures ? PAGE_SHARED_LINES : 0),
	};
	struct counts *counts = &c->data.uses.counts;
	struct profile *profile = c->profile;
	const struct candidate *candidate;
	const struct use_entry *entry;
	size_t nr = 0, room = 0;
	struct party *parties;
	struct line_use *uses;

	uses_finish(&c->data.uses);
	uses = ereallocarray(NULL, counts->hash.nr, sizeof(*uses));
	parties = ereallocarray(NULL, counts->hash.nr, sizeof(*parties));
	hash_for_each(&counts->hash, entry)
		uses[nr++] = (struct line_use){ entry };
	find_physical(uses, nr);
	sort(uses, nr, sizeof(*uses), by_party);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && !by_line(&uses[first], &uses[end]))
			end++;
		consider(&ranking, uses + first, end - first, parties);
	}
	ranking_drain(&ranking, candidate) {
		struct shared_line line = candidate->line;

		sharing_describe(c, candidate->uses, candidate->nr_uses, &line);
		profile->shared_lines = egrow(profile->shared_lines, profile->nr_shared_lines,
					      &room, sizeof(line));
		profile->shared_lines[profile->nr_shared_lines++] = line;
	}
	free(parties);
	free(uses);
	if (counts->is_approximate)
		profile_add_note(profile, "shared_lines_note",
				 "Shared lines are approximate: there were too many accesses, so the coldest were forgotten along the way, and counts may be low.");
}
