// SPDX-License-Identifier: GPL-2.0
/* Cache lines that one thread wrote while another used them. */
#include "code/types.h"
#include "tables/sharing.h"

/* Every pair of parties is compared, so only this many of a line's take part. */
#define PARTY_LIMIT	256

/* The lines that a page holds, however few it shows. */
#define PAGE_SHARED_LINES	50

/* A thread that changes CPU finds its own lines modified, but not as often as once in this many. */
#define PAIR_HITM_RATIO	16

/* Bytes are truly shared if another thread's samples there match one in this many. */
#define CONTESTED_RATIO	4

struct span {
	u64 samples, first, last;
};

struct conflict {
	const struct party *writer, *other;
	u64 weight;
};

/* One thread at some bytes of a pair of lines.  The spans are of all that it did to the line. */
struct party {
	u32 tid;
	u8 byte, size;
	bool wrote;
	u64 samples;
	struct span active, writing;
	const struct line_use *uses;
	size_t nr_uses;
	const struct use_entry *busiest;
	struct conflict neighbour;	/* its heaviest with other bytes */
	bool is_contested;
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
	       cmp_u64(a->entry->use.size, b->entry->use.size) ?:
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

static void party_add(struct party *party, const struct line_use *use)
{
	const struct use_entry *entry = use->entry;

	party->uses = party->uses ?: use;
	party->nr_uses++;
	party->samples += entry->counted.tally.samples;
	party->wrote |= entry->use.writes;
	if (!party->busiest || entry->counted.tally.samples > party->busiest->counted.tally.samples)
		party->busiest = entry;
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
			u8 byte = entry->use.addr % LINE_PAIR, size = entry->use.size;

			if (nr_parties == first || parties[nr_parties - 1].byte != byte ||
			    parties[nr_parties - 1].size != size)
				parties[nr_parties++] = (struct party){ tid, byte, size };
			party_add(&parties[nr_parties - 1], &uses[i]);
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
	       cmp_u64(a->tid, b->tid) ?: cmp_u64(a->byte, b->byte) ?:
	       cmp_u64(a->size, b->size);
}

static bool disturbs(const struct party *writer, const struct party *other)
{
	return writer->wrote && writer->tid != other->tid &&
	       writer->writing.first <= other->active.last &&
	       writer->writing.last >= other->active.first;
}

static bool overlap(const struct party *a, const struct party *b)
{
	return a->byte < b->byte + b->size && b->byte < a->byte + a->size;
}

static void keep_heavier(struct conflict *best, struct conflict conflict)
{
	if (conflict.weight > best->weight)
		*best = conflict;
}

static struct meeting meeting_of(const struct conflict *conflict)
{
	return !conflict->weight ? (struct meeting){} : (struct meeting){
		&conflict->writer->busiest->use, &conflict->other->busiest->use, conflict->weight
	};
}

/*
 * A thread that truly shares some bytes has to fetch the line anyway.  Whichever
 * bytes it touches first take the miss, so padding would only move that.
 */
static struct meeting find_needless(const struct party *parties, size_t nr)
{
	struct conflict heaviest = {};

	for (const struct party *a = parties; a < parties + nr; a++) {
		bool is_bound = false;

		for (const struct party *b = parties; b < parties + nr; b++)
			is_bound |= b->is_contested && b->tid == a->tid &&
				    b->samples * CONTESTED_RATIO >= a->samples;
		for (size_t i = 0; i < a->nr_uses; i++)
			a->uses[i].entry->is_contested = is_bound;
		if (!is_bound)
			keep_heavier(&heaviest, a->neighbour);
	}
	return meeting_of(&heaviest);
}

/*
 * Sharing is true where threads use the same bytes, and false where they are
 * only neighbours.  A line often has both, so each party's samples count as true
 * as far as another thread's at its bytes match them, and beyond that as false.
 */
static bool judge(struct party *parties, size_t nr, struct shared_line *line)
{
	struct conflict heaviest[2] = {};
	u64 weights[2] = {};

	for (struct party *a = parties; a < parties + nr; a++) {
		struct conflict best[2] = {};

		for (const struct party *b = parties; b < parties + nr; b++) {
			struct conflict conflict = { a, b, min_u64(a->samples, b->samples) };

			if (disturbs(a, b))
				keep_heavier(&best[overlap(a, b)], conflict);
			else if (disturbs(b, a))
				keep_heavier(&best[overlap(a, b)],
					     (struct conflict){ b, a, conflict.weight });
		}
		weights[true] += best[true].weight;
		if (best[false].weight > best[true].weight)
			weights[false] += best[false].weight - best[true].weight;
		keep_heavier(&heaviest[true], best[true]);
		keep_heavier(&heaviest[false], best[false]);
		a->is_contested = best[true].weight * CONTESTED_RATIO >= a->samples;
		a->neighbour = best[false];
	}
	line->is_true = weights[true] >= weights[false];
	line->main = meeting_of(&heaviest[line->is_true]);
	line->needless = find_needless(parties, nr);
	return line->main.samples;
}

static void gather_evidence(struct shared_line *line)
{
	u32 cpu = line->uses->entry->use.cpu;

	line->is_on_one_cpu = cpu != NO_CPU;
	for (const struct line_use *use = line->uses; use < line->uses + line->nr_uses; use++) {
		const struct use_entry *entry = use->entry;

		line->samples += entry->counted.tally.samples;
		line->nr_hitm += entry->nr_hitm;
		line->nr_threads += use == line->uses || entry->use.tid != use[-1].entry->use.tid;
		if (entry->use.cpu != cpu || entry->has_several_cpus || entry->nr_hitm)
			line->is_on_one_cpu = false;
	}
}

/*
 * Sharing costs only when the line moves.  A HITM proves that it did, and
 * samples on several CPUs make it likely.  A ranking goes by cycles and then by
 * events, so the evidence stands in for the one and the samples for the other.
 */
static struct tally rank(const struct shared_line *line)
{
	return (struct tally){
		.cycles = line->nr_hitm + !line->is_on_one_cpu,
		.period = line->samples,
	};
}

static bool has_hitm(const struct line_use *uses, size_t nr)
{
	while (nr && !uses[nr - 1].entry->nr_hitm)
		nr--;
	return nr;
}

/* A HITM shows that a line is written.  If no stores were sampled, the code says by whom. */
static void find_writers(const struct line_use *uses, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		struct use *use = &uses[i].entry->use;
		struct types *types = use->has_size && !use->writes ? dso_types(use->dso) : NULL;

		use->writes |= types && types_is_write(types, use->vaddr);
	}
}

