// SPDX-License-Identifier: GPL-2.0
/* Event codes, counter constraints and errata, core by core. */
#include <errno.h>

#include "unit.h"
#include "events.h"

#define HSW	PEBS_CORE_HASWELL
#define BDW	PEBS_CORE_BROADWELL
#define SKL	PEBS_CORE_SKYLAKE
#define ICL	PEBS_CORE_ICELAKE
#define GLC	PEBS_CORE_GOLDEN_COVE
#define RWC	PEBS_CORE_REDWOOD_COVE
#define LNC	PEBS_CORE_LION_COVE
#define TNT	PEBS_CORE_TREMONT
#define GRT	PEBS_CORE_GRACEMONT
#define CMT	PEBS_CORE_CRESTMONT

#define FIXED0	0x100000000
#define FIXED1	0x200000000

enum mode { COUNT, PP, PPP };

static struct pebs_encoding enc;

static int encode_request(enum pebs_core core, struct pebs_request request)
{
	struct pebs_caps caps = { .format = 4, .baseline = true };
	const char *why = NULL;
	int err;

	if (core == HSW || core == BDW || core == SKL)
		caps = (struct pebs_caps){ .format = core == SKL ? 3 : 2 };
	err = pebs_encode(&caps, core, &request, &enc, &why);
	assert_true(!err || (why && *why));
	return err;
}

static int encode(enum pebs_core core, u32 config, enum mode mode, u64 extra)
{
	return encode_request(core, (struct pebs_request){
		.config = config, .extra = extra,
		.sampling = mode != COUNT, .distributed = mode == PPP,
	});
}

/* Columns are the values 1 to 13 of the "generic" term, which are ABI. */
static void generic_events(void **state)
{
	static const u32 codes[PEBS_NR_CORES][13] = {
		[HSW] = { 0x01c0, 0x108001c2, 0x04c4, 0x04c5, 0x81d0, 0x82d0, 0x01cd, 0,
			  0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0 },
		[BDW] = { 0x01c0, 0x108001c2, 0x04c4, 0x04c5, 0x81d0, 0x82d0, 0x01cd, 0,
			  0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0 },
		[SKL] = { 0x01c0, 0x108000c0, 0x04c4, 0x04c5, 0x81d0, 0x82d0, 0x01cd, 0,
			  0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0 },
		[ICL] = { 0xc0, 0x3c, 0xc4, 0xc5, 0x81d0, 0x82d0, 0x01cd, 0,
			  0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0 },
		[GLC] = { 0xc0, 0x3c, 0xc4, 0xc5, 0x81d0, 0x82d0, 0x01cd, 0x02cd,
			  0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0 },
		[RWC] = { 0xc0, 0x3c, 0xc4, 0xc5, 0x81d0, 0x82d0, 0x01cd, 0x02cd,
			  0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0 },
		[LNC] = { 0xc0, 0x3c, 0xc4, 0xc5, 0x81d0, 0x82d0, 0x01cd, 0x02cd,
			  0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0 },
		[TNT] = { 0xc0, 0x3c, 0xc4, 0xc5, 0x81d0, 0x82d0, 0, 0,
			  0x08d1, 0x10d1, 0x80d1, 0x11d0, 0x12d0 },
		[GRT] = { 0xc0, 0x3c, 0xc4, 0xc5, 0x81d0, 0x82d0, 0x05d0, 0x06d0,
			  0x08d1, 0x10d1, 0x80d1, 0x11d0, 0x12d0 },
		[CMT] = { 0xc0, 0x3c, 0xc4, 0xc5, 0x81d0, 0x82d0, 0x05d0, 0x06d0,
			  0x40d1, 0x80d1, 0, 0x11d0, 0x12d0 },
	};

	for (int core = 0; core < PEBS_NR_CORES; core++) {
		for (u32 n = 1; n <= 14; n++) {
			struct pebs_request request = { .generic = n, .sampling = true };
			u32 want = n <= 13 ? codes[core][n - 1] : 0;

			check_row(core * 100 + n, encode_request(core, request),
				  want ? 0 : -EOPNOTSUPP);
			if (want)
				check_row(core * 100 + n, enc.config, want);
		}
	}
}

static void generic_excludes_event_and_umask(void **state)
{
	struct pebs_request request = { .generic = 5, .config = 0x100 };

	assert_int_equal(encode_request(ICL, request), -EINVAL);
	request.config = 0x01840000;
	assert_int_equal(encode_request(ICL, request), 0);
	assert_int_equal(enc.config, 0x018481d0);
}

