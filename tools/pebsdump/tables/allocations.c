// SPDX-License-Identifier: GPL-2.0
/* The accesses to the blocks of each allocation site; of each type, if they differ. */
#include "code/member.h"
#include "heap/site.h"
#include "tables/callers.h"
#include "tables/contents.h"
#include "tables/vote.h"

#define WHERE(key)	"--where=" #key "={" #key "}"

struct site_entry {
	struct table_entry entry;
	const struct alloc_site *site;
	u64 min_size, max_size;
	struct majority type;
	const struct type *split_type;
};

struct allocations {
	struct contents contents;
	struct callers callers;
};

static const struct column columns[] = {
	{ "alloc_symbol", "Allocated in", KIND_NAME },
	{ "address", "Address", KIND_HEX },
	{ "alloc_size", "Size", KIND_DEC },
	{ "min_size", "From", KIND_DEC },
	{ "max_size", "To", KIND_DEC },
	{ "type", "Type", KIND_NAME },
	{ "split", NULL, KIND_BOOL },
	{ "callers", "Called from", KIND_NAME },
	LEVELS_COLUMN,
	TLB_COLUMN,
	{ "alloc_line", "Line", KIND_DEC },
	{ "alloc_file", "File", KIND_NAME },
	{ "dso", "In", KIND_NAME },
	{}
};

static void init(struct builder *b)
{
	struct allocations *state = b->state;

	contents_init(&state->contents);
	callers_init(&state->callers);
}

static void add_accesses(struct builder *b, const struct access *accesses, size_t nr)
{
	struct allocations *state = b->state;

	for (size_t i = 0; i < nr; i++)
		if (accesses[i].subject.site && accesses[i].subject.member)
			contents_learn(&state->contents, &accesses[i].subject);
}

/* NULL if the site is not split, or for its blocks of no known type. */
static const struct type *split_type(const struct builder *b, const struct subject *subject)
{
	const struct allocations *state = b->state;

	return contents_differ(&state->contents, subject->site) ?
	       contents_type(&state->contents, subject) : NULL;
}

static bool row_key(const struct builder *b, const struct subject *subject, struct hash_key *key)
{
	const struct type *type = subject->site ? split_type(b, subject) : NULL;

	*key = (struct hash_key){ subject->site ? subject->site->id : 0 };
	if (type)
		key->a = hash_mix(key->a, type->id);
	return subject->site;
}

static void merge(void *into, const struct group *group)
{
	const struct member *member = group->subject.member;
	struct site_entry *entry = into;

	entry->site = group->subject.site;
	entry->min_size = min_u64(entry->min_size ?: U64_MAX, group->min_alloc_size);
	entry->max_size = max_u64(entry->max_size, group->max_alloc_size);
	if (member)
		vote(&entry->type, member->type, member->type->id, group->counted.tally.samples);
}

static void add_group(struct builder *b, const struct group *group)
{
	const struct subject *subject = &group->subject;
	struct allocations *state = b->state;
	struct site_entry *entry;
	struct hash_key key;

	contents_settle(&state->contents);
	if (!row_key(b, subject, &key))
		return;
	builder_count(b, group);
	entry = hash_find(&b->entries.hash, key.a, event_key(subject->event, 0));
	entry->split_type = split_type(b, subject);
	callers_add(&state->callers, &entry->entry.counted, group);
}

static void describe(struct builder *b, const void *from)
{
	const struct allocations *state = b->state;
	const struct site_entry *entry = from;
	const struct alloc_site *site = entry->site;
	const struct type *type = vote_winner(&entry->type, entry->entry.counted.tally.samples);
	bool is_split = contents_differ(&state->contents, site);
	bool one_size = entry->min_size == entry->max_size;

	type = is_split ? entry->split_type : type;
	row_set_name(b, "alloc_symbol", site->symbol);
	row_set_if(b, "address", !site->symbol, site->vaddr);
	row_set_if(b, "alloc_size", one_size, entry->max_size);
	row_set_if(b, "min_size", !one_size, entry->min_size);
	row_set_if(b, "max_size", !one_size, entry->max_size);
	row_set_name(b, "type", type ? &type->name : NULL);
	row_set_if(b, "split", is_split, true);
	callers_describe(&state->callers, b, &entry->entry.counted);
	row_set_if(b, "alloc_line", site->file, site->line);
	row_set_name(b, "alloc_file", site->file);
	row_set_name(b, "dso", site->file ? NULL : &site->dso->path);
}

static void finish(struct builder *b)
{
	struct allocations *state = b->state;

	callers_sort(&state->callers);
	b->entries.is_approximate |= state->callers.counts.is_approximate;
	builder_add_entries(b);
}

static void free_state(struct builder *b)
{
	struct allocations *state = b->state;

	contents_free(&state->contents);
	callers_free(&state->callers);
}

const struct table_type allocations_table = {
	.key = "allocations",
	.title = "Allocations",
	.columns = columns,
	.purposes = FOR_REPORT | FOR_DIFF,
	.fields = FIELDS_OBJECT,
	.page = {
		.noun = "Allocation site",
		.label = { "{alloc_symbol}", "{address}", "(no name, in {/dso})" },
		.detail = { "{/alloc_file}:{alloc_line}", "{/dso}", "{type}", "{#alloc_size}",
			    "{#min_size} to {#max_size}", "called from {callers}" },
		.filter = { "{split}",
			    WHERE(alloc_symbol) " " WHERE(alloc_file) " " WHERE(alloc_line) },
	},
	/* Lines move with every edit, so a function's sites are taken together. */
	.diff = { { "alloc_symbol", "dso" }, .is_code = true, "allocation sites" },
	.row_key = row_key,
	.entry_size = sizeof(struct site_entry),
	.limit = COUNTS_LIMIT(17),
	.merge = merge,
	.describe = describe,
	.state_size = sizeof(struct allocations),
	.init = init,
	.add_accesses = add_accesses,
	.add_group = add_group,
	.finish = finish,
	.free = free_state,
};
