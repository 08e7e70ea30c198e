// SPDX-License-Identifier: GPL-2.0
/* kallsyms and JIT maps, and the notes of the running kernel. */
#include <stdlib.h>

#include "fuzz.h"

static void look_up_all(struct symtab *tab)
{
	for (size_t i = 0; i < tab->nr; i++) {
		u64 addr = tab->symbols[i].start + i % 3;
		const struct symbol *sym = symtab_find(tab, addr);

		if (sym && (addr < sym->start || addr >= sym->end))
			abort();
	}
	symtab_free(tab);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct anchor anchor = { .name = "_text" };
	struct kallsyms list = {};
	struct symtab code = {};
	FILE *file = fmemopen((void *)data, size, "r");
	struct build_id id;

	if (!file)
		return 0;
	kallsyms_read(file, &list, &anchor);
	look_up_all(&list.code);
	look_up_all(&list.data);
	look_up_all(&list.module_code);
	look_up_all(&list.module_data);
	kallsyms_free(&list);
	rewind(file);
	jit_map_read(file, &code);
	look_up_all(&code);
	fclose(file);
	build_id_from_notes(&id, data, size, false);
	return 0;
}
