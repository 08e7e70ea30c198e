// SPDX-License-Identifier: GPL-2.0
/* Types, over all their members and objects. */
#include "code/member.h"
#include "tables/table.h"

struct type_entry {
	struct table_entry entry;
	const struct type *type;
};

static const struct column columns[] = {
	{ "type", "Type", KIND_NAME },
	{ "size", "Size", KIND_DEC },
	LEVELS_COLUMN,
	TLB_COLUMN,
	{}
};

/* By name, as the members and --data-type are. */
static bool row_key(const struct builder *b __maybe_unused, const struct subject *subject,
		    struct hash_key *key)
{
	*key = (struct hash_key){
		subject->member ? hash_string(subject->member->type->name.str) : 0
	};
	return subject->member;
}

static void merge(void *entry, const struct group *group)
{
	((struct type_entry *)entry)->type = group->subject.member->type;
}

static void describe(struct builder *b, const void *entry)
{
	const struct type *type = ((const struct type_entry *)entry)->type;

	row_set_name(b, "type", &type->name);
	row_set_nonzero(b, "size", type->size);
}

/* @b is this table's builder. */
const struct type *type_of_row(const struct builder *b, const struct row *row)
{
	const struct type_entry *entry = hash_find(&b->entries.hash, row->key.a,
						   hash_key_b(&row->key));

	return entry->type;
}

const struct table_type types_table = {
	.key = "types",
	.title = "Types",
	.columns = columns,
	.purposes = FOR_REPORT,
	.fields = FIELDS_OBJECT,
	.page = {
		.noun = "Type",
		.label = { "{type}" },
		.detail = { "{#size}" },
		.filter = { "--data-type={type}" },
	},
	.row_key = row_key,
	.entry_size = sizeof(struct type_entry),
	.limit = COUNTS_LIMIT(17),
	.merge = merge,
	.describe = describe,
	.add_group = builder_count,
	.finish = builder_add_entries,
};