/* Cycles are themselves a cmask there; 16 | 1 would be neither. */
static void generic_never_merges_two_cmasks(void **state)
{
	struct pebs_request request = { .generic = 2, .config = 0x01000000 };

	assert_true(encode_request(HSW, request) || enc.config >> 24 == 1);
}

static void architectural_codes_get_their_precise_twins(void **state)
{
	static const u32 rows[][4] = {
		{ HSW, PP,    0xc0, 0x01c0 },		{ SKL, PP,    0xc0, 0x01c0 },
		{ HSW, PP,    0xc4, 0x04c4 },		{ BDW, PP,    0xc5, 0x04c5 },
		{ HSW, PP,    0x3c, 0x108001c2 },	{ SKL, PP,    0x3c, 0x108000c0 },
		{ BDW, PPP,   0x3c, 0x108001c0 },	{ SKL, PPP,   0x3c, 0x108001c0 },
		{ SKL, PP,    0x108001c0, 0x108001c0 },	{ HSW, PP,    0x108001c2, 0x108001c2 },
		{ HSW, COUNT, 0x3c, 0x3c },		{ SKL, COUNT, 0xc0, 0xc0 },
		{ ICL, PP,    0x3c, 0x3c },		{ GRT, PP,    0xc4, 0xc4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		check_row(i, encode(rows[i][0], rows[i][2], rows[i][1], 0), 0);
		check_row(i, enc.config, rows[i][3]);
	}
}

/* Event, umask and cores (1 HSW, 2 BDW, 4 SKL), of clients and servers together. */
static void exactly_the_listed_events_sample_before_ice_lake(void **state)
{
	static const u8 listed[][3] = {
		{ 0xc0, 0x01, 7 }, { 0xc0, 0x02, 4 }, { 0xc1, 0x3f, 4 }, { 0xc2, 0x01, 3 },
		{ 0xc2, 0x02, 3 }, { 0xc4, 0x01, 7 }, { 0xc4, 0x02, 7 }, { 0xc4, 0x04, 7 },
		{ 0xc4, 0x08, 7 }, { 0xc4, 0x20, 7 }, { 0xc4, 0x40, 4 }, { 0xc5, 0x01, 7 },
		{ 0xc5, 0x02, 4 }, { 0xc5, 0x04, 7 }, { 0xc5, 0x08, 6 }, { 0xc5, 0x20, 7 },
		{ 0xc6, 0x01, 4 }, { 0xc8, 0x04, 7 }, { 0xc9, 0x04, 7 }, { 0xcd, 0x01, 7 },
		{ 0xd0, 0x11, 7 }, { 0xd0, 0x12, 7 }, { 0xd0, 0x21, 7 }, { 0xd0, 0x41, 7 },
		{ 0xd0, 0x42, 7 }, { 0xd0, 0x81, 7 }, { 0xd0, 0x82, 7 }, { 0xd0, 0x83, 4 },
		{ 0xd1, 0x01, 7 }, { 0xd1, 0x02, 7 }, { 0xd1, 0x04, 7 }, { 0xd1, 0x08, 7 },
		{ 0xd1, 0x10, 7 }, { 0xd1, 0x20, 7 }, { 0xd1, 0x40, 7 }, { 0xd1, 0x80, 4 },
		{ 0xd2, 0x01, 7 }, { 0xd2, 0x02, 7 }, { 0xd2, 0x04, 7 }, { 0xd2, 0x08, 7 },
		{ 0xd3, 0x01, 7 }, { 0xd3, 0x02, 4 }, { 0xd3, 0x04, 7 }, { 0xd3, 0x08, 4 },
		{ 0xd3, 0x10, 7 }, { 0xd3, 0x20, 3 }, { 0xd4, 0x04, 4 },
	};

	for (u32 config = 0; config <= 0xffff; config++) {
		int cores = 0;

		for (size_t i = 0; i < ARRAY_SIZE(listed); i++)
			if (listed[i][0] == (config & 0xff) && listed[i][1] == config >> 8)
				cores = listed[i][2];
		check_row(config, pebs_can_sample(HSW, config), !!(cores & 1));
		check_row(config, pebs_can_sample(BDW, config), !!(cores & 2));
		check_row(config, pebs_can_sample(SKL, config), !!(cores & 4));
		check_row(config, pebs_can_sample(ICL, config), true);
	}
}

static void incapable_events_and_modifiers_only_count(void **state)
{
	static const u32 configs[] = { 0x412e, 0x0481d0, 0x8081d0, 0x010081d0 };

	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		check_row(i, encode(HSW, configs[i], PP, 0), -EOPNOTSUPP);
		check_row(i, encode(SKL, configs[i], PP, 0), -EOPNOTSUPP);
		check_row(i, encode(SKL, configs[i], COUNT, 0), 0);
		check_row(i, encode(ICL, configs[i], PP, 0), 0);
		check_row(i, enc.config, configs[i]);
	}
}

