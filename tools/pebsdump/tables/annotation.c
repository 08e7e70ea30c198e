// SPDX-License-Identifier: GPL-2.0
/* One function's annotation: its instructions, and where each comes from. */
#include "code/disasm.h"
#include "code/function.h"
#include "code/types.h"
#include "tables/annotator.h"

/* A symbol without a size can reach much further than its code.  Past this, only samples count. */
#define MAX_CODE	SZ_1M

/* As in the table of source lines, a standard library's inlined code counts for its caller. */
static void find_frames(struct instruction *insn, const struct hit *any)
{
	struct source_frame frames[MAX_SOURCE_FRAMES], kept[MAX_SOURCE_FRAMES];
	size_t nr = place_frames(&(struct place){ any->dso, any->symbol, insn->vaddr }, frames);
	bool has_own = false;

	if (!frames->file)
		return;
	for (size_t i = 0; i < nr; i++)
		has_own |= frames[i].file && !source_is_library(&frames[i]);
	for (size_t i = nr; i--;)
		if (frames[i].file && (!has_own || i == nr - 1 || !source_is_library(&frames[i])))
			kept[insn->nr_frames++] = frames[i];
	insn->frames = ememdup(kept, insn->nr_frames * sizeof(*kept));
}

/*
 * All of the function if it can be read, and in any case what was sampled.  A
 * sample marks the start of an instruction, even within what looked like another.
 */
static void list_instructions(struct annotator *a, const struct hit *first, const struct hit *last)
{
	const struct symbol *symbol = first->symbol;
	bool has_extent = symbol && first->vaddr >= symbol->start;
	u64 pc = has_extent ? symbol->start : 0;
	u64 end = has_extent ? pc + min_u64(symbol->end - pc, MAX_CODE) : 0;
	size_t room = 0;

	for (const struct hit *hit = first; hit < last || pc < end;) {
		struct instruction insn = { .hits = hit };

		end = pc < end ? end : 0;
		insn.vaddr = hit < last && (!end || hit->vaddr < pc) ? hit->vaddr : pc;
		for (; hit < last && hit->vaddr == insn.vaddr; hit++)
			insn.nr_hits++;
		insn.text = a->dso ? disassemble(a->dso, insn.vaddr, &insn.length) : NULL;
		pc = insn.text ? insn.vaddr + insn.length : U64_MAX;
		if (!insn.text && !insn.nr_hits)
			continue;
		a->result->lacks_code |= !insn.text;
		find_frames(&insn, first);
		a->insns = egrow(a->insns, a->nr_insns, &room, sizeof(insn));
		a->insns[a->nr_insns++] = insn;
	}
}

static bool is_in_text(const struct instruction *insn, const struct source_frame *heading)
{
	return insn->nr_frames && insn->frames->file == heading->file &&
	       insn->frames->line >= heading->line;
}

/*
 * The function's text starts at its heading or, for want of one with code after
 * it, at its first instruction's line.  Its code can come from elsewhere too:
 * from an included file, or from an inlined function that is not marked as one.
 */
static void find_text(struct annotator *a)
{
	struct instruction *end = a->insns + a->nr_insns, *insn = a->insns;
	struct source_frame *heading = &a->heading;

	if (a->dso)
		heading->file = dso_heading_line(a->dso, insn->vaddr, &heading->line);
	while (insn < end && !is_in_text(insn, heading))
		insn++;
	if (insn == end || !heading->line) {
		for (insn = a->insns; insn < end && !insn->nr_frames;)
			insn++;
		*heading = insn < end ? *insn->frames : (struct source_frame){};
	}
	for (insn = a->insns; insn < end; insn++)
		if (insn->nr_frames && !is_in_text(insn, heading))
			insn->frames->function = NULL;
}

/* A sample's address checks what the code says, so the code has its say only without one. */
static const struct member *member_by_code(struct annotator *a, const struct instruction *insn)
{
	struct types *types = insn->text ? dso_types(a->dso) : NULL;
	struct function *fn;
	u32 node;

	for (size_t i = 0; i < insn->nr_hits; i++)
		if (insn->hits[i].has_data)
			return NULL;
	fn = types ? types_function(types, insn->vaddr) : NULL;
	node = fn ? function_node_at(fn, insn->vaddr) : NO_NODE;
	return node != NO_NODE ? types_member_at(types, fn, node) : NULL;
}

static struct annotated *add_instruction(struct annotator *a, const struct instruction *insn)
{
	struct annotated *row = annotated_add(&a->result->instructions);
	const struct member *member = member_by_code(a, insn);

	row->address = insn->vaddr;
	row->instruction = names_add(&a->profile->names, insn->text);
	annotator_count(a, row, insn, 1);
	if (insn->nr_frames)
		annotator_place(a, row, &insn->frames[insn->nr_frames - 1]);
	if (insn->nr_frames == 1)
		row->place.function = NULL;
	if (member) {
		row->touches = emalloc(sizeof(*row->touches));
		row->touches[row->nr_touches++] = annotator_touch(a, member);
	}
	return row;
}

static void add_instructions(struct annotator *a)
{
	struct candidate_row *list = ereallocarray(NULL, a->nr_insns, sizeof(*list));
	u64 next = a->insns->vaddr;

	for (size_t i = 0; i < a->nr_insns; i++)
		list[i] = (struct candidate_row){ i, &a->insns[i], 1 };
	candidates_choose(list, a->nr_insns, a->options->context);
	for (size_t i = 0; i < a->nr_insns; i++) {
		const struct instruction *insn = &a->insns[i];

		if (!list[i].is_shown)
			continue;
		add_instruction(a, insn)->follows_gap = insn->text && insn->vaddr > next;
		next = insn->vaddr + insn->length;
	}
	free(list);
}

void annotation_make(struct annotation *result, struct builder *b, struct srcfiles *srcfiles,
		     const struct hit *hits, size_t nr)
{
	struct annotator a = { b->profile, b->options->annotate, srcfiles, result, hits->dso };
	struct names *names = &b->profile->names;

	*result = (struct annotation){
		.symbol = names_keep(names, hits->symbol ? &hits->symbol->name : NULL),
		.dso = names_keep(names, hits->dso ? &hits->dso->path : NULL),
	};
	list_instructions(&a, hits, hits + nr);
	find_text(&a);
	annotator_list_files(&a);
	annotator_count(&a, &result->sum, a.insns, a.nr_insns);
	if (a.heading.file)
		annotator_place(&a, &result->sum, &a.heading);
	if (a.options->with_asm || !a.heading.file)
		add_instructions(&a);
	annotator_add_lines(&a);
	/* This warns if the file was written to while we read its code. */
	if (a.dso)
		dso_is_intact(a.dso);

	for (size_t i = 0; i < a.nr_insns; i++) {
		free(a.insns[i].text);
		free(a.insns[i].frames);
	}
	free(a.insns);
	hash_free(&a.files);
}

static void free_row(struct annotated *row)
{
	free(row->row.levels);
	free(row->touches);
}

static void free_rows(struct annotated_rows *rows)
{
	for (size_t i = 0; i < rows->nr; i++)
		free_row(&rows->list[i]);
	free(rows->list);
}

void annotation_free(struct annotation *annotation)
{
	free_row(&annotation->sum);
	free_rows(&annotation->lines);
	free_rows(&annotation->instructions);
	free(annotation->files);
}
