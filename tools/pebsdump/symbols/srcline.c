// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdint.h>

#include "symbols/elffile.h"
#include "symbols/srcline.h"
#include "symbols/symtab.h"
#include "util/names.h"

#define DEPTH_LIMIT	128

/* Sorted by address.  Clang writes no .debug_aranges, which libdw's own index depends on. */
struct ranges {
	struct range {
		u64 start, end;
		Dwarf_Die die;
	} *list;
	size_t nr, room;
};

/* Keyed by where the unit is.  Made when an address in it is first asked about. */
struct unit_functions {
	struct hash_key key;
	struct ranges ranges;
};

/* Keyed by where libdw has the string. */
struct known_name {
	struct hash_key key;
	const struct name *name;
};

struct srclines {
	Dwarf *dwarf, *supplement;
	struct ranges units;
	struct hash functions, known_names;
	struct names names;
};

static void add_ranges(struct ranges *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t pos = 0;

	while ((pos = dwarf_ranges(die, pos, &base, &start, &end)) > 0) {
		/* The linker moves the functions that it discards to 0. */
		if (!start || start >= end)
			continue;
		ranges->list = egrow(ranges->list, ranges->nr, &ranges->room, sizeof(struct range));
		ranges->list[ranges->nr++] = (struct range){ start, end, *die };
	}
}

