// SPDX-License-Identifier: GPL-2.0
/*
 * What holds for any bytes. The row in a failure is the seed of its input.
 * Each input lies in a heap block of its exact size, where ASan guards it.
 */
#include "buffer.h"

#define ROUNDS		20000

struct input {
	u64		seed;
	unsigned int	format;
	u64		enabled;
	bool		compact;
	u32		stride;
	struct buffer	buf;
};

static void add_any_adaptive(struct input *in, u64 shape, u64 status)
{
	u32 groups = shape & (in->format == 6 ? 0x0300001f : 0x0300000f);
	size_t regs = (groups & 2 ? 144 : 0) + (groups & 4 ? 256 : 0);
	size_t size = 32 + (groups & 1 ? 32 : 0) + regs, start;

	size += groups & 8 ? 24 * ((groups >> 24) + 1) : 0;
	size += groups & 0x10 ? 32 : 0;
	start = add_adaptive(&in->buf, groups, size - (in->compact ? regs : 0), status);
	put(&in->buf, start, (u64)size << 48 | (start & 0xff) << 32 | groups);
	if (groups & 0x10) {
		put(&in->buf, in->buf.size - 32, 0x100000001);
		put(&in->buf, in->buf.size - 24, 0);
	}
}

static void add_any_arch(struct buffer *buf, u64 shape, u64 status)
{
	size_t start;

	add_fragment(buf, ARCH_BASIC | (shape & 1 ? ARCH_MORE : 0), 64, status);
	if (shape & 2)
		add_fragment(buf, 0, 16, 0);
	if (!(shape & 1))
		return;
	if (shape & 4) {
		add_fragment(buf, ARCH_MEMORY | ARCH_GPR | ARCH_XMM, 512, 0);
		return;
	}
	start = add_fragment(buf, ARCH_LBR(3) | ARCH_COUNTERS, 144, 0);
	put(buf, start + 32, 2);
	put(buf, start + 112, 0x3);
	put(buf, start + 120, 0);
}

/* Runs of equal records, as a CPU writes them, some of them in the kernel. */
static void add_records(struct input *in, u64 *dice)
{
	static const u64 statuses[] = { 0, 1, 1, 1, 2, 3, 8, 0x100000001 };
	u64 status = 1, shape = roll(dice);
	bool kernel = false;

	for (int n = roll(dice) % 16; n; n--) {
		size_t start = in->buf.size;

		if (roll(dice) % 4 == 0)
			status = statuses[roll(dice) % ARRAY_SIZE(statuses)];
		if (roll(dice) % 6 == 0)
			shape = roll(dice);
		if (roll(dice) % 6 == 0)
			kernel = !kernel;

		if (in->format == ARCH)
			add_any_arch(&in->buf, shape, status);
		else if (in->format >= 4)
			add_any_adaptive(in, shape, status);
		else if (in->compact)
			put(&in->buf, add_bytes(&in->buf, plain_size(in->format) - 144), status);
		else
			add_record(&in->buf, in->format, status);

		if (kernel && in->format >= 4 && in->format != ARCH)
			in->buf.bytes[start + 15] = 0xff;
		else if (kernel && in->format >= 2 && in->format <= 3)
			in->buf.bytes[start + (in->compact ? 0x27 : 0xb7)] = 0xff;
	}
}

static void mutate(struct buffer *buf, u64 *dice)
{
	for (int n = roll(dice) % 6; n && buf->size >= 8; n--) {
		size_t word = roll(dice) % (buf->size / 8) * 8;

		/* Headers are few, and matter most. */
		if (roll(dice) % 3 == 0)
			word = 0;
		switch (roll(dice) % 5) {
		case 0:
			put(buf, word, 0);
			break;
		case 1:
			put(buf, word, roll(dice));
			break;
		case 2:
			buf->bytes[word + 7] ^= 0x80;
			break;
		case 3:
			buf->size -= roll(dice) % (buf->size / 4);
			break;
		default:
			put(buf, word, pebs_load(buf->bytes + word) ^ BIT_ULL(roll(dice) % 64));
		}
	}
}

