// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU has a copy of the kernel's per-CPU variables, at the address of the
 * symbol plus the CPU's entry in __per_cpu_offset[].
 */
#include <stdlib.h>

#include "symbols/kernel.h"

#define MAX_CPUS	8192

static int by_value(const void *a, const void *b)
{
	return cmp_u64(*(const u64 *)a, *(const u64 *)b);
}

/* Where the table is, in bytes.  Returns false if @data, from kallsyms, lacks it. */
bool cpu_offsets_locate(struct symtab *data, u64 *addr, u64 *size)
{
	const struct symbol *table = symtab_named(data, "__per_cpu_offset");

	if (!table)
		return false;
	*addr = table->start;
	*size = min_u64(table->end - table->start, MAX_CPUS * sizeof(u64));
	return true;
}

/* @data is from the kallsyms of @boot, which before Linux 6.15 has the variables from 0. */
void cpu_areas_read(struct cpu_areas *areas, const struct boot *boot, struct symtab *data)
{
	const struct symbol *start = symtab_named(data, "__per_cpu_start");
	const struct symbol *end = symtab_named(data, "__per_cpu_end");
	u64 addr, size;

	if (!end || !cpu_offsets_locate(data, &addr, &size))
		return;
	areas->symbols = start ? start->start : 0;
	areas->size = end->start - areas->symbols;
	areas->starts = (u64 *)boot_read(boot, addr, &size);
	for (size_t i = 0; areas->starts && i < size / sizeof(u64); i++) {
		u64 copy = areas->symbols + areas->starts[i];

		/* A CPU that cannot exist is left with the original, in the image. */
		if (copy >> 63 && copy < KERNEL_IMAGES)
			areas->starts[areas->nr++] = copy;
	}
	sort(areas->starts, areas->nr, sizeof(u64), by_value);
}

/* If @addr is in some CPU's copy, @original gets the same place as kallsyms has it. */
bool cpu_areas_find(const struct cpu_areas *areas, u64 addr, u64 *original)
{
	size_t low = 0, high = areas->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (areas->starts[middle] <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || addr - areas->starts[low - 1] >= areas->size)
		return false;
	*original = addr - areas->starts[low - 1] + areas->symbols;
	return true;
}
