// SPDX-License-Identifier: GPL-2.0
/* Each verdict, in each format. Fragments are left to arch.c. */
#include "buffer.h"

static const unsigned int formats[] = { 1, 2, 3, 4, 5, 6, ARCH, 0 };

/* One record with this status, whose bytes the walk must leave alone. */
static void judge(unsigned int format, u64 enabled, u64 status, struct outcome want)
{
	struct buffer buf = {}, before;

	add_record(&buf, format, status);
	before = buf;
	want.size = plain_size(format);
	expect(walk_of(format, enabled), &buf, want);
	assert_memory_equal(buf.bytes, before.bytes, buf.size);
}

#define judge(format, enabled, status, want) \
	judge(format, enabled, status, (struct outcome)want)

static void one_owner(void **state)
{
	for (const unsigned int *f = formats; *f; f++)
		for (int n = 0; n < 4; n++)
			judge(*f, 0xf, BIT(n), OK(0, BIT(n)));
}

static void other_status_bits_are_ignored(void **state)
{
	for (const unsigned int *f = formats; *f; f++)
		judge(*f, 0x2, ~0ULL, OK(0, 0x2));
}

static void high_and_fixed_counters_own_adaptive_records(void **state)
{
	for (const unsigned int *f = &formats[3]; *f; f++) {
		judge(*f, 0x100000280, 0x80, OK(0, 0x80));
		judge(*f, 0x100000280, 0x200, OK(0, 0x200));
		judge(*f, 0x100000280, 0x100000000, OK(0, 0x100000000));
	}
}

/* Bit 32 is load latency in PEBS_ENABLE, but fixed counter 0 in the status. */
static void load_latency_bit_is_no_counter(void **state)
{
	for (unsigned int format = 1; format <= 3; format++)
		judge(format, 0x100000001, 0x100000001, OK(0, 0x1));
	judge(2, 0x100000003, 0x100000000, REJECTED(0, NO_OWNER));
	judge(3, 0x100000001, 0x100000000, REJECTED(0, NO_OWNER));
}

static void several_owners_from_format_3(void **state)
{
	for (const unsigned int *f = &formats[2]; *f; f++)
		judge(*f, 0x7, 0xd, OK(0, 0x5));
}

static void collision_before_format_3(void **state)
{
	judge(1, 0x7, 0xd, COLLIDED(0, 0x5));
	judge(2, 0x7, 0xd, COLLIDED(0, 0x5));
}

static void stale_is_never_adopted(void **state)
{
	for (const unsigned int *f = formats; *f; f++) {
		judge(*f, 0x1, 0x8, REJECTED(0, STALE));
		judge(*f, 0x3, 0x4, REJECTED(0, STALE));
		judge(*f, 0x0, 0x1, REJECTED(0, STALE));
		if (*f >= 4)
			judge(*f, 0x1, 0x200000000, REJECTED(0, STALE));
	}
}

static void zero_status_with_two_events_or_none(void **state)
{
	for (const unsigned int *f = formats; *f; f++) {
		judge(*f, 0x3, 0, REJECTED(0, NO_OWNER));
		judge(*f, 0x0, 0, REJECTED(0, NO_OWNER));
	}
	judge(2, 0x800000009, 0, REJECTED(0, NO_OWNER));
	judge(2, 0x100000000, 0, REJECTED(0, NO_OWNER));
}

static void no_repair_from_format_3(void **state)
{
	for (const unsigned int *f = &formats[2]; *f; f++)
		judge(*f, 0x1, 0, REJECTED(0, NO_OWNER));
}

/* Three records; bit i of @zeroed says that the CPU left record i's status out. */
static void repair(unsigned int format, u64 enabled, u64 owner, unsigned int zeroed)
{
	struct buffer buf = {}, sound = {};
	size_t size = plain_size(format);
	struct outcome want[3];

	for (int i = 0; i < 3; i++) {
		add_record(&buf, format, zeroed & BIT(i) ? 0 : owner);
		add_record(&sound, format, owner);
		want[i] = (struct outcome)OK(size, owner);
		if (zeroed & BIT(i))
			want[i].verdict = PEBS_REPAIRED;
	}
	expect(walk_of(format, enabled), &buf, want[0], want[1], want[2]);
	assert_memory_equal(buf.bytes, sound.bytes, buf.size);

	/* A second reader must agree with the first (CVE-2021-28971). */
	expect(walk_of(format, enabled), &buf,
	       OK(size, owner), OK(size, owner), OK(size, owner));
}