static void consider(struct sharing *sharing, const struct line_use *uses, size_t nr,
		     struct party *parties, bool is_pair)
{
	struct shared_line line = {
		.counted.key = { uses->entry->use.addr, uses->entry->use.pid },
		.uses = uses,
		.nr_uses = nr,
		.is_pair = is_pair,
	};
	size_t nr_parties;

	if (has_hitm(uses, nr))
		find_writers(uses, nr);
	nr_parties = list_parties(uses, nr, parties);
	sort(parties, nr_parties, sizeof(*parties), writers_first);
	if (!judge(parties, min_u64(nr_parties, PARTY_LIMIT), &line))
		return;
	gather_evidence(&line);
	if (is_pair && line.nr_hitm * PAIR_HITM_RATIO < line.samples)
		return;
	for (size_t i = 0; i < nr; i++)
		uses[i].entry->is_shared = true;
	line.counted.tally = rank(&line);
	sharing->lines = egrow(sharing->lines, sharing->nr_lines, &sharing->room, sizeof(line));
	sharing->lines[sharing->nr_lines++] = line;
}

/* Are they the two lines of a pair, each with a thread of its own?  They end at @end. */
static bool is_split_pair(const struct line_use *first, const struct line_use *second,
			  const struct line_use *end)
{
	const struct use *a = &first->entry->use, *b = &second->entry->use;

	return a->pid == b->pid && a->addr / LINE_PAIR == b->addr / LINE_PAIR &&
	       a->tid == second[-1].entry->use.tid && b->tid == end[-1].entry->use.tid &&
	       a->tid != b->tid;
}

static void list_lines(struct sharing *sharing)
{
	const struct hash *entries = &sharing->uses.counts.hash;
	struct party *parties = ereallocarray(NULL, entries->nr, sizeof(*parties));
	struct line_use *uses = ereallocarray(NULL, entries->nr, sizeof(*uses));
	struct use_entry *entry;
	size_t nr = 0;

	hash_for_each(entries, entry)
		uses[nr++] = (struct line_use){ entry };
	find_physical(uses, nr);
	sort(uses, nr, sizeof(*uses), by_party);
	for (size_t last = 0, first = 0, end = 0; first < nr; last = first, first = end) {
		while (end < nr && !by_line(&uses[first], &uses[end]))
			end++;
		if (first && is_split_pair(uses + last, uses + first, uses + end))
			consider(sharing, uses + last, end - last, parties, true);
		else
			consider(sharing, uses + first, end - first, parties, false);
	}
	free(parties);
	sharing->sorted = uses;
}

static void init(struct builder *b)
{
	struct sharing *sharing = b->state;

	uses_init(&sharing->uses, b->options->by_events);
	/* Beside a layout it is only there for advice. */
	if (!b->rows->is_shown)
		b->rows->cells.columns = NULL;
}

static void add_accesses(struct builder *b, const struct access *accesses, size_t nr)
{
	struct sharing *sharing = b->state;

	for (size_t i = 0; i < nr; i++)
		if (accesses[i].subject.has_data)
			uses_add(&sharing->uses, &accesses[i]);
}

static void finish(struct builder *b)
{
	size_t least = builder_is_for(b, FOR_HTML) ? PAGE_SHARED_LINES : 0;
	struct ranking ranking = { sizeof(struct shared_line), max_u64(b->options->top, least) };
	struct sharing *sharing = b->state;
	const struct shared_line *line;

	uses_finish(&sharing->uses);
	list_lines(sharing);
	if (!b->rows->is_shown)
		return;
	for (size_t i = 0; i < sharing->nr_lines; i++)
		if (!sharing->lines[i].is_pair)
			ranking_offer(&ranking, &sharing->lines[i]);
	ranking_drain(&ranking, line)
		sharing_add_row(b, line);
	if (sharing->uses.counts.is_approximate)
		profile_note_forgotten(b->profile, b->type->key, "Shared lines");
}

static void free_sharing(struct builder *b)
{
	struct sharing *sharing = b->state;

	uses_free(&sharing->uses);
	free(sharing->sorted);
	free(sharing->lines);
}

const struct table_type shared_lines_table = {
	.key = "shared_lines",
	.title = "Cache lines written by one thread and used by another",
	.columns = shared_line_columns,
	.shape = TABLE_TOP,
	.purposes = FOR_REPORT | FOR_LAYOUT,
	.shown_for = FOR_REPORT,
	.fields = FIELDS_DATA | FIELDS_OBJECT,
	.state_size = sizeof(struct sharing),
	.init = init,
	.add_accesses = add_accesses,
	.finish = finish,
	.free = free_sharing,
};
