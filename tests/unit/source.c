// SPDX-License-Identifier: GPL-2.0
/* Data sources, latencies and TSX words, as perf_mem_data_src numbers. */
#include "unit.h"
#include "source.h"

struct level {
	u32 lvl, num, snoop, remote, forward;
};

#define OP(word)	((word) & 0x1f)
#define LVL(word)	((word) >> 5 & 0x3fff)
#define SNOOP(word)	((word) >> 19 & 0x1f)
#define LOCK(word)	((word) >> 24 & 0x3)
#define DTLB(word)	((word) >> 26 & 0x7f)
#define NUM(word)	((word) >> 33 & 0xf)
#define REMOTE(word)	((word) >> 37 & 0x1)
#define SNOOPX(word)	((word) >> 38 & 0x3)
#define BLK(word)	((word) >> 40 & 0x7)

struct part {
	unsigned int family, model, core_type;
	u32 loads, stores;
};

static const struct part haswell = { 6, 0x3c, 0, 0x01cd, 0 };
static const struct part broadwell = { 6, 0x4f, 0, 0x01cd, 0 };
static const struct part skylake = { 6, 0x5e, 0, 0x01cd, 0 };
static const struct part icelake_x = { 6, 0x6a, 0, 0x01cd, 0 };
static const struct part golden_cove = { 6, 0x97, 0x40, 0x01cd, 0x02cd };
static const struct part redwood_cove = { 6, 0xaa, 0x40, 0x01cd, 0x02cd };
static const struct part gracemont = { 6, 0x97, 0x20, 0x05d0, 0x06d0 };
static const struct part crestmont = { 6, 0xaa, 0x20, 0x05d0, 0x06d0 };
static const struct part skymont = { 6, 0xbd, 0x20, 0x05d0, 0x06d0 };
static const struct part darkmont = { 6, 0xcc, 0x20, 0x05d0, 0x06d0 };
static const struct part lion_cove = { 6, 0xbd, 0x40, 0x01cd, 0x02cd };
static const struct part panther_cove = { 19, 0x01, 0, 0x01cd, 0x02cd };
static const struct part arctic_wolf = { 18, 0x01, 0x20, 0x05d0, 0x06d0 };

static const struct level haswell_levels[16] = {
	{ 0x004, 0x3, 0x01, 0, 0 }, { 0x00a, 0x1, 0x02, 0, 0 },
	{ 0x012, 0xc, 0x02, 0, 0 }, { 0x022, 0x2, 0x02, 0, 0 },
	{ 0x042, 0x3, 0x02, 0, 0 }, { 0x042, 0x3, 0x08, 0, 0 },
	{ 0x042, 0x3, 0x04, 0, 0 }, { 0x042, 0x3, 0x10, 0, 0 },
	{ 0x402, 0x3, 0x04, 1, 0 }, { 0x402, 0x3, 0x10, 1, 0 },
	{ 0x082, 0xd, 0x04, 0, 0 }, { 0x102, 0x3, 0x04, 1, 0 },
	{ 0x082, 0xd, 0x0a, 0, 0 }, { 0x102, 0xd, 0x0a, 1, 0 },
	{ 0x1002, 0xf, 0x02, 0, 0 }, { 0x2002, 0xf, 0x02, 0, 0 },
};

static u64 decode(const struct part *part, u32 config, u64 word)
{
	struct pebs_source source;

	pebs_source_init(&source, part->family, part->model, part->core_type, config);
	return pebs_data_source(&source, word);
}

static void check_level(const struct part *part, u64 word, const struct level *want)
{
	u64 got = decode(part, part->loads, word);

	check_row(word, OP(got), 0x2);
	check_row(word, LVL(got), want->lvl);
	check_row(word, NUM(got), want->num);
	check_row(word, SNOOP(got), want->snoop);
	check_row(word, REMOTE(got), want->remote);
	check_row(word, SNOOPX(got), want->forward);
}

/* @own lists the codes that differ from Haswell's. */
static void check_levels(const struct part *part, const struct level *own)
{
	for (int code = 0; code < 16; code++)
		check_level(part, code, own[code].num ? &own[code] : &haswell_levels[code]);
}

