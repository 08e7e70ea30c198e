// SPDX-License-Identifier: GPL-2.0
/* Architectural PEBS: groups, fragments, and what can be wrong with them. */
#include "buffer.h"

static struct pebs_layout only_record(struct buffer *buf)
{
	struct pebs_walk *walk = walk_of(ARCH, 0x1);

	expect(walk, buf, OK(buf->size, 0x1));
	return walk->layout;
}

static void offsets_of_every_group(void **state)
{
	struct pebs_layout layout;
	struct buffer buf = {};

	/* 16 + 48 + 64 + 160 + 272 + (48 + 8 * 24) + (16 + 2 * 8) */
	add_fragment(&buf, ARCH_BASIC | ARCH_MEMORY | ARCH_GPR | ARCH_XMM |
		     ARCH_LBR(1) | ARCH_COUNTERS | BIT(30), 832, 0x1);
	put(&buf, 800, 0x3);
	put(&buf, 808, 0);
	layout = only_record(&buf);
	assert_int_equal(layout.ip, 16);
	assert_int_equal(layout.status, 24);
	assert_int_equal(layout.tsc, 32);
	assert_int_equal(layout.addr, 64);
	assert_int_equal(layout.source, 64 + 0x28);
	assert_int_equal(layout.latency, 64 + 0x30);
	assert_int_equal(layout.tsx, 64 + 0x38);
	assert_int_equal(layout.regs, 128);
	assert_int_equal(layout.xmm, 288 + 16);
	assert_int_equal(layout.lbr, 560 + 48);
	assert_int_equal(layout.nr_lbr, 8);
	assert_int_equal(layout.counters, 800);
	assert_int_equal(layout.unknown, 0);
}

static void branch_depths(void **state)
{
	static const size_t depths[] = { 0, 8, 16, 32 };

	for (int code = 1; code <= 3; code++) {
		struct buffer buf = {};

		add_fragment(&buf, ARCH_BASIC | ARCH_LBR(code), 112 + 24 * depths[code], 0x1);
		put(&buf, 64 + 0x10, 32);
		check_row(code, only_record(&buf).nr_lbr, depths[code]);
	}
}

static void retire_latency_needs_its_valid_bit(void **state)
{
	struct pebs_layout layout;
	struct buffer buf = {};

	add_fragment(&buf, ARCH_BASIC, 64, 0x1);
	put(&buf, 40, 0x0beef);
	assert_int_equal(only_record(&buf).retire, -1);
	put(&buf, 40, 0x1beef);
	layout = only_record(&buf);
	assert_int_equal(pebs_record_retire(buf.bytes, &layout), 0xbeef);
}

static void add_chain(struct buffer *buf)
{
	add_fragment(buf, ARCH_BASIC | ARCH_MORE, 64, 0x1);
	add_fragment(buf, ARCH_MEMORY | ARCH_MORE, 80, 0);
	add_fragment(buf, 0, 32, 0);
	add_fragment(buf, ARCH_GPR, 176, 0);
}

static void fragments_make_one_record(void **state)
{
	struct pebs_layout layout;
	struct buffer buf = {};

	add_chain(&buf);
	layout = only_record(&buf);
	assert_int_equal(layout.addr, 80);
	assert_int_equal(layout.regs, 192);

	add_chain(&buf);
	expect(walk_of(ARCH, 0x1), &buf, OK(352, 0x1), OK(352, 0x1));
}

static void null_fragments_are_no_records(void **state)
{
	struct buffer buf = {};

	add_fragment(&buf, 0, 16, 0);
	add_fragment(&buf, 0, 48, 0);
	expect(walk_of(ARCH, 0x3), &buf, {});
	add_record(&buf, ARCH, 0x1);
	add_fragment(&buf, 0, 32, 0);
	add_record(&buf, ARCH, 0x2);
	add_fragment(&buf, 0, 16, 0);
	expect(walk_of(ARCH, 0x3), &buf, OK(128, 0x1), OK(128, 0x2));
}

static void chain_cut_at_every_length(void **state)
{
	struct buffer buf = {};

	add_chain(&buf);
	while (--buf.size)
		expect(walk_of(ARCH, 0x1), &buf, REJECTED(buf.size, TRUNCATED));
}

static void bad_sizes_take_the_rest(void **state)
{
	static const u64 headers[] = {
		0, 8, 17,				/* null fragments */
		ARCH_BASIC | 0, ARCH_BASIC | 8, ARCH_BASIC | 48, ARCH_BASIC | 65,
		ARCH_BASIC | 128,			/* longer than its groups */
		ARCH_BASIC | ARCH_GPR | 128,		/* shorter */
		ARCH_MEMORY | 80,			/* a tail with no head */
	};

	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		struct buffer buf = {};

		add_record(&buf, ARCH, 0x1);
		put(&buf, add_record(&buf, ARCH, 0x1), headers[i]);
		expect(walk_of(ARCH, 0x1), &buf, OK(128, 0x1), REJECTED(128, BAD_SIZE));
	}
}

static void size_past_the_end(void **state)
{
	struct buffer buf = {};

	put(&buf, add_record(&buf, ARCH, 0x1), ARCH_BASIC | ARCH_MEMORY | 0xf000);
	expect(walk_of(ARCH, 0x1), &buf, REJECTED(128, TRUNCATED));
}

static void two_heads_are_not_one_record(void **state)
{
	struct buffer buf = {};

	add_fragment(&buf, ARCH_BASIC | ARCH_MORE, 64, 0x1);
	add_fragment(&buf, ARCH_BASIC, 64, 0x1);
	expect(walk_of(ARCH, 0x1), &buf, REJECTED(128, BAD_SIZE));
}