/* Of the first eight counters, which are all that the driver uses. */
static void counter_constraints(void **state)
{
	static const u64 rows[][4] = {
		{ HSW, PP,  0x01c0, 0x02 },		{ SKL, PP,  0x01c0, 0x02 },
		{ HSW, PP,  0x01cd, 0x08 },		{ BDW, PP,  0x01cd, 0x08 },
		{ SKL, PP,  0x01cd, 0x0f },		{ HSW, PP,  0x81d0, 0x0f },
		{ SKL, PPP, 0x003c, 0x02 },		{ HSW, COUNT, 0x00c0, FIXED0 | 0xff },
		{ ICL, PP,  0x00c0, FIXED0 | 0xff },	{ ICL, PP,  0x01c0, FIXED0 },
		{ ICL, PP,  0x003c, FIXED1 | 0xff },	{ ICL, PP,  0x01cd, 0xff },
		{ GLC, PP,  0x00c0, FIXED0 | 0xfe },	{ GLC, PP,  0x01cd, 0xfe },
		{ RWC, PP,  0x01cd, 0xfe },		{ GLC, PP,  0x02cd, 0x01 },
		{ GLC, PP,  0x04a4, 0x01 },		{ GLC, PP,  0x08a4, 0x01 },
		{ GLC, PPP, 0x00c0, FIXED0 },		{ GLC, PPP, 0x003c, 0x01 },
		{ LNC, PP,  0x00c0, FIXED0 | 0xff },	{ LNC, PP,  0x01cd, 0xfc },
		{ LNC, PP,  0x02cd, 0x03 },		{ LNC, PPP, 0x003c, 0x01 },
		{ LNC, PP,  0x0120, 0x0f },		{ LNC, PP,  0x81d0, 0x0f },
		{ GRT, PP,  0x05d0, 0x03 },		{ CMT, PP,  0x05d0, 0x03 },
		{ GRT, PP,  0x06d0, 0xff },		{ GRT, PPP, 0x003c, 0x01 },
		{ CMT, PPP, 0x003c, 0x03 },		{ TNT, PPP, 0x00c0, FIXED0 | 0x01 },
		{ ICL, PP,  0x0100, FIXED0 },		{ ICL, PP,  0x0200, FIXED1 },
		{ HSW, COUNT, 0x0300, 0x400000000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		check_row(i, encode(rows[i][0], rows[i][2], rows[i][1], 0), 0);
		check_row(i, enc.counters, rows[i][3]);
	}
}

/* @ranges holds pairs of first and last event. */
static bool among(const char *ranges, int event)
{
	for (const u8 *at = (const u8 *)ranges; *at; at += 2)
		if (event >= at[0] && event <= at[1])
			return true;
	return false;
}

static void events_limited_to_four_counters(void **state)
{
	static const char icelake[] = "\x03\x0a\x1f\x28\x32\x32\x48\x56\x60\x8b\xa3\xa3"
				      "\xa8\xb0\xb7\xbd\xd0\xe6\xef\xf4";
	static const char golden_cove[] = "\x01\x2d\x2f\x3b\x3d\x8f\xa3\xa3\xd0\xdf";

	for (int event = 1; event <= 0xff; event++) {
		check_row(event, pebs_gp_constraint(ICL, 0x1000 | event),
			  among(icelake, event) ? 0x0f : 0xff);
		if (event != 0xc0 && event != 0xce)
			check_row(event, pebs_gp_constraint(GLC, 0x1000 | event),
				  among(golden_cove, event) ? 0x0f : 0xff);
	}
	assert_int_equal(pebs_gp_constraint(GLC, 0x10ce), 0x01);
}

static void impossible_placements_are_refused(void **state)
{
	assert_int_equal(encode(GLC, 0x01cd, PPP, 0), -EOPNOTSUPP);
	assert_int_equal(encode(LNC, 0x01cd, PPP, 0), -EOPNOTSUPP);
	assert_int_equal(encode(HSW, 0x0100, PP, 0), -EOPNOTSUPP);
	assert_int_equal(encode(ICL, 0x0400, PP, 0), -EINVAL);
	assert_int_equal(encode(ICL, 0x0000, PP, 0), -EINVAL);
	assert_int_equal(encode(ICL, 0x0000, COUNT, 0), 0);
}

static void period_limits(void **state)
{
	/* The last two: what becomes of periods 1 and 10007. */
	static const u32 rows[][5] = {
		{ HSW, PP,  0x81d0, 32,   10007 },	{ HSW, PP,  0x01c0, 128,  10007 },
		{ HSW, PP,  0x003c, 32,   10007 },	{ HSW, PPP, 0x003c, 128,  10007 },
		{ BDW, PP,  0x81d0, 2,    10007 },	{ BDW, PP,  0x01c0, 128,  9984 },
		{ BDW, PP,  0x003c, 1000, 10007 },	{ BDW, PPP, 0x003c, 1024, 9984 },
		{ SKL, PP,  0x01c0, 2,    10007 },	{ SKL, PP,  0x003c, 1000, 10007 },
		{ SKL, PPP, 0x003c, 1000, 10007 },	{ ICL, PPP, 0x003c, 2,    10007 },
		{ GLC, PP,  0x003c, 2,    10007 },	{ GLC, PPP, 0x003c, 128,  10007 },
		{ GRT, PPP, 0x003c, 128,  10007 },	{ TNT, PPP, 0x003c, 2,    10007 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		check_row(i, encode(rows[i][0], rows[i][2], rows[i][1], 0), 0);
		check_row(i, pebs_legal_period(&enc, 1), rows[i][3]);
		check_row(i, pebs_legal_period(&enc, 10007), rows[i][4]);
	}
}

static void load_latency(void **state)
{
	for (int core = HSW; core <= LNC; core++) {
		check_row(core, encode(core, 0x01cd, PP, 0xffff), 0);
		check_row(core, enc.extra_msr, 0x3f6);
		check_row(core, enc.extra, 0xffff);
		check_row(core, enc.ldlat_bit, core == HSW || core == BDW || core == SKL);
		check_row(core, enc.needs_aux, core == GLC);
		check_row(core, encode(core, 0x01cd, PP, 0), 0);
		check_row(core, enc.extra, 3);
		check_row(core, encode(core, 0x01cd, PP, 0x10000), -EINVAL);
		check_row(core, encode(core, 0x81d0, PP, 30), -EINVAL);
	}
	assert_int_equal(encode(GRT, 0x05d0, PP, 30), 0);
	assert_int_equal(enc.extra_msr, 0x3f6);
	assert_false(enc.ldlat_bit || enc.needs_aux);
	assert_int_equal(encode(TNT, 0x05d0, PP, 30), -EINVAL);
	assert_int_equal(PEBS_AUX_CONFIG, 0x8203);
}

/* A bit that the register reserves would be a #GP. */
static void frontend_bits(void **state)
{
	static const u32 rows[][3] = {
		{ SKL, 0x01c6, 0x7fff17 }, { ICL, 0x01c6, 0x7fff17 },
		{ GLC, 0x01c6, 0x7fff1f }, { RWC, 0x03c6, 0x7fff1f },
		{ HSW, 0x01c6, 0 },	   { GRT, 0x01c6, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		for (int bit = 0; bit < 64; bit++)
			check_row(i * 100 + bit, encode(rows[i][0], rows[i][1], COUNT, BIT(bit)),
				  rows[i][2] & BIT(bit) ? 0 : -EINVAL);
		check_row(i, encode(rows[i][0], rows[i][1], COUNT, rows[i][2]), 0);
		check_row(i, enc.extra_msr, rows[i][2] ? 0x3f7 : 0);
		check_row(i, enc.extra, rows[i][2]);
	}
}

static void guest_without_baseline_has_no_extra_registers(void **state)
{
	struct pebs_request request = { .config = 0x01cd, .sampling = true };
	struct pebs_caps guest = { .format = 4 };
	const char *why;

	assert_int_equal(pebs_encode(&guest, ICL, &request, &enc, &why), -EOPNOTSUPP);
	request.config = 0x81d0;
	assert_int_equal(pebs_encode(&guest, ICL, &request, &enc, &why), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generic_events),
		cmocka_unit_test(generic_excludes_event_and_umask),
		cmocka_unit_test(generic_never_merges_two_cmasks),
		cmocka_unit_test(architectural_codes_get_their_precise_twins),
		cmocka_unit_test(exactly_the_listed_events_sample_before_ice_lake),
		cmocka_unit_test(incapable_events_and_modifiers_only_count),
		cmocka_unit_test(counter_constraints),
		cmocka_unit_test(events_limited_to_four_counters),
		cmocka_unit_test(impossible_placements_are_refused),
		cmocka_unit_test(period_limits),
		cmocka_unit_test(load_latency),
		cmocka_unit_test(frontend_bits),
		cmocka_unit_test(guest_without_baseline_has_no_extra_registers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
