// SPDX-License-Identifier: GPL-2.0
/*
 * Functions and source lines.  Both are keyed by names, which are slow to hash
 * and to find, so samples are counted by instruction until the end.
 */
#include "tables/table.h"

/*
 * Unpacking the DWARF of a library can take longer than the whole report, so it
 * is not done for functions with less than one part in this of the events.
 */
#define SOURCE_LINE_CUTOFF	1000

/* An instruction at one level, or a function or source line and its lowest address. */
struct code_entry {
	struct table_entry entry;
	struct dso *dso;
	const struct symbol *symbol;
	u64 vaddr;
};

struct instructions {
	struct counts counts;
	struct builder *functions;
};

static const struct column columns[] = {
	{ "symbol", "Function", KIND_NAME },
	{ "address", "Address", KIND_HEX },
	LEVELS_COLUMN,
	TLB_COLUMN,
	{ "dso", "In", KIND_NAME },
	{}
};

static const struct column line_columns[] = {
	{ "symbol", "Function", KIND_NAME },
	{ "address", "Address", KIND_HEX },
	{ "line", "Line", KIND_DEC },
	TLB_COLUMN,
	{ "file", "File", KIND_NAME },
	{}
};

/*
 * An address without a symbol stays on its own, as in perf report.  A page
 * invites the reader to compare rows, so there a file's are taken together.
 */
static bool is_lumped(const struct builder *b, const struct dso *dso, const struct symbol *symbol)
{
	return dso && !symbol && builder_is_for(b, FOR_HTML);
}

static bool function_key(const struct builder *b, const struct subject *subject,
			 struct hash_key *key)
{
	key->a = subject->symbol ? hash_string(subject->symbol->name.str) :
		 is_lumped(b, subject->dso, NULL) ? 0 : subject->vaddr;
	key->b = subject->dso ? hash_string(subject->dso->path.str) >> 32 : 0;
	return subject->has_code;
}

/* An inlined line is listed once for each function that has it. */
static bool line_key(const struct builder *b, const struct subject *subject, struct hash_key *key)
{
	const struct name *file;
	u32 line;

	file = subject->dso ? dso_user_line(subject->dso, subject->vaddr, &line) : NULL;
	if (!file || !function_key(b, subject, key))
		return false;
	key->a = hash_mix(hash_string(file->str), key->a) + line;
	return true;
}

static void set_place(struct code_entry *entry, const struct subject *subject)
{
	entry->dso = subject->dso;
	entry->symbol = subject->symbol;
	entry->vaddr = subject->vaddr;
}

static void take_lowest(void *into, const struct group *group)
{
	struct code_entry *entry = into;

	if (!entry->entry.counted.tally.samples || group->subject.vaddr < entry->vaddr)
		set_place(entry, &group->subject);
}

static struct group group_of(const struct code_entry *instruction)
{
	const struct counted *counted = &instruction->entry.counted;

	return (struct group){
		.counted.tally = counted->tally,
		.subject = {
			instruction->dso, instruction->symbol, instruction->vaddr,
			.event = counted_event(counted),
			.level = counted->key.b & NO_LEVEL,
			.misses_tlb = counted->key.b >> LEVEL_BITS & 1,
			.has_code = true,
		},
	};
}

static void add_to_function(struct counts *counts, void *instruction)
{
	struct group group = group_of(instruction);

	builder_count(container_of(counts, struct instructions, counts)->functions, &group);
}

static void init(struct builder *b)
{
	struct instructions *instructions = b->state;

	counts_init(&instructions->counts, sizeof(struct code_entry), COUNTS_LIMIT(19));
	instructions->counts.forget = add_to_function;
	instructions->functions = b;
}

static void add_group(struct builder *b, const struct group *group)
{
	struct counts *counts = &((struct instructions *)b->state)->counts;
	const struct subject *subject = &group->subject;
	u32 file = subject->dso ? subject->dso->number : 0;
	u32 rest = (file << 1 | subject->misses_tlb) << LEVEL_BITS | subject->level;
	struct code_entry *entry;

	if (!subject->has_code)
		return;
	entry = counts_get(counts, subject->vaddr, event_key(subject->event, rest));
	/* The kernel can put another BPF program where one was. */
	if (unlikely(entry->symbol != subject->symbol) && entry->entry.counted.tally.samples) {
		add_to_function(counts, entry);
		entry->entry.counted.tally = (struct tally){};
	}
	set_place(entry, subject);
	tally_add(&entry->entry.counted.tally, &group->counted.tally);
}

