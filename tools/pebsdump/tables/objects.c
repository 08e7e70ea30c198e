// SPDX-License-Identifier: GPL-2.0
/* Global variables, and else whole mappings. */
#include "tables/table.h"

struct object_entry {
	struct table_entry entry;
	struct placement at;
};

static const struct column columns[] = {
	{ "data_symbol", "Variable", KIND_NAME },
	{ "size", "Size", KIND_DEC },
	{ "address", "Mapped at", KIND_HEX },
	LEVELS_COLUMN,
	TLB_COLUMN,
	{ "mapping", "In", KIND_NAME },
	{}
};

/* A variable is keyed by its place in its file, wherever each process has it. */
static bool row_key(const struct builder *b __maybe_unused, const struct subject *subject,
		    struct hash_key *key)
{
	const struct placement *at = &subject->data;

	*key = (struct hash_key){ at->symbol ? at->symbol->start : at->start, placement_kind(at) };
	return subject->has_data;
}

static void merge(void *entry, const struct group *group)
{
	((struct object_entry *)entry)->at = group->subject.data;
}

static void describe(struct builder *b, const void *entry)
{
	const struct placement *at = &((const struct object_entry *)entry)->at;

	row_set_name(b, "mapping", at->dso ? &at->dso->path : NULL);
	if (at->symbol) {
		row_set_name(b, "data_symbol", &at->symbol->name);
		row_set(b, "size", at->symbol->end - at->symbol->start);
	} else {
		row_set_nonzero(b, "address", at->start);
	}
}

const struct table_type objects_table = {
	.key = "objects",
	.title = "Data objects",
	.columns = columns,
	.purposes = FOR_REPORT,
	.fields = FIELDS_DATA,
	.page = {
		.noun = "Object",
		.label = { "{data_symbol}", "{/mapping}", "(unknown)" },
		.detail = { "{#size}", "{/mapping}", "mapped at {address}" },
		.filter = { "--where=data_symbol={data_symbol} --where=mapping={mapping}" },
	},
	.row_key = row_key,
	.entry_size = sizeof(struct object_entry),
	.limit = COUNTS_LIMIT(19),
	.merge = merge,
	.describe = describe,
	.add_group = builder_count,
	.finish = builder_add_entries,
};