enum damage { NONE, MUTATED, NOISE };

static void make_input(struct input *in, u64 seed, enum damage damage)
{
	static const unsigned int formats[] = { 1, 2, 3, 4, 5, 6, ARCH };
	static const u64 enables[] = { 0, 1, 1, 3, 0x100000001, ~0ULL };
	u64 dice = seed;

	in->seed = seed;
	in->format = formats[roll(&dice) % ARRAY_SIZE(formats)];
	in->enabled = enables[roll(&dice) % ARRAY_SIZE(enables)];
	in->compact = in->format != ARCH && roll(&dice) % 4 == 0;
	/* The sizes are mixed, which is sound only if none was asked for. */
	in->stride = roll(&dice) % 4 || damage == NONE ? 0 : 64;
	in->buf.size = 0;
	if (damage == NOISE) {
		in->buf.size = roll(&dice) % 1024;
		for (size_t at = 0; at < in->buf.size; at += 8)
			put(&in->buf, at, roll(&dice) & (at & 8 ? ~0xfULL : ~0ULL));
		return;
	}
	add_records(in, &dice);
	if (damage == MUTATED)
		mutate(&in->buf, &dice);
}

static u8 *start(struct pebs_walk *walk, const struct input *in)
{
	u8 *block = memcpy(malloc(in->buf.size), in->buf.bytes, in->buf.size);

	pebs_walk_init(walk, in->format, in->enabled, in->compact);
	walk->stride = in->stride;
	pebs_walk_start(walk, block, in->buf.size);
	return block;
}

static void check_layout(u64 seed, const struct pebs_layout *at,
			 const struct pebs_record *record)
{
	const int spans[][2] = {
		{ at->status, 8 }, { at->ip, 8 }, { at->tsc, 8 }, { at->addr, 8 },
		{ at->source, 8 }, { at->latency, 8 }, { at->tsx, 8 },
		{ at->retire, 8 }, { at->regs, 144 }, { at->xmm, 256 },
		{ at->lbr, at->nr_lbr * 24 }, { at->counters, 16 },
	};
	bool gap = pebs_reason_is_gap(record->reason);
	struct pebs_snapshot snapshot;
	const u8 *end;

	check_row(seed, at->size, gap ? 0 : record->size);
	check_row(seed, at->status < 0, gap);
	for (size_t i = 0; i < ARRAY_SIZE(spans); i++)
		check_row(seed, spans[i][0] == -1 ||
			  (spans[i][0] >= 0 && spans[i][0] + spans[i][1] <= (int)at->size), true);
	if (at->counters < 0)
		return;
	pebs_record_snapshot(record->data, at, &snapshot);
	end = snapshot.values + 8 * __builtin_popcountll(snapshot.counters);
	check_row(seed, end + (snapshot.metrics ? 16 : 0) <= record->data + record->size, true);
}

/* Return: the end of the null fragments at @at, which belong to no record. */
static size_t past_filler(const struct input *in, size_t at, size_t limit)
{
	while (in->format == ARCH && at < limit) {
		u64 header = pebs_load(in->buf.bytes + at);

		check_row(in->seed, header >= 16 && header <= 0xffff, true);
		at += header;
	}
	return at;
}

