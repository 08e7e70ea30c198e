// SPDX-License-Identifier: GPL-2.0
/* Where in the code the samples are. */
#include "tables/collector.h"

/*
 * Unpacking the DWARF of a library can take longer than the whole report, so it
 * is not done for functions with less than one part in this of the events.
 */
#define SOURCE_LINE_CUTOFF	1000

/* An instruction at one level, or a function or source line and its lowest address. */
struct code_entry {
	struct split split;
	struct dso *dso;
	const struct symbol *symbol;
	u64 vaddr;
};

struct line_entry {
	struct code_entry code;
	const struct name *file;
	u32 line;
};

/* Functions and lines are keyed by hashes of their names. */
static u64 dso_key(const struct code_entry *entry)
{
	return event_key(counted_event(&entry->split.counted),
			 entry->dso ? hash_string(entry->dso->path.str) >> 32 : 0);
}

/* An address without a symbol stays on its own, as in perf report. */
static u64 function_key(const struct code_entry *entry)
{
	return entry->symbol ? hash_string(entry->symbol->name.str) : entry->vaddr;
}

/* An inlined line is listed once for each function that has it. */
static u64 line_key(const struct code_entry *entry, const struct name *file, u32 line)
{
	return hash_mix(hash_string(file->str), function_key(entry)) + line;
}

static void take_lowest(struct code_entry *sum, const struct code_entry *part)
{
	if (!sum->split.counted.tally.samples || part->vaddr < sum->vaddr) {
		sum->dso = part->dso;
		sum->symbol = part->symbol;
		sum->vaddr = part->vaddr;
	}
}

static void add_to_function(struct counts *instructions, void *entry)
{
	struct collector *c = container_of(instructions, struct collector, code.instructions);
	struct code_entry *function = counts_get(&c->code.functions, function_key(entry),
						 dso_key(entry));
	const struct counted *part = entry;

	take_lowest(function, entry);
	split_add(c, ROW_FUNCTION, &function->split, part->key.b & NO_LEVEL, &part->tally);
}

void code_init(struct collector *c)
{
	counts_init(&c->code.instructions, sizeof(struct code_entry), COUNTS_LIMIT(19));
	counts_init(&c->code.functions, sizeof(struct code_entry), COUNTS_LIMIT(19));
	c->code.instructions.forget = add_to_function;
}

void code_add(struct collector *c, u32 event, const struct record *record,
	      const struct tally *tally)
{
	struct place unmapped = { .vaddr = record->value[FIELD_IP].n };
	const struct place *place = record_has(record, FIELD_DSO) ? record->code : &unmapped;
	struct code_entry *entry;

	entry = counts_get(&c->code.instructions, place->vaddr,
			   event_key(event, (place->dso ? place->dso->number << LEVEL_BITS : 0) |
					    c->level));
	/* The kernel can put another BPF program where one was. */
	if (unlikely(entry->symbol != place->symbol) && entry->split.counted.tally.samples) {
		add_to_function(&c->code.instructions, entry);
		entry->split.counted.tally = (struct tally){};
	}
	entry->dso = place->dso;
	entry->symbol = place->symbol;
	entry->vaddr = place->vaddr;
	tally_add(&entry->split.counted.tally, tally);
}

static bool deserves_lines(const struct collector *c, const struct code_entry *entry)
{
	u32 event = counted_event(&entry->split.counted);
	const struct tally *total = &c->profile->events[event].total;
	const struct counted *function;

	if (c->options.top == TOP_ALL)
		return true;
	function = hash_find(&c->code.functions.hash, function_key(entry), dso_key(entry));
	return function && (function->tally.period >= total->period / SOURCE_LINE_CUTOFF ||
			    function->tally.cycles > total->cycles / SOURCE_LINE_CUTOFF);
}

static void add_to_line(struct hash *lines, const struct code_entry *entry)
{
	struct line_entry *sum;
	const struct name *file;
	u32 line;

	file = dso_srcline(entry->dso, entry->vaddr, &line);
	if (!file)
		return;
	sum = hash_get(lines, line_key(entry, file, line), dso_key(entry));
	take_lowest(&sum->code, entry);
	tally_add(&sum->code.split.counted.tally, &entry->split.counted.tally);
	sum->file = file;
	sum->line = line;
}

static void describe(struct collector *c, const struct code_entry *entry, struct row *row)
{
	struct names *names = &c->profile->names;

	row->symbol = entry->symbol ? names_keep(names, &entry->symbol->name) : NULL;
	row->dso = entry->dso ? names_keep(names, &entry->dso->path) : NULL;
	row->address = entry->vaddr;
}

static void describe_function(struct collector *c, const void *entry, struct row *row)
{
	describe(c, entry, row);
	levels_describe(c, ROW_FUNCTION, entry, row);
}

static void describe_line(struct collector *c, const void *entry, struct row *row)
{
	const struct line_entry *line = entry;

	describe(c, &line->code, row);
	row->file = names_keep(&c->profile->names, line->file);
	row->line = line->line;
}

void code_finish(struct collector *c)
{
	struct code_counts *code = &c->code;
	struct code_entry *entry;
	struct hash lines;

	hash_init(&lines, sizeof(struct line_entry));
	hash_for_each(&code->instructions.hash, entry)
		add_to_function(&code->instructions, entry);
	hash_for_each(&code->instructions.hash, entry)
		if (c->options.tables && entry->dso && deserves_lines(c, entry))
			add_to_line(&lines, entry);
	collector_add_rows(c, &c->profile->functions, &code->functions.hash, describe_function);
	collector_add_rows(c, &c->profile->lines, &lines, describe_line);
	hash_free(&lines);

	if (code->functions.is_approximate)
		profile_add_note(c->profile, "functions_note",
				 "Functions are approximate: there were too many, so the coldest were forgotten along the way, and counts may be low.");
	if (c->options.tables && code->instructions.is_approximate)
		profile_add_note(c->profile, "lines_note",
				 "Source lines are approximate: too many instructions were sampled, so the coldest were forgotten along the way, and counts may be low.");
}

/* Set the IDs of the function and source line at @place.  For after code_finish(). */
void code_identify(struct collector *c, u32 event, const struct place *place, u64 ids[NR_FACETS])
{
	struct code_entry entry = {
		.split.counted.key.b = event_key(event, 0),
		.dso = place->dso,
		.symbol = place->symbol,
		.vaddr = place->vaddr,
	};
	const struct name *file;
	u32 line;

	ids[FACET_FUNCTION] = row_id(function_key(&entry), dso_key(&entry));
	if (!entry.dso || !deserves_lines(c, &entry))
		return;
	file = dso_srcline(entry.dso, entry.vaddr, &line);
	if (file)
		ids[FACET_LINE] = row_id(line_key(&entry, file, line), dso_key(&entry));
}

void code_free(struct collector *c)
{
	hash_free(&c->code.instructions.hash);
	hash_free(&c->code.functions.hash);
}
