// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <stdlib.h>

#include "code/image.h"
#include "code/types.h"
#include "symbols/srcline.h"
#include "util/file.h"

#define MAX_DEPTH	64
#define MAX_CODE	(4 * SZ_1M)

struct unit_functions {
	struct hash_key key;
	struct extents extents;
};

void image_init(struct image *image, Dwarf *dwarf, const struct elffile *file)
{
	GElf_Ehdr header;

	*image = (struct image){ .dwarf = dwarf };
	if (file && gelf_getehdr(file->elf, &header) && header.e_machine == EM_X86_64 &&
	    gelf_getclass(file->elf) == ELFCLASS64) {
		image->file = file;
		image->cfi = dwarf_getcfi_elf(file->elf);
	}
	type_table_init(&image->types, dwarf);
	hash_init(&image->functions, sizeof(struct unit_functions));
}

void image_free(struct image *image)
{
	struct unit_functions *unit;

	hash_for_each(&image->functions, unit)
		free(unit->extents.list);
	hash_free(&image->functions);
	free(image->units.list);
	free(image->globals.list);
	type_table_free(&image->types);
	dwarf_cfi_end(image->cfi);
}

/* libelf would keep every piece that it was asked for, so this reads for itself. */
static bool read_code(const struct elffile *file, u8 *code, u64 size, u64 offset)
{
	const char *whole;
	size_t whole_size;

	if (file->fd >= 0)
		return pread_all(file->fd, code, size, offset) == (s64)size &&
		       elffile_is_intact(file);
	whole = elf_rawfile(file->elf, &whole_size);
	if (!whole || offset > whole_size || size > whole_size - offset)
		return false;
	memcpy(code, whole + offset, size);
	return true;
}

/* A copy for free(), or NULL. */
u8 *image_code(const struct image *image, u64 vaddr, u64 size)
{
	GElf_Phdr segment;
	u8 *code;

	for (int i = 0; image->file && gelf_getphdr(image->file->elf, i, &segment); i++) {
		u64 offset = vaddr - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    offset >= segment.p_filesz || size > segment.p_filesz - offset ||
		    size > MAX_CODE)
			continue;
		code = emalloc(size);
		if (read_code(image->file, code, size, segment.p_offset + offset))
			return code;
		free(code);
	}
	return NULL;
}

static void add_extent(struct extents *extents, u64 start, u64 end, Dwarf_Die *die)
{
	/* The linker moves what it discards to 0. */
	if (!start || start >= end)
		return;
	extents->list = egrow(extents->list, extents->nr, &extents->room,
			      sizeof(*extents->list));
	extents->list[extents->nr++] = (struct extent){ start, end, *die };
}

static void add_ranges(struct extents *extents, Dwarf_Die *die, Dwarf_Die *owner)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t pos = 0;

	while ((pos = dwarf_ranges(die, pos, &base, &start, &end)) > 0)
		add_extent(extents, start, end, owner);
}

static int by_start(const void *a, const void *b)
{
	return cmp_u64(((const struct extent *)a)->start,
		       ((const struct extent *)b)->start);
}