/* Return: a bit for each reason that came up, and bit 8 for a repair. */
static unsigned int check_walk(struct input *in)
{
	struct pebs_record record;
	struct pebs_walk walk;
	u8 *block = start(&walk, in);
	unsigned int seen = 0;
	size_t at = 0;

	while (pebs_walk_next(&walk, &record)) {
		size_t offset = record.data - block;

		/* Each step is forward and inside, so the walk ends. */
		check_row(in->seed, past_filler(in, at, offset), offset);
		check_row(in->seed, record.size && record.size <= in->buf.size - offset, true);
		at = offset + record.size;

		check_row(in->seed, record.verdict == PEBS_REJECTED, !!record.reason);
		check_row(in->seed, record.owners & ~in->enabled, 0);
		check_layout(in->seed, &walk.layout, &record);
		if (record.verdict != PEBS_REJECTED)
			check_row(in->seed, !!(pebs_field(record.data, walk.layout.status) &
					       record.owners), true);
		if (record.verdict == PEBS_REPAIRED) {
			check_row(in->seed, in->format <= 2, true);
			check_row(in->seed, record.owners, 0x1);
			in->buf.bytes[offset + (in->compact ? 0 : 0x90)] ^= 0x1;
			seen |= BIT(8);
		}
		seen |= BIT(record.reason);
	}
	check_row(in->seed, past_filler(in, at, in->buf.size), in->buf.size);
	check_row(in->seed, memcmp(block, in->buf.bytes, in->buf.size), 0);
	free(block);
	return seen;
}

static unsigned int check_walks(enum damage damage)
{
	static struct input in;
	unsigned int seen = 0;

	for (u64 round = 0; round < ROUNDS; round++) {
		make_input(&in, first_seed() + round, damage);
		seen |= check_walk(&in);
	}
	return seen;
}

static void sound_buffers_have_no_gaps(void **state)
{
	assert_int_equal(check_walks(NONE), 0x10f);
}

static void mutated_buffers_are_accounted_for(void **state)
{
	assert_int_equal(check_walks(MUTATED), 0x13f);
}

static void random_bytes_are_accounted_for(void **state)
{
	assert_int_equal(check_walks(NOISE), 0x13f);
}

/* Behind the slip, whatever a record holds is read as a header. */
static void slipped_index_hides_no_record(void **state)
{
	static struct input in = { .format = 4, .enabled = 0x1, .stride = 64 };

	for (u64 round = 0; round < ROUNDS; round++) {
		u64 dice = in.seed = first_seed() + round;
		unsigned int nr = 2 + roll(&dice) % 40, slip = 1 + roll(&dice) % (nr - 1);
		struct pebs_record record;
		struct pebs_walk walk;
		unsigned int found = 0;
		u8 *block;

		in.buf.size = 0;
		for (unsigned int n = 0; n < nr; n++) {
			size_t at;

			if (n == slip)
				in.buf.size += 1 + roll(&dice) % 31;
			at = add_record(&in.buf, in.format, 0x1);
			for (size_t word = 8; word < in.stride; word += 8)
				put(&in.buf, at + word, roll(&dice));
		}
		block = start(&walk, &in);
		while (pebs_walk_next(&walk, &record))
			found += record.size >= in.stride;
		free(block);
		check_row(in.seed, found, nr);
	}
}

/* Return: how many records the fast walk stepped over. */
static size_t check_skips(const struct input *in, u32 max)
{
	struct pebs_record first, each;
	struct pebs_walk fast, slow;
	u8 *a = start(&fast, in), *b = start(&slow, in);
	size_t skipped = 0;

	while (pebs_walk_next(&fast, &first)) {
		u32 n = pebs_walk_skip_alike(&fast, &first, max);

		check_row(in->seed, n && first.verdict != PEBS_OK, false);
		check_row(in->seed, n <= max || in->format == ARCH, true);
		skipped += n;
		for (u32 i = 0; i <= n; i++) {
			check_row(in->seed, pebs_walk_next(&slow, &each), true);
			check_row(in->seed, each.verdict, first.verdict);
			check_row(in->seed, each.owners, first.owners);
			check_row(in->seed, pebs_record_side(each.data, &slow.layout),
				  pebs_record_side(first.data, &fast.layout));
			/* Architectural records each say what their layout is. */
			if (in->format == ARCH)
				continue;
			check_row(in->seed, each.size, first.size);
			check_row(in->seed, slow.layout.addr, fast.layout.addr);
			check_row(in->seed, slow.layout.regs, fast.layout.regs);
		}
		check_row(in->seed, fast.last - a, each.data - b);
		check_row(in->seed, fast.at - first.data <= (max + 1L) * (long)first.size, true);
		check_row(in->seed, fast.at - a, slow.at - b);
	}
	check_row(in->seed, pebs_walk_next(&slow, &each), false);
	check_row(in->seed, memcmp(a, b, in->buf.size), 0);
	free(a);
	free(b);
	return skipped;
}

