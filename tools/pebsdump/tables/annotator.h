/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that make an annotation share. */
#ifndef PEBSDUMP_ANNOTATOR_H
#define PEBSDUMP_ANNOTATOR_H

#include "symbols/srcfile.h"
#include "tables/annotation.h"
#include "tables/table.h"

/* The samples of one instruction that agree in all of these. */
struct hit {
	struct counted counted;
	struct dso *dso;
	const struct symbol *symbol;
	u64 vaddr;
	const struct member *member;
	u8 level;
	bool misses_tlb, has_data;
};

/**
 * struct instruction - one instruction of the function
 * @vaddr:	its address
 * @hits:	its samples
 * @nr_hits:	their number
 * @text:	NULL if it cannot be read
 * @length:	in bytes, or 0
 * @nr_frames:	0 if it has no source line
 * @frames:	its line in the function, and then in each inlined one, outermost first.
 *		The first has no function if it is outside the function's own text.
 */
struct instruction {
	u64 vaddr;
	const struct hit *hits;
	size_t nr_hits;
	char *text;
	u32 length, nr_frames;
	struct source_frame *frames;
};

/* A row that may be shown: a line number or a count of instructions, and the instructions there. */
struct candidate_row {
	u64 position;
	const struct instruction *insns;
	size_t nr_insns;
	bool is_shown;
};

struct annotator {
	struct profile *profile;
	const struct annotate_options *options;
	struct srcfiles *srcfiles;
	struct annotation *result;
	struct dso *dso;
	struct source_frame heading;	/* where the function's own text begins */
	struct instruction *insns;
	size_t nr_insns;
	struct hash files;
};

/* annotation.c.  The hits are those of one function in one event, by address. */
void annotation_make(struct annotation *result, struct builder *b, struct srcfiles *srcfiles,
		     const struct hit *hits, size_t nr);

/* annotation_source.c.  This reorders the instructions. */
void annotator_add_lines(struct annotator *a);

/* annotation_rows.c */
bool any_is_sampled(const struct instruction *insns, size_t nr);
void candidates_choose(struct candidate_row *list, size_t nr, u32 context);
void annotator_list_files(struct annotator *a);
const struct textfile *annotator_open(struct annotator *a, const struct name *file);
void annotator_count(struct annotator *a, struct annotated *row, const struct instruction *insns,
		     size_t nr);
void annotator_place(struct annotator *a, struct annotated *row, const struct source_frame *place);
struct annotated *annotated_add(struct annotated_rows *rows);
struct touch annotator_touch(struct annotator *a, const struct member *member);

#endif /* PEBSDUMP_ANNOTATOR_H */
