/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a file's debug information says of its lines, functions, variables and
 * types.  A provider reads one format; see dwarf*.c and btf*.c.  It reads
 * only what it is asked about, and only one thread may ask.
 */
#ifndef PEBSDUMP_DEBUGINFO_H
#define PEBSDUMP_DEBUGINFO_H

#include "debuginfo/declaration.h"
#include "debuginfo/registers.h"
#include "debuginfo/source.h"
#include "debuginfo/type.h"
#include "symbols/dso.h"

/* How functions call each other.  It is a property of the compilation unit. */
enum abi {
	ABI_SYSTEM_V,
	ABI_GO,
};

/**
 * struct variable - where a variable, or a piece of it, is for a while
 * @type:	its type
 * @start:	the first address of code before which this holds
 * @end:	the address after the last
 * @base:	a register, or GPR_CFA
 * @in_memory:	@base plus @offset is its address, rather than its value
 * @offset:	see @in_memory
 * @piece:	the offset of the piece in the variable
 * @piece_size:	0 for the whole variable
 */
struct variable {
	debug_ref type;
	u64 start, end;
	u8 base;
	bool in_memory;
	s32 offset;
	u32 piece, piece_size;
};

/* What the caller of a function can rely on. */
struct callee {
	debug_ref result;	/* the type of its first result, if it has one */
	bool never_returns;
};

/* One function, with whatever is inlined in it.  The lists are for free(). */
struct function_info {
	enum abi abi;
	bool is_merged;		/* it is known to share its code with another function */
	bool lacks_frame_rules;	/* nothing says where its frame is */
	struct code_range {
		u64 start, end;
	} *ranges;		/* the first has the entry */
	size_t nr_ranges;
	struct variable *variables;	/* but for most plain numbers */
	size_t nr_variables;
	struct call {
		u64 return_pc;
		struct callee callee;
	} *calls;		/* those that the compiler described */
	size_t nr_calls;
};

/**
 * struct debuginfo_ops - a provider
 * @find_line:		the file and line of an instruction, or NULL
 * @find_frames:	as place_frames(), but the last frame has no function
 * @find_heading:	where the definition of the function that has it begins; optional
 * @find_function:	the function that has an instruction
 * @read_function:	describe one that @find_function gave
 * @read_callee:	the same, for its callers
 * @find_variable:	the type of the global variable that starts at an address
 * @find_class:		the definition of the C++ class with a qualified name
 * @load_type:		NULL if it has no layout.  It lasts as long as the provider
 * @has_typedef:	is a name, with or without its namespaces, another for a type?
 * @find_definition:	the file and line of a struct or union, or NULL
 * @read_declaration:	fill in what follows those; false if that cannot be done in full
 * @list_includers:	the source files of the units that were compiled with a file
 *
 * A format that knows nothing of the source leaves out all that concern it, and @find_class.
 */
struct debuginfo_ops {
	const struct name *(*find_line)(struct debuginfo *info, u64 pc, u32 *line);
	size_t (*find_frames)(struct debuginfo *info, u64 pc, struct source_frame *frames);
	const struct name *(*find_heading)(struct debuginfo *info, u64 pc, u32 *line);
	debug_ref (*find_function)(struct debuginfo *info, u64 pc);
	void (*read_function)(struct debuginfo *info, debug_ref function,
			      struct function_info *result);
	struct callee (*read_callee)(struct debuginfo *info, debug_ref function);
	debug_ref (*find_variable)(struct debuginfo *info, u64 vaddr);
	debug_ref (*find_class)(struct debuginfo *info, const char *name);
	const struct type *(*load_type)(struct debuginfo *info, debug_ref type);
	bool (*has_typedef)(struct debuginfo *info, const struct type *type, const char *name);
	const struct name *(*find_definition)(struct debuginfo *info, const struct type *type,
					      u32 *line);
	bool (*read_declaration)(struct debuginfo *info, struct declaration *result);
	struct words (*list_includers)(struct debuginfo *info, const struct name *file);
};

/* The start of a provider's state. */
struct debuginfo {
	const struct debuginfo_ops *ops;
	struct dso *dso;
	struct hash globals;	/* the types of those that have been asked for */
};

struct debuginfo *dso_debuginfo(struct dso *dso);
const struct type *dso_global(struct dso *dso, u64 vaddr, u64 *offset);
const struct type *debuginfo_foreign_class(struct debuginfo *info, const char *name);

static inline const struct type *debuginfo_type(struct debuginfo *info, debug_ref type)
{
	return type ? info->ops->load_type(info, type) : NULL;
}

/* For providers. */
void debuginfo_init(struct debuginfo *info, const struct debuginfo_ops *ops, struct dso *dso);
void debuginfo_exit(struct debuginfo *info);

/* The providers.  Each attaches itself to @dso if that has its format. */
void dwarf_attach(struct dso *dso);
void btf_attach(struct dso *dso);

#endif /* PEBSDUMP_DEBUGINFO_H */