static void zero_status_is_written_back_at_any_position(void **state)
{
	for (unsigned int format = 1; format <= 2; format++)
		for (unsigned int zeroed = 1; zeroed < 8; zeroed++)
			for (int n = 0; n < 4; n++)
				repair(format, BIT(n), BIT(n), zeroed);
}

static void lone_load_latency_event_is_repaired(void **state)
{
	repair(1, 0x100000001, 0x1, 7);
	repair(2, 0x800000008, 0x8, 7);
}

/* Counters 4 to 7 and the fixed ones overflow too, but have no PEBS here. */
static void repair_keeps_foreign_bits(void **state)
{
	struct buffer buf = {};

	add_record(&buf, 2, 0x40000007000000f0);
	expect(walk_of(2, 0x100000001), &buf, REPAIRED(192, 0x1));
	assert_int_equal(pebs_load(buf.bytes + 0x90), 0x40000007000000f1);
}

static void rejection_does_not_end_the_walk(void **state)
{
	struct buffer buf = {};

	add_record(&buf, 2, 0x3);
	add_record(&buf, 2, 0x0);
	add_record(&buf, 2, 0x4);
	add_record(&buf, 2, 0x2);
	expect(walk_of(2, 0x3), &buf, COLLIDED(192, 0x3), REJECTED(192, NO_OWNER),
	       REJECTED(192, STALE), OK(192, 0x2));
}

static void empty_buffer(void **state)
{
	for (const unsigned int *f = formats; *f; f++)
		expect(walk_of(*f, 0x1), &(struct buffer){}, {});
}

/* One walk for all lengths, as the driver keeps its own between drains. */
static void truncated_at_every_length(void **state)
{
	for (const unsigned int *f = formats; *f; f++) {
		struct pebs_walk *walk = walk_of(*f, 0x1);
		size_t size = plain_size(*f);
		struct buffer buf = {};

		add_record(&buf, *f, 0x1);
		add_record(&buf, *f, 0);
		for (size_t cut = 1; cut < size; cut++) {
			buf.size = size + cut;
			expect(walk, &buf, OK(size, 0x1), REJECTED(cut, TRUNCATED));
		}
		assert_int_equal(pebs_load(buf.bytes + size + status_offset(*f)), 0);
	}
}

/* Zero, too small, odd, the size of other groups, two records, past the end. */
static const u64 bad_sizes[] = { 0, 8, 32, 63, 65, 68, 72, 128, 208, 0xf000, 0xffff };

static void resumes_after_a_bad_size(void **state)
{
	for (unsigned int format = 4; format <= 6; format++) {
		for (size_t i = 0; i < ARRAY_SIZE(bad_sizes); i++) {
			struct buffer buf = {};

			for (int n = 0; n < 4; n++)
				add_record(&buf, format, 0x1);
			put(&buf, 64, bad_sizes[i] << 48 | 0x1);
			expect(walk_of(format, 0x1), &buf, OK(64, 0x1),
			       REJECTED(64, BAD_SIZE), OK(64, 0x1), OK(64, 0x1));
			buf.size = 128;
			expect(walk_of(format, 0x1), &buf, OK(64, 0x1),
			       REJECTED(64, BAD_SIZE));
		}
	}
}

static void resumes_after_bad_groups(void **state)
{
	/* With XMM the groups would end on a later record, and hide four. */
	static const u32 groups[] = { 0x0, 0x3, 0x5, 0xff000009 };

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		struct buffer buf = {};

		add_adaptive(&buf, groups[i], 64, 0x1);
		for (int n = 0; n < 5; n++)
			add_record(&buf, 4, 0x1);
		expect(walk_of(4, 0x1), &buf, REJECTED(64, BAD_SIZE), OK(64, 0x1),
		       OK(64, 0x1), OK(64, 0x1), OK(64, 0x1), OK(64, 0x1));
	}
}

static void rest_is_accounted_for_when_the_position_is_lost(void **state)
{
	struct buffer buf = {};

	add_record(&buf, 4, 0x1);
	put(&buf, add_record(&buf, 4, 0x1), 0);
	add_record(&buf, 4, 0x1);
	expect(walk_of(4, 0x1), &buf, OK(64, 0x1), REJECTED(128, BAD_SIZE));
}

