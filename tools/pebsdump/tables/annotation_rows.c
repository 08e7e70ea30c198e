// SPDX-License-Identifier: GPL-2.0
/* What lines and instructions have in common: their samples, their text, and which are shown. */
#include <errno.h>

#include "code/member.h"
#include "tables/annotator.h"

/* Keyed by its name. */
struct used_file {
	struct hash_key key;
	u32 last_line;		/* that has code of the function */
	bool is_opened;
	const struct textfile *contents;
};

/* Keyed by the member's ID. */
struct counted_touch {
	struct hash_key key;
	struct touch touch;
};

bool any_is_sampled(const struct instruction *insns, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (insns[i].nr_hits)
			return true;
	return false;
}

/* Show those within @context of one that has samples.  The positions rise. */
void candidates_choose(struct candidate_row *list, size_t nr, u32 context)
{
	const struct candidate_row *near = NULL;

	for (size_t i = 0; i < nr; i++) {
		if (any_is_sampled(list[i].insns, list[i].nr_insns))
			near = &list[i];
		list[i].is_shown = near && list[i].position - near->position <= context;
	}
	near = NULL;
	for (size_t i = nr; i--;) {
		if (any_is_sampled(list[i].insns, list[i].nr_insns))
			near = &list[i];
		list[i].is_shown |= near && near->position - list[i].position <= context;
	}
}

/* Call this once the instructions have their frames, and end with hash_free(&a->files). */
void annotator_list_files(struct annotator *a)
{
	hash_init(&a->files, sizeof(struct used_file));
	for (const struct instruction *insn = a->insns; insn < a->insns + a->nr_insns; insn++) {
		for (u32 i = 0; i < insn->nr_frames; i++) {
			const struct source_frame *frame = &insn->frames[i];
			struct used_file *used = hash_get(&a->files, (uintptr_t)frame->file, 0);

			used->last_line = max_u64(used->last_line, frame->line);
		}
	}
}

static enum file_status status_of(const struct srcfile *found, u32 last_line)
{
	if (!found->path)
		return found->error == ENOENT ? FILE_MISSING : FILE_UNREADABLE;
	if (found->contents.nr_lines < last_line)
		return FILE_DIFFERENT;
	return found->is_newer ? FILE_NEWER : FILE_FOUND;
}

/* NULL if there is no text to show.  Either way the annotation then lists @file. */
const struct textfile *annotator_open(struct annotator *a, const struct name *file)
{
	struct used_file *used = hash_get(&a->files, (uintptr_t)file, 0);
	struct annotation *result = a->result;
	struct names *names = &a->profile->names;
	const struct srcfile *found;
	enum file_status status;

	if (used->is_opened)
		return used->contents;
	found = srcfiles_get(a->srcfiles, a->dso, file);
	status = status_of(found, used->last_line);
	result->files = ereallocarray(result->files, result->nr_files + 1, sizeof(*result->files));
	result->files[result->nr_files++] = (struct annotated_file){
		names_keep(names, file), names_add(names, found->path), status, found->error
	};
	used->is_opened = true;
	used->contents = status == FILE_FOUND || status == FILE_NEWER ? &found->contents : NULL;
	return used->contents;
}

void annotator_place(struct annotator *a, struct annotated *row, const struct source_frame *place)
{
	const struct textfile *contents = annotator_open(a, place->file);
	struct names *names = &a->profile->names;

	row->place = (struct source_frame){
		names_keep(names, place->function), names_keep(names, place->file), place->line
	};
	row->source = contents ? names_add(names, textfile_line(contents, place->line)) : NULL;
}

struct touch annotator_touch(struct annotator *a, const struct member *member)
{
	struct names *names = &a->profile->names;

	return (struct touch){
		names_keep(names, &member->type->name),
		member->path.len ? names_keep(names, &member->path) : NULL, member->offset,
	};
}

static int costliest_first(const void *pa, const void *pb, void *by_events)
{
	const struct touch *a = pa, *b = pb;

	return (*(bool *)by_events ? 0 : cmp_u64(b->tally.cycles, a->tally.cycles)) ?:
	       cmp_u64(b->tally.period, a->tally.period) ?: cmp_names(a->type, b->type) ?:
	       cmp_u64(a->offset, b->offset) ?: cmp_names(a->member, b->member);
}

static void keep_touches(struct annotator *a, struct annotated *row, const struct hash *touches)
{
	const struct counted_touch *each;

	if (!touches->nr)
		return;
	row->touches = ereallocarray(NULL, touches->nr, sizeof(*row->touches));
	hash_for_each(touches, each)
		row->touches[row->nr_touches++] = each->touch;
	qsort_r(row->touches, row->nr_touches, sizeof(*row->touches), costliest_first,
		&a->profile->by_events);
}

static void count_touch(struct annotator *a, struct hash *touches, const struct hit *hit)
{
	struct counted_touch *each = hash_get(touches, hit->member->id, 0);

	if (!each->touch.type)
		each->touch = annotator_touch(a, hit->member);
	tally_add(&each->touch.tally, &hit->counted.tally);
}

/* Give @row the samples of some instructions. */
void annotator_count(struct annotator *a, struct annotated *row, const struct instruction *insns,
		     size_t nr)
{
	struct tally by_level[NO_LEVEL + 1] = {};
	struct hash touches;

	hash_init(&touches, sizeof(struct counted_touch));
	for (const struct instruction *insn = insns; insn < insns + nr; insn++) {
		for (size_t i = 0; i < insn->nr_hits; i++) {
			const struct hit *hit = &insn->hits[i];

			row->row.event = counted_event(&hit->counted);
			row->tlb_misses += hit->misses_tlb ? hit->counted.tally.period : 0;
			tally_add(&row->row.tally, &hit->counted.tally);
			tally_add(&by_level[hit->level], &hit->counted.tally);
			if (hit->member)
				count_touch(a, &touches, hit);
		}
	}
	row_set_levels(&row->row, a->profile, by_level);
	keep_touches(a, row, &touches);
	hash_free(&touches);
}

/* The result is valid until the next row is added. */
struct annotated *annotated_add(struct annotated_rows *rows)
{
	rows->list = egrow(rows->list, rows->nr, &rows->room, sizeof(*rows->list));
	return memset(&rows->list[rows->nr++], 0, sizeof(*rows->list));
}
