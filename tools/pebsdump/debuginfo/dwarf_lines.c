// SPDX-License-Identifier: GPL-2.0
/* Addresses to source lines and inlined functions. */
#include "debuginfo/die.h"

/* Keyed by where libdw has the string. */
struct known_name {
	struct hash_key key;
	const struct name *name;
};

void line_table_init(struct dwarf_info *d)
{
	hash_init(&d->known_names, sizeof(struct known_name));
}

/* A relative path is from where the compiler ran.  libdw has joined some already. */
static const struct name *file_name(struct dwarf_info *d, Dwarf_Die *unit, const char *path)
{
	struct known_name *known = hash_get(&d->known_names, (uintptr_t)path,
					    (uintptr_t)unit->addr);
	const char *directory;
	char *whole;

	if (known->name || !path)
		return known->name;
	directory = die_string(unit, DW_AT_comp_dir);
	if (*path == '/' || !directory || !*directory ||
	    (starts_with(path, directory) && path[strlen(directory)] == '/'))
		whole = estrdup(path);
	else
		whole = easprintf("%s/%s", directory, path + (starts_with(path, "./") ? 2 : 0));
	known->name = names_add(&d->names, whole);
	free(whole);
	return known->name;
}

const struct name *line_table_find(struct debuginfo *info, u64 vaddr, u32 *line)
{
	struct dwarf_info *d = to_dwarf(info);
	Dwarf_Die *unit = index_unit(d, vaddr);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, vaddr) : NULL;
	int number;

	if (!row || dwarf_lineno(row, &number) || number <= 0)
		return NULL;
	*line = number;
	return file_name(d, unit, dwarf_linesrc(row, NULL, NULL));
}

/* The linkage name, where there is one, gives the namespaces and classes too. */
static const struct name *function_name(struct dwarf_info *d, Dwarf_Die *die)
{
	const char *linkage = die_string(die, DW_AT_linkage_name) ?:
			      die_string(die, DW_AT_MIPS_linkage_name);
	const char *name = die_string(die, DW_AT_name);
	struct known_name *known = hash_get(&d->known_names, (uintptr_t)(linkage ?: name), 0);

	if (!known->name) {
		char *plain = linkage ? symbol_demangle(linkage) : NULL;

		known->name = names_add(&d->names, plain ?: name ?: linkage);
		free(plain);
	}
	return known->name;
}

static const struct name *file_by_index(struct dwarf_info *d, Dwarf_Die *unit, u64 index)
{
	Dwarf_Files *files;
	size_t nr;

	return dwarf_getsrcfiles(unit, &files, &nr) || index >= nr ? NULL :
	       file_name(d, unit, dwarf_filesrc(files, index, NULL, NULL));
}

/*
 * dwarf_decl_file() refuses clang's file 0, so this goes by the index.  That is
 * into the files of the unit that has the attribute, which after LTO is not @die's.
 */
static const struct name *find_declaration(struct dwarf_info *d, Dwarf_Die *die, u32 *line)
{
	Dwarf_Word index, number = 0;
	Dwarf_Attribute file;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &file), &index) ||
	    !dwarf_cu_die(file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
		return NULL;
	die_number(die, DW_AT_decl_line, &number);
	*line = number;
	return file_by_index(d, &unit, index);
}

const struct name *line_table_find_definition(struct debuginfo *info, const struct type *type,
					      u32 *line)
{
	struct dwarf_info *d = to_dwarf(info);
	Dwarf_Die die;

	return die_by_ref(d, type->definition, &die) ? find_declaration(d, &die, line) : NULL;
}

const struct name *line_table_find_heading(struct debuginfo *info, u64 vaddr, u32 *line)
{
	struct dwarf_info *d = to_dwarf(info);
	Dwarf_Die *function = index_function(d, vaddr);

	return function ? find_declaration(d, function, line) : NULL;
}

/* Units reach one header by different paths, so this goes by the last part. */
struct words line_table_list_includers(struct debuginfo *info, const struct name *file)
{
	struct dwarf_info *d = to_dwarf(info);
	struct words sources = {};
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;

	while (!dwarf_get_units(d->dwarf, cu, &cu, NULL, NULL, &unit, NULL)) {
		const struct name *source = file_name(d, &unit, dwarf_diename(&unit)), *each;
		u64 index = 0;

		do
			each = file_by_index(d, &unit, index++);
		while (each && strcmp(basename(each->str), basename(file->str)));
		if (source && each)
			words_add(&sources, estrdup(source->str));
	}
	return sources;
}

static void find_call(struct dwarf_info *d, Dwarf_Die *unit, Dwarf_Die *inlined,
		      struct source_frame *caller)
{
	Dwarf_Word index = U64_MAX, line = 0;

	die_number(inlined, DW_AT_call_file, &index);
	die_number(inlined, DW_AT_call_line, &line);
	caller->line = line;
	if (caller->line)
		caller->file = file_by_index(d, unit, index);
}

/* Replace @scope by its child that has @vaddr.  A block with no range is searched too. */
static bool descend(Dwarf_Die *scope, u64 vaddr, unsigned int depth)
{
	Dwarf_Die die;

	if (depth == DEPTH_LIMIT || dwarf_child(scope, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);
		Dwarf_Die inner = die;

		if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block)
			continue;
		if (dwarf_haspc(&die, vaddr) > 0 ||
		    (tag == DW_TAG_lexical_block && !dwarf_hasattr(&die, DW_AT_low_pc) &&
		     !dwarf_hasattr(&die, DW_AT_ranges) && descend(&inner, vaddr, depth + 1))) {
			*scope = inner;
			return true;
		}
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

/*
 * The functions that are inlined at @vaddr, innermost first, each with the line
 * that it is at.  Last comes the one that they are all in, with no name.  If
 * there are too many, those just inside that one are left out.
 */
size_t line_table_find_frames(struct debuginfo *info, u64 vaddr, struct source_frame *frames)
{
	struct dwarf_info *d = to_dwarf(info);
	Dwarf_Die *unit = index_unit(d, vaddr), *function = index_function(d, vaddr);
	struct source_frame inwards[DEPTH_LIMIT + 1], *last = inwards;
	size_t nr = 0;
	Dwarf_Die scope;

	*last = (struct source_frame){};
	if (function)
		scope = *function;
	for (unsigned int depth = 0; function && descend(&scope, vaddr, depth); depth++) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		find_call(d, unit, &scope, last);
		*++last = (struct source_frame){ function_name(d, &scope) };
	}
	last->file = line_table_find(info, vaddr, &last->line);
	while (last > inwards && nr + 1 < MAX_SOURCE_FRAMES)
		frames[nr++] = *last--;
	frames[nr] = inwards[0];
	return nr + 1;
}
