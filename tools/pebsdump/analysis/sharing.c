// SPDX-License-Identifier: GPL-2.0
/* Cache lines that one thread wrote and another of its process used. */
#include "analysis/collector.h"

/* Loads and stores are usually separate events, so this brings those together. */
static int by_place(const void *pa, const void *pb)
{
	const struct line_page *a = *(const void *const *)pa, *b = *(const void *const *)pb;

	return cmp_u64(a->key.a, b->key.a) ?: cmp_u64((u32)a->key.b, (u32)b->key.b) ?:
	       cmp_u64(a->key.b, b->key.b);
}

static bool is_same_place(const struct line_page *a, const struct line_page *b)
{
	return a->key.a == b->key.a && (u32)a->key.b == (u32)b->key.b;
}

static void merge_line(struct block *sum, const struct block *part)
{
	if (!sum->counted.tally.samples) {
		*sum = *part;
		return;
	}
	tally_add(&sum->counted.tally, &part->counted.tally);
	for (size_t i = 0; i < ARRAY_SIZE(part->line.users) && part->line.users[i]; i++)
		line_add_user(&sum->line, part->line.users[i]);
}

/* @pages are one page, in each event that has it. */
static void rank_page(const struct lines *lines, const struct line_page **pages, size_t nr,
		      struct ranking *ranking)
{
	for (unsigned int index = 0; index < PAGE_LINES; index++) {
		struct block sum = {}, part;

		for (size_t i = 0; i < nr; i++) {
			const struct line *line = lines_get(lines, pages[i], index);

			if (!line)
				continue;
			part = block_of_line(pages[i], index, line);
			merge_line(&sum, &part);
		}
		if (sum.line.users[1] && (sum.line.users[0] | sum.line.users[1]) & USER_WROTE)
			ranking_offer(ranking, &sum);
	}
}

static void rank_pages(const struct lines *lines, struct ranking *ranking)
{
	const struct line_page **pages = ereallocarray(NULL, lines->pages.nr, sizeof(*pages));
	const struct line_page *page;
	size_t nr = 0;

	hash_for_each(&lines->pages, page)
		pages[nr++] = page;
	sort(pages, nr, sizeof(*pages), by_place);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && is_same_place(pages[first], pages[end]))
			end++;
		rank_page(lines, pages + first, end - first, ranking);
	}
	free(pages);
}

static struct shared_line describe(struct collector *c, const struct block *block)
{
	const u32 *users = block->line.users;
	bool second_wrote = !(users[0] & USER_WROTE);
	u32 writer = users[second_wrote], other = users[!second_wrote];
	struct shared_line line = {
		.row.tally = block->counted.tally,
		.writer = writer & USER_TID,
		.other = other & USER_TID,
		.writer_byte = (writer >> USER_BYTE_SHIFT) % BIT(LINE_SHIFT),
		.other_byte = (other >> USER_BYTE_SHIFT) % BIT(LINE_SHIFT),
		.hitm = (writer | other) & USER_HITM,
	};

	block_describe(c, block, &line.row);
	return line;
}

void sharing_finish(struct collector *c)
{
	struct ranking ranking = { .entry_size = sizeof(struct block), .wanted = c->options.top };
	struct profile *profile = c->profile;
	const struct block *block;
	size_t room = 0;

	if (c->data.has_stores)
		rank_pages(&c->data.lines, &ranking);
	ranking_drain(&ranking, block) {
		profile->shared_lines = egrow(profile->shared_lines, profile->nr_shared_lines,
					      &room, sizeof(*profile->shared_lines));
		profile->shared_lines[profile->nr_shared_lines++] = describe(c, block);
	}
}
