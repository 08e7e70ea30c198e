// SPDX-License-Identifier: GPL-2.0
/*
 * Where records go: a buffer that the DS area describes by linear addresses,
 * or, with architectural PEBS, one that two MSRs describe by physical address.
 */

#include "pmu.h"
#include "exec/address-spaces.h"
#include "exec/exec-all.h"

#define DS_PEBS_BASE		0x20	/* then index, maximum and threshold */
#define DS_PEBS_INDEX		0x28
#define DS_RESET_VALUES		0x40

/*
 * Go through the page tables in force, as a supervisor access.  This is what
 * catches a buffer that page-table isolation hides from user mode.  The access
 * is implicit, so EFLAGS.AC does not lift SMAP for it.
 */
static void ds_access(struct pmu *pmu, const char *what, u64 address, void *data,
		      size_t size, bool write)
{
	int mode = pmu->env->hflags & HF_SMAP_MASK ? MMU_KSMAP64_IDX : MMU_KNOSMAP64_IDX;

	while (size) {
		size_t offset = address & ~TARGET_PAGE_MASK;
		size_t piece = MIN(size, TARGET_PAGE_SIZE - offset);
		CPUTLBEntryFull *entry;
		void *host;

		if (probe_access_full(pmu->env, address, write ? MMU_DATA_STORE : MMU_DATA_LOAD,
				      mode, true, &host, &entry, 0) &
		    (TLB_INVALID_MASK | TLB_MMIO))
			machine_violation(pmu, "unmapped DS access: %s %s at 0x%" PRIx64,
					  write ? "writing" : "reading", what, address);

		cpu_physical_memory_rw(entry->phys_addr + offset, data, piece, write);
		address += piece;
		data += piece;
		size -= piece;
	}
}

void buffer_get(struct pmu *pmu, struct buffer *buffer)
{
	struct pmu_state *s = &pmu->s;

	if (!is_arch_pebs()) {
		ds_access(pmu, "the DS area", s->ds_area + DS_PEBS_BASE, buffer,
			  sizeof(*buffer), false);
		return;
	}

	buffer->base = s->arch_base & TARGET_PAGE_MASK;
	buffer->index = buffer->base + (s->arch_index & ARCH_INDEX_OFFSET);
	buffer->threshold = buffer->base + ((s->arch_index & ARCH_INDEX_THRESHOLD) >> 32);
	buffer->maximum = buffer->base + (4096 << (s->arch_base & ~TARGET_PAGE_MASK));
}

void buffer_write(struct pmu *pmu, u64 address, struct record *record)
{
	size_t size = record->words * 8;

	if (!is_arch_pebs()) {
		ds_access(pmu, "a record", address, record->word, size, true);
		return;
	}

	if (!(pmu->s.arch_base & TARGET_PAGE_MASK) || cpu_physical_memory_is_io(address))
		machine_violation(pmu, "PEBS_BASE names no buffer: writing a record at 0x%" PRIx64,
				  address);
	cpu_physical_memory_write(address, record->word, size);
}

void buffer_set_index(struct pmu *pmu, const struct buffer *buffer)
{
	struct pmu_state *s = &pmu->s;
	u64 index = buffer->index;

	if (is_arch_pebs())
		s->arch_index = (s->arch_index & ~ARCH_INDEX_OFFSET) | (index - buffer->base);
	else
		ds_access(pmu, "the DS area", s->ds_area + DS_PEBS_INDEX, &index,
			  sizeof(index), true);
}

u64 buffer_reset_value(struct pmu *pmu, unsigned int counter)
{
	unsigned int slot = counter;
	u64 value;

	if (is_arch_pebs()) {
		value = pmu->s.counter[counter].config_c & ARCH_RELOAD;
		return value ? (value | ~ARCH_RELOAD) & COUNTER_MASK : 0;
	}

	/* Format 4 has room for 8 general counters before the fixed ones; later, 32. */
	if (counter >= FIXED && profile->format == 4)
		slot = counter - FIXED + 8;
	ds_access(pmu, "the DS area", pmu->s.ds_area + DS_RESET_VALUES + 8 * slot, &value,
		  sizeof(value), false);
	return value & COUNTER_MASK;
}
