// SPDX-License-Identifier: GPL-2.0
/*
 * The branches in the samples' branch stacks: those taken most, and those
 * mispredicted most.  Each entry of a stack weighs as much as its sample.
 */
#include "records/branches.h"
#include "tables/table.h"

/* @vaddr is in @dso's terms if there is one. */
struct end {
	struct dso *dso;
	const struct symbol *symbol;
	u64 vaddr;
};

/**
 * struct branch_entry - a branch to one target or, among the mispredicted, to all
 * @counted:	its entries as samples, and their weights as the period
 * @from:	the instruction
 * @to:		the target
 * @judged:	the weight of the entries that say how they were predicted
 * @missed:	that of the mispredicted ones
 * @nr_missed:	their number
 * @timed:	the weight of the entries that have cycles
 * @cycles:	their sum, weighted
 * @type:	PERF_BR_*
 */
struct branch_entry {
	struct counted counted;
	struct end from, to;
	u64 judged, missed, nr_missed, timed;
	double cycles;
	u8 type;
};

/* The weights of all entries of an event, which stay exact if branches are forgotten. */
struct total {
	struct hash_key key;
	u64 taken, missed;
};

static const struct column columns[] = {
	{ "event", "Event", KIND_NAME },
	{ "percent", "Share", KIND_PERCENT },
	{ "taken", "Taken", KIND_DEC },
	{ "mispredicted", NULL, KIND_DEC },
	{ "mispredicted_percent", "Miss rate", KIND_PERCENT },
	{ "mean_cycles", "Cycles", KIND_DEC },
	{ "kind", "Kind", KIND_NAME },
	{ "symbol", "Function", KIND_NAME },
	{ "address", "Address", KIND_HEX },
	{ "line", "Line", KIND_DEC },
	{ "to_symbol", "To function", KIND_NAME },
	{ "to_address", "To address", KIND_HEX },
	{ "to_line", "To line", KIND_DEC },
	{ "file", "File", KIND_NAME },
	{ "to_file", "To file", KIND_NAME },
	{ "dso", "In", KIND_NAME },
	{ "to_dso", NULL, KIND_NAME },
	{}
};

static const struct column miss_columns[] = {
	{ "event", "Event", KIND_NAME },
	{ "percent", "Share", KIND_PERCENT },
	{ "mispredicted", "Misses", KIND_DEC },
	{ "taken", "Taken", KIND_DEC },
	{ "mispredicted_percent", "Miss rate", KIND_PERCENT },
	{ "kind", "Kind", KIND_NAME },
	{ "symbol", "Function", KIND_NAME },
	{ "address", "Address", KIND_HEX },
	{ "line", "Line", KIND_DEC },
	{ "file", "File", KIND_NAME },
	{ "dso", "In", KIND_NAME },
	{}
};

static void init(struct builder *b)
{
	hash_init(b->state, sizeof(struct total));
}

static void free_totals(struct builder *b)
{
	hash_free(b->state);
}

/* A stack can cross into the kernel, whatever the level of its sample. */
static struct end end_at(const struct record *record, u64 address)
{
	struct context context = record->context;
	const struct place *place;

	if (!record->machine || record->is_guest)
		return (struct end){ .vaddr = address };
	context.kernel = address >> 63;
	place = resolve_code(record->machine, &context, address);
	return (struct end){ place->dso, place->symbol, place->dso ? place->vaddr : address };
}

/* The kernel can put another BPF program where one was, so the symbol is part of it. */
static u64 end_id(const struct end *end)
{
	return hash_mix(hash_mix((uintptr_t)end->dso, (uintptr_t)end->symbol), end->vaddr);
}

static void add_branch(struct branch_entry *entry, const struct branch *branch, u64 weight)
{
	entry->counted.tally.samples++;
	entry->counted.tally.period += weight;
	entry->type = branch->type ?: entry->type;
	if (branch->mispredicted || branch->predicted)
		entry->judged += weight;
	if (branch->mispredicted) {
		entry->missed += weight;
		entry->nr_missed++;
	}
	if (branch->cycles) {
		entry->timed += weight;
		entry->cycles += (double)branch->cycles * weight;
	}
}

/*
 * A call stack says nothing of how often a call is made.  And if the event did not
 * ask for branches, any in its raw records are another event's.
 */
static bool is_history(const struct event *event)
{
	return !event ||
	       (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK && !is_call_stack(event));
}

static void add_record(struct builder *b, const struct record *record, const struct access *access)
{
	struct branch_stack stack;
	struct branch branch;
	struct total *total;

	if (!record_has(record, FIELD_BRANCHES) || !is_history(record->event))
		return;
	total = hash_get(b->state, 0, access->subject.event);
	stack = branch_stack_of(record);
	while (branch_next(&stack, &branch)) {
		struct end from = end_at(record, branch.from), to = end_at(record, branch.to);
		struct branch_entry *entry = counts_get(&b->entries,
							hash_mix(end_id(&from), end_id(&to)),
							event_key(access->subject.event, 0));

		entry->from = from;
		entry->to = to;
		add_branch(entry, &branch, access->period);
		total->taken += access->period;
		total->missed += branch.mispredicted ? access->period : 0;
	}
}

