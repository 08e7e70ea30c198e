// SPDX-License-Identifier: GPL-2.0
/* Which data the samples touch: objects, pages, cache lines, and who shares them. */
#include <stdlib.h>

#include "report/profile.h"

/* Past this many cache lines, the coldest are counted only in their pages. */
#define LINE_LIMIT	1300000

#define WORD_SHIFT	2

struct object_number {
	struct hash_key key;
	u32 number;
};

/* Two threads are enough to show that a line is shared. */
struct line_user {
	u32 tid;
	u16 words;	/* which of the line's it touched; 0 for no user */
	bool wrote;
};

/* A page or a cache line, keyed by its number and process. */
struct block {
	struct counted counted;
	u32 object, offset;	/* of its first sample */
	struct line_user users[2];
	u32 stores, hitm;
};

void data_init(struct event_profile *event)
{
	hash_init(&event->objects, sizeof(struct counted));
	hash_init(&event->lines, sizeof(struct block));
	hash_init(&event->pages, sizeof(struct block));
}

static u32 new_object(struct profile *profile, struct object object)
{
	profile->objects = egrow(profile->objects, profile->nr_objects, &profile->objects_room,
				 sizeof(object));
	profile->objects[profile->nr_objects] = object;
	return profile->nr_objects++;
}

void data_start(struct profile *profile)
{
	hash_init(&profile->object_numbers, sizeof(struct object_number));
	new_object(profile, (struct object){});
}

static u32 object_number(struct profile *profile, const struct place *place)
{
	const struct symbol *symbol = place->symbol;
	struct object_number *entry = hash_get(&profile->object_numbers,
					       symbol ? symbol->start : place->vaddr,
					       2ULL * place->dso->number + !symbol);

	if (!entry->number)
		entry->number = new_object(profile, (struct object){ place->dso, symbol, place->vaddr });
	return entry->number;
}

static void add_user(struct block *line, struct line_user user)
{
	struct line_user *slot = line->users;

	if (slot->words && slot->tid != user.tid)
		slot++;
	if (slot->words && slot->tid != user.tid) {
		/* A third thread matters only if it is the first to write. */
		if (user.wrote && !line->users[0].wrote && !slot->wrote)
			*slot = user;
		return;
	}
	slot->tid = user.tid;
	slot->words |= user.words;
	slot->wrote |= user.wrote;
}

static void merge_block(struct block *sum, const struct block *part)
{
	if (!sum->counted.tally.samples ||
	    (part->object == sum->object && part->offset < sum->offset)) {
		sum->object = part->object;
		sum->offset = part->offset;
	}
	tally_add(&sum->counted.tally, &part->counted.tally);
	sum->stores += part->stores;
	sum->hitm += part->hitm;
}

static void fold_into_page(struct event_profile *event, const struct block *line)
{
	const struct hash_key *key = &line->counted.key;

	merge_block(hash_get(&event->pages, key->a >> (PAGE_SHIFT - LINE_SHIFT), hash_key_b(key)),
		    line);
}

static void prune_event(struct profile *profile, struct event_profile *event, u64 samples)
{
	struct block *line;

	hash_for_each(&event->lines, line) {
		/* A removal moves the next entry into this slot. */
		while (line->counted.key.b && line->counted.tally.samples <= samples) {
			fold_into_page(event, line);
			hash_remove(&event->lines, line);
			profile->nr_lines--;
		}
	}
}

static void prune(struct profile *profile)
{
	struct event_profile *event;

	profile->lines_pruned = true;
	for (u64 samples = 1; profile->nr_lines > LINE_LIMIT / 2; samples *= 2)
		for_each_event(profile, event)
			prune_event(profile, event, samples);
}