static void padding_to_16_bytes(void **state)
{
	struct buffer buf = {};

	add_fragment(&buf, ARCH_BASIC | ARCH_COUNTERS, 96, 0x1);
	put(&buf, 64, 0x1);
	put(&buf, 72, 0);
	assert_int_equal(only_record(&buf).counters, 64);
}

static void unknown_bits_never_discard(void **state)
{
	/* 50 and 53 to 55 are the wide vector groups; the rest are reserved. */
	static const int bits[] = { 16, 29, 32, 42, 50, 53, 54, 55, 60 };

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		struct buffer buf = {};

		add_fragment(&buf, ARCH_BASIC | BIT_ULL(bits[i]), 320, 0x1);
		check_row(i, only_record(&buf).unknown, BIT_ULL(bits[i]));
	}
}

static void compact_copy_reads_like_any_record(void **state)
{
	struct buffer buf = {}, copy = {};
	struct pebs_layout layout;

	add_fragment(&buf, ARCH_BASIC | ARCH_MEMORY | ARCH_GPR | ARCH_MORE, 288, 0x1);
	add_fragment(&buf, ARCH_XMM, 288, 0);
	layout = only_record(&buf);
	copy.size = pebs_arch_compact(copy.bytes, buf.bytes, &layout);
	assert_int_equal(copy.size, 128 + 16);

	layout = only_record(&copy);
	assert_int_equal(layout.regs, -1);
	assert_int_equal(layout.xmm, -1);
	assert_memory_equal(copy.bytes + 16, buf.bytes + 16, 112);
}

/* These differ only in a later fragment, or in the bit that makes a field valid. */
static void remembered_layout_fits_only_its_own_records(void **state)
{
	struct pebs_arch_cache cache = {};
	struct buffer regs = {}, xmm = {};

	add_fragment(&regs, ARCH_BASIC | ARCH_MORE, 64, 0x1);
	add_fragment(&regs, ARCH_GPR, 176, 0);
	add_fragment(&xmm, ARCH_BASIC | ARCH_MORE, 64, 0x1);
	add_fragment(&xmm, ARCH_XMM, 288, 0);
	for (int turn = 0; turn < 3; turn++) {
		put(&regs, 40, turn == 1 ? 0x1beef : 0);
		assert_int_equal(pebs_arch_lookup(&cache, regs.bytes, 1024)->regs, 80);
		assert_int_equal(pebs_arch_lookup(&cache, regs.bytes, 1024)->retire,
				 turn == 1 ? 40 : -1);
		assert_int_equal(pebs_arch_lookup(&cache, xmm.bytes, 1024)->regs, -1);
		assert_null(pebs_arch_lookup(&cache, regs.bytes, regs.size - 8));
	}
}

static void damaged_record_ends_where_the_next_starts(void **state)
{
	struct buffer buf = {};

	add_record(&buf, ARCH, 0x1);
	add_record(&buf, ARCH, 0x1);
	/* A register with its top bit alone is not a header. */
	put(&buf, 64, ARCH_BASIC);
	put(&buf, 80, ARCH_BASIC);
	put(&buf, 88, 0);
	put(&buf, 0, ARCH_BASIC | ARCH_MEMORY | 0xfff0);
	assert_int_equal(pebs_arch_extent(buf.bytes, buf.size), 128);
}

/* A misaligned index steps over old bytes, which can pass for the size of a long record. */
static void stray_size_hides_no_record_from_the_driver(void **state)
{
	struct pebs_walk *walk = walk_of(ARCH, 0x1);
	struct buffer buf = {};

	put(&buf, add_bytes(&buf, 16), 0x7f0000001000);
	add_record(&buf, ARCH, 0x1);
	walk->stride = 128;
	expect(walk, &buf, REJECTED(16, BAD_SIZE), OK(128, 0x1));
}

/* Registers from the kernel: a flag and a count, and the protections of pages. */
static void old_register_is_not_a_header(void **state)
{
	static const u64 registers[] = {
		ARCH_BASIC | 2, ARCH_BASIC | 0x25, ARCH_BASIC | 0x120, ARCH_BASIC | ARCH_MEMORY,
	};
	struct buffer buf = {};

	add_bytes(&buf, 16);
	put(&buf, 8, 0);
	for (size_t i = 0; i < sizeof(registers) / sizeof(*registers); i++) {
		put(&buf, 0, registers[i]);
		assert_false(pebs_arch_opens_record(buf.bytes, buf.size));
	}
	/* These are records from 32-bit code. */
	put(&buf, 0, ARCH_BASIC | 64);
	assert_true(pebs_arch_opens_record(buf.bytes, buf.size));
	put(&buf, 0, ARCH_BASIC | ARCH_MEMORY | 128);
	assert_true(pebs_arch_opens_record(buf.bytes, buf.size));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(offsets_of_every_group),
		cmocka_unit_test(branch_depths),
		cmocka_unit_test(retire_latency_needs_its_valid_bit),
		cmocka_unit_test(fragments_make_one_record),
		cmocka_unit_test(null_fragments_are_no_records),
		cmocka_unit_test(chain_cut_at_every_length),
		cmocka_unit_test(bad_sizes_take_the_rest),
		cmocka_unit_test(size_past_the_end),
		cmocka_unit_test(two_heads_are_not_one_record),
		cmocka_unit_test(padding_to_16_bytes),
		cmocka_unit_test(unknown_bits_never_discard),
		cmocka_unit_test(compact_copy_reads_like_any_record),
		cmocka_unit_test(remembered_layout_fits_only_its_own_records),
		cmocka_unit_test(damaged_record_ends_where_the_next_starts),
		cmocka_unit_test(stray_size_hides_no_record_from_the_driver),
		cmocka_unit_test(old_register_is_not_a_header),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
