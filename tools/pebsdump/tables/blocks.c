// SPDX-License-Identifier: GPL-2.0
/* Pages and cache lines.  The pages are added up from the lines. */
#include "tables/lines.h"
#include "tables/table.h"

/* Keyed by its address and its address space. */
struct block {
	struct counted counted;
	u64 tlb_misses;
	u32 placement;
};

static const struct column columns[] = {
	{ "pid", "PID", KIND_DEC },
	{ "address", "Address", KIND_HEX },
	{ "data_symbol", "Variable", KIND_NAME },
	{ "data_offset", "Offset", KIND_HEX },
	TLB_COLUMN,
	{ "mapping", "In", KIND_NAME },
	{}
};

static bool row_key(const struct builder *b, const struct subject *subject, struct hash_key *key)
{
	unsigned int shift = b->type == &pages_table ? PAGE_SHIFT : LINE_SHIFT;

	*key = (struct hash_key){ subject->addr >> shift << shift, subject_address_space(subject) };
	return subject->has_data;
}

static void init(struct builder *b)
{
	lines_init(b->state);
}

static void add_accesses(struct builder *b, const struct access *accesses, size_t nr)
{
	for (const struct access *access = accesses; access < accesses + nr; access++) {
		const struct subject *subject = &access->subject;

		if (subject->has_data)
			*lines_add(b->state) = (struct line_access){
				.addr = subject->addr,
				.owner = event_key(subject->event, subject_address_space(subject)),
				.period = access->period,
				.latency = access->latency,
				.variance = access_tally(b, access).variance,
				.placement = subject->placement,
				.misses_tlb = subject->misses_tlb,
			};
	}
}

/* A block is named after the first thing that was sampled in it. */
void block_describe(struct builder *b, u64 address, u32 pid, u32 placement)
{
	const struct placement *at = &b->placements->list[placement];

	row_set_nonzero(b, "pid", pid == KERNEL_PID ? 0 : pid);
	row_set(b, "address", address);
	row_set_name(b, "mapping", at->dso ? &at->dso->path : NULL);
	if (at->symbol) {
		row_set_name(b, "data_symbol", &at->symbol->name);
		row_set(b, "data_offset", address - min_u64(address, at->start));
	}
}

static void describe(struct builder *b, const void *entry)
{
	const struct block *block = entry;

	block_describe(b, block->counted.key.a, block->counted.key.b, block->placement);
	tlb_describe(b, counted_event(&block->counted), block->tlb_misses,
		     block->counted.tally.period);
}

static struct block block_of_line(const struct line_page *page, unsigned int index,
				  const struct line *line)
{
	return (struct block){
		.counted.key = { page->key.a << PAGE_SHIFT | index << LINE_SHIFT, page->key.b },
		.counted.tally = { line->samples, line->period, line->latency, line->cycles,
				   line->variance },
		.placement = line->placement,
	};
}

static void offer_page(const struct lines *lines, const struct line_page *page,
		       struct contest *pages, struct contest *cache_lines)
{
	struct block sum = block_of_line(page, 0, &(struct line){ .placement = page->placement });

	for (unsigned int i = 0; i < PAGE_LINES; i++) {
		const struct line *line = lines_get(lines, page, i);
		struct block block;

		if (!line)
			continue;
		block = block_of_line(page, i, line);
		block.tlb_misses = lines_tlb_misses(lines, line);
		sum.tlb_misses += block.tlb_misses;
		tally_add(&sum.counted.tally, &block.counted.tally);
		contest_offer(cache_lines, &block.counted);
	}
	contest_offer(pages, &sum.counted);
}

/* The lines are the largest part of a report, and are freed to make room for the rest. */
static void finish_both(struct builder *b)
{
	struct contest pages = contest_begin(b);
	struct contest cache_lines = contest_begin(builder_of(b, TABLE_cache_lines));
	struct lines *lines = b->state;
	const struct line_page *page;

	lines_flush(lines);
	hash_for_each(&lines->pages, page)
		offer_page(lines, page, &pages, &cache_lines);
	contest_finish(&pages);
	contest_finish(&cache_lines);
	lines_free(lines);

	if (lines->is_approximate)
		profile_note_forgotten(b->profile, "cache_lines", "Pages and cache lines");
	if (b->placements->is_full)
		profile_add_note(b->profile, "pages_note",
				 "There were too many mappings and variables, so pages and cache lines in the later ones have no names.");
}

static void free_lines(struct builder *b)
{
	lines_free(b->state);
}

#define BLOCK_PAGE(what, length) {							\
	.noun = what,									\
	.label = { "{address}" },							\
	.detail = { "PID {pid}", "{data_symbol}+{data_offset}", "{/mapping}" },		\
	.filter = { "--pid={pid} --addr={address}+" length, "--addr={address}+" length }, \
	.by_address = true,								\
}

const struct table_type pages_table = {
	.key = "pages",
	.title = "Pages",
	.columns = columns,
	.purposes = FOR_REPORT,
	.fields = FIELDS_DATA,
	.page = BLOCK_PAGE("Page", "0x1000"),
	.row_key = row_key,
	.entry_size = sizeof(struct block),
	.describe = describe,
	.state_size = sizeof(struct lines),
	.init = init,
	.add_accesses = add_accesses,
	.finish = finish_both,
	.free = free_lines,
};

const struct table_type cache_lines_table = {
	.key = "cache_lines",
	.title = "Cache lines",
	.columns = columns,
	.purposes = FOR_REPORT,
	.page = BLOCK_PAGE("Cache line", "0x40"),
	.row_key = row_key,
	.entry_size = sizeof(struct block),
	.describe = describe,
};
