// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdw.h>
#include <stdint.h>
#include <stdlib.h>

#include "symbols/srcline.h"
#include "util/hash.h"

/* Clang writes no .debug_aranges, which libdw's own index depends on. */
struct unit_range {
	u64 start, end;
	Dwarf_Die unit;
};

struct source_file {
	struct hash_key key;	/* of the path */
	struct name *name;
};

struct srclines {
	Dwarf *dwarf;
	struct unit_range *ranges;
	size_t nr, room;
	struct hash files;
};

static void add_ranges(struct srclines *lines, Dwarf_Die *unit)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t pos = 0;

	while ((pos = dwarf_ranges(unit, pos, &base, &start, &end)) > 0) {
		/* The linker moves the functions that it discards to 0. */
		if (!start || start >= end)
			continue;
		lines->ranges = egrow(lines->ranges, lines->nr, &lines->room,
				      sizeof(*lines->ranges));
		lines->ranges[lines->nr++] =
			(struct unit_range){ start, end, *unit };
	}
}

static int by_start(const void *a, const void *b)
{
	return cmp_u64(((const struct unit_range *)a)->start,
		       ((const struct unit_range *)b)->start);
}

/* Never NULL: a file without DWARF just has no lines. */
struct srclines *srclines_open(Elf *elf)
{
	struct srclines *lines = ezalloc(sizeof(*lines));
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;

	hash_init(&lines->files, sizeof(struct source_file));
	lines->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	while (lines->dwarf &&
	       !dwarf_get_units(lines->dwarf, cu, &cu, NULL, NULL, &unit, NULL))
		add_ranges(lines, &unit);
	sort(lines->ranges, lines->nr, sizeof(*lines->ranges), by_start);
	return lines;
}

static int locate(const void *key, const void *element)
{
	const struct unit_range *range = element;
	u64 vaddr = *(const u64 *)key;

	return vaddr < range->start ? -1 : vaddr >= range->end;
}

/* One name for each path, so that callers can compare the pointers. */
static const struct name *file_name(struct srclines *lines, const char *path)
{
	struct source_file *file =
		hash_get(&lines->files, hash_string(path), strlen(path));

	if (!file->name) {
		file->name = emalloc(sizeof(*file->name));
		*file->name = name_of(path);
	}
	return file->name;
}

const struct name *srclines_find(struct srclines *lines, u64 vaddr, u32 *line)
{
	struct unit_range *range;
	const char *path;
	Dwarf_Line *row;
	int number;

	if (!lines->nr)
		return NULL;
	range = bsearch(&vaddr, lines->ranges, lines->nr, sizeof(*range),
			locate);
	row = range ? dwarf_getsrc_die(&range->unit, vaddr) : NULL;
	path = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	if (!path || dwarf_lineno(row, &number) || number <= 0)
		return NULL;
	*line = number;
	return file_name(lines, path);
}

void srclines_close(struct srclines *lines)
{
	struct source_file *file;

	if (!lines)
		return;
	hash_for_each(&lines->files, file)
		free(file->name);
	hash_free(&lines->files);
	dwarf_end(lines->dwarf);
	free(lines->ranges);
	free(lines);
}