static void stride_passes_a_run_of_bad_sizes(void **state)
{
	struct pebs_walk *walk = walk_of(4, 0x1);
	struct buffer buf = {};

	put(&buf, add_record(&buf, 4, 0x1), 0);
	put(&buf, add_record(&buf, 4, 0x1), 0);
	add_record(&buf, 4, 0x1);
	put(&buf, add_bytes(&buf, 40), 0);
	walk->stride = 64;
	expect(walk, &buf, REJECTED(64, BAD_SIZE), REJECTED(64, BAD_SIZE),
	       OK(64, 0x1), REJECTED(40, BAD_SIZE));
}

static void stride_passes_a_size_that_unknown_groups_excuse(void **state)
{
	struct pebs_walk *walk = walk_of(4, 0x1);
	struct buffer buf = {};

	put(&buf, add_record(&buf, 4, 0x1), 0x1000ULL << 48 | 0x101);
	add_record(&buf, 4, 0x1);
	add_record(&buf, 4, 0x1);
	buf.size -= 8;
	walk->stride = 64;
	expect(walk, &buf, REJECTED(64, BAD_SIZE), OK(64, 0x1), REJECTED(56, TRUNCATED));
}

static void stride_outranks_a_size_that_would_hide_records(void **state)
{
	struct pebs_walk *walk = walk_of(4, 0x1);
	struct buffer buf = {};

	add_record(&buf, 4, 0x1);
	put(&buf, add_record(&buf, 4, 0x1), 192ULL << 48 | 0x101);
	add_record(&buf, 4, 0x1);
	add_record(&buf, 4, 0x1);
	walk->stride = 64;
	expect(walk, &buf, OK(64, 0x1), REJECTED(64, BAD_SIZE), OK(64, 0x1), OK(64, 0x1));
}

static void stride_outranks_a_first_size_that_would_hide_records(void **state)
{
	struct pebs_walk *walk = walk_of(4, 0x1);

	walk->stride = 64;
	for (u64 size = 72; size <= 256; size += 8) {
		struct buffer buf = {};

		put(&buf, add_record(&buf, 4, 0x1), size << 48 | 0x101);
		for (int n = 0; n < 3; n++)
			add_record(&buf, 4, 0x1);
		expect(walk, &buf, REJECTED(64, BAD_SIZE), OK(64, 0x1), OK(64, 0x1), OK(64, 0x1));
	}
}

/* A strict check once rejected good records, whose header had gained a field. */
static void stride_yields_to_a_cpu_that_adds_a_group(void **state)
{
	struct pebs_walk *walk = walk_of(4, 0x1);
	struct buffer buf = {};

	for (int n = 0; n < 3; n++)
		add_adaptive(&buf, 0x101, 80, 0x1);
	walk->stride = 64;
	expect(walk, &buf, OK(80, 0x1), OK(80, 0x1), OK(80, 0x1));
}

static void sizes_may_differ_within_a_buffer(void **state)
{
	struct buffer buf = {};

	add_adaptive(&buf, 0x3, 208, 0x1);
	add_adaptive(&buf, 0x0, 32, 0x2);
	add_adaptive(&buf, 0x1f00000f, 1232, 0x1);
	add_adaptive(&buf, 0x2, 176, 0x1);
	expect(walk_of(5, 0x3), &buf, OK(208, 0x1), OK(32, 0x2), OK(1232, 0x1),
	       OK(176, 0x1));
}

static void retire_latency_never_discards(void **state)
{
	for (unsigned int format = 4; format <= 6; format++) {
		struct buffer buf = {};

		put(&buf, add_record(&buf, format, 0x1), 0x0040ffff00000001);
		put(&buf, add_record(&buf, format, 0x1), 0x0040000700000001);
		expect(walk_of(format, 0x1), &buf, OK(64, 0x1), OK(64, 0x1));
	}
}

static void unknown_group_bits_never_discard(void **state)
{
	for (unsigned int format = 4; format <= 6; format++) {
		for (int bit = format < 6 ? 4 : 6; bit < 24; bit++) {
			struct pebs_walk *walk = walk_of(format, 0x1);
			struct buffer buf = {};

			add_adaptive(&buf, BIT(bit) | 0x1, 64, 0x1);
			add_adaptive(&buf, BIT(bit) | 0x1, 96, 0x1);
			expect(walk, &buf, OK(64, 0x1), OK(96, 0x1));
			assert_int_equal(walk->layout.unknown, BIT(bit));
		}
	}
}

