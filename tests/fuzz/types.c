// SPDX-License-Identifier: GPL-2.0
/* A program's code and DWARF: ask for the type at every byte of it. */
#include "fuzz.h"
#include "code/types.h"
#include "debuginfo/layout.h"

/* Where make-corpus links its seeds. */
#define TEXT	0x10000
#define SPAN	0x600

static void look_at(const struct member *member)
{
	struct slots slots;

	if (!member || !member->nr_holders)
		return;
	type_is_called(member->type, "conn_t");
	slots = layout_of(member->type);
	for (size_t i = 1; i < slots.nr; i++)
		if (slots.list[i].offset != slots.list[i - 1].offset + slots.list[i - 1].size)
			abort();
	slots_free(&slots);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const char *name = strrchr(fuzz_file(data, size), '/');
	struct sampled_access access = {};
	struct types *types;
	struct dsos dsos;
	struct dso *dso;
	void *hint = NULL;

	dsos_init(&dsos, &(struct symbol_paths){ .sysroot = "/proc/self/fd" });
	dso = dsos_get(&dsos, name, DSO_FILE, NULL);
	dso_open(dso, NULL);
	types = dso_types(dso);
	for (u64 i = 0; types && i < 2 * SPAN; i++) {
		access.addr = i % 3 * 8;
		access.regs.known = i % 2 ? 0xffff : 0;
		look_at(types_find_access(types, types_plan(types, TEXT + i / 2, &hint), &access));
		types_find_global(types, TEXT + i * 4, i % 3 * 16);
	}
	dsos_free(&dsos);
	return 0;
}
