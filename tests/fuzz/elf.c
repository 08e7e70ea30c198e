// SPDX-License-Identifier: GPL-2.0
/* An ELF file, as a program and as a module: symbols, PLT, inlined functions and unwinding. */
#include "fuzz.h"
#include "debuginfo/source.h"
#include "debuginfo/unwind.h"

#define SYMBOL_LIMIT	32

/*
 * Once libdw has asked libelf for a whole file, elf_end() no longer frees the
 * sections that were read before.  That is in elfutils 0.188, and costs us nothing.
 */
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf.so";
}

/* The file is its own stack and registers. */
static void look_at(struct dso *dso, u64 vaddr, struct cursor bytes)
{
	struct place place = { dso, symtab_find(&dso->image->code, vaddr), vaddr };
	struct sample_regs regs = { bytes, .mask = 0xff0fff };
	struct source_frame frames[MAX_SOURCE_FRAMES];
	struct unwinder unwinder;

	if (place.symbol && (vaddr < place.symbol->start || vaddr >= place.symbol->end))
		abort();
	place_frames(&place, frames);
	regs.values.left = min_u64(bytes.left & ~7, 8 * __builtin_popcountll(regs.mask));
	if (unwind_start(&unwinder, &regs, bytes))
		unwind_step(&unwinder, &place);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const enum dso_kind kinds[] = { DSO_FILE, DSO_MODULE };
	const char *name = strrchr(fuzz_file(data, size), '/');
	struct dsos dsos;
	u64 result;

	dsos_init(&dsos, &(struct symbol_paths){ .sysroot = "/proc/self/fd" });
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct dso *dso = dsos_get(&dsos, name, kinds[i], NULL);
		const struct symtab *code = &dso_open(dso, NULL)->code;

		dso_load_symbols(dso);
		dso_bias(dso, 0x10000, 0x1000, 0, &result);
		dso_vaddr(dso, size / 2, &result);
		for (size_t j = 0; j < code->nr && j < SYMBOL_LIMIT; j++)
			look_at(dso, code->symbols[j].start + j % 8,
				cursor_over(data, size, false));
	}
	dsos_free(&dsos);
	return 0;
}