static void count_access(struct profile *profile, const struct access *access)
{
	struct block *line = hash_get(&access->event->lines, access->addr >> LINE_SHIFT, access->pid);
	u32 within = access->addr % BIT_ULL(LINE_SHIFT);

	if (!line->counted.tally.samples) {
		line->object = access->object;
		line->offset = access->offset - min_u64(within, access->offset);
		profile->nr_lines++;
	}
	tally_add(&line->counted.tally, &access->tally);
	line->stores += access->is_store;
	line->hitm += access->is_hitm;
	add_user(line, (struct line_user){ access->tid, 1 << (within >> WORD_SHIFT), access->is_store });
	if (unlikely(profile->nr_lines > LINE_LIMIT))
		prune(profile);
}

void data_add(struct profile *profile, struct event_profile *event, const struct record *record,
	      const struct tally *tally)
{
	struct access *access = &profile->queue[profile->nr_accesses % ACCESS_QUEUE];
	u64 addr = record->value[FIELD_ADDR].n, source = record_get(record, FIELD_DATA_SRC);
	struct counted *object;

	if (profile->nr_accesses++ >= ACCESS_QUEUE)
		count_access(profile, access);
	*access = (struct access){
		.event = event,
		.tally = *tally,
		.addr = addr,
		.time = record_get(record, FIELD_TIME),
		.pid = addr >> 63 ? KERNEL_PID : record_get(record, FIELD_PID),
		.tid = record_get(record, FIELD_TID),
		.object = record_has(record, FIELD_MAPPING) ? object_number(profile, &record->data) : 0,
		.offset = record_get(record, FIELD_DATA_OFFSET),
		.is_store = source & PERF_MEM_S(OP, STORE),
		.is_hitm = source & PERF_MEM_S(SNOOP, HITM),
	};
	hash_prefetch(&event->lines, addr >> LINE_SHIFT, access->pid);

	object = hash_get(&event->objects, access->object, 0);
	tally_add(&object->tally, tally);
	if (profile->heat)
		heat_add(profile->heat, access);
}

void data_finish(struct profile *profile)
{
	u64 waiting = min_u64(profile->nr_accesses, ACCESS_QUEUE);
	struct event_profile *event;
	const struct block *line;

	for (u64 i = profile->nr_accesses - waiting; i < profile->nr_accesses; i++)
		count_access(profile, &profile->queue[i % ACCESS_QUEUE]);
	for_each_event(profile, event)
		hash_for_each(&event->lines, line)
			fold_into_page(event, line);
}

static void print_objects(struct profile *profile, struct page *page)
{
	static const struct column columns[] = {
		TALLY_COLUMNS,
		{ "data_symbol", "Variable", KIND_NAME },
		{ "size", "Size", KIND_DEC },
		{ "address", "Mapped at", KIND_HEX },
		{ "mapping", "In", KIND_NAME },
		{}
	};
	struct table table = { .key = "objects", .title = "Data objects", .columns = columns, .grouped = true };
	const struct event_profile *event;

	for_each_event(profile, event) {
		size_t nr = profile->top;
		const void **best = profile_rank(&event->objects, &nr);

		for (size_t i = 0; i < nr; i++) {
			const struct counted *entry = best[i];
			const struct object *object = &profile->objects[entry->key.a];
			const struct symbol *symbol = object->symbol;

			profile_add_tally(&table, event, &entry->tally);
			table_add_name(&table, symbol ? &symbol->name : NULL);
			table_add_if(&table, symbol, symbol ? symbol->end - symbol->start : 0);
			table_add_if(&table, !symbol && object->start, object->start);
			table_add_name(&table, object->dso ? &object->dso->path : NULL);
		}
		free(best);
	}
	page_table(page, &table);
}

#define BLOCK_COLUMNS					\
	{ "pid", "PID", KIND_DEC },			\
	{ "address", "Address", KIND_HEX },		\
	{ "data_symbol", "Variable", KIND_NAME },	\
	{ "data_offset", "Offset", KIND_HEX },		\
	{ "mapping", "In", KIND_NAME }

