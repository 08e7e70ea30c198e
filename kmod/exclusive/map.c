// SPDX-License-Identifier: GPL-2.0
/*
 * Mapping the buffer where the CPU can always reach it.
 *
 * Records are written in user mode too, through whichever page tables are in
 * force, and with page-table isolation those hold no kernel memory but the
 * entry area. That area has a slot for a PEBS buffer, with its page table in
 * place and shared by all address spaces. It is idle while we have the counters.
 */
#include <linux/vmalloc.h>
#include <asm/cpu_entry_area.h>
#include <asm/pgtable.h>

#include "exclusive.h"
#include "../log.h"

static_assert(sizeof_field(struct debug_store_buffers, pebs_buffer) >= PEBS_BUFFER_BYTES);

static pte_t *pebs_pte(unsigned long address)
{
	unsigned int level;
	pte_t *pte = lookup_address(address, &level);

	return pte && level == PG_LEVEL_4K ? pte : NULL;
}

/* An idle entry is PAGE_NONE, which pte_present() takes for present. */
static bool pebs_pte_in_use(const pte_t *pte)
{
	return pte_flags(*pte) & _PAGE_PRESENT;
}

/* Sets the area and the base. After a failure, pebs_unmap() undoes the rest. */
int pebs_map(struct pebs_mapping *mapping, unsigned int cpu)
{
	struct cpu_entry_area *entry_area = get_cpu_entry_area(cpu);
	/* Global, so that INVLPG drops it under both of a task's PCIDs. */
	pgprot_t prot = __pgprot(pgprot_val(PAGE_KERNEL) | _PAGE_GLOBAL);
	pte_t *pte = pebs_pte((unsigned long)&entry_area->cpu_debug_store);

	if (!pte || !pebs_pte_in_use(pte))
		return pebs_refuse(-ENODEV, "the kernel has no debug store in its entry area");

	mapping->base = (unsigned long)entry_area->cpu_debug_buffers.pebs_buffer;
	for (; mapping->mapped < ARRAY_SIZE(mapping->idle_ptes); mapping->mapped++) {
		unsigned long offset = mapping->mapped * PAGE_SIZE;

		pte = pebs_pte(mapping->base + offset);
		if (!pte)
			return pebs_refuse(-ENODEV,
					   "the kernel has no slot for a PEBS buffer in its entry area");
		if (pebs_pte_in_use(pte))
			return pebs_refuse(-EBUSY, "another driver has its PEBS buffer mapped");
		/* What was not present is in no TLB, so this needs no flush. */
		mapping->idle_ptes[mapping->mapped] = *pte;
		native_set_pte(pte, pfn_pte(vmalloc_to_pfn(mapping->pages + offset), prot));
	}
	mapping->area = &entry_area->cpu_debug_store;
	return 0;
}

/* The pages stay in use until every CPU has called pebs_map_flush(). */
void pebs_unmap(struct pebs_mapping *mapping)
{
	while (mapping->mapped) {
		mapping->mapped--;
		native_set_pte(pebs_pte(mapping->base + mapping->mapped * PAGE_SIZE),
			       mapping->idle_ptes[mapping->mapped]);
	}
}

/* The kernel exports no way to flush a range of its own addresses. */
void pebs_map_flush(const struct pebs_mapping *mapping)
{
	unsigned long offset;

	for (offset = 0; mapping->base && offset < PEBS_BUFFER_BYTES; offset += PAGE_SIZE)
		asm volatile("invlpg (%0)" : : "r" (mapping->base + offset) : "memory");
}
