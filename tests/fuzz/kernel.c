// SPDX-License-Identifier: GPL-2.0
/* What "record" keeps of a boot: ask for the type at every byte of its code, and of its data. */
#include "fuzz.h"
#include "code/types.h"
#include "debuginfo/layout.h"
#include "symbols/resolve.h"

/* Where the seeds have them; see tests/pebsdump/kernels.py. */
#define TEXT		0xffffffff83a00000ULL
#define MODULE		0xffffffffc0400000ULL
#define CPU_AREA	0xffff888000100000ULL
#define SEED_ID		0x11
#define SPAN		0x400

static void look_at(const struct member *member)
{
	struct slots slots;

	if (!member || !member->nr_holders)
		return;
	type_is_called(member->type, "atomic_t");
	slots = layout_of(member->type);
	slots_free(&slots);
}

static void look_at_code(struct machine *m, const struct context *context, u64 ip)
{
	struct place *place = resolve_code(m, context, ip);
	struct types *types = dso_types(place->dso);
	struct sampled_access access = { .bias = ip - place->vaddr };

	if (types)
		look_at(types_find_access(types, types_plan(types, place->vaddr, &place->hint),
					  &access));
}

static void look_at_data(struct machine *m, const struct context *context, u64 addr)
{
	struct types *types;
	struct place place;

	resolve_data(m, context, addr, &place);
	types = place.symbol ? dso_types(place.dso) : NULL;
	if (types)
		look_at(types_find_global(types, place.vaddr, addr % 9));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct mapping mappings[] = {
		{ .start = TEXT, .pgoff = TEXT, .path = KERNEL_PATH "_text", .kernel = true },
		{ .start = MODULE, .size = SPAN, .path = "[ovl]", .kernel = true },
	};
	const struct context context = { .time = U64_MAX, .kernel = true };
	struct machine m;

	machine_init(&m, &(struct symbol_paths){});
	kernel_set_release(&m.kernel, &m.dsos, estrdup("none"));
	/* So that no other kernel's files stand in for those that are damaged. */
	memset(m.kernel.id.bytes, SEED_ID, BUILD_ID_MAX);
	m.kernel.id.size = BUILD_ID_MAX;
	m.kernel.kept_path = estrdup(fuzz_file(data, size));
	for (size_t i = 0; i < ARRAY_SIZE(mappings); i++)
		machine_mmap(&m, &mappings[i], 0);
	for (u64 i = 0; i < SPAN; i++) {
		look_at_code(&m, &context, TEXT + i);
		if (i < SPAN / 8) {
			look_at_code(&m, &context, MODULE + i);
			look_at_data(&m, &context, CPU_AREA + i);
		}
	}
	machine_free(&m);
	return 0;
}
