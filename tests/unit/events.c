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
#define SKT	PEBS_CORE_SKYMONT
#define DKT	PEBS_CORE_DARKMONT
#define PNC	PEBS_CORE_PANTHER_COVE
#define ARW	PEBS_CORE_ARCTIC_WOLF

#define FIXED0	0x100000000
#define FIXED1	0x200000000

enum mode { COUNT, PP, PPP };

static struct pebs_encoding enc;
static const char *why;

static int encode_request(enum pebs_core core, struct pebs_request request)
{
	struct pebs_model model = { .core = { core } };
	struct pebs_caps caps = { .format = 4, .baseline = true, .umask2 = true };
	int err;

	if (core == HSW || core == BDW || core == SKL)
		caps = (struct pebs_caps){ .format = core == SKL ? 3 : 2 };
	caps.info = &model;
	why = NULL;
	err = pebs_encode(&caps, core, &request, &enc, &why);
	assert_true(!err || (why && *why));
	return err;
}

static int encode(enum pebs_core core, u64 config, enum mode mode, u64 extra)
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
			  0x40d1, 0x80d1, 0xffd3, 0x11d0, 0x12d0 },
		[SKT] = { 0xc0, 0x3c, 0xc4, 0xc5, 0x81d0, 0x82d0, 0x05d0, 0x06d0,
			  0x40d1, 0x80d1, 0, 0x11d0, 0x12d0 },
		[DKT] = { 0xc0, 0x3c, 0xc4, 0xc5, 0x81d0, 0x82d0, 0x05d0, 0x06d0,
			  0x40d1, 0x80d1, 0xffd3, 0x11d0, 0x12d0 },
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
		{ LNC, PP,  0x00c0, FIXED0 | 0x3ff },	{ LNC, PP,  0x01cd, 0x3fc },
		{ LNC, PP,  0x02cd, 0x03 },		{ LNC, PPP, 0x003c, 0x03 },
		{ LNC, PP,  0x0120, 0x0f },		{ LNC, PP,  0x81d0, 0x0f },
		{ GRT, PP,  0x05d0, 0x03 },		{ CMT, PP,  0x05d0, 0x03 },
		{ GRT, PP,  0x06d0, 0xff },		{ GRT, PPP, 0x003c, 0x01 },
		{ CMT, PPP, 0x003c, 0x03 },		{ TNT, PPP, 0x00c0, FIXED0 | 0x01 },
		{ ICL, PP,  0x0100, FIXED0 },		{ ICL, PP,  0x0200, FIXED1 },
		{ HSW, COUNT, 0x0300, 0x400000000 },	{ ICL, PPP, 0x00c0, FIXED0 },
		{ ICL, PP,  0x40cc, 0x01 },		{ ICL, COUNT, 0x40cc, 0xff },
		{ ICL, PP,  0x14a3, 0xff },		{ GLC, PP,  0x04a3, 0xff },
		{ LNC, PP,  0x0148, 0x04 },		{ LNC, PP,  0x0175, 0x04 },
		{ LNC, PP,  0x08a3, 0x04 },		{ LNC, PP,  0x0ca3, 0x04 },
		{ LNC, PP,  0x04a4, 0x01 },		{ LNC, PP,  0x08a4, 0x01 },
		{ LNC, PP,  0x10a4, 0x08 },		{ LNC, PP,  0x01b1, 0x08 },
		{ LNC, PP,  0x87d0, 0x3ff },		{ LNC, PP,  0x00c4, 0x3ff },
		{ SKT, PP,  0x05d0, 0x03 },		{ DKT, PP,  0x05d0, 0xff },
		{ PNC, PP,  0x01cd, 0xfc },		{ PNC, PP,  0x02cd, 0x03 },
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
		check_row(event, pebs_gp_constraint(ICL, 0x0100 | event),
			  among(icelake, event) ? 0x0f : 0xff);
		if (event != 0xc0 && event != 0xcd && event != 0xce)
			check_row(event, pebs_gp_constraint(GLC, 0x0100 | event),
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
	static const enum pebs_core big[] = { HSW, BDW, SKL, ICL, GLC, RWC, LNC, PNC };

	for (size_t i = 0; i < ARRAY_SIZE(big); i++) {
		enum pebs_core core = big[i];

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
static void extra_registers_take_only_their_bits(void **state)
{
	static const u64 rows[][4] = {
		{ SKL, 0x01c6, 0x3f7, 0x7fff17 },	{ ICL, 0x01c6, 0x3f7, 0x7fff17 },
		{ GLC, 0x01c6, 0x3f7, 0x7fff1f },	{ RWC, 0x03c6, 0x3f7, 0x7fff1f },
		{ LNC, 0x03c6, 0x3f7, 0x7fff1f },	{ RWC, 0x02c6, 0x3f7, 0x9 },
		{ GLC, 0x40ad, 0x3f7, 0x7 },		{ LNC, 0x40ad, 0x3f7, 0xf },
		{ GLC, 0x04c2, 0x3f7, 0x8 },		{ ICL, 0x04c2, 0, 0 },
		{ HSW, 0x01c6, 0, 0 },			{ GRT, 0x01c6, 0, 0 },
		{ HSW, 0x01b7, 0x1a6, 0x3fffff8fff },	{ SKL, 0x01bb, 0x1a7, 0x3fffff8fff },
		{ ICL, 0x01b7, 0x1a6, 0x3fffffbfff },	{ GLC, 0x01b7, 0, 0 },
		{ GLC, 0x012a, 0x1a6, 0x3fffffffff },	{ RWC, 0x012b, 0x1a7, 0x3fffffffff },
		{ LNC, 0x012a, 0x1a6, 0xfffffffffff },	{ PNC, 0x082a, 0x3e3, 0x40ffffff0000ffff },
		{ TNT, 0x01b7, 0x1a6, 0x800ff0ffffff9fff }, { TNT, 0x02b7, 0x1a7, 0xff0ffffff9fff },
		{ GRT, 0x01b7, 0x1a6, 0x8003f03fffffffff }, { GRT, 0x02b7, 0x1a7, 0x3f03fffffffff },
		{ CMT, 0x01b7, 0x1a6, 0x800ff3ffffffffff }, { DKT, 0x02b7, 0x1a7, 0xff3ffffffffff },
		{ ARW, 0x02b7, 0x3e1, 0xc0ffffffffffffff },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		for (int bit = 0; bit < 64; bit++)
			check_row(i * 100 + bit, encode(rows[i][0], rows[i][1], COUNT, BIT(bit)),
				  rows[i][3] & BIT(bit) ? 0 : -EINVAL);
		check_row(i, encode(rows[i][0], rows[i][1], COUNT, rows[i][3]), 0);
		check_row(i, enc.extra_msr, rows[i][2]);
		check_row(i, enc.extra, rows[i][3]);
	}
}

static void no_code_runs_without_its_extra_register(void **state)
{
	static const u32 presets[][3] = {
		{ GLC, 0x04c2, 0x8 }, { GLC, 0x40ad, 0x7 }, { RWC, 0x04c2, 0x8 },
		{ RWC, 0x02c6, 0x9 }, { LNC, 0x40ad, 0xf }, { PNC, 0x04c2, 0x8 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(presets); i++) {
		check_row(i, encode(presets[i][0], presets[i][1], PP, 0), 0);
		check_row(i, enc.extra_msr, 0x3f7);
		check_row(i, enc.extra, presets[i][2]);
	}
	assert_int_equal(encode(SKL, 0x01c6, PP, 0), -EINVAL);
	assert_non_null(strstr(why, "frontend="));
	assert_int_equal(encode(CMT, 0x0127, COUNT, 0), -EOPNOTSUPP);
}

static void offcore_events(void **state)
{
	static const u64 wrong[] = { 0, BIT(60) };

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		check_row(i, encode(GLC, 0x012a, PP, wrong[i]), -EINVAL);
		check_row(i, strstr(why, "offcore_rsp=") && !strstr(why, "ldlat"), true);
	}
	assert_int_equal(encode(SKL, 0x01b7, PP, 0x10001), -EOPNOTSUPP);
	assert_int_equal(encode(GLC, 0x012a, COUNT, 0x10001), 0);
	assert_int_equal(enc.counters, 0xf);
	assert_int_equal(encode(GLC, 0x012a, PP, 0x10001), 0);
	assert_int_equal(enc.counters, 0x1);
}

static void umask_extension(void **state)
{
	for (int core = HSW; core < PEBS_NR_CORES; core++) {
		bool has = core == LNC || core == PNC || core == SKT || core == DKT || core == ARW;

		check_row(core, encode(core, 0x0100000001d1, PP, 0), has ? 0 : -EINVAL);
		if (has)
			check_row(core, enc.config, 0x0100000001d1);
	}
	/* It makes another event of a code that has a fixed counter. */
	assert_int_equal(encode(LNC, 0x8000000000c0, PP, 0), 0);
	assert_int_equal(enc.counters, 0x3ff);
	assert_int_equal(encode(LNC, 0x800000000100, PP, 0), -EINVAL);
	assert_int_equal(encode_request(LNC, (struct pebs_request){
		.generic = 5, .config = BIT(40) }), -EINVAL);
}

static void which_events_name_their_instruction(void **state)
{
	static const u32 rows[][3] = {
		{ SKL, 0x003c, 1 }, { SKL, 0x81d0, 1 }, { ICL, 0x003c, 0 }, { ICL, 0x0200, 0 },
		{ ICL, 0x0100, 1 }, { ICL, 0x00c0, 1 }, { ICL, 0x412e, 0 }, { ICL, 0x04c9, 1 },
		{ ICL, 0x01c9, 0 }, { GLC, 0x02c2, 0 }, { GLC, 0x20d1, 1 }, { GLC, 0x010000c0, 0 },
		{ LNC, 0x20e4, 1 }, { LNC, 0x003c, 0 }, { GRT, 0x00c2, 1 }, { GRT, 0x0103, 1 },
		{ GRT, 0x0072, 0 }, { CMT, 0x0072, 1 }, { SKT, 0x01c9, 1 }, { DKT, 0xffd3, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		check_row(i, encode(rows[i][0], rows[i][1], PP, 0), 0);
		check_row(i, enc.precise_ip, rows[i][2]);
	}
}

static void counters_with_precise_distribution(void **state)
{
	static const u64 rows[][2] = {
		{ SKL, 0 }, { ICL, 0 }, { GLC, FIXED0 | 1 }, { RWC, FIXED0 | 1 },
		{ LNC, FIXED0 | 3 }, { GRT, FIXED0 | 1 }, { CMT, FIXED0 | 3 },
		{ SKT, FIXED0 | 3 }, { DKT, FIXED0 | 3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		check_row(i, encode(rows[i][0], 0x81d0, PP, 0), 0);
		check_row(i, enc.pdist, rows[i][1]);
	}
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
		cmocka_unit_test(extra_registers_take_only_their_bits),
		cmocka_unit_test(no_code_runs_without_its_extra_register),
		cmocka_unit_test(offcore_events),
		cmocka_unit_test(umask_extension),
		cmocka_unit_test(which_events_name_their_instruction),
		cmocka_unit_test(counters_with_precise_distribution),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
