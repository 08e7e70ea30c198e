// SPDX-License-Identifier: GPL-2.0
/*
 * A function's lines, in the order of its source.  Under a line come the sampled
 * lines of what is inlined there, and so on inwards.  Sorting the instructions by their
 * frames puts them in just that order.
 */
#include "tables/annotator.h"

/* Of an inlined function, only so many lines are shown around each sampled one. */
#define INLINED_CONTEXT	2

/* More lines without code than this are left out: they may well be other functions. */
#define LONGEST_GAP	60

/* The lines of one function in one file, at one place in the calls. */
struct part {
	struct candidate_row *list;
	size_t nr, room;
};

static int by_part(const struct source_frame *a, const struct source_frame *b)
{
	return cmp_u64(!a->function, !b->function) ?: cmp_names(a->function, b->function) ?:
	       cmp_names(a->file, b->file);
}

static int by_frames(const void *pa, const void *pb)
{
	const struct instruction *a = pa, *b = pb;
	int order = cmp_u64(!a->nr_frames, !b->nr_frames);

	for (u32 i = 0; !order && i < a->nr_frames && i < b->nr_frames; i++)
		order = by_part(&a->frames[i], &b->frames[i]) ?:
			cmp_u64(a->frames[i].line, b->frames[i].line);
	return order ?: cmp_u64(a->nr_frames, b->nr_frames);
}

static struct candidate_row *add_candidate(struct part *part, u64 line)
{
	part->list = egrow(part->list, part->nr, &part->room, sizeof(*part->list));
	part->list[part->nr] = (struct candidate_row){ line };
	return &part->list[part->nr++];
}

/* The lines with code, and those between them.  @next is the first line of all. */
static void list_candidates(struct part *part, const struct instruction *insn,
			    const struct instruction *end, u32 depth, u64 next)
{
	for (; insn < end; insn++) {
		u32 line = insn->frames[depth].line;

		if (line >= next) {
			for (next = line - next > LONGEST_GAP ? line : next; next < line; next++)
				add_candidate(part, next);
			add_candidate(part, next++)->insns = insn;
		}
		part->list[part->nr - 1].nr_insns++;
	}
}

static bool only_closes(const char *line)
{
	return line && strchr(line, '}') && !line[strspn(line, " \t});")];
}

/* After a tail call or an endless loop, the last braces have no code. */
static void add_closing_braces(struct part *part, const struct textfile *contents)
{
	for (u64 line = part->list[part->nr - 1].position + 1;
	     only_closes(textfile_line(contents, line)); line++)
		add_candidate(part, line);
}

static void add_parts(struct annotator *a, const struct instruction *insn,
		      const struct instruction *end, u32 depth);

static void add_line(struct annotator *a, const struct candidate_row *line, struct annotated *row)
{
	size_t nr_own = 0;

	while (nr_own < line->nr_insns && line->insns[nr_own].nr_frames == row->depth + 1)
		nr_own++;
	if (nr_own)
		annotator_count(a, row, line->insns, nr_own);
	if (nr_own < line->nr_insns)
		add_parts(a, line->insns + nr_own, line->insns + line->nr_insns, row->depth + 1);
}

static void add_part(struct annotator *a, const struct instruction *first,
		     const struct instruction *end, u32 depth)
{
	struct source_frame place = first->frames[depth];
	const struct textfile *contents = annotator_open(a, place.file);
	bool is_own = !depth && place.function, is_first = true;
	u32 context = is_own ? a->options->context : min_u64(a->options->context, INLINED_CONTEXT);
	u64 next = is_own ? a->heading.line : place.line;
	struct part part = {};

	list_candidates(&part, first, end, depth, next);
	if (is_own && contents)
		add_closing_braces(&part, contents);
	candidates_choose(part.list, part.nr, contents ? context : 0);
	place.function = depth ? place.function : NULL;
	for (const struct candidate_row *line = part.list; line < part.list + part.nr; line++) {
		struct annotated *row;

		if (!line->is_shown)
			continue;
		row = annotated_add(&a->result->lines);
		row->depth = depth;
		row->begins_part = is_first && !is_own;
		row->follows_gap = contents && line->position != next && !row->begins_part;
		place.line = line->position;
		annotator_place(a, row, &place);
		add_line(a, line, row);
		next = line->position + 1;
		is_first = false;
	}
	free(part.list);
}

/* The instructions agree in their frames before @depth, and all have one there. */
static void add_parts(struct annotator *a, const struct instruction *insn,
		      const struct instruction *end, u32 depth)
{
	while (insn < end) {
		const struct instruction *first = insn;

		while (insn < end && !by_part(&first->frames[depth], &insn->frames[depth]))
			insn++;
		if (any_is_sampled(first, insn - first))
			add_part(a, first, insn, depth);
	}
}

void annotator_add_lines(struct annotator *a)
{
	size_t nr = 0;

	sort(a->insns, a->nr_insns, sizeof(*a->insns), by_frames);
	while (nr < a->nr_insns && a->insns[nr].nr_frames)
		nr++;
	add_parts(a, a->insns, a->insns + nr, 0);
	/* Compilers give some instructions no line.  They count all the same. */
	if (nr && any_is_sampled(a->insns + nr, a->nr_insns - nr))
		annotator_count(a, annotated_add(&a->result->lines), a->insns + nr,
				a->nr_insns - nr);
}
