// SPDX-License-Identifier: GPL-2.0
/* The hottest pages and cache lines. */
#include "tables/collector.h"

static struct block block_of_line(const struct line_page *page, unsigned int index,
				  const struct line *line)
{
	return (struct block){
		.counted.key.a = page->key.a << PAGE_SHIFT | index << LINE_SHIFT,
		.counted.key.b = (u32)page->key.b,
		.counted.tally = { line->samples, line->period, line->latency, line->cycles,
				   line->variance },
		.placement = line->placement,
	};
}

/* A block is named after the first thing that was sampled in it. */
void block_describe(struct collector *c, const struct block *block, struct row *row)
{
	const struct placement *at = &c->data.placements[block->placement];
	struct names *names = &c->profile->names;

	row->pid = block->counted.key.b == KERNEL_PID ? 0 : block->counted.key.b;
	row->address = block->counted.key.a;
	row->dso = at->dso ? names_keep(names, &at->dso->path) : NULL;
	if (at->symbol) {
		row->symbol = names_keep(names, &at->symbol->name);
		row->offset = row->address - min_u64(row->address, at->start);
	}
}

static void rank_page(const struct lines *lines, const struct line_page *page,
		      struct ranking *pages, struct ranking *cache_lines)
{
	struct block sum = block_of_line(page, 0, &(struct line){ .placement = page->placement });

	for (unsigned int i = 0; i < PAGE_LINES; i++) {
		const struct line *line = lines_get(lines, page, i);
		struct block block;

		if (!line)
			continue;
		block = block_of_line(page, i, line);
		tally_add(&sum.counted.tally, &block.counted.tally);
		if (!ranking_would_drop(cache_lines, &block.counted.tally))
			ranking_offer(cache_lines, &block);
	}
	ranking_offer(pages, &sum);
}

static void add_rows(struct collector *c, struct rows *rows, struct ranking *rankings)
{
	const struct block *block;

	for (u32 event = 0; event < c->profile->nr_events; event++)
		ranking_drain(&rankings[event], block)
			block_describe(c, block, collector_add_row(rows, event, &block->counted));
	free(rankings);
}

void blocks_finish(struct collector *c)
{
	struct profile *profile = c->profile;
	struct ranking *pages, *cache_lines;
	const struct line_page *page;

	pages = rankings_new(profile->nr_events, sizeof(struct block), c->nr_rows,
			     c->options.by_events);
	cache_lines = rankings_new(profile->nr_events, sizeof(struct block), c->nr_rows,
				   c->options.by_events);
	hash_for_each(&c->data.lines.pages, page) {
		u32 event = hash_key_b(&page->key) >> 32;

		rank_page(&c->data.lines, page, &pages[event], &cache_lines[event]);
	}
	add_rows(c, &profile->pages, pages);
	add_rows(c, &profile->cache_lines, cache_lines);

	if (c->data.lines.is_approximate)
		profile_add_note(profile, "cache_lines_note",
				 "Pages and cache lines are approximate: too much memory was touched, so the coldest pages were forgotten along the way, and counts may be low.");
	if (c->data.lacks_placements)
		profile_add_note(profile, "pages_note",
				 "There were too many mappings and variables, so pages and cache lines in the later ones have no names.");
}
