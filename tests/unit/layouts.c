// SPDX-License-Identifier: GPL-2.0
/* Where the fields of formats 1 to 6 are, and what they say about privilege. */
#include "buffer.h"

#define NO	(-1)

struct offsets {
	int size, status, ip, tsc, addr, source, latency, tsx, regs, xmm, lbr, nr_lbr;
};

static struct pebs_layout layout_of(struct buffer *buf, unsigned int format, bool compact)
{
	struct pebs_record record;
	struct pebs_walk walk;

	pebs_walk_init(&walk, format, 0x1, compact);
	pebs_walk_start(&walk, buf->bytes, buf->size);
	assert_true(pebs_walk_next(&walk, &record));
	assert_int_equal(record.verdict, PEBS_OK);
	assert_int_equal(record.size, buf->size);
	return walk.layout;
}

static void compare(size_t row, struct pebs_layout got, const struct offsets *want)
{
	check_row(row, got.size, want->size);
	check_row(row, got.status, want->status);
	check_row(row, got.ip, want->ip);
	check_row(row, got.tsc, want->tsc);
	check_row(row, got.addr, want->addr);
	check_row(row, got.source, want->source);
	check_row(row, got.latency, want->latency);
	check_row(row, got.tsx, want->tsx);
	check_row(row, got.regs, want->regs);
	check_row(row, got.xmm, want->xmm);
	check_row(row, got.lbr, want->lbr);
	check_row(row, got.nr_lbr, want->nr_lbr);
	check_row(row, got.counters, NO);
	check_row(row, got.unknown, 0);
}

static void known_formats(void **state)
{
	for (unsigned int format = 0; format < 32; format++)
		check_row(format, pebs_format_known(format), 0x807e >> format & 1);
}

