// SPDX-License-Identifier: GPL-2.0
/* The accesses to the blocks of each allocation site. */
#include "code/member.h"
#include "heap/site.h"
#include "tables/table.h"
#include "tables/vote.h"

struct site_entry {
	struct table_entry entry;
	const struct alloc_site *site;
	u64 min_size, max_size;
	struct majority type;
};

static const struct column columns[] = {
	{ "alloc_symbol", "Allocated in", KIND_NAME },
	{ "address", "Address", KIND_HEX },
	{ "alloc_size", "Size", KIND_DEC },
	{ "min_size", "From", KIND_DEC },
	{ "max_size", "To", KIND_DEC },
	{ "type", "Type", KIND_NAME },
	LEVELS_COLUMN,
	{ "alloc_line", "Line", KIND_DEC },
	{ "alloc_file", "File", KIND_NAME },
	{ "dso", "In", KIND_NAME },
	{}
};

static bool row_key(const struct builder *b __maybe_unused, const struct subject *subject,
		    struct hash_key *key)
{
	*key = (struct hash_key){ subject->site ? subject->site->id : 0 };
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

static void describe(struct builder *b, const void *from)
{
	const struct site_entry *entry = from;
	const struct alloc_site *site = entry->site;
	const struct type *type = vote_winner(&entry->type, entry->entry.counted.tally.samples);
	bool one_size = entry->min_size == entry->max_size;

	row_set_name(b, "alloc_symbol", site->symbol);
	row_set_if(b, "address", !site->symbol, site->vaddr);
	row_set_if(b, "alloc_size", one_size, entry->max_size);
	row_set_if(b, "min_size", !one_size, entry->min_size);
	row_set_if(b, "max_size", !one_size, entry->max_size);
	row_set_name(b, "type", type ? &type->name : NULL);
	row_set_if(b, "alloc_line", site->file, site->line);
	row_set_name(b, "alloc_file", site->file);
	row_set_name(b, "dso", site->file ? NULL : &site->dso->path);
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
			    "{#min_size} to {#max_size}" },
		.filter = { "--site={alloc_symbol} --site-line={alloc_file}:{alloc_line}",
			    "--site={alloc_symbol}" },
	},
	/* Lines move with every edit, so a function's sites are taken together. */
	.diff = { { "alloc_symbol", "dso" }, .is_code = true, "allocation sites" },
	.row_key = row_key,
	.entry_size = sizeof(struct site_entry),
	.limit = COUNTS_LIMIT(17),
	.merge = merge,
	.describe = describe,
	.add_group = builder_count,
	.finish = builder_add_entries,
};
