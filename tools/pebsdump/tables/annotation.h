/* SPDX-License-Identifier: GPL-2.0 */
/* A function's source and instructions, each with its samples.  The names are the profile's. */
#ifndef PEBSDUMP_ANNOTATION_H
#define PEBSDUMP_ANNOTATION_H

#include "tables/profile.h"
#include "util/words.h"

/* As the context: no limit. */
#define CONTEXT_ALL	U32_MAX

/**
 * struct annotate_options - what is wanted
 * @function:	a name or a pattern; NULL for the costliest
 * @trees:	the directories to which sources have been moved
 * @context:	how many lines or instructions to keep on each side of a sampled one
 * @with_asm:	list the instructions too.  Code without source lines always has them.
 */
struct annotate_options {
	const char *function;
	struct words trees;
	u32 context;
	bool with_asm;
};

/* A member that a row accesses.  It has no samples if only the code says so. */
struct touch {
	const struct name *type, *member;	/* a scalar has no member */
	u64 offset;
	struct tally tally;
};

/**
 * struct annotated - a source line or an instruction
 * @row:	its samples.  Those of code that is inlined at a line are not the line's.
 * @tlb_misses:	in events
 * @touches:	the costliest first
 * @nr_touches:	their number
 * @place:	its line, if it has one.  The function is set only for inlined code.
 * @source:	the text of that line, or NULL
 * @instruction: NULL for a line, and for code that cannot be read
 * @address:	of an instruction, in the terms of its file's symbols
 * @depth:	how many calls deep a line is inlined.  Its caller is the last row above it
 *		with a smaller depth.
 * @begins_part: it is the first line of an inlined function, or of code from elsewhere
 * @follows_gap: rows just before it are left out
 */
struct annotated {
	struct row row;
	u64 tlb_misses;
	struct touch *touches;
	size_t nr_touches;
	struct source_frame place;
	const struct name *source, *instruction;
	u64 address;
	u32 depth;
	bool begins_part, follows_gap;
};

/* The rows of either kind add up to the function. */
struct annotated_rows {
	struct annotated *list;
	size_t nr, room;
};

enum file_status {
	FILE_FOUND,
	FILE_NEWER,		/* than the program */
	FILE_MISSING,
	FILE_UNREADABLE,
	FILE_DIFFERENT,		/* it ends before a line that has code, so it is not used */
};

struct annotated_file {
	const struct name *file;	/* as the compiler had it */
	const struct name *path;	/* where it was read, or NULL */
	enum file_status status;
	int error;			/* if FILE_UNREADABLE */
};

/**
 * struct annotation - one function, in one event
 * @sum:	all its samples, and where its definition begins
 * @symbol:	NULL for all the code of @dso that has no name
 * @dso:	or NULL
 * @lines:	in the order of the source; none without debug information
 * @instructions: in the order of addresses
 * @files:	those that the rows come from
 * @nr_files:	their number
 * @lacks_code:	its instructions cannot be read, so only the sampled addresses are known
 * @has_skid:	its event has samples that are not exact
 */
struct annotation {
	struct annotated sum;
	const struct name *symbol, *dso;
	struct annotated_rows lines, instructions;
	struct annotated_file *files;
	size_t nr_files;
	bool lacks_code, has_skid;
};

void annotation_free(struct annotation *annotation);

#endif /* PEBSDUMP_ANNOTATION_H */