static void add_block(struct table *table, const struct profile *profile,
		      const struct block *block, unsigned int shift)
{
	const struct object *object = &profile->objects[block->object];
	u32 pid = hash_key_b(&block->counted.key);

	table_add_if(table, pid && pid != KERNEL_PID, pid);
	table_add(table, block->counted.key.a << shift);
	table_add_name(table, object->symbol ? &object->symbol->name : NULL);
	table_add_if(table, object->symbol, block->offset);
	table_add_name(table, object->dso ? &object->dso->path : NULL);
}

static void print_blocks(struct profile *profile, struct page *page, const char *key,
			 const char *title, unsigned int shift)
{
	static const struct column columns[] = { TALLY_COLUMNS, BLOCK_COLUMNS, {} };
	struct table table = { .key = key, .title = title, .columns = columns, .grouped = true };
	const struct event_profile *event;

	for_each_event(profile, event) {
		size_t nr = profile->top;
		const void **best = profile_rank(shift == PAGE_SHIFT ? &event->pages : &event->lines, &nr);

		for (size_t i = 0; i < nr; i++) {
			const struct block *block = best[i];

			profile_add_tally(&table, event, &block->counted.tally);
			add_block(&table, profile, block, shift);
		}
		free(best);
	}
	page_table(page, &table);
}

static void merge_users(struct hash *written, const struct block *line)
{
	const struct hash_key *key = &line->counted.key;
	struct block *sum = hash_find(written, key->a, hash_key_b(key));

	if (!sum)
		return;
	merge_block(sum, line);
	for (size_t i = 0; i < ARRAY_SIZE(line->users) && line->users[i].words; i++)
		add_user(sum, line->users[i]);
}

/* Loads and stores are usually separate events, so this looks across all. */
static void find_shared(const struct profile *profile, struct hash *written)
{
	const struct event_profile *event;
	struct block *line;

	for_each_event(profile, event)
		hash_for_each(&event->lines, line)
			if (line->stores)
				hash_get(written, line->counted.key.a, hash_key_b(&line->counted.key));
	if (!written->nr)
		return;
	for_each_event(profile, event)
		hash_for_each(&event->lines, line)
			merge_users(written, line);
	hash_for_each(written, line)
		while (line->counted.key.b && !line->users[1].words)
			hash_remove(written, line);
}

static void print_shared(struct profile *profile, struct page *page)
{
	static const struct column columns[] = {
		{ "samples", "Samples", KIND_DEC },
		{ "stores", "Stores", KIND_DEC },
		{ "hitm", "HITM", KIND_DEC },
		{ "writer", "Writer", KIND_DEC },
		{ "other", "Other", KIND_DEC },
		{ "same_words", "Same words", KIND_BOOL },
		BLOCK_COLUMNS,
		{}
	};
	struct table table = {
		.key = "shared_lines",
		.title = "Cache lines written by one thread and used by another",
		.columns = columns,
	};
	size_t nr = profile->top;
	struct hash shared;
	const void **best;

	hash_init(&shared, sizeof(struct block));
	find_shared(profile, &shared);
	best = profile_rank(&shared, &nr);
	for (size_t i = 0; i < nr; i++) {
		const struct block *line = best[i];
		bool writer = !line->users[0].wrote;

		table_add(&table, line->counted.tally.samples);
		table_add(&table, line->stores);
		table_add(&table, line->hitm);
		table_add(&table, line->users[writer].tid);
		table_add(&table, line->users[!writer].tid);
		table_add(&table, !!(line->users[0].words & line->users[1].words));
		add_block(&table, profile, line, LINE_SHIFT);
	}
	free(best);
	hash_free(&shared);
	page_table(page, &table);
}

void data_print(struct profile *profile, struct page *page)
{
	print_objects(profile, page);
	print_blocks(profile, page, "pages", "Pages", PAGE_SHIFT);
	print_blocks(profile, page, "cache_lines", "Cache lines", LINE_SHIFT);
	print_shared(profile, page);
	if (profile->lines_pruned)
		page->ops->conclude(page, "cache_lines_note",
				    "Too many cache lines were touched to keep them all, so their counts are lower bounds.");
}
