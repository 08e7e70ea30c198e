// SPDX-License-Identifier: GPL-2.0
/* Each fault does what its name says, and is counted. */

#include <linux/bitops.h>

#include "rig.h"

static u64 injected;

/* Run for @records records with @fault on, and leave its count in @injected. */
static void run_with(enum pmulab_fault fault, unsigned int percent, unsigned int records)
{
	injected = pmulab_injected(fault);
	pmulab_set_fault(fault, percent);
	rig_run(records * (PERIOD + 1));
	pmulab_set_fault(fault, 0);
	injected = pmulab_injected(fault) - injected;
}

static void provoke(enum pmulab_fault fault, unsigned int threshold, unsigned int records)
{
	rig_start(LOADS, 64, threshold);
	run_with(fault, 100, records);
}

/* Return a bit for each of 64 records that lost its status. */
static u64 zeroed_with_seed(u32 seed)
{
	u64 zeroed = 0;

	pmulab_seed(seed);
	rig_start(LOADS, 64, 100);
	run_with(PMULAB_FAULT_ZERO_STATUS, 50, 64);
	for (int i = 0; i < 64; i++)
		zeroed |= (u64)!rig_status(i) << i;
	return zeroed;
}

static void test_status_faults(void)
{
	u64 zeroed = zeroed_with_seed(7);

	check(hweight64(zeroed) == injected && injected > 16 && injected < 48,
	      "zero-status strikes its share of the records");
	check(zeroed_with_seed(7) == zeroed && zeroed_with_seed(8) != zeroed,
	      "the seed decides which");

	provoke(PMULAB_FAULT_MULTI_STATUS, 100, 1);
	check(injected == 1 && hweight64(rig_status(0)) == 2 && rig_status(0) & BIT(COUNTER),
	      "multi-status adds a bit");

	provoke(PMULAB_FAULT_GARBAGE, 100, 1);
	check(injected == 1 && hweight64(rig_status(0)) > 8 &&
	      (rig_record(0)[0] == 32ULL << 48) == (rig.format >= 4),
	      "garbage spares only an adaptive header");
}

static void test_index_faults(void)
{
	provoke(PMULAB_FAULT_INDEX_MISALIGNED, 1, 1);
	check(injected == 1 && rig_total(PMULAB_BROKEN) == 1 &&
	      (rig.ds.index - rig.ds.base) % rig.record_size,
	      "index-misaligned leaves the index between records");

	provoke(PMULAB_FAULT_INDEX_WILD, 1, 5);
	check(injected == 1 && rig_total(PMULAB_BROKEN) == 1 && rig_total(PMULAB_RECORDS) == 1 &&
	      (rig.ds.index < rig.ds.base || rig.ds.index > rig.ds.maximum),
	      "index-wild leaves the buffer, and nothing is written there");
}

static unsigned int size_with(enum pmulab_fault fault)
{
	provoke(fault, 100, 1);
	if (injected != 1 || rig_total(PMULAB_BROKEN) != 1 || rig_records() != 1)
		return rig.record_size;
	return rig_record(0)[0] >> 48;
}

static void test_size_faults(void)
{
	check(size_with(PMULAB_FAULT_SIZE_ZERO) == 0, "size-zero");
	check(size_with(PMULAB_FAULT_SIZE_ODD) % 2, "size-odd");
	check(size_with(PMULAB_FAULT_SIZE_HUGE) >= 0xf000, "size-huge");
}

static void test_timing_faults(void)
{
	bool followed_the_stop = false;

	provoke(PMULAB_FAULT_OVERSHOOT, 1, 1);
	check(injected == 1 && !rig.nmis, "overshoot withholds the interrupt");
	rig_run(20 * (PERIOD + 1));
	check(rig.nmis == 1 && !rig_total(PMULAB_DROPPED), "for at most 20 records");

	provoke(PMULAB_FAULT_FULL, 1, 64);
	check(injected == 1 && !rig.nmis && rig_records() == 64, "full lets the buffer fill");
	rig_run(PERIOD + 1);
	check(rig.nmis == 1 && rig_total(PMULAB_DROPPED) == 1, "and interrupts at the first drop");

	provoke(PMULAB_FAULT_LATE_RECORD, 100, 1);
	check(injected == 1 && rig_records() == 2 && rig_status(1) == BIT(COUNTER),
	      "late-record writes one after the stop");

	provoke(PMULAB_FAULT_LATE_RELOAD, 100, 1);
	check(injected == 1 && rig_records() == 2 && rig_total(PMULAB_EVENTS) == 2 * (PERIOD + 1),
	      "late-reload counts on to a record after the stop");

	provoke(PMULAB_FAULT_DOUBLE_NMI, 1, 1);
	check(injected == 1 && rig.nmis == 2, "double-nmi interrupts twice");

	/* On time, the handler's own loads are counted; after the stop they are not. */
	for (int i = 0; i < 8; i++) {
		rig_start(LOADS, 64, 1);
		rig_add(COUNTER, LOADS, PERIOD - 2);
		run_with(PMULAB_FAULT_LATE_NMI, 100, 1);
		followed_the_stop |= rig.nmis == 1 && rig_total(PMULAB_EVENTS) == PERIOD + 1;
	}
	check(injected == 1 && followed_the_stop, "late-nmi can follow the stop");

	rig_start(LOADS, 64, 1);
	rig.serve = true;
	rig.ds.reset[COUNTER] = 0;
	run_with(PMULAB_FAULT_EMPTY_INTERRUPT, 100, 2);
	check(injected == 1 && rig.nmis == 2 && rig_total(PMULAB_RECORDS) == 1,
	      "empty-interrupt follows the real one");
}

void test_faults(void)
{
	test_status_faults();
	test_index_faults();
	if (rig.format >= 4)
		test_size_faults();
	test_timing_faults();
}