static void odd_field_values_never_discard(void **state)
{
	for (unsigned int format = 1; format <= 3; format++) {
		struct buffer buf = { .size = plain_size(format) };

		memset(buf.bytes, 0xff, buf.size);
		expect(walk_of(format, 0x1), &buf, OK(buf.size, 0x1));
	}
}

static void add_snapshot(struct buffer *buf, size_t size, u64 counters)
{
	size_t start = add_adaptive(buf, 0x10, size, 0x1);

	put(buf, start + 32, counters);
	put(buf, start + 40, 0);
}

/* The headers are equal, so only a look at each snapshot finds the fault. */
static void snapshot_at_odds_with_size(void **state)
{
	struct buffer buf = {};

	add_snapshot(&buf, 64, 0x3);
	add_snapshot(&buf, 64, 0x7);
	add_snapshot(&buf, 64, 0x100000001);
	add_adaptive(&buf, 0x10, 32, 0x1);
	expect(walk_of(6, 0x1), &buf, OK(64, 0x1), REJECTED(64, BAD_SIZE),
	       OK(64, 0x1), REJECTED(32, BAD_SIZE));
}

static void truncated_snapshot(void **state)
{
	struct buffer buf = {};

	add_snapshot(&buf, 64, 0x3);
	while (--buf.size)
		expect(walk_of(6, 0x1), &buf, REJECTED(buf.size, TRUNCATED));
}

static void resumes_after_a_bad_snapshot_record(void **state)
{
	struct buffer buf = {};

	add_snapshot(&buf, 64, 0x3);
	add_snapshot(&buf, 64, 0x3);
	put(&buf, 0, 0x10);
	expect(walk_of(6, 0x1), &buf, REJECTED(64, BAD_SIZE), OK(64, 0x1));
}

/* The tracepoint carries the numbers, and pebsdump's JSON the names. */
static void names_and_numbers_are_abi(void **state)
{
	static const char * const reasons[] = {
		"none", "collision", "stale", "no owner", "truncated", "bad size", "unknown"
	};

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		assert_string_equal(pebs_reason_name(i), reasons[i]);
		check_row(i, pebs_reason_is_gap(i), i == 4 || i == 5);
	}
	assert_string_equal(pebs_verdict_name(PEBS_OK), "ok");
	assert_string_equal(pebs_verdict_name(PEBS_REPAIRED), "repaired");
	assert_string_equal(pebs_verdict_name(PEBS_REJECTED), "rejected");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_owner),
		cmocka_unit_test(other_status_bits_are_ignored),
		cmocka_unit_test(high_and_fixed_counters_own_adaptive_records),
		cmocka_unit_test(load_latency_bit_is_no_counter),
		cmocka_unit_test(several_owners_from_format_3),
		cmocka_unit_test(collision_before_format_3),
		cmocka_unit_test(stale_is_never_adopted),
		cmocka_unit_test(zero_status_with_two_events_or_none),
		cmocka_unit_test(no_repair_from_format_3),
		cmocka_unit_test(zero_status_is_written_back_at_any_position),
		cmocka_unit_test(lone_load_latency_event_is_repaired),
		cmocka_unit_test(repair_keeps_foreign_bits),
		cmocka_unit_test(rejection_does_not_end_the_walk),
		cmocka_unit_test(empty_buffer),
		cmocka_unit_test(truncated_at_every_length),
		cmocka_unit_test(resumes_after_a_bad_size),
		cmocka_unit_test(resumes_after_bad_groups),
		cmocka_unit_test(rest_is_accounted_for_when_the_position_is_lost),
		cmocka_unit_test(stride_passes_a_run_of_bad_sizes),
		cmocka_unit_test(stride_passes_a_size_that_unknown_groups_excuse),
		cmocka_unit_test(stride_outranks_a_size_that_would_hide_records),
		cmocka_unit_test(stride_outranks_a_first_size_that_would_hide_records),
		cmocka_unit_test(stride_yields_to_a_cpu_that_adds_a_group),
		cmocka_unit_test(sizes_may_differ_within_a_buffer),
		cmocka_unit_test(retire_latency_never_discards),
		cmocka_unit_test(unknown_group_bits_never_discard),
		cmocka_unit_test(odd_field_values_never_discard),
		cmocka_unit_test(snapshot_at_odds_with_size),
		cmocka_unit_test(truncated_snapshot),
		cmocka_unit_test(resumes_after_a_bad_snapshot_record),
		cmocka_unit_test(names_and_numbers_are_abi),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