static void haswell_and_broadwell_levels(void **state)
{
	check_levels(&haswell, haswell_levels);
	check_levels(&broadwell, haswell_levels);
}

static void skylake_to_redwood_cove_levels(void **state)
{
	struct level own[16] = {
		[0x8] = { 0x2, 0x4, 0x04, 0, 0 }, [0x9] = { 0x2, 0x4, 0x04, 1, 0 },
		[0xb] = { 0x2, 0xd, 0x02, 1, 0 }, [0xc] = { 0x2, 0xb, 0x00, 1, 1 },
		[0xd] = { 0x2, 0xb, 0x10, 1, 0 },
	};

	check_levels(&skylake, own);
	check_levels(&golden_cove, own);
	check_levels(&redwood_cove, own);

	/* Servers have persistent memory in place of L4. */
	own[0x8].num = 0xe;
	own[0x9].num = 0xe;
	check_levels(&icelake_x, own);
}

static void atom_levels(void **state)
{
	static const struct level later[16] = {
		[0x7] = { 0x42, 0x3, 0x00, 0, 1 }, [0x8] = { 0x42, 0x3, 0x10, 0, 0 },
		[0xa] = { 0x82, 0xd, 0x02, 0, 0 }, [0xb] = { 0x02, 0xd, 0x02, 1, 0 },
		[0xc] = { 0x02, 0xd, 0x00, 1, 1 }, [0xd] = { 0x02, 0xd, 0x10, 1, 0 },
	};

	check_levels(&gracemont, (struct level[16]) {
		[0x5] = { 0x42, 0x3, 0x04, 0, 0 }, [0x6] = { 0x42, 0x3, 0x10, 0, 0 },
		[0x8] = { 0x42, 0x3, 0x00, 0, 1 },
	});
	check_levels(&crestmont, later);
	check_levels(&skymont, later);
	check_levels(&darkmont, later);
}

/* The codes that @own lacks are reserved. @mask has the bits of the code. */
static void check_wide_levels(const struct part *part, int mask, const struct level *own)
{
	static const struct level reserved = { 0, 0xf, 0x01, 0, 0 };

	for (int code = 0; code < 256; code++)
		check_level(part, code, own[code & mask].num ? &own[code & mask] : &reserved);
}

static void lion_cove_levels(void **state)
{
	check_wide_levels(&lion_cove, 0xff, (struct level[256]) {
		[0x00] = { 0x04, 0x3, 0x01, 0, 0 }, [0x01] = { 0x0a, 0x1, 0x02, 0, 0 },
		[0x02] = { 0x0a, 0x1, 0x02, 0, 0 }, [0x03] = { 0x12, 0xc, 0x02, 0, 0 },
		[0x05] = { 0x22, 0x2, 0x02, 0, 0 }, [0x06] = { 0x02, 0x5, 0x02, 0, 0 },
		[0x08] = { 0x42, 0x3, 0x02, 0, 0 }, [0x0c] = { 0x42, 0x3, 0x00, 0, 1 },
		[0x0d] = { 0x42, 0x3, 0x10, 0, 0 }, [0x0f] = { 0x44, 0x3, 0x10, 0, 0 },
		[0x10] = { 0x02, 0x6, 0x02, 0, 0 }, [0x11] = { 0x82, 0xd, 0x02, 0, 0 },
	});
}

static void panther_cove_and_arctic_wolf_levels(void **state)
{
	check_wide_levels(&panther_cove, 0xf, (struct level[16]) {
		[0x0] = { 0x01, 0xf, 0x01, 0, 0 },
		[0x1] = { 0x02, 0x7, 0x02, 0, 0 }, [0x2] = { 0x0a, 0x1, 0x02, 0, 0 },
		[0x3] = { 0x12, 0xc, 0x02, 0, 0 }, [0x4] = { 0x22, 0x2, 0x02, 0, 0 },
		[0x7] = { 0x22, 0x2, 0x04, 0, 0 }, [0x8] = { 0x22, 0x2, 0x10, 0, 0 },
		[0x9] = { 0x22, 0x2, 0x02, 0, 0 }, [0xa] = { 0x22, 0x2, 0x02, 0, 0 },
		[0xf] = { 0x2002, 0xf, 0x02, 0, 0 },
	});
	check_wide_levels(&arctic_wolf, 0xf, (struct level[16]) {
		[0x0] = { 0x01, 0xf, 0x01, 0, 0 },
		[0x1] = { 0x0a, 0x1, 0x02, 0, 0 }, [0x2] = { 0x12, 0xc, 0x02, 0, 0 },
		[0x3] = { 0x22, 0x2, 0x02, 0, 0 }, [0x4] = { 0x22, 0x2, 0x04, 0, 0 },
		[0x5] = { 0x22, 0x2, 0x10, 0, 0 }, [0x6] = { 0x2002, 0xf, 0x02, 0, 0 },
	});
}