static void describe(struct builder *b, const struct code_entry *entry)
{
	row_set_name(b, "symbol", entry->symbol ? &entry->symbol->name : NULL);
	row_set_if(b, "address", !entry->symbol && !is_lumped(b, entry->dso, NULL), entry->vaddr);
}

static void describe_function(struct builder *b, const void *from)
{
	const struct code_entry *entry = from;

	describe(b, entry);
	row_set_name(b, "dso", entry->dso ? &entry->dso->path : NULL);
}

static void describe_line(struct builder *b, const void *from)
{
	const struct code_entry *entry = from;
	u32 line = 0;

	describe(b, entry);
	row_set_name(b, "file", dso_user_line(entry->dso, entry->vaddr, &line));
	row_set(b, "line", line);
	tlb_describe(b, counted_event(&entry->entry.counted), entry->entry.tlb_misses,
		     entry->entry.counted.tally.period);
}

static void finish_functions(struct builder *b)
{
	struct instructions *instructions = b->state;
	struct code_entry *entry;

	hash_for_each(&instructions->counts.hash, entry)
		add_to_function(&instructions->counts, entry);
	builder_add_entries(b);
}

/* On a page, a function that is cold in all may be the hottest of what is picked. */
static bool deserves_lines(const struct builder *functions, const struct subject *subject)
{
	const struct tally *total = &functions->profile->events[subject->event].total;
	const struct counted *function;
	struct hash_key key;

	if (functions->options->top == TOP_ALL || builder_is_for(functions, FOR_HTML))
		return true;
	function_key(functions, subject, &key);
	function = hash_find(&functions->entries.hash, key.a, event_key(subject->event, key.b));
	return function && (function->tally.period >= total->period / SOURCE_LINE_CUTOFF ||
			    function->tally.cycles > total->cycles / SOURCE_LINE_CUTOFF);
}

static void finish_lines(struct builder *b)
{
	const struct builder *functions = builder_of(b, TABLE_functions);
	const struct instructions *instructions = functions->state;
	const struct code_entry *entry;

	hash_for_each(&instructions->counts.hash, entry) {
		struct group group = group_of(entry);

		if (entry->dso && deserves_lines(functions, &group.subject))
			builder_count(b, &group);
	}
	b->entries.is_approximate |= instructions->counts.is_approximate;
	builder_add_entries(b);
}

static void free_instructions(struct builder *b)
{
	hash_free(&((struct instructions *)b->state)->counts.hash);
}

const struct table_type functions_table = {
	.key = "functions",
	.title = "Functions",
	.columns = columns,
	.purposes = FOR_REPORT | FOR_DIFF,
	.fields = F(SYMBOL),
	.page = {
		.noun = "Function",
		.label = { "{symbol}", "{address}", "(no name, in {/dso})" },
		.detail = { "{/dso}" },
		.filter = { "--function={symbol} --dso={dso}", "--ip={address}",
			    "--function= --dso={dso}" },
	},
	.diff = { { "symbol", "dso" }, .is_code = true, "functions" },
	.row_key = function_key,
	.entry_size = sizeof(struct code_entry),
	.limit = COUNTS_LIMIT(19),
	.merge = take_lowest,
	.describe = describe_function,
	.state_size = sizeof(struct instructions),
	.init = init,
	.add_group = add_group,
	.finish = finish_functions,
	.free = free_instructions,
};

const struct table_type lines_table = {
	.key = "lines",
	.title = "Source lines",
	.columns = line_columns,
	.purposes = FOR_REPORT,
	.page = {
		.noun = "Source line",
		.label = { "{/file}:{line}" },
		.detail = { "{symbol}" },
		.filter = { "--function={symbol} --line={file}:{line}",
			    "--function= --line={file}:{line}" },
	},
	.row_key = line_key,
	.entry_size = sizeof(struct code_entry),
	.limit = COUNTS_LIMIT(19),
	.merge = take_lowest,
	.describe = describe_line,
	.finish = finish_lines,
};
