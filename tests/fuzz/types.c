// SPDX-License-Identifier: GPL-2.0
/* A program's code and DWARF: ask for the type and the loop at every byte of it. */
#include "fuzz.h"
#include "code/loop.h"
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

static void look_at_loop(struct types *types, u64 pc)
{
	struct function *fn = types_function(types, pc);
	u32 feeder, node = fn ? function_node_at(fn, pc) : NO_NODE;
	struct loop *loop = node != NO_NODE && fn->nodes[node].insn.size ?
			    loop_around(fn, node) : NULL;

	if (loop && loop->header != NO_NODE) {
		loop_outer_step(loop, node);
		loop_origin(loop, node, &feeder);
		loop_countdown(loop);
		loop_has_inner_loop(loop);
		if (!loop->has[node] || loop_length(loop, 1) > loop->nr_nodes)
			abort();
	}
	loop_free(loop);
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
		if (i % 2)
			look_at_loop(types, TEXT + i / 2);
	}
	dsos_free(&dsos);
	return 0;
}
