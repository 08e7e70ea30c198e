// SPDX-License-Identifier: GPL-2.0
/*
 * Priority sampling: each sample's priority is its weight over a random fraction,
 * and the highest stay.  This table has no rows.
 */
#include "records/fill.h"
#include "tables/examples.h"

#define MAX_EXAMPLES	4096
#define DRAW_BITS	24
#define MAX_WEIGHT	BIT(15)

static void init(struct builder *b)
{
	*(struct examples *)b->state = (struct examples){
		ereallocarray(NULL, MAX_EXAMPLES, sizeof(struct example)), .bar = 1
	};
}

static void raise_bar(struct examples *examples)
{
	size_t kept = 0;

	examples->bar *= 2;
	for (size_t i = 0; i < examples->nr; i++)
		if (examples->list[i].priority >= examples->bar)
			examples->list[kept++] = examples->list[i];
	examples->nr = kept;
}

static noinline void keep(struct examples *examples, const struct record *record,
			  const struct access *access, u64 priority)
{
	struct example *example = &examples->list[examples->nr++];

	example->access = *access;
	example->page_size = record_get(record, FIELD_DATA_PAGE_SIZE);
	example->priority = priority;
	record_registers(record, &example->regs);
	while (examples->nr == MAX_EXAMPLES)
		raise_bar(examples);
}

static void add_record(struct builder *b, const struct record *record, const struct access *access)
{
	u64 draw, weight = min_u64(access->latency ?: 1, MAX_WEIGHT) << DRAW_BITS;
	struct examples *examples = b->state;

	examples->random = examples->random * 6364136223846793005ULL + 1442695040888963407ULL;
	draw = (examples->random >> (64 - DRAW_BITS)) + 1;
	if (unlikely(weight >= draw * examples->bar) && access->subject.has_data)
		keep(examples, record, access, weight / draw);
}

static void free_examples(struct builder *b)
{
	free(((struct examples *)b->state)->list);
}

const struct table_type examples_table = {
	.key = "examples",
	.purposes = FOR_REPORT | FOR_LAYOUT,
	.state_size = sizeof(struct examples),
	.init = init,
	.add_record = add_record,
	.free = free_examples,
};