static void skipping_agrees_with_walking(void **state)
{
	static const u32 limits[] = { 0, 1, 3, ~0U, ~0U };
	static struct input in;
	size_t skipped = 0;

	for (u64 round = 0; round < 2 * ROUNDS; round++) {
		make_input(&in, first_seed() + round, MUTATED);
		skipped += check_skips(&in, limits[round % ARRAY_SIZE(limits)]);
	}
	assert_true(skipped > ROUNDS / 2);
}

/* Skipping nothing would agree too, and cost bulk mode its speed. */
static void a_uniform_buffer_is_skipped_whole(void **state)
{
	static struct input in = { .enabled = 0x1 };

	for (in.format = 2; in.format <= 6; in.format++) {
		in.buf.size = 0;
		for (int n = 0; n < 10; n++) {
			size_t at = add_record(&in.buf, in.format, 0x1);

			/* Retire latency differs from record to record. */
			in.buf.bytes[at + 4] = n;
		}
		check_row(in.format, check_skips(&in, ~0U), 9);
	}
}

/* Each record that is passed must be one that the walk would have found sound. */
static size_t check_mixed_skips(const struct input *in, u64 owners)
{
	struct pebs_record first, each;
	struct pebs_walk fast, slow;
	u8 *a = start(&fast, in), *b = start(&slow, in);
	size_t skipped = 0;

	while (pebs_walk_next(&fast, &first)) {
		u32 n = pebs_walk_skip_mixed(&fast, &first, owners, ~0U);

		skipped += n;
		for (u32 i = 0; i <= n; i++) {
			check_row(in->seed, pebs_walk_next(&slow, &each), true);
			if (!n)
				break;
			check_row(in->seed, each.verdict, PEBS_OK);
			if (in->format != PEBS_FORMAT_ARCH)
				check_row(in->seed, each.size, first.size);
			check_row(in->seed, each.owners, pebs_load(each.data + slow.layout.status));
			check_row(in->seed, each.owners & ~owners || pebs_several_bits(each.owners),
				  false);
			check_row(in->seed, pebs_record_side(each.data, &slow.layout),
				  pebs_record_side(first.data, &fast.layout));
		}
		check_row(in->seed, fast.at - a, slow.at - b);
	}
	free(a);
	free(b);
	return skipped;
}

static void skipping_mixed_records_agrees_with_walking(void **state)
{
	static struct input in;
	size_t skipped = 0;

	for (u64 round = 0; round < 2 * ROUNDS; round++) {
		make_input(&in, first_seed() + round, MUTATED);
		skipped += check_mixed_skips(&in, in.enabled & 0x7);
	}
	assert_true(skipped > 0);

	in.enabled = 0x7;
	for (in.format = 2; in.format <= ARCH; in.format++) {
		if (!pebs_format_known(in.format))
			continue;
		in.buf.size = 0;
		for (int n = 0; n < 10; n++)
			add_record(&in.buf, in.format, n == 9 ? 0x4 : 1 << n % 2);
		check_row(in.format, check_mixed_skips(&in, 0x3), 8);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sound_buffers_have_no_gaps),
		cmocka_unit_test(mutated_buffers_are_accounted_for),
		cmocka_unit_test(random_bytes_are_accounted_for),
		cmocka_unit_test(slipped_index_hides_no_record),
		cmocka_unit_test(skipping_agrees_with_walking),
		cmocka_unit_test(skipping_mixed_records_agrees_with_walking),
		cmocka_unit_test(a_uniform_buffer_is_skipped_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
