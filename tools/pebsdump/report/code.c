// SPDX-License-Identifier: GPL-2.0
/* Where in the code the samples are. */
#include "report/profile.h"

/*
 * Unpacking the DWARF of a library can take longer than the whole report, so it
 * is not done for functions with less than one part in this of the events.
 */
#define SOURCE_LINE_CUTOFF	1000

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
	u32 *hint = &event->code_hints[hash_small(unmapped.vaddr, CODE_HINT_BITS)];
	struct code_entry *entry = hash_get_hinted(&event->code, place->vaddr,
						   dso_number(place), hint);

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

static void add_rows(struct table *table, const struct profile *profile,
		     const struct event_profile *event, const struct hash *sums)
{
	struct ranking ranking = {
		.entry_size = sizeof(struct code_entry),
		.wanted = profile->top,
	};
	const struct code_entry *entry;

	ranking_offer_all(&ranking, sums);
	ranking_drain(&ranking, entry)
		add_row(table, event, entry);
}

static void add_event(struct table *functions, struct table *lines,
		      const struct profile *profile,
		      const struct event_profile *event)
{
	u64 cutoff = profile->top == TOP_ALL ?
			     0 :
			     event->total.period / SOURCE_LINE_CUTOFF;
	struct hash by_function, by_line;
	const struct code_entry *entry;

	hash_init(&by_function, sizeof(*entry));
	hash_init(&by_line, sizeof(*entry));
	hash_for_each(&event->code, entry)
		merge(&by_function, function_key(&entry->place),
		      dso_number(&entry->place), entry);
	hash_for_each(&event->code, entry) {
		const struct counted *function =
			hash_find(&by_function, function_key(&entry->place),
				  dso_number(&entry->place));

		if (function->tally.period >= cutoff)
			sum_by_line(&by_line, entry);
	}
	add_rows(functions, profile, event, &by_function);
	add_rows(lines, profile, event, &by_line);
	hash_free(&by_function);
	hash_free(&by_line);
}

void code_print(struct profile *profile, struct page *page)
{
	static const struct column columns[] =
		TALLY_COLUMNS({ "symbol", "Function", KIND_NAME },
			      { "address", "Address", KIND_HEX },
			      { "line", "Line", KIND_DEC },
			      { "file", "File", KIND_NAME },
			      { "dso", "In", KIND_NAME });
	struct table functions = { "functions", "Functions", columns,
				   .grouped = true };
	struct table lines = { "lines", "Source lines", columns,
			       .grouped = true };
	const struct event_profile *event;

	for_each_event(profile, event)
		add_event(&functions, &lines, profile, event);
	page_table(page, &functions);
	page_table(page, &lines);
}
