// SPDX-License-Identifier: GPL-2.0
/* Where in the code the samples are. */
#include "report/profile.h"

/* Keyed by an address in a file, or by a function or source line of it. */
struct code_entry {
	struct counted counted;
	struct place place;
	const struct name *file;
	u32 line;
};

void code_init(struct event_profile *event)
{
	hash_init(&event->code, sizeof(struct code_entry));
}

static u64 dso_number(const struct place *place)
{
	return place->dso ? place->dso->number : 0;
}

void code_add(struct event_profile *event, const struct record *record,
	      const struct tally *tally)
{
	struct place unmapped = { .vaddr = record->value[FIELD_IP].n };
	const struct place *place =
		record_has(record, FIELD_DSO) ? record->code : &unmapped;
	struct code_entry *entry =
		hash_get(&event->code, place->vaddr, dso_number(place));

	if (!entry->counted.tally.samples)
		entry->place = *place;
	tally_add(&entry->counted.tally, tally);
}

/* Adds @from to the entry for a larger piece of code, and returns that. */
static struct code_entry *merge(struct hash *sums, u64 a, u64 b,
				const struct code_entry *from)
{
	struct code_entry *sum = hash_get(sums, a, b);

	if (!sum->counted.tally.samples || from->place.vaddr < sum->place.vaddr)
		sum->place = from->place;
	tally_add(&sum->counted.tally, &from->counted.tally);
	return sum;
}

/* An address without a symbol stays on its own, as in perf report. */
static u64 function_key(const struct place *place)
{
	return place->symbol ? place->symbol->start : place->vaddr;
}

static void sum_by_function(struct hash *sums, const struct code_entry *entry)
{
	const struct place *place = &entry->place;

	merge(sums, function_key(place), dso_number(place), entry);
}

static void sum_by_line(struct hash *sums, const struct code_entry *entry)
{
	const struct place *place = &entry->place;
	struct code_entry *sum;
	const struct name *file;
	u32 line;

	file = place->dso ? dso_srcline(place->dso, place->vaddr, &line) : NULL;
	if (!file)
		return;
	/* An inlined line is listed once for each function that has it. */
	sum = merge(sums, hash_string(file->str) + function_key(place),
		    dso_number(place) << 32 | line, entry);
	sum->file = file;
	sum->line = line;
}

static void add_row(struct table *table, const struct event_profile *event,
		    const struct code_entry *entry)
{
	const struct place *place = &entry->place;

	profile_add_tally(table, event, &entry->counted.tally);
	table_add_name(table, place->symbol ? &place->symbol->name : NULL);
	table_add_if(table, !place->symbol, place->vaddr);
	table_add_if(table, entry->file, entry->line);
	table_add_name(table, entry->file);
	table_add_name(table,
		       place->dso && !entry->file ? &place->dso->path : NULL);
}

static void print_table(struct profile *profile, struct page *page,
			const char *key, const char *title,
			void (*sum)(struct hash *, const struct code_entry *))
{
	static const struct column columns[] =
		TALLY_COLUMNS({ "symbol", "Function", KIND_NAME },
			      { "address", "Address", KIND_HEX },
			      { "line", "Line", KIND_DEC },
			      { "file", "File", KIND_NAME },
			      { "dso", "In", KIND_NAME });
	struct table table = {
		.key = key,
		.title = title,
		.columns = columns,
		.grouped = true,
	};
	struct ranking ranking = {
		.entry_size = sizeof(struct code_entry),
		.wanted = profile->top,
	};
	const struct event_profile *event;

	for_each_event(profile, event) {
		const struct code_entry *entry;
		struct hash sums;

		hash_init(&sums, sizeof(*entry));
		hash_for_each(&event->code, entry)
			sum(&sums, entry);
		ranking_offer_all(&ranking, &sums);
		ranking_drain(&ranking, entry)
			add_row(&table, event, entry);
		hash_free(&sums);
	}
	page_table(page, &table);
}

void code_print(struct profile *profile, struct page *page)
{
	print_table(profile, page, "functions", "Functions", sum_by_function);
	print_table(profile, page, "lines", "Source lines", sum_by_line);
}
