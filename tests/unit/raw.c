// SPDX-License-Identifier: GPL-2.0
/* The public header. Captures outlive releases, so none of this may change. */
#include "unit.h"

#define HEADER(field, offset)	assert_int_equal(offsetof(struct pebs_raw_header, field), offset)

static void header_offsets(void **state)
{
	HEADER(size, 0);
	HEADER(magic, 4);
	HEADER(version, 8);
	HEADER(header_size, 10);
	HEADER(flags, 12);
	HEADER(format, 16);
	HEADER(counter, 17);
	HEADER(cpu_family, 18);
	HEADER(cpu_model, 19);
	HEADER(core_type, 20);
	HEADER(cpu_stepping, 21);
	HEADER(batch, 22);
	HEADER(cpu, 24);
	HEADER(config, 28);
	HEADER(nr_records, 32);
	HEADER(records_size, 36);
	HEADER(tsc_mult, 40);
	HEADER(tsc_shift, 44);
	HEADER(enabled, 48);
	HEADER(period, 56);
	HEADER(tsc, 64);
	HEADER(time, 72);
	HEADER(id, 80);
	HEADER(totals.found, 88);
	HEADER(totals.delivered, 96);
	HEADER(totals.rejected, 104);
	HEADER(totals.filtered, 112);
	HEADER(totals.dropped, 120);
	HEADER(totals.repaired, 128);
	HEADER(totals.gaps, 136);
	HEADER(totals.skipped, 144);
	HEADER(totals.collision, 152);
	HEADER(totals.stale, 160);
	HEADER(totals.no_owner, 168);
	HEADER(totals.malformed, 176);
	assert_int_equal(sizeof(struct pebs_raw_header), 184);
}

static void magic_version_and_flags(void **state)
{
	u32 magic = PEBS_RAW_MAGIC;

	assert_memory_equal(&magic, "PEBS", 4);
	assert_int_equal(PEBS_RAW_VERSION, 1);
	assert_int_equal(PEBS_RAW_BULK, 0x01);
	assert_int_equal(PEBS_RAW_COMPACT, 0x02);
	assert_int_equal(PEBS_RAW_REPAIRED, 0x04);
	assert_int_equal(PEBS_RAW_TIME_APPROX, 0x08);
	assert_int_equal(PEBS_RAW_SCRUBBED, 0x10);
	assert_int_equal(PEBS_RAW_RETIRE_LATENCY, 0x20);
}

/* A 4 GHz TSC. */
static const struct pebs_raw_header drain = {
	.tsc = 40000000000, .time = 9000000000, .tsc_mult = 1U << 30, .tsc_shift = 32,
};

static void time_counts_back_from_the_drain(void **state)
{
	struct pebs_raw_header raw = drain;

	assert_int_equal(pebs_raw_time(&raw, 40000000000), 9000000000);
	assert_int_equal(pebs_raw_time(&raw, 39999996000), 8999999000);
	assert_int_equal(pebs_raw_time(&raw, 36000000000), 8000000000);

	/* The TSC may wrap, and the product needs all 64 bits. */
	raw.tsc = 1000;
	assert_int_equal(pebs_raw_time(&raw, -3000ULL), 8999999000);
	raw.tsc_mult = 0xffffffff;
	assert_int_equal(pebs_raw_time(&raw, 1000 - 0xffffffffULL), 9000000000 - 0xfffffffe);
}

static void incredible_tsc_gives_the_time_of_the_drain(void **state)
{
	struct pebs_raw_header raw = drain;

	assert_int_equal(pebs_raw_time(&raw, 40000000001), 9000000000);
	assert_int_equal(pebs_raw_time(&raw, 0), 9000000000);
	raw.time = 999;
	assert_int_equal(pebs_raw_time(&raw, 39999996000), 999);

	/* A damaged file can hold any shift, which UBSan would catch. */
	raw.tsc_shift = 0xffffffff;
	assert_int_equal(pebs_raw_time(&raw, 39999996000), 999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(header_offsets),
		cmocka_unit_test(magic_version_and_flags),
		cmocka_unit_test(time_counts_back_from_the_drain),
		cmocka_unit_test(incredible_tsc_gives_the_time_of_the_drain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