static void panther_cove_and_arctic_wolf_past_l2(void **state)
{
	static const struct {
		u32 word;
		struct level level;
	} rows[] = {
		{ 0x100, { 0x001, 0xf, 0x03, 0, 0 } },	{ 0x101, { 0x000, 0x0, 0x02, 0, 0 } },
		/* The core's own L3 has two bits of snoop result, and "modified". */
		{ 0x102, { 0x042, 0x3, 0x01, 0, 0 } },	{ 0x142, { 0x042, 0x3, 0x08, 0, 0 } },
		{ 0x182, { 0x042, 0x3, 0x04, 0, 0 } },	{ 0x1c2, { 0x042, 0x3, 0x02, 0, 0 } },
		{ 0x1e2, { 0x042, 0x3, 0x10, 0, 0 } },
		/* Other caches: hit, forwarded, remote and modified. */
		{ 0x103, { 0x042, 0x3, 0x04, 0, 0 } },	{ 0x146, { 0x042, 0x3, 0x04, 0, 1 } },
		{ 0x134, { 0x442, 0x3, 0x10, 1, 0 } },
		/* MMIO and memory, where "modified" means nothing. */
		{ 0x107, { 0x002, 0xd, 0x02, 0, 0 } },	{ 0x117, { 0x002, 0xd, 0x02, 1, 0 } },
		{ 0x128, { 0x082, 0xd, 0x02, 0, 0 } },	{ 0x11f, { 0x102, 0xd, 0x02, 1, 0 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		u32 region = rows[i].word & 0xf;

		check_level(&panther_cove, rows[i].word, &rows[i].level);
		check_level(&arctic_wolf, rows[i].word, &rows[i].level);
		check_row(i, decode(&panther_cove, 0x01cd, rows[i].word) >> 46,
			  region < 2 ? 0 : region);
	}
}

static void loads_by_level_have_no_address_from_crestmont_on(void **state)
{
	static const enum pebs_core cores[] = {
		PEBS_CORE_CRESTMONT, PEBS_CORE_SKYMONT, PEBS_CORE_DARKMONT,
	};

	for (u32 config = 0x02d1; config <= 0x02d4; config++) {
		for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
			check_row(config, pebs_access_of(cores[i], config), PEBS_ACCESS_NONE);
			check_row(config, pebs_access_of(cores[i], 0x81d0), PEBS_ACCESS_LOAD);
		}
		check_row(config, pebs_access_of(PEBS_CORE_GRACEMONT, config), PEBS_ACCESS_LOAD);
		check_row(config, pebs_access_of(PEBS_CORE_LION_COVE, config), PEBS_ACCESS_LOAD);
	}
}

static void tlb_lock_and_block_bits(void **state)
{
	/* Bit numbers; 0 where the core has none. */
	static const struct {
		const struct part *part;
		int stlb, locked, data, address;
	} rows[] = {
		{ &haswell, 4, 5, 0, 0 },		{ &icelake_x, 4, 5, 0, 0 },
		{ &golden_cove, 4, 5, 6, 7 },		{ &redwood_cove, 4, 5, 6, 7 },
		{ &gracemont, 5, 4, 6, 0 },		{ &crestmont, 6, 5, 7, 0 },
		{ &lion_cove, 10, 11, 12, 13 },		{ &panther_cove, 11, 12, 13, 14 },
		{ &arctic_wolf, 11, 12, 13, 14 },	{ &skymont, 6, 5, 7, 0 },
		{ &darkmont, 6, 5, 7, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		for (int bit = 4; bit < 64; bit++) {
			u64 got = decode(rows[i].part, rows[i].part->loads, BIT(bit) | 1);
			int blocked = (bit == rows[i].data) * 2 + (bit == rows[i].address) * 4;

			check_row(i * 100 + bit, DTLB(got), bit == rows[i].stlb ? 0x14 : 0x1a);
			check_row(i * 100 + bit, LOCK(got), bit == rows[i].locked ? 2 : 0);
			check_row(i * 100 + bit, BLK(got), blocked ? blocked : 1);
		}
	}
}

static void store_latency(void **state)
{
	u64 got = decode(&golden_cove, golden_cove.stores, 0xd3);

	assert_int_equal(OP(got), 0x4);
	assert_int_equal(LVL(got), 0x22);
	assert_int_equal(DTLB(got), 0x14);
	assert_int_equal(BLK(got), 0x1);
	assert_int_equal(OP(decode(&gracemont, gracemont.stores, 0x1)), 0x4);
}

static void plain_events_say_little(void **state)
{
	assert_int_equal(decode(&haswell, 0x81d0, 0x37), 0x1e05080022);
	assert_int_equal(decode(&haswell, 0x20d1, 0x37), 0x1e05080022);
	assert_int_equal(decode(&haswell, 0x82d0, 0x01), 0x1e05080144);
	assert_int_equal(decode(&haswell, 0x82d0, 0xfe), 0x1e05080184);
	assert_int_equal(decode(&gracemont, 0x82d0, 0x01), 0x1e05080024);
	assert_int_equal(decode(&haswell, 0x04c4, 0x37), 0x1e05080021);
	assert_int_equal(decode(&(struct part){ 6, 0xfe, 0, 0, 0 }, 0x01cd, 0x1), 0x1e05080021);
}

static void latency_word_by_core(void **state)
{
	static const enum pebs_core whole[] = {
		PEBS_CORE_HASWELL, PEBS_CORE_SKYLAKE, PEBS_CORE_ICELAKE,
	};
	static const enum pebs_core split[] = {
		PEBS_CORE_GOLDEN_COVE, PEBS_CORE_REDWOOD_COVE, PEBS_CORE_LION_COVE,
		PEBS_CORE_GRACEMONT, PEBS_CORE_CRESTMONT, PEBS_CORE_SKYMONT,
		PEBS_CORE_DARKMONT, PEBS_CORE_PANTHER_COVE, PEBS_CORE_ARCTIC_WOLF,
	};

	for (size_t i = 0; i < ARRAY_SIZE(whole); i++) {
		check_row(i, pebs_latency(whole[i], 0x1111222233334444).cache, 0x33334444);
		check_row(i, pebs_latency(whole[i], 0x1111222233334444).instr, 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(split); i++) {
		check_row(i, pebs_latency(split[i], 0x1111222233334444).cache, 0x2222);
		check_row(i, pebs_latency(split[i], 0x1111222233334444).instr, 0x4444);
	}
}

static void tsx_word(void **state)
{
	assert_int_equal(pebs_tsx_cycles(0xff87654321), 0x87654321);
	assert_int_equal(pebs_transaction(0xfffffffdffffffff, 0), 0xfd);
	/* The abort code needs both an RTM abort and bit 0 of AX. */
	assert_int_equal(pebs_transaction(0x0600000000, 0xffffffffab000001), 0xab00000006);
	assert_int_equal(pebs_transaction(0x0600000000, 0xab000000), 0x06);
	assert_int_equal(pebs_transaction(0x0500000000, 0xab000001), 0x05);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(haswell_and_broadwell_levels),
		cmocka_unit_test(skylake_to_redwood_cove_levels),
		cmocka_unit_test(atom_levels),
		cmocka_unit_test(lion_cove_levels),
		cmocka_unit_test(panther_cove_and_arctic_wolf_levels),
		cmocka_unit_test(panther_cove_and_arctic_wolf_past_l2),
		cmocka_unit_test(loads_by_level_have_no_address_from_crestmont_on),
		cmocka_unit_test(tlb_lock_and_block_bits),
		cmocka_unit_test(store_latency),
		cmocka_unit_test(plain_events_say_little),
		cmocka_unit_test(latency_word_by_core),
		cmocka_unit_test(tsx_word),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