/* The last one that starts at or before @addr. */
static struct extent *extent_before(const struct extents *extents, u64 addr)
{
	size_t low = 0, high = extents->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (extents->list[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &extents->list[low - 1] : NULL;
}

/* With split DWARF, @unit is a skeleton and @contents is in another file. */
static bool next_unit(struct image *image, Dwarf_CU **cu, Dwarf_Die *unit,
		      Dwarf_Die *contents)
{
	if (dwarf_get_units(image->dwarf, *cu, cu, NULL, NULL, unit, NULL))
		return false;
	srclines_unit_contents(unit, contents);
	return true;
}

static void add_global(struct extents *extents, Dwarf_Die *die)
{
	Dwarf_Attribute attr, indexed;
	Dwarf_Addr addr;
	Dwarf_Op *op;
	size_t nr;

	if (!dwarf_attr(die, DW_AT_location, &attr) || attr.form != DW_FORM_exprloc ||
	    dwarf_getlocation(&attr, &op, &nr) || nr != 1)
		return;
	if (op->atom == DW_OP_addr)
		add_extent(extents, op->number, U64_MAX, die);
	else if ((op->atom == DW_OP_addrx || op->atom == DW_OP_GNU_addr_index) &&
		 !dwarf_getlocation_attr(&attr, op, &indexed) && !dwarf_formaddr(&indexed, &addr))
		add_extent(extents, addr, U64_MAX, die);
}

/* Collect the functions or the variables: @wanted is their tag. */
static void collect(struct extents *extents, Dwarf_Die *scope, int wanted, int depth)
{
	Dwarf_Die die;

	for_each_child(&die, scope) {
		int tag = dwarf_tag(&die);

		if (tag == wanted && tag == DW_TAG_variable)
			add_global(extents, &die);
		else if (tag == wanted)
			add_ranges(extents, &die, &die);
		/* gcc defines a lambda within its class, within its function. */
		if (depth < MAX_DEPTH &&
		    (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
		     tag == DW_TAG_lexical_block ||
		     (depth && wanted == DW_TAG_subprogram && die_is_compound(&die))))
			collect(extents, &die, wanted, depth + 1);
	}
}

static void index_units(struct image *image)
{
	Dwarf_Die unit, contents;
	Dwarf_CU *cu = NULL;

	while (next_unit(image, &cu, &unit, &contents))
		add_ranges(&image->units, &unit, &contents);
	sort(image->units.list, image->units.nr, sizeof(struct extent), by_start);
	image->has_units = true;
}

Dwarf_Die *image_function(struct image *image, u64 pc)
{
	struct unit_functions *unit;
	struct extent *found;

	if (!image->has_units)
		index_units(image);
	found = extent_before(&image->units, pc);
	if (!found || pc >= found->end)
		return NULL;
	unit = hash_find(&image->functions, (u64)found->die.addr, 0);
	if (!unit) {
		unit = hash_insert(&image->functions, (u64)found->die.addr, 0);
		collect(&unit->extents, &found->die, DW_TAG_subprogram, 0);
		sort(unit->extents.list, unit->extents.nr, sizeof(*found), by_start);
	}
	found = extent_before(&unit->extents, pc);
	return found && pc < found->end ? &found->die : NULL;
}

static void index_globals(struct image *image)
{
	Dwarf_Die unit, contents;
	Dwarf_CU *cu = NULL;

	while (next_unit(image, &cu, &unit, &contents))
		collect(&image->globals, &contents, DW_TAG_variable, 0);
	sort(image->globals.list, image->globals.nr, sizeof(struct extent), by_start);
	image->has_globals = true;
}

/* The type of the variable that contains @vaddr, or NULL. */
const struct type *image_global(struct image *image, u64 vaddr, u64 *offset)
{
	const struct type *type;
	struct extent *found;

	if (!image->has_globals)
		index_globals(image);
	found = extent_before(&image->globals, vaddr);
	if (found && !found->type)
		found->type = type_of(&image->types, &found->die);
	type = found ? found->type : NULL;
	if (!type || vaddr - found->start >= type->size)
		return NULL;
	*offset = vaddr - found->start;
	return type;
}

/* Before the instruction at @pc, the CFA is @reg plus @offset. */
bool image_cfa(const struct image *image, u64 pc, u8 *reg, s64 *offset)
{
	Dwarf_Frame *frame;
	Dwarf_Op *op;
	bool found;
	size_t nr;

	if (dwarf_cfi_addrframe(image->cfi, pc, &frame) &&
	    dwarf_cfi_addrframe(dwarf_getcfi(image->dwarf), pc, &frame))
		return false;
	found = !dwarf_frame_cfa(frame, &op, &nr) && nr == 1 &&
		op->atom == DW_OP_bregx && op->number < NR_GPRS;
	if (found) {
		*reg = op->number;
		*offset = (s32)op->number2;
	}
	free(frame);
	return found;
}