static int by_start(const void *a, const void *b)
{
	return cmp_u64(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static int locate(const void *key, const void *element)
{
	const struct range *range = element;
	u64 vaddr = *(const u64 *)key;

	return vaddr < range->start ? -1 : vaddr >= range->end;
}

static Dwarf_Die *find_range(const struct ranges *ranges, u64 vaddr)
{
	struct range *range = !ranges->nr ? NULL :
			      bsearch(&vaddr, ranges->list, ranges->nr, sizeof(*range), locate);

	return range ? &range->die : NULL;
}

static Dwarf *open_dwarf(Elf *elf)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	if (!dwarf || !elffile_has_endless_string(elf))
		return dwarf;
	dwarf_end(dwarf);
	return NULL;
}

/* Never NULL: a file without DWARF just has no lines. */
struct srclines *srclines_open(Elf *elf)
{
	struct srclines *lines = ezalloc(sizeof(*lines));
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;

	hash_init(&lines->functions, sizeof(struct unit_functions));
	hash_init(&lines->known_names, sizeof(struct known_name));
	names_init(&lines->names);
	lines->dwarf = open_dwarf(elf);
	while (lines->dwarf && !dwarf_get_units(lines->dwarf, cu, &cu, NULL, NULL, &unit, NULL))
		add_ranges(&lines->units, &unit);
	sort(lines->units.list, lines->units.nr, sizeof(struct range), by_start);
	return lines;
}

/* @elf is the file that .gnu_debugaltlink names. */
void srclines_supplement(struct srclines *lines, Elf *elf)
{
	lines->supplement = open_dwarf(elf);
	if (lines->supplement)
		dwarf_setalt(lines->dwarf, lines->supplement);
}

/* With -gsplit-dwarf, all of a unit but its lines is in a .dwo file. */
void srclines_unit_contents(Dwarf_Die *unit, Dwarf_Die *contents)
{
	u8 type = 0;

	dwarf_cu_info(unit->cu, NULL, &type, NULL, contents, NULL, NULL, NULL);
	if (type != DW_UT_skeleton || !contents->addr ||
	    elffile_has_endless_string(dwarf_getelf(dwarf_cu_getdwarf(contents->cu))))
		*contents = *unit;
}

/* NULL if the file has none. */
Dwarf *srclines_dwarf(const struct srclines *lines)
{
	return lines->dwarf;
}

static const char *string_of(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

/* A relative path is from where the compiler ran.  libdw has joined some already. */
static const struct name *file_name(struct srclines *lines, Dwarf_Die *unit, const char *path)
{
	struct known_name *known = hash_get(&lines->known_names, (uintptr_t)path,
					    (uintptr_t)unit->addr);
	const char *directory;
	char *whole;

	if (known->name || !path)
		return known->name;
	directory = string_of(unit, DW_AT_comp_dir);
	if (*path == '/' || !directory || !*directory ||
	    (starts_with(path, directory) && path[strlen(directory)] == '/'))
		whole = estrdup(path);
	else
		whole = easprintf("%s/%s", directory, path + (starts_with(path, "./") ? 2 : 0));
	known->name = names_add(&lines->names, whole);
	free(whole);
	return known->name;
}

const struct name *srclines_find(struct srclines *lines, u64 vaddr, u32 *line)
{
	Dwarf_Die *unit = find_range(&lines->units, vaddr);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, vaddr) : NULL;
	int number;

	if (!row || dwarf_lineno(row, &number) || number <= 0)
		return NULL;
	*line = number;
	return file_name(lines, unit, dwarf_linesrc(row, NULL, NULL));
}

/* Functions can be anywhere: in namespaces, in classes, and in other functions. */
static void find_functions(struct ranges *ranges, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die die;

	if (depth == DEPTH_LIMIT || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			add_ranges(ranges, &die);
		if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type)
			find_functions(ranges, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static Dwarf_Die *function_at(struct srclines *lines, Dwarf_Die *unit, u64 vaddr)
{
	struct unit_functions *functions = hash_find(&lines->functions, (uintptr_t)unit->addr, 0);
	Dwarf_Die contents;

	if (!functions) {
		functions = hash_insert(&lines->functions, (uintptr_t)unit->addr, 0);
		srclines_unit_contents(unit, &contents);
		find_functions(&functions->ranges, &contents, 0);
		sort(functions->ranges.list, functions->ranges.nr, sizeof(struct range), by_start);
	}
	return find_range(&functions->ranges, vaddr);
}

/* The linkage name, where there is one, gives the namespaces and classes too. */
static const struct name *function_name(struct srclines *lines, Dwarf_Die *die)
{
	const char *linkage = string_of(die, DW_AT_linkage_name) ?:
			      string_of(die, DW_AT_MIPS_linkage_name);
	const char *name = string_of(die, DW_AT_name);
	struct known_name *known = hash_get(&lines->known_names, (uintptr_t)(linkage ?: name), 0);

	if (!known->name) {
		char *plain = linkage ? symbol_demangle(linkage) : NULL;

		known->name = names_add(&lines->names, plain ?: name ?: linkage);
		free(plain);
	}
	return known->name;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int attribute, Dwarf_Word otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, attribute, &found), &value) ? otherwise : value;
}

static void find_call(struct srclines *lines, Dwarf_Die *unit, Dwarf_Die *inlined,
		      struct source_frame *caller)
{
	Dwarf_Word index = number_of(inlined, DW_AT_call_file, U64_MAX);
	Dwarf_Files *files;
	size_t nr;

	caller->line = number_of(inlined, DW_AT_call_line, 0);
	if (caller->line && !dwarf_getsrcfiles(unit, &files, &nr) && index < nr)
		caller->file = file_name(lines, unit, dwarf_filesrc(files, index, NULL, NULL));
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
size_t srclines_frames(struct srclines *lines, u64 vaddr,
		       struct source_frame frames[MAX_SOURCE_FRAMES])
{
	Dwarf_Die *unit = find_range(&lines->units, vaddr);
	Dwarf_Die *function = unit ? function_at(lines, unit, vaddr) : NULL;
	struct source_frame inwards[DEPTH_LIMIT + 1], *last = inwards;
	size_t nr = 0;
	Dwarf_Die scope;

	*last = (struct source_frame){};
	if (function)
		scope = *function;
	for (unsigned int depth = 0; function && descend(&scope, vaddr, depth); depth++) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		find_call(lines, unit, &scope, last);
		*++last = (struct source_frame){ function_name(lines, &scope) };
	}
	last->file = srclines_find(lines, vaddr, &last->line);
	while (last > inwards && nr + 1 < MAX_SOURCE_FRAMES)
		frames[nr++] = *last--;
	frames[nr] = inwards[0];
	return nr + 1;
}

void srclines_close(struct srclines *lines)
{
	struct unit_functions *functions;

	if (!lines)
		return;
	hash_for_each(&lines->functions, functions)
		free(functions->ranges.list);
	hash_free(&lines->functions);
	hash_free(&lines->known_names);
	names_free(&lines->names);
	dwarf_end(lines->dwarf);
	dwarf_end(lines->supplement);
	free(lines->units.list);
	free(lines);
}