static void fixed_offsets_whole_and_compact(void **state)
{
	static const struct offsets rows[] = {
		{ 176, 0x90, NO,   NO,   0x98, 0xa0, 0xa8, NO,   0,  NO, NO, 0 },
		{ 192, 0x90, 0xb0, NO,   0x98, 0xa0, 0xa8, 0xb8, 0,  NO, NO, 0 },
		{ 200, 0x90, 0xb0, 0xc0, 0x98, 0xa0, 0xa8, 0xb8, 0,  NO, NO, 0 },
		{ 32,  0x00, NO,   NO,   0x08, 0x10, 0x18, NO,   NO, NO, NO, 0 },
		{ 48,  0x00, 0x20, NO,   0x08, 0x10, 0x18, 0x28, NO, NO, NO, 0 },
		{ 56,  0x00, 0x20, 0x30, 0x08, 0x10, 0x18, 0x28, NO, NO, NO, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct buffer buf = { .size = rows[i].size };
		struct pebs_layout layout;

		put(&buf, rows[i].status, 0x1);
		layout = layout_of(&buf, i % 3 + 1, i >= 3);
		compare(i, layout, &rows[i]);
		check_row(i, layout.retire, NO);
	}
}

static void compact_record_is_repaired_in_place(void **state)
{
	struct buffer buf = {};
	struct pebs_walk walk;

	put(&buf, add_bytes(&buf, 48), 0);
	pebs_walk_init(&walk, 2, 0x4, true);
	expect(&walk, &buf, REPAIRED(48, 0x4));
	assert_int_equal(pebs_load(buf.bytes), 0x4);
}

static void adaptive_offsets(void **state)
{
	static const struct {
		u32 groups;
		struct offsets at;
	} rows[] = {
		{ 0x0,        { 32,   16, 8, 24, NO, NO, NO, NO, NO, NO,  NO,  0 } },
		{ 0x1,        { 64,   16, 8, 24, 32, 40, 48, 56, NO, NO,  NO,  0 } },
		{ 0x2,        { 176,  16, 8, 24, NO, NO, NO, NO, 32, NO,  NO,  0 } },
		{ 0x3,        { 208,  16, 8, 24, 32, 40, 48, 56, 64, NO,  NO,  0 } },
		{ 0x4,        { 288,  16, 8, 24, NO, NO, NO, NO, NO, 32,  NO,  0 } },
		{ 0x7,        { 464,  16, 8, 24, 32, 40, 48, 56, 64, 208, NO,  0 } },
		{ 0x8,        { 56,   16, 8, 24, NO, NO, NO, NO, NO, NO,  32,  1 } },
		{ 0x1f000000, { 32,   16, 8, 24, NO, NO, NO, NO, NO, NO,  NO,  0 } },
		{ 0x1f00000f, { 1232, 16, 8, 24, 32, 40, 48, 56, 64, 208, 464, 32 } },
		{ 0xff000008, { 6176, 16, 8, 24, NO, NO, NO, NO, NO, NO,  32,  256 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct buffer buf = {};

		add_adaptive(&buf, rows[i].groups, rows[i].at.size, 0x1);
		check_row(i, pebs_adaptive_size(rows[i].groups), rows[i].at.size);
		for (unsigned int format = 4; format <= 6; format++)
			compare(i, layout_of(&buf, format, false), &rows[i].at);
	}
}

/* The header still gives the size and the groups that the CPU wrote. */
static void compact_adaptive_offsets(void **state)
{
	static const struct {
		u64 header;
		struct offsets at;
	} rows[] = {
		{ 0x0040000000000001, { 64,  16, 8, 24, 32, 40, 48, 56, NO, NO, NO, 0 } },
		{ 0x00b0000000000002, { 32,  16, 8, 24, NO, NO, NO, NO, NO, NO, NO, 0 } },
		{ 0x01d0000000000007, { 64,  16, 8, 24, 32, 40, 48, 56, NO, NO, NO, 0 } },
		{ 0x04d000001f00000f, { 832, 16, 8, 24, 32, 40, 48, 56, NO, NO, 64, 32 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct buffer buf = {};

		put(&buf, add_adaptive(&buf, 0, rows[i].at.size, 0x1), rows[i].header);
		compare(i, layout_of(&buf, 4, true), &rows[i].at);
	}
}

static void register_order(void **state)
{
	static const struct {
		enum pebs_reg reg;
		size_t fixed, adaptive;
	} rows[] = {
		{ PEBS_REG_FLAGS, 0x00, 0x00 }, { PEBS_REG_IP,  0x08, 0x08 },
		{ PEBS_REG_AX,    0x10, 0x10 }, { PEBS_REG_BX,  0x18, 0x28 },
		{ PEBS_REG_CX,    0x20, 0x18 }, { PEBS_REG_DX,  0x28, 0x20 },
		{ PEBS_REG_SI,    0x30, 0x40 }, { PEBS_REG_DI,  0x38, 0x48 },
		{ PEBS_REG_BP,    0x40, 0x38 }, { PEBS_REG_SP,  0x48, 0x30 },
		{ PEBS_REG_R8,    0x50, 0x50 }, { PEBS_REG_R9,  0x58, 0x58 },
		{ PEBS_REG_R10,   0x60, 0x60 }, { PEBS_REG_R11, 0x68, 0x68 },
		{ PEBS_REG_R12,   0x70, 0x70 }, { PEBS_REG_R13, 0x78, 0x78 },
		{ PEBS_REG_R14,   0x80, 0x80 }, { PEBS_REG_R15, 0x88, 0x88 },
	};
	struct buffer fixed = {}, adaptive = {}, arch = {};
	struct pebs_layout a, b, c;

	add_record(&fixed, 2, 0x1);
	add_adaptive(&adaptive, 0x3, 208, 0x1);
	add_fragment(&arch, ARCH_BASIC | ARCH_GPR, 224, 0x1);
	a = layout_of(&fixed, 2, false);
	b = layout_of(&adaptive, 4, false);
	c = layout_of(&arch, ARCH, false);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		check_row(i, pebs_record_reg(fixed.bytes, &a, rows[i].reg),
			  filling(rows[i].fixed));
		check_row(i, pebs_record_reg(adaptive.bytes, &b, rows[i].reg),
			  filling(64 + rows[i].adaptive));
		check_row(i, pebs_record_reg(arch.bytes, &c, rows[i].reg),
			  filling(64 + rows[i].adaptive));
	}
}

static void retire_latency_and_absent_fields(void **state)
{
	struct pebs_layout layout;
	struct buffer buf = {};

	put(&buf, add_adaptive(&buf, 0, 32, 0x1), 0x0020beef00000000);
	layout = layout_of(&buf, 5, false);
	assert_int_equal(pebs_record_retire(buf.bytes, &layout), 0xbeef);
	assert_int_equal(pebs_field(buf.bytes, layout.addr), 0);
}

static void snapshot_values_and_metrics(void **state)
{
	for (int metrics = 0; metrics < 2; metrics++) {
		struct pebs_snapshot snapshot;
		struct pebs_layout layout;
		struct buffer buf = {};

		/* Memory, two branches, then counters 0 and 2 and fixed 1. */
		add_adaptive(&buf, metrics ? 0x01000039 : 0x01000019,
			     metrics ? 168 : 152, 0x1);
		put(&buf, 112, 0x0000000200000005);
		put(&buf, 120, metrics ? 3 : 0);
		layout = layout_of(&buf, 6, false);
		assert_int_equal(layout.counters, 112);
		pebs_record_snapshot(buf.bytes, &layout, &snapshot);
		assert_int_equal(snapshot.counters, 0x200000005);
		assert_ptr_equal(snapshot.values, buf.bytes + 128);
		assert_ptr_equal(snapshot.metrics, metrics ? buf.bytes + 152 : NULL);
	}
}

static void side_follows_the_addresses(void **state)
{
	/* By index: bit 0 data address, bit 1 next IP, bit 2 eventing IP. */
	static const enum pebs_side sides[] = {
		PEBS_SIDE_USER, PEBS_SIDE_KERNEL_DATA, PEBS_SIDE_ENTERING, PEBS_SIDE_ENTERING,
		PEBS_SIDE_KERNEL, PEBS_SIDE_KERNEL, PEBS_SIDE_KERNEL, PEBS_SIDE_KERNEL,
	};
	static const size_t fields[2][3] = { { 0x98, 0x08, 0xb0 }, { 32, 72, 8 } };

	for (size_t i = 0; i < 16; i++) {
		struct pebs_layout layout;
		struct buffer buf = {};

		if (i < 8)
			add_record(&buf, 3, 0x1);
		else
			add_adaptive(&buf, 0x3, 208, 0x1);
		/* The addresses next to the hole, with five-level paging. */
		for (int n = 0; n < 3; n++)
			put(&buf, fields[i / 8][n],
			    i & BIT(n) ? 0xff00000000000000 : 0x00ffffffffffffff);
		layout = layout_of(&buf, i < 8 ? 3 : 4, false);
		check_row(i, pebs_record_side(buf.bytes, &layout), sides[i % 8]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_formats),
		cmocka_unit_test(fixed_offsets_whole_and_compact),
		cmocka_unit_test(compact_record_is_repaired_in_place),
		cmocka_unit_test(adaptive_offsets),
		cmocka_unit_test(compact_adaptive_offsets),
		cmocka_unit_test(register_order),
		cmocka_unit_test(retire_latency_and_absent_fields),
		cmocka_unit_test(snapshot_values_and_metrics),
		cmocka_unit_test(side_follows_the_addresses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
