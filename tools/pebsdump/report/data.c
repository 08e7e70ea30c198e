// SPDX-License-Identifier: GPL-2.0
/*
 * Which data the samples touch: objects, pages, cache lines, and who shares
 * them.
 */
#include <stdlib.h>

#include "report/profile.h"

#define KERNEL_PID	U32_MAX		/* its addresses are the same in all processes */

struct placement_number {
	struct hash_key key;
	u32 number;
};

/* Keyed by the object, wherever each process has it. */
struct object_row {
	struct counted counted;
	u32 placement;
};

/* A page or a cache line, keyed by its address and PID. */
struct block_row {
	struct counted counted;
	struct line line;
};

static u32 new_placement(struct data_profile *data, struct placement placement)
{
	data->placements = egrow(data->placements, data->nr_placements,
				 &data->room, sizeof(placement));
	data->placements[data->nr_placements] = placement;
	return data->nr_placements++;
}

void data_init(struct data_profile *data)
{
	*data = (struct data_profile){};
	hash_init(&data->placement_numbers, sizeof(struct placement_number));
	new_placement(data, (struct placement){});
	lines_init(&data->lines);
}

void data_free(struct data_profile *data)
{
	hash_free(&data->placement_numbers);
	free(data->placements);
	lines_free(&data->lines);
}

static u64 object_kind(const struct dso *dso, const struct symbol *symbol)
{
	return dso ? 2ULL * dso->number + !symbol : 0;
}

static u32 find_placement(struct data_profile *data,
			  const struct record *record)
{
	const struct place *place = &record->data;
	const struct placement *last = &data->placements[data->last];
	struct placement_number *entry;
	u64 start;

	if (!record_has(record, FIELD_MAPPING))
		return 0;
	start = place->symbol ? record->value[FIELD_ADDR].n -
					record->value[FIELD_DATA_OFFSET].n :
				place->vaddr;
	if (start == last->start && place->dso == last->dso &&
	    place->symbol == last->symbol)
		return data->last;
	entry = hash_get(&data->placement_numbers, start,
			 object_kind(place->dso, place->symbol));
	if (!entry->number) {
		struct placement new = { place->dso, place->symbol, start };

		entry->number = new_placement(data, new);
	}
	data->last = entry->number;
	return entry->number;
}

void data_add(struct profile *profile, struct event_profile *event,
	      const struct record *record, const struct tally *tally)
{
	struct line_access *access = lines_add(&profile->data.lines);
	u64 addr = record->value[FIELD_ADDR].n,
	    source = record_get(record, FIELD_DATA_SRC);
	u32 pid = addr >> 63 ? KERNEL_PID : record_get(record, FIELD_PID);
	u32 placement = find_placement(&profile->data, record);
	struct counted *object;

	access->addr = addr;
	access->owner = (u64)event->index << 32 | pid;
	access->period = tally->period;
	access->latency = tally->latency;
	access->placement = placement;
	access->user = USER_PRESENT |
		       (record_get(record, FIELD_TID) & USER_TID) |
		       addr % BIT_ULL(LINE_SHIFT) << USER_BYTE_SHIFT |
		       (source & PERF_MEM_S(OP, STORE) ? USER_WROTE : 0) |
		       (source & PERF_MEM_S(SNOOP, HITM) ? USER_HITM : 0);
	profile->data.has_stores |= access->user & USER_WROTE;

	object = hash_get_hinted(&event->objects, placement, 0,
				 &event->object_hint);
	tally_add(&object->tally, tally);
	if (profile->heat)
		heat_add(profile->heat, addr, record_get(record, FIELD_TIME),
			 placement);
}

static void rank_objects(struct ranking *ranking,
			 const struct data_profile *data,
			 const struct event_profile *event)
{
	const struct counted *entry;
	struct hash sums;

	hash_init(&sums, sizeof(struct object_row));
	hash_for_each(&event->objects, entry) {
		const struct placement *at = &data->placements[entry->key.a];
		struct object_row *row =
			hash_get(&sums,
				 at->symbol ? at->symbol->start : at->start,
				 object_kind(at->dso, at->symbol));

		row->placement = entry->key.a;
		tally_add(&row->counted.tally, &entry->tally);
	}
	ranking_offer_all(ranking, &sums);
	hash_free(&sums);
}

