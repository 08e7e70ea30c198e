// SPDX-License-Identifier: GPL-2.0
/*
 * The physical addresses of a bulk sample's records. The core pins each page to
 * look it up, which takes ten times as long as all else that we do for a record.
 * We only read the page tables, which cannot be freed while interrupts are off.
 */
#include <linux/mm.h>

#include "output.h"

/**
 * struct pebs_pages - a walk of the current task's page tables
 * @region:	the address that @pmd maps; unaligned if there is none yet
 * @pmd:	its entry, or the like for a part of a larger page; 0 if none
 */
struct pebs_pages {
	unsigned long	region;
	unsigned long	pmd;
};

static bool pebs_maps_user(unsigned long entry)
{
	return (entry & (_PAGE_PRESENT | _PAGE_USER)) == (_PAGE_PRESENT | _PAGE_USER);
}

/* Each entry is read once, as another CPU may change it. */
static noinline unsigned long pebs_find_pmd(unsigned long address)
{
	pgd_t *pgdp, pgd;
	p4d_t p4d;
	pud_t pud;
	pmd_t pmd;

	if (!current->mm || current->flags & PF_KTHREAD)
		return 0;
	pgdp = pgd_offset(current->mm, address);
	pgd = READ_ONCE(*pgdp);
	if (!pgd_present(pgd))
		return 0;
	p4d = READ_ONCE(*(pgtable_l5_enabled() ? p4d_offset(&pgd, address) : (p4d_t *)pgdp));
	if (!p4d_present(p4d))
		return 0;
	pud = READ_ONCE(*pud_offset(&p4d, address));
	if (!pebs_maps_user(pud_val(pud)))
		return 0;
	if (pud_val(pud) & _PAGE_PSE)
		return pud_val(pud) | (address & ~PUD_MASK & PMD_MASK);
	pmd = READ_ONCE(*pmd_offset(&pud, address));
	return pebs_maps_user(pmd_val(pmd)) ? pmd_val(pmd) : 0;
}

/* Return: 0 if there is none, and for device memory, as for an ordinary sample. */
static __always_inline u64 pebs_to_phys(struct pebs_pages *pages, unsigned long address)
{
	unsigned long pte;

	if (unlikely((address & PMD_MASK) != pages->region)) {
		if (address >= TASK_SIZE_MAX)
			return virt_addr_valid((void *)address) ? __pa(address) : 0;
		pages->region = address & PMD_MASK;
		pages->pmd = pebs_find_pmd(address);
	}
	if (!pages->pmd)
		return 0;
	if (pages->pmd & _PAGE_PSE)
		return (pages->pmd & PTE_PFN_MASK & PMD_MASK) | (address & ~PMD_MASK);

	pte = READ_ONCE(((unsigned long *)__va(pages->pmd & PTE_PFN_MASK))[pte_index(address)]);
	if (!pebs_maps_user(pte) || pte & _PAGE_SPECIAL)
		return 0;
	return (pte & PTE_PFN_MASK) | offset_in_page(address);
}

/* Return: the end of the addresses. @arch is a constant; without it, all records are alike. */
static __always_inline u64 *pebs_run_to_phys(struct pebs_drain *drain, struct pebs_pages *pages,
					     struct pebs_run run, u64 *phys, bool arch)
{
	const struct pebs_layout *layout = &drain->out->layout;
	int addr = pebs_must_scrub(drain->out, &run) ? PEBS_ABSENT : layout->addr;
	const u8 *data = drain->buffer.data, *at;
	size_t size = layout->size, status = layout->status;

	for (at = data + run.offset; at <= data + run.last; at += size) {
		if (arch) {
			layout = pebs_output_shape(drain, at - data);
			size = layout->size;
			addr = pebs_must_scrub(drain->out, &run) ? PEBS_ABSENT : layout->addr;
		}
		if (run.sparse && pebs_load(at + status) != run.owners)
			continue;
		*phys++ = pebs_to_phys(pages, pebs_field(at, addr));
	}
	return phys;
}

/* Fill in the addresses of the taken runs from @run to @last. */
void pebs_find_phys(struct pebs_drain *drain, const struct pebs_run *run,
		    const struct pebs_run *last)
{
	struct pebs_pages pages = { .region = 1 };
	u64 *phys = drain->out->phys;

	for (; run <= last; run++) {
		if (!run->taken)
			continue;
		phys = drain->buffer.arch ? pebs_run_to_phys(drain, &pages, *run, phys, true) :
					    pebs_run_to_phys(drain, &pages, *run, phys, false);
	}
}
