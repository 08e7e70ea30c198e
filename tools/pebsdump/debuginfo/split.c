// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/die.h"
#include "debuginfo/split.h"

void dso_visit_split_files(struct dso *dso, split_file_fn *visit, void *arg)
{
	Dwarf_Die unit, contents;
	Dwarf_CU *cu = NULL;
	Dwarf *dwarf;
	u8 type;

	/* That has unpacked the sections, and refused those that are damaged. */
	if (!dso_debuginfo(dso))
		return;
	dwarf = dwarf_begin_elf(dso_debug_file(dso)->elf, DWARF_C_READ, NULL);
	while (dwarf && !dwarf_get_units(dwarf, cu, &cu, NULL, &type, &unit, &contents)) {
		const char *name, *data;
		size_t size;

		if (type != DW_UT_skeleton || !contents.addr)
			continue;
		name = die_string(&unit, DW_AT_dwo_name) ?: die_string(&unit, DW_AT_GNU_dwo_name);
		data = elf_rawfile(dwarf_getelf(dwarf_cu_getdwarf(contents.cu)), &size);
		if (name && data)
			visit(name, data, size, arg);
	}
	dwarf_end(dwarf);
}