static void print_objects(struct profile *profile, struct page *page)
{
	static const struct column columns[] =
		TALLY_COLUMNS({ "data_symbol", "Variable", KIND_NAME },
			      { "size", "Size", KIND_DEC },
			      { "address", "Mapped at", KIND_HEX },
			      { "mapping", "In", KIND_NAME });
	struct table table = {
		.key = "objects",
		.title = "Data objects",
		.columns = columns,
		.grouped = true,
	};
	struct ranking ranking = {
		.entry_size = sizeof(struct object_row),
		.wanted = profile->top,
	};
	const struct event_profile *event;
	const struct object_row *row;

	for_each_event(profile, event) {
		rank_objects(&ranking, &profile->data, event);
		ranking_drain(&ranking, row) {
			const struct placement *at =
				&profile->data.placements[row->placement];
			const struct symbol *symbol = at->symbol;

			profile_add_tally(&table, event, &row->counted.tally);
			table_add_name(&table, symbol ? &symbol->name : NULL);
			table_add_if(&table, symbol,
				     symbol ? symbol->end - symbol->start : 0);
			table_add_if(&table, !symbol && at->start, at->start);
			table_add_name(&table, at->dso ? &at->dso->path : NULL);
		}
	}
	page_table(page, &table);
}

/* A block is named after the first thing that was sampled in it. */
static void add_block(struct table *table, const struct data_profile *data,
		      const struct block_row *row)
{
	const struct placement *at = &data->placements[row->line.placement];
	u64 addr = row->counted.key.a;
	u32 pid = row->counted.key.b;

	table_add_if(table, pid && pid != KERNEL_PID, pid);
	table_add(table, addr);
	table_add_name(table, at->symbol ? &at->symbol->name : NULL);
	table_add_if(table, at->symbol, addr - min_u64(addr, at->start));
	table_add_name(table, at->dso ? &at->dso->path : NULL);
}

static struct block_row line_row(const struct line_page *page,
				 unsigned int index, const struct line *line)
{
	return (struct block_row){
		.counted.key = { page->counted.key.a << PAGE_SHIFT |
					 index << LINE_SHIFT,
				 (u32)page->counted.key.b },
		.counted.tally = { line->samples, line->period, line->latency },
		.line = *line,
	};
}

static void rank_page(const struct lines *lines, const struct line_page *page,
		      struct ranking *pages, struct ranking *cache_lines)
{
	struct block_row sum =
		line_row(page, 0,
			 &(struct line){ .placement = page->placement });

	sum.counted.tally = page->counted.tally;
	for (unsigned int i = 0; i < PAGE_LINES; i++) {
		const struct line *line = lines_get(lines, page, i);
		struct block_row row;

		if (!line)
			continue;
		tally_add(&sum.counted.tally,
			  &(struct tally){ line->samples, line->period, line->latency });
		if (ranking_would_drop(cache_lines, line->period))
			continue;
		row = line_row(page, i, line);
		ranking_offer(cache_lines, &row);
	}
	ranking_offer(pages, &sum);
}

static void add_blocks(struct table *table, const struct profile *profile,
		       const struct event_profile *event,
		       struct ranking *ranking)
{
	const struct block_row *row;

	ranking_drain(ranking, row) {
		profile_add_tally(table, event, &row->counted.tally);
		add_block(table, &profile->data, row);
	}
}

static void print_blocks(struct profile *profile, struct page *page)
{
	static const struct column columns[] =
		TALLY_COLUMNS({ "pid", "PID", KIND_DEC },
			      { "address", "Address", KIND_HEX },
			      { "data_symbol", "Variable", KIND_NAME },
			      { "data_offset", "Offset", KIND_HEX },
			      { "mapping", "In", KIND_NAME });
	struct table pages = {
		.key = "pages",
		.title = "Pages",
		.columns = columns,
		.grouped = true,
	};
	struct table lines = {
		.key = "cache_lines",
		.title = "Cache lines",
		.columns = columns,
		.grouped = true,
	};
	struct ranking best_pages = {
		.entry_size = sizeof(struct block_row),
		.wanted = profile->top,
	};
	struct ranking best_lines = best_pages;
	const struct event_profile *event;
	const struct line_page *entry;

	for_each_event(profile, event) {
		hash_for_each(&profile->data.lines.counts.pages, entry)
			if (hash_key_b(&entry->counted.key) >> 32 ==
			    event->index)
				rank_page(&profile->data.lines, entry,
					  &best_pages, &best_lines);
		add_blocks(&pages, profile, event, &best_pages);
		add_blocks(&lines, profile, event, &best_lines);
	}
	page_table(page, &pages);
	page_table(page, &lines);
}

