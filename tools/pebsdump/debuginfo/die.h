/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the DWARF provider share.  Nothing outside debuginfo/ includes this. */
#ifndef PEBSDUMP_DIE_H
#define PEBSDUMP_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdint.h>
#include <stdlib.h>

#include "debuginfo/debuginfo.h"
#include "util/names.h"

/* Damaged DWARF can nest without end. */
#define DEPTH_LIMIT	128

/* A debug_ref is where libdw has the DIE.  With this bit, it stands for a pointer to that type. */
#define REF_POINTER	BIT_ULL(62)

/* DIEs by the addresses of their code. */
struct extents {
	struct extent {
		u64 start, end;
		Dwarf_Die die;
	} *list;
	size_t nr, room;
};

/* How far a search of all the units has come. */
struct scan {
	Dwarf_CU *cu;
	bool is_done;
};

struct dwarf_info {
	struct debuginfo info;
	Dwarf *dwarf, *supplement;
	struct names names;

	/* dwarf_index.c */
	struct extents units;
	struct extents mentions;	/* the units that may have a variable at an address */
	struct hash functions, variables, definitions, typedefs;
	struct scan variable_scan, definition_scan;
	bool lacks_split_unit, is_from_gold, has_sought_mentions, has_mentions;

	struct hash known_names;	/* dwarf_lines.c */
	struct hash scopes;		/* dwarf_name.c */
	struct hash types;		/* dwarf_type.c */
};

static inline struct dwarf_info *to_dwarf(struct debuginfo *info)
{
	return (struct dwarf_info *)info;
}

static inline debug_ref die_ref(const Dwarf_Die *die)
{
	return (uintptr_t)die->addr;
}

#define for_each_child(child, parent)					\
	for (int end_ = dwarf_child(parent, child); !end_;		\
	     end_ = dwarf_siblingof(child, child))

/* die.c */
bool die_by_ref(struct dwarf_info *d, debug_ref ref, Dwarf_Die *die);
bool die_reference(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *result);
bool die_number(Dwarf_Die *die, unsigned int attribute, Dwarf_Word *value);
const char *die_string(Dwarf_Die *die, unsigned int attribute);
bool die_location(Dwarf_Die *die, unsigned int attribute, Dwarf_Attribute *attr);
debug_ref die_type(Dwarf_Die *die);
int die_language(Dwarf_Die *die);
bool die_is_cxx(Dwarf_Die *die);
bool die_is_compound(Dwarf_Die *die);
bool die_peel(Dwarf_Die *die, Dwarf_Die *named);

/* dwarf_name.c */
void scopes_init(struct dwarf_info *d);
void scopes_free(struct dwarf_info *d);
char *die_qualified_name(struct dwarf_info *d, Dwarf_Die *die, bool *is_global);
char *die_type_name(struct dwarf_info *d, Dwarf_Die *die);

/* dwarf.c */
Dwarf_Frame *dso_frame(struct dso *dso, u64 vaddr);

/* dwarf_index.c */
void index_init(struct dwarf_info *d);
void index_free(struct dwarf_info *d);
Dwarf_Die *index_unit(struct dwarf_info *d, u64 pc);
Dwarf_Die *index_function(struct dwarf_info *d, u64 pc);
bool index_is_folded(struct dwarf_info *d, Dwarf_Die *function);
bool index_definition(struct dwarf_info *d, const char *name, bool is_cxx, Dwarf_Die *die);
debug_ref index_variable(struct debuginfo *info, u64 vaddr);
bool index_has_typedef(struct debuginfo *info, const struct type *type, const char *name);

/* dwarf_lines.c */
void line_table_init(struct dwarf_info *d);
const struct name *line_table_find(struct debuginfo *info, u64 pc, u32 *line);
size_t line_table_find_frames(struct debuginfo *info, u64 pc, struct source_frame *frames);
const struct name *line_table_find_heading(struct debuginfo *info, u64 pc, u32 *line);
struct words line_table_list_includers(struct debuginfo *info, const struct name *file);
const struct name *line_table_find_definition(struct debuginfo *info, const struct type *type,
					      u32 *line);

/* dwarf_function.c */
void subprogram_read(struct debuginfo *info, debug_ref function, struct function_info *result);
struct callee subprogram_read_callee(struct debuginfo *info, debug_ref function);

/* dwarf_type.c */
u64 die_array_length(Dwarf_Die *subrange, u64 first);
bool die_first_bit(Dwarf_Die *die, u64 offset, u64 type_size, u64 *first);
void type_cache_init(struct dwarf_info *d);
void type_cache_free(struct dwarf_info *d);
const struct type *type_cache_load(struct debuginfo *info, debug_ref ref);

/* dwarf_declarator.c */
const char *die_keyword(Dwarf_Die *die);
char *die_declarator(struct dwarf_info *d, Dwarf_Die *member);

/* dwarf_declaration.c */
bool declaration_read(struct debuginfo *info, struct declaration *result);

#endif /* PEBSDUMP_DIE_H */
