// SPDX-License-Identifier: GPL-2.0
/* Members of types, over all the objects of each type. */
#include "code/member.h"
#include "heap/site.h"
#include "tables/table.h"
#include "tables/vote.h"

struct member_entry {
	struct table_entry entry;
	const struct member *member;
	struct majority site;
};

static const struct column columns[] = {
	{ "type", "Type", KIND_NAME },
	{ "member", "Member", KIND_NAME },
	{ "member_offset", "Offset", KIND_DEC },
	{ "alloc_symbol", "Allocated in", KIND_NAME },
	LEVELS_COLUMN,
	TLB_COLUMN,
	{}
};

static bool row_key(const struct builder *b __maybe_unused, const struct subject *subject,
		    struct hash_key *key)
{
	*key = (struct hash_key){ subject->member ? subject->member->id : 0 };
	return subject->member;
}

static void merge(void *into, const struct group *group)
{
	const struct alloc_site *site = group->subject.site;
	struct member_entry *entry = into;

	entry->member = group->subject.member;
	if (site)
		vote(&entry->site, site, site->id, group->counted.tally.samples);
}

static void describe(struct builder *b, const void *from)
{
	const struct member_entry *entry = from;
	const struct member *member = entry->member;
	const struct alloc_site *site = vote_winner(&entry->site,
						    entry->entry.counted.tally.samples);

	row_set_name(b, "type", &member->type->name);
	row_set_name(b, "member", member->path.len ? &member->path : NULL);
	row_set_if(b, "member_offset", member->path.len, member->offset);
	row_set_name(b, "alloc_symbol", site ? site->symbol : NULL);
}

/* @b is this table's builder. */
const struct member *member_of_row(const struct builder *b, const struct row *row)
{
	const struct member_entry *entry = hash_find(&b->entries.hash, row->key.a,
						     hash_key_b(&row->key));

	return entry->member;
}

const struct table_type members_table = {
	.key = "members",
	.title = "Members",
	.columns = columns,
	.purposes = FOR_REPORT | FOR_DIFF,
	.fields = FIELDS_OBJECT,
	.page = {
		.noun = "Member",
		.label = { "{type}.{member}", "{type}" },
		.detail = { "offset {member_offset}", "from {alloc_symbol}" },
		.filter = { "--data-type={type} --where=member={member}",
			    "--data-type={type} --where=member=" },
	},
	.diff = { { "type", "member" }, .what = "types" },
	.row_key = row_key,
	.entry_size = sizeof(struct member_entry),
	.limit = COUNTS_LIMIT(17),
	.merge = merge,
	.describe = describe,
	.add_group = builder_count,
	.finish = builder_add_entries,
};
