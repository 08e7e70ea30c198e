// SPDX-License-Identifier: GPL-2.0
/*
 * The registers that give records their shape, across a suspend. The host writes
 * them only when its own copy changes, and does not notice that they have been
 * cleared. Records of either driver would then lack their addresses, or with
 * architectural PEBS not be written at all. So we put the values back, whether or
 * not we have an event.
 *
 * The host also gives a CPU its architectural buffer only when the CPU comes online,
 * which the first one never does again. That one wakes from a suspend with no buffer,
 * and from hibernation with that of the kernel that loaded the image.
 */
#include <linux/ktime.h>

#include "shared.h"

/**
 * struct pebs_shape - one CPU's registers, as it went offline or to sleep
 * @saved:	it has done so
 * @sleeps:	pebs_sleeps at that time
 * @data_cfg:	with adaptive records
 * @base:	with architectural PEBS
 * @counters:	likewise, for each counter
 */
struct pebs_shape {
	bool		saved;
	unsigned int	sleeps;
	u64		data_cfg;
	u64		base;
	u64		counters[PEBS_NR_SLOTS];
};

static DEFINE_PER_CPU(struct pebs_shape, pebs_shapes);

/* Changes while only one CPU is online. */
static unsigned int pebs_sleeps;

static u32 pebs_counter_msr(unsigned int slot)
{
	return PEBS_MSR_COUNTERS + slot * PEBS_COUNTER_MSRS + PEBS_COUNTER_ARCH;
}

void pebs_shape_save(const struct pebs_caps *caps)
{
	struct pebs_shape *shape = this_cpu_ptr(&pebs_shapes);
	unsigned int slot;

	shape->saved = true;
	shape->sleeps = pebs_sleeps;
	if (caps->format == PEBS_FORMAT_ARCH) {
		shape->base = __rdmsr(PEBS_MSR_ARCH_BASE);
		pebs_for_each_slot(slot, rest, caps->samplers)
			shape->counters[slot] = __rdmsr(pebs_counter_msr(slot));
	} else if (caps->baseline) {
		shape->data_cfg = __rdmsr(MSR_PEBS_DATA_CFG);
	}
}

/* @resumed: this is the CPU that has just woken the machine. Plain hotplug loses nothing. */
void pebs_shape_restore(const struct pebs_caps *caps, bool resumed)
{
	struct pebs_shape *shape = this_cpu_ptr(&pebs_shapes);
	unsigned int slot;

	if (resumed)
		pebs_sleeps++;
	if (!shape->saved || shape->sleeps == pebs_sleeps)
		return;
	if (caps->format == PEBS_FORMAT_ARCH) {
		if (resumed)
			pebs_wrmsr_untraced(PEBS_MSR_ARCH_BASE, shape->base);
		pebs_for_each_slot(slot, rest, caps->samplers)
			pebs_wrmsr_untraced(pebs_counter_msr(slot), shape->counters[slot]);
	} else if (caps->baseline) {
		pebs_wrmsr_untraced(MSR_PEBS_DATA_CFG, shape->data_cfg);
	}
}

/*
 * At load. Return: false if the machine has slept, and so its first CPU may write to
 * memory that is someone else's by now. Nothing tells hibernation from other sleep.
 */
bool __init pebs_shape_is_ours(void)
{
	return pebs_machine.caps.format != PEBS_FORMAT_ARCH || !ktime_mono_to_any(0, TK_OFFS_BOOT);
}