static const struct total *total_of(struct builder *b, const struct branch_entry *entry)
{
	return hash_find(builder_of(b, TABLE_branches)->state, 0, counted_event(&entry->counted));
}

static void set_share(struct builder *b, const char *key, u64 part, u64 whole)
{
	row_set_if(b, key, whole, tally_share(part, whole));
}

/* The columns of one end of a branch. */
struct end_keys {
	const char *symbol, *address, *line, *file, *dso;
};

/* A line may have several branches, so the address is always there. */
static void describe_end(struct builder *b, const struct end *end, const struct end_keys *keys)
{
	const struct name *file = NULL;
	u32 line = 0;

	if (end->dso)
		file = dso_user_line(end->dso, end->vaddr, &line);
	row_set_name(b, keys->symbol, end->symbol ? &end->symbol->name : NULL);
	row_set(b, keys->address, end->vaddr);
	row_set_if(b, keys->line, file, line);
	row_set_name(b, keys->file, file);
	row_set_name(b, keys->dso, end->dso ? &end->dso->path : NULL);
}

static void describe_source(struct builder *b, const struct branch_entry *entry)
{
	static const struct end_keys keys = { "symbol", "address", "line", "file", "dso" };

	row_set_name(b, "event", b->profile->events[counted_event(&entry->counted)].name);
	row_set(b, "taken", entry->counted.tally.samples);
	row_set_if(b, "mispredicted", entry->judged, entry->nr_missed);
	set_share(b, "mispredicted_percent", entry->missed, entry->judged);
	row_set_name(b, "kind", branch_kind(entry->type));
	describe_end(b, &entry->from, &keys);
}

static void describe_taken(struct builder *b, const void *from)
{
	static const struct end_keys keys = {
		"to_symbol", "to_address", "to_line", "to_file", "to_dso"
	};
	const struct branch_entry *entry = from;

	describe_source(b, entry);
	describe_end(b, &entry->to, &keys);
	set_share(b, "percent", entry->counted.tally.period, total_of(b, entry)->taken);
	if (entry->timed)
		row_set(b, "mean_cycles", entry->cycles / entry->timed + 0.5);
}

static void describe_missed(struct builder *b, const void *from)
{
	const struct branch_entry *entry = from;

	describe_source(b, entry);
	set_share(b, "percent", entry->missed, total_of(b, entry)->missed);
}

/* Keys break ties, and these have pointers in them.  So rank copies, keyed by address. */
static void rank(struct builder *b)
{
	const struct branch_entry *entry;
	struct contest contest;

	/* A page has no view that could show more. */
	b->nr_rows = b->options->top;
	contest = contest_begin(b);
	hash_for_each(&b->entries.hash, entry) {
		struct branch_entry copy = *entry;

		copy.counted.key.a = entry->from.vaddr << 16 | (u16)entry->to.vaddr;
		if (entry->counted.tally.period)
			contest_offer(&contest, &copy.counted);
	}
	contest_finish(&contest);
	if (b->entries.is_approximate)
		profile_note_forgotten(b->profile, b->type->key, b->type->title);
}

/* It is the instruction that is mispredicted, wherever it went. */
static void finish_missed(struct builder *b)
{
	const struct counts *taken = &builder_of(b, TABLE_branches)->entries;
	const struct branch_entry *part;

	hash_for_each(&taken->hash, part) {
		u64 event = event_key(counted_event(&part->counted), 0);
		struct branch_entry *entry = counts_get(&b->entries, end_id(&part->from), event);

		entry->from = part->from;
		entry->type = part->type > entry->type ? part->type : entry->type;
		entry->judged += part->judged;
		entry->missed += part->missed;
		entry->nr_missed += part->nr_missed;
		entry->counted.tally.samples += part->counted.tally.samples;
		entry->counted.tally.period += part->missed;
	}
	b->entries.is_approximate |= taken->is_approximate;
	rank(b);
}

const struct table_type branches_table = {
	.key = "branches",
	.title = "Taken branches",
	.columns = columns,
	.shape = TABLE_TOP,
	.purposes = FOR_REPORT,
	.entry_size = sizeof(struct branch_entry),
	.limit = COUNTS_LIMIT(18),
	.describe = describe_taken,
	.state_size = sizeof(struct hash),
	.init = init,
	.only_with = F(BRANCHES),
	.add_record = add_record,
	.finish = rank,
	.free = free_totals,
};

const struct table_type mispredicted_table = {
	.key = "mispredicted_branches",
	.title = "Mispredicted branches",
	.columns = miss_columns,
	.shape = TABLE_TOP,
	.purposes = FOR_REPORT,
	.entry_size = sizeof(struct branch_entry),
	.limit = COUNTS_LIMIT(18),
	.describe = describe_missed,
	.finish = finish_missed,
};