static void merge_page(const struct lines *lines, const struct line_page *page,
		       struct block_row *rows)
{
	for (unsigned int i = 0; i < PAGE_LINES; i++) {
		const struct line *line = lines_get(lines, page, i);
		struct block_row part;

		if (!line)
			continue;
		part = line_row(page, i, line);
		if (!rows[i].counted.tally.samples) {
			rows[i] = part;
			continue;
		}
		tally_add(&rows[i].counted.tally, &part.counted.tally);
		for (size_t user = 0;
		     user < ARRAY_SIZE(line->users) && line->users[user];
		     user++)
			line_add_user(&rows[i].line, line->users[user]);
	}
}

/*
 * Loads and stores are usually separate events, so this looks across all.  The
 * first event that has the page does the work for the others.
 */
static void rank_shared(const struct profile *profile,
			const struct line_page *page, struct ranking *ranking)
{
	const struct lines *lines = &profile->data.lines;
	struct block_row rows[PAGE_LINES];
	const struct event_profile *event;
	bool is_first = true;

	for_each_event(profile, event) {
		const struct line_page *same =
			hash_find(&lines->counts.pages, page->counted.key.a,
				  (u64)event->index << 32 |
					  (u32)page->counted.key.b);

		if (!same)
			continue;
		if (is_first && same != page)
			return;
		if (is_first)
			memset(rows, 0, sizeof(rows));
		is_first = false;
		merge_page(lines, same, rows);
	}
	for (const struct block_row *row = rows;
	     !is_first && row < rows + PAGE_LINES; row++)
		if (row->line.users[1] &&
		    (row->line.users[0] | row->line.users[1]) & USER_WROTE)
			ranking_offer(ranking, row);
}

static void add_user(struct table *table, u32 user)
{
	table_add(table, user & USER_TID);
	table_add(table, (user >> USER_BYTE_SHIFT) % BIT_ULL(LINE_SHIFT));
}

static void print_shared(struct profile *profile, struct page *page)
{
	static const struct column columns[] = {
		{ "samples", "Samples", KIND_DEC },
		{ "writer", "Writer", KIND_DEC },
		{ "writer_byte", "at byte", KIND_DEC },
		{ "other", "Other", KIND_DEC },
		{ "other_byte", "at byte", KIND_DEC },
		{ "hitm", "HITM", KIND_BOOL },
		{ "pid", "PID", KIND_DEC },
		{ "address", "Address", KIND_HEX },
		{ "data_symbol", "Variable", KIND_NAME },
		{ "data_offset", "Offset", KIND_HEX },
		{ "mapping", "In", KIND_NAME },
		{}
	};
	struct table table = {
		.key = "shared_lines",
		.title =
			"Cache lines written by one thread and used by another",
		.columns = columns,
	};
	struct ranking ranking = {
		.entry_size = sizeof(struct block_row),
		.wanted = profile->top,
	};
	const struct line_page *entry;
	const struct block_row *row;

	if (profile->data.has_stores)
		hash_for_each(&profile->data.lines.counts.pages, entry)
			rank_shared(profile, entry, &ranking);
	ranking_drain(&ranking, row) {
		const u32 *users = row->line.users;
		bool writer = !(users[0] & USER_WROTE);

		table_add(&table, row->counted.tally.samples);
		add_user(&table, users[writer]);
		add_user(&table, users[!writer]);
		table_add_if(&table, (users[0] | users[1]) & USER_HITM, true);
		add_block(&table, &profile->data, row);
	}
	page_table(page, &table);
}

void data_print(struct profile *profile, struct page *page)
{
	lines_finish(&profile->data.lines);
	print_objects(profile, page);
	print_blocks(profile, page);
	print_shared(profile, page);
	if (profile->data.lines.counts.overflowed)
		page->ops->conclude(page, "cache_lines_note",
				    "Too much memory was touched to count all its cache lines: those first seen late are only in their pages.");
}
